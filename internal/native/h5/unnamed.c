#include "shim.h"

#include <string.h>

static herr_t (*query_sec2)(const H5FD_t *, unsigned long *);

static herr_t query_unnamed(const H5FD_t *file, unsigned long *flags)
{
    herr_t status = query_sec2(file, flags);
    if (flags)
        *flags &= ~(unsigned long)H5FD_FEAT_POSIX_COMPAT_HANDLE;
    return status;
}

static herr_t (*write_sec2)(H5FD_t *, H5FD_mem_t, hid_t, haddr_t, size_t, const void *);

/* Leaves a hole in the place of a dataset's values. The library passes the global heap as raw data too. */
static herr_t write_hollow(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size, const void *buffer)
{
    if (type == H5FD_MEM_DRAW && (size < 4 || memcmp(buffer, "GCOL", 4) != 0))
        return 0;
    return write_sec2(file, type, transfer, address, size, buffer);
}

/* Registers sec2 again, without the feature for which H5Fopen and H5Fcreate call realpath, and perhaps hollow.
 * The library shows a driver's class only through an open file, so any readable name is needed. */
hid_t h5g_register_unnamed(const char *name, hid_t sec2_access, int hollow)
{
    H5FD_t *file = H5FDopen(name, H5F_ACC_RDONLY, sec2_access, HADDR_UNDEF);
    if (!file)
        return -1;
    H5FD_class_t class = *file->cls;
    if (H5FDclose(file) < 0)
        return -1;
    query_sec2 = class.query;
    class.query = query_unnamed;
    class.terminate = NULL;
    write_sec2 = class.write;
    if (hollow)
        class.write = write_hollow;
    return H5FDregister(&class);
}
