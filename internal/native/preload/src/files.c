/* Finds the log's entry for the file that an identifier belongs to. The callers silence the errors. */
#include "watch.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { CACHED_FILES = 4096 };

/* A direct-mapped cache from the library's file numbers to the log's entries. */
static struct cached_file {
    struct library *h5;
    word fork_generation, number;
    struct file *file;
} cached_files[CACHED_FILES];

/* Finds or adds the log's entry for a file. The name is not a path if the file is a Python file object or an image in
 * memory. */
struct file *file_named(const char *name)
{
    char path[PATH_MAX];
    struct stat state;
    bool on_disk = realpath(name, path) && stat(path, &state) == 0 && S_ISREG(state.st_mode);
    name = on_disk ? path : name;
    lock();
    struct file *file = find_entry(NULL, name);
    if (!file && (file = new_entry(ENTRY_FILE, sizeof *file, name))) {
        index_entry(NULL, name, file);
        file->cache_bytes = file->cache_slots = -1;
        file->on_disk = on_disk;
        file->size = on_disk ? state.st_size : 0;
        file->modified = on_disk ? nanoseconds(state.st_mtim) : 0;
    }
    unlock();
    return file;
}

/* Returns the entry of the file that an identifier belongs to. A relative name stands for the file that it found when
 * the program last opened it, whatever the current folder is now. */
struct file *file_of(struct library *h5, word id)
{
    char name[MAX_NAME];
    if (h5->H5Fget_name(id, name, sizeof name) < 0)
        return NULL;
    lock();
    struct file *file = find_entry(h5, name);
    unlock();
    return file ? file : file_named(name);
}

/* Both versions of H5O_info_t begin with these fields, since a token of the native format begins with the address. */
struct object_info {
    unsigned long file_number;
    hsize address;
    char rest[256];
};

/* Finds where an object is. file is NULL if the caller does not know it. */
static struct place locate_in(struct library *h5, word id, struct file *file)
{
    enum { BASIC_INFO = 1 };
    struct object_info info = {0};
    if (h5->get_info(id, &info, BASIC_INFO) < 0)
        return (struct place){0};
    struct place place = {file, (word)info.file_number + (h5->epoch << 40), info.address};
    struct cached_file *known = &cached_files[info.file_number % CACHED_FILES];
    lock();
    bool is_cached = known->h5 == h5 && known->fork_generation == fork_generation && known->number == place.file_number;
    if (is_cached && !file)
        place.file = known->file;
    unlock();
    if (!place.file)
        place.file = file_of(h5, id);
    lock();
    *known = (struct cached_file){h5, fork_generation, place.file_number, place.file};
    unlock();
    return place;
}

struct place locate(struct library *h5, word id) { return locate_in(h5, id, NULL); }

/* Notes which file the program has just opened. The file's number can be had only from the root group's header, so
 * under MPI the file is known by its name alone. */
struct file *register_file(struct library *h5, word id)
{
    char name[MAX_NAME];
    struct file *file = h5->H5Fget_name(id, name, sizeof name) < 0 ? NULL : file_named(name);
    if (!file)
        return NULL;
    lock();
    index_entry(h5, name, file);
    unlock();
    if (!under_mpi(h5))
        locate_in(h5, id, file);
    return file;
}
