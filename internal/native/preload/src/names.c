/* Tells whether the library has a path for an object, since H5Iget_name searches the whole file for one that has none.
 *
 * An object has a path if it was opened by an absolute one, or from a file or a group that has one. A group has none if
 * it was reached by a reference or an address, or if a link on its path was deleted. Until one of those may have
 * happened, every group has a path, including those that an iteration hands to its callback. */
#include "watch.h"

#include <stdlib.h>
#include <string.h>

enum { FILTER_BITS = sizeof((struct group_paths *)0)->components * 8 };

/* The library numbers the identifiers of a kind upwards, and gives none out twice. */
static size_t serial_of(word id) { return (size_t)(id & ((INT64_C(1) << 56) - 1)); }

/* Needs the lock. */
static bool is_trusted(const struct group_paths *groups, word id)
{
    size_t serial = serial_of(id);
    if (!groups->doubtful || id < groups->trusted_below)
        return true;
    return serial / 8 < groups->trusted_bytes && groups->trusted[serial / 8] >> serial % 8 & 1;
}

/* Needs the lock. */
static void trust(struct group_paths *groups, word id)
{
    enum { MAX_BYTES = 16 << 20 };
    size_t serial = serial_of(id);
    if (serial / 8 >= groups->trusted_bytes) {
        size_t bytes = serial / 4 + 64;
        unsigned char *larger = bytes <= MAX_BYTES ? realloc(groups->trusted, bytes) : NULL;
        if (!larger)
            return;
        memset(larger + groups->trusted_bytes, 0, bytes - groups->trusted_bytes);
        groups->trusted = larger;
        groups->trusted_bytes = bytes;
    }
    groups->trusted[serial / 8] |= 1 << serial % 8;
}

bool has_path(struct library *h5, word location, const char *path)
{
    if (!path)
        return false;
    if (path[0] == '/' || kind_of(location) == ID_FILE)
        return true;
    lock();
    bool trusted = kind_of(location) == ID_GROUP && is_trusted(&h5->groups, location);
    unlock();
    return trusted;
}

/* Returns the filter's bit for the first component of a path, and moves past that. It is -1 at the end. */
static int next_component(const char **path)
{
    for (;;) {
        const char *component = *path + strspn(*path, "/");
        size_t length = strcspn(component, "/");
        *path = component + length;
        if (length == 0)
            return -1;
        if (length == 1 && component[0] == '.')
            continue;
        uint32_t hash = 2166136261u; /* FNV-1a */
        for (size_t i = 0; i < length; i++)
            hash = (hash ^ (unsigned char)component[i]) * 16777619u;
        return (int)(hash % FILTER_BITS);
    }
}

/* Notes that an open group's path may have these components or, with NULL, any. */
void path_used(struct library *h5, const char *path)
{
    uint64_t *filter = h5->groups.components;
    lock();
    if (!path)
        memset(filter, 0xff, sizeof h5->groups.components);
    for (int bit; path && (bit = next_component(&path)) >= 0;)
        filter[bit / 64] |= UINT64_C(1) << bit % 64;
    unlock();
}

void group_opened(struct library *h5, word id, word location, const char *path)
{
    struct group_paths *groups = &h5->groups;
    bool named = has_path(h5, location, path);
    if (named)
        path_used(h5, path);
    lock();
    if (named && groups->doubtful)
        trust(groups, id);
    if (!named && (!groups->doubtful || id < groups->trusted_below)) {
        groups->doubtful = true;
        groups->trusted_below = id;
    }
    unlock();
}

/* Needs the lock. */
static void forget_groups(struct group_paths *groups, bool doubtful)
{
    free(groups->trusted);
    *groups = (struct group_paths){.doubtful = doubtful};
}

/* Any open group may have lost its path, unless none was opened through a link of that name. */
void link_deleted(struct library *h5, const char *path)
{
    int last = -1;
    for (int bit; path && (bit = next_component(&path)) >= 0;)
        last = bit;
    lock();
    if (last < 0 || h5->groups.components[last / 64] >> last % 64 & 1)
        forget_groups(&h5->groups, true);
    unlock();
}

void library_closed(struct library *h5)
{
    lock();
    h5->epoch++;
    forget_groups(&h5->groups, false);
    unlock();
}
