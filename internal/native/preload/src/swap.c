/* Applies --swap. A program that opens the old file to read gets the new one, as long as neither has changed. One that
 * opens it to write gets the old one. */
#include "watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool opened_for_writing;

/* A name under which the library was given a new file, with the name that the program asked for. Each requested name
 * gets its own number of "./" before the last component. So the alias tells which name was asked for, and differs from
 * any that the program itself would use. */
struct alias {
    char *given, *requested;
};

static void *aliases; /* a tree of tsearch, by the given name */

static int compare_aliases(const void *a, const void *b)
{
    return strcmp(((const struct alias *)a)->given, ((const struct alias *)b)->given);
}

/* Finds or makes the alias of new_path for a requested name. Returns NULL if there is no room for another. It needs the
 * lock. */
static const char *alias_for(const char *new_path, const char *requested)
{
    char given[PATH_MAX];
    const char *last = strrchr(new_path, '/');
    size_t length = (size_t)(last - new_path);
    memcpy(given, new_path, length);
    for (; length + strlen("/.") + strlen(last) < sizeof given; length += strlen("/.")) {
        stpcpy(stpcpy(given + length, "/."), last);
        struct alias *known = look_up(&aliases, &(struct alias){.given = given}, compare_aliases);
        if (known && strcmp(known->requested, requested) != 0)
            continue;
        if (known)
            return known->given;
        struct alias fresh = {strdup(given), strdup(requested)};
        if (fresh.given && fresh.requested && insert(&aliases, &fresh, sizeof fresh, compare_aliases))
            return fresh.given;
        free(fresh.given);
        free(fresh.requested);
        break;
    }
    return NULL;
}

const char *requested_name(const char *name)
{
    if (!name || settings.swap_count == 0)
        return name;
    lock();
    struct alias *alias = look_up(&aliases, &(struct alias){.given = (char *)name}, compare_aliases);
    unlock();
    return alias ? alias->requested : name;
}

/* Acts as H5Fget_name, which get_name is, but gives the name that the program asked for. */
word requested_file_name(word (*get_name)(word, char *, size_t), word id, char *buffer, size_t size)
{
    char given[PATH_MAX];
    if (get_name(id, given, sizeof given) < 0)
        return -1;
    const char *requested = requested_name(given);
    if (requested == given)
        return get_name(id, buffer, size);
    if (buffer && size > 0)
        snprintf(buffer, size, "%s", requested);
    return (word)strlen(requested);
}

static bool same_inode(const struct stat *a, const struct stat *b) { return a->st_dev == b->st_dev && a->st_ino == b->st_ino; }

/* The two files that a swap has for a name. */
struct pair {
    char old[PATH_MAX], new[PATH_MAX];
};

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

/* Returns true, and fills in pair, if a swap applies to the file of this name. In a swap of two folders, a file in the
 * new one stands for the file of the same name in the old one. */
static bool find_pair(const struct swap *swap, const char *name, const struct stat *named, struct pair *pair)
{
    struct stat old;
    if (stat(swap->old.path, &old) != 0)
        return false;
    if (!S_ISDIR(old.st_mode)) {
        snprintf(pair->old, PATH_MAX, "%s", swap->old.path);
        snprintf(pair->new, PATH_MAX, "%s", swap->new.path);
        return same_inode(named, &old);
    }
    char real[PATH_MAX];
    struct stat new;
    return realpath(name, real) && join(pair->old, swap->old.path, basename(real)) &&
           join(pair->new, swap->new.path, basename(real)) && stat(pair->old, &old) == 0 && same_inode(named, &old) &&
           stat(pair->new, &new) == 0;
}

/* Returns true if a file is as it was before the program started. Writing, creating or renaming a file sets its ctime,
 * which no program can set back. A folder that replaces another has its own inode. */
static bool is_unchanged(const struct swap_side *side, const char *path, struct stat *file)
{
    struct stat whole, link;
    return stat(side->path, &whole) == 0 && (word)whole.st_ino == side->inode && lstat(path, &link) == 0 &&
           stat(path, file) == 0 && max_word(nanoseconds(link.st_ctim), nanoseconds(file->st_ctim)) <= side->last_change;
}

/* Returns true if this process has the file open for writing. It may then have changes that are still in the library's
 * memory. */
static bool is_open_for_writing(const struct stat *file)
{
    if (!__atomic_load_n(&opened_for_writing, __ATOMIC_RELAXED))
        return false;
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return true;
    bool found = false;
    for (struct dirent *entry; !found && (entry = readdir(descriptors));) {
        int descriptor = atoi(entry->d_name);
        struct stat state;
        found = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY && fstat(descriptor, &state) == 0 &&
                same_inode(&state, file);
    }
    closedir(descriptors);
    return found;
}

/* Returns true if the new file of a pair still stands for the old one. */
static bool is_current(const struct swap *swap, const struct pair *pair)
{
    struct stat old, new;
    return is_unchanged(&swap->old, pair->old, &old) && is_unchanged(&swap->new, pair->new, &new) &&
           nanoseconds(old.st_mtim) <= nanoseconds(new.st_mtim) && !is_open_for_writing(&old);
}

/* Returns the name to open in the place of the program's. A SWMR reader follows what is written after it has opened the
 * file, so it gets the old file, as a writer does. */
word swapped_name(struct call *call, word argument, unsigned flags)
{
    enum { READ_WRITE = 0x01, SWMR_READ = 0x40 };
    const char *name = requested_name((const char *)argument);
    struct stat named;
    struct pair *pair = settings.swap_count > 0 && name && stat(name, &named) == 0 ? malloc(sizeof *pair) : NULL;
    for (int i = 0; pair && i < settings.swap_count; i++) {
        if (!find_pair(&settings.swaps[i], name, &named, pair))
            continue;
        bool writable = flags & (READ_WRITE | SWMR_READ);
        bool current = !writable && is_current(&settings.swaps[i], pair);
        lock();
        const char *alias = current ? alias_for(pair->new, name) : NULL;
        header()->swaps[i].writable += writable;
        header()->swaps[i].outdated += !writable && !current;
        unlock();
        if (alias) {
            call->swap = i;
            name = alias;
        }
        break;
    }
    free(pair);
    return (word)name;
}
