#include "shim.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Prepares the calling thread for library calls. Error printing is switched off per thread, and Go may call from any
 * thread. */
void h5g_enter(void)
{
    static __thread int silenced;
    if (!silenced) {
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
        silenced = 1;
    }
    errno = 0;
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *data)
{
    h5g_error *error = data;
    if (depth == 0 && entry->desc)
        snprintf(error->text, sizeof error->text, "%s", entry->desc);
    return 0;
}

/* Saves errno and the innermost error message. It must directly follow the failed call, on its thread, since the next
 * call clears the error stack. */
void h5g_collect(h5g_error *error)
{
    error->errnum  = errno;
    error->text[0] = '\0';
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, error);
}

/* Reports whether the last selection has these strides, counts and blocks, and so only needs to be moved. */
static int same_shape(const h5g_dataset *d, const int64_t *stride, const int64_t *count, const int64_t *block)
{
    for (int a = 0; a < d->rank; a++)
        if (d->stride[a] != (hsize_t)stride[a] || d->count[a] != (hsize_t)count[a] || d->block[a] != (hsize_t)block[a])
            return 0;
    return d->selected;
}

/* Selects the shape at the origin. The memory space gets the same rank, which lets the
 * library map it to chunks without visiting each element. */
static herr_t select_shape(h5g_dataset *d, const int64_t *stride, const int64_t *count, const int64_t *block)
{
    hsize_t origin[H5S_MAX_RANK] = {0}, extent[H5S_MAX_RANK];
    int     empty = 0;

    d->selected = 0;
    for (int a = 0; a < d->rank; a++) {
        d->stride[a] = stride[a];
        d->count[a]  = count[a];
        d->block[a]  = block[a];
        extent[a]    = count[a] ? count[a] * block[a] : 1;
        empty |= count[a] == 0;
    }
    if (H5Sset_extent_simple(d->memory_space, d->rank, extent, NULL) < 0)
        return -1;
    if (empty) {
        if (H5Sselect_none(d->memory_space) < 0)
            return -1;
        return H5Sselect_none(d->file_space);
    }
    if (H5Sselect_all(d->memory_space) < 0 ||
        H5Sselect_hyperslab(d->file_space, H5S_SELECT_SET, origin, d->stride, d->count, d->block) < 0)
        return -1;
    d->selected = 1;
    return 0;
}

hid_t h5g_read_type(const h5g_dataset *d) { return d->read_type > 0 ? d->read_type : d->type; }

/* Reads or writes one hyperslab. Moving the last selection is cheaper than making a new one. */
static herr_t transfer(h5g_dataset *d, const int64_t *start, const int64_t *stride, const int64_t *count,
                       const int64_t *block, char *buffer, int write)
{
    if (!same_shape(d, stride, count, block) && select_shape(d, stride, count, block) < 0)
        return -1;
    if (H5Soffset_simple(d->file_space, (const hssize_t *)start) < 0)
        return -1;
    if (write)
        return H5Dwrite(d->id, d->type, d->memory_space, d->file_space, d->transfer_list, buffer);
    return H5Dread(d->id, h5g_read_type(d), d->memory_space, d->file_space, d->transfer_list, buffer);
}

herr_t h5g_transfer(h5g_dataset *d, const int64_t *start, const int64_t *stride, const int64_t *count,
                    const int64_t *block, char *buffer, int write)
{
    h5g_enter();
    if (transfer(d, start, stride, count, block, buffer, write) < 0) {
        h5g_collect(&d->error);
        return -1;
    }
    return 0;
}

herr_t h5g_read(h5g_dataset *d, const int64_t *start, const int64_t *stride, const int64_t *count, const int64_t *block,
                char *buffer)
{
    return transfer(d, start, stride, count, block, buffer, 0);
}
