/* Tells whether the library has a path for an object, since H5Iget_name searches the whole file for one that has none.
 *
 * An object has a path if it was opened by an absolute one, or from a file or a group that has one. A group has none if
 * it was reached by a reference or an address, or if a link on its path was deleted. Until one of those may have
 * happened, every group has a path, including those that an iteration hands to its callback. */
#include "watch.h"

#include <stdlib.h>
#include <string.h>

enum { FILTER_BITS = sizeof((struct group_paths *)0)->components * 8 };

/* Returns an identifier without its kind. The library numbers the identifiers of a kind upwards, and gives none out
 * twice. */
static size_t serial_of(word id) { return (size_t)(id & ((INT64_C(1) << 56) - 1)); }

/* Returns true if a group is known to have a path. It needs the lock. */
static bool group_has_path(const struct group_paths *groups, word id)
{
    size_t serial = serial_of(id);
    if (!groups->some_unnamed || id < groups->named_below)
        return true;
    return serial / 8 < groups->named_bytes && groups->named_bits[serial / 8] >> serial % 8 & 1;
}

/* Notes that a group has a path, unless there is no room. It needs the lock. */
static void mark_named(struct group_paths *groups, word id)
{
    enum { MAX_BYTES = 16 << 20 };
    size_t serial = serial_of(id);
    if (serial / 8 >= groups->named_bytes) {
        size_t bytes = serial / 4 + 64;
        unsigned char *larger = bytes <= MAX_BYTES ? realloc(groups->named_bits, bytes) : NULL;
        if (!larger)
            return;
        memset(larger + groups->named_bytes, 0, bytes - groups->named_bytes);
        groups->named_bits = larger;
        groups->named_bytes = bytes;
    }
    groups->named_bits[serial / 8] |= 1 << serial % 8;
}

/* Returns true if an object that was opened by path from location is sure to have a path of its own. */
bool has_path(struct library *h5, word location, const char *path)
{
    if (!path)
        return false;
    if (path[0] == '/' || kind_of(location) == ID_FILE)
        return true;
    lock();
    bool named = kind_of(location) == ID_GROUP && group_has_path(&h5->groups, location);
    unlock();
    return named;
}

/* Returns the Bloom filter's bit for the first component of *path, and advances *path past it. Returns -1 at the
 * end. */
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

/* Notes that an open group's path may have the components of path or, if that is NULL, any component. */
void note_group_path(struct library *h5, const char *path)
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
        note_group_path(h5, path);
    lock();
    if (named && groups->some_unnamed)
        mark_named(groups, id);
    if (!named && (!groups->some_unnamed || id < groups->named_below)) {
        groups->some_unnamed = true;
        groups->named_below = id;
    }
    unlock();
}

/* Forgets which groups have a path. It needs the lock. */
static void forget_groups(struct group_paths *groups, bool some_unnamed)
{
    free(groups->named_bits);
    *groups = (struct group_paths){.some_unnamed = some_unnamed};
}

/* After a link is deleted any open group may have lost its path, unless none was opened through a link of that name. */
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
