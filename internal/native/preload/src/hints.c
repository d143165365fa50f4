/* Gathers hints at the library that the program's own code calls: the names of the loaded objects, and its script. */
#include "watch.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char script_path[sizeof((struct header *)0)->script];

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

/* Reports whether the folder that directly holds a file has a name that starts so. */
static bool in_folder(const char *path, const char *start)
{
    const char *file = basename(path);
    if (file == path)
        return false;
    const char *slash = memrchr(path, '/', (size_t)(file - 1 - path));
    return starts_with(slash ? slash + 1 : path, start);
}

/* This is the callback of dl_iterate_phdr for hints_for. */
static int add_loaded(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    int *hints = data;
    const char *file = basename(info->dlpi_name);
    if (starts_with(file, "_netCDF4."))
        *hints |= LOADED_NETCDF4;
    if (strstr(info->dlpi_name, "/pandas/_libs/"))
        *hints |= LOADED_PANDAS;
    if (starts_with(file, "libhdf5") && strstr(file, "fortran"))
        *hints |= LOADED_HDF5_FORTRAN;
    if (starts_with(file, "libnetcdff"))
        *hints |= LOADED_NETCDF_FORTRAN;
    if (strstr(file, ".cpython-") || strstr(file, ".abi3.") || starts_with(file, "libR.so") ||
        starts_with(file, "libjulia") || starts_with(file, "libjvm.") || starts_with(file, "liboctave"))
        *hints |= LOADED_INTERPRETER;
    return 0;
}

int hints_for(const char *caller_path)
{
    int hints = 0;
    if (in_folder(caller_path, "h5py/") || in_folder(caller_path, "_debian_h5py"))
        hints |= FROM_H5PY;
    if (in_folder(caller_path, "tables/"))
        hints |= FROM_PYTABLES;
    if (starts_with(basename(caller_path), "rhdf5."))
        hints |= FROM_RHDF5;
    dl_iterate_phdr(add_loaded, &hints);
    return hints;
}

#ifdef __GLIBC__ /* other C libraries pass no arguments to a constructor */

/* Sets script_path before the program can change its folder or its arguments. A path that is too long is left out. */
__attribute__((constructor)) static void note_script(int argc, char **argv)
{
    int saved_errno = errno;
    for (int i = 1; i < argc && argv[i]; i++) {
        const char *suffix = strrchr(argv[i], '.');
        if (!suffix || strcmp(suffix, ".py") != 0)
            continue;
        char folder[sizeof script_path] = "";
        bool placed = argv[i][0] == '/' || getcwd(folder, sizeof folder);
        if (!placed || snprintf(script_path, sizeof script_path, "%s/%s", folder, argv[i]) >= (int)sizeof script_path)
            script_path[0] = '\0';
        break;
    }
    errno = saved_errno;
}

#endif
