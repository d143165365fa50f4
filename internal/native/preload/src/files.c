/* Finds the log's entry for the file that an identifier belongs to. The callers silence the errors. */
#include "watch.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { RECENT_OPENINGS = 4096 };

static struct opening {
    struct library *h5;
    word generation, number;
    struct file *file;
} recent[RECENT_OPENINGS];

/* The name is no path for a Python file object, or for an image in memory. */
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

/* A relative name stands for the file that it found when the program last opened it, whatever the folder is now. */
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

/* Both versions of H5O_info_t begin so: a token of the native format begins with the address. */
struct object_info {
    unsigned long opening;
    hsize address;
    char rest[256];
};

/* The file is NULL where the caller does not know it. */
static struct place locate_in(struct library *h5, word id, struct file *file)
{
    enum { BASIC_INFO = 1 };
    struct object_info info = {0};
    if (h5->get_info(id, &info, BASIC_INFO) < 0)
        return (struct place){0};
    struct place place = {file, (word)info.opening + (h5->epoch << 40), info.address};
    struct opening *known = &recent[info.opening % RECENT_OPENINGS];
    lock();
    bool is_recent = known->h5 == h5 && known->generation == generation && known->number == place.opening;
    if (is_recent && !file)
        place.file = known->file;
    unlock();
    if (!place.file)
        place.file = file_of(h5, id);
    lock();
    *known = (struct opening){h5, generation, place.opening, place.file};
    unlock();
    return place;
}

struct place locate(struct library *h5, word id) { return locate_in(h5, id, NULL); }

/* Notes which file the program has just opened. Only the root group's header has the opening's number, so under MPI
 * the file is known by its name alone. */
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
