#include "clone.h"

#include <search.h>
#include <stdio.h>
#include <string.h>

#if H5_VERSION_GE(1, 12, 0)

herr_t h5g_header_of(hid_t object, h5g_header *header)
{
    H5O_info2_t       info;
    H5O_native_info_t native;
    if (H5Oget_info3(object, &info, H5O_INFO_TIME) < 0 || H5Oget_native_info(object, &native, H5O_NATIVE_INFO_HDR) < 0)
        return -1;
    *header = (h5g_header){native.hdr.version, info.ctime != 0};
    return 0;
}

herr_t h5g_reclaim(hid_t type, hid_t space, void *buffer) { return H5Treclaim(type, space, H5P_DEFAULT, buffer); }

#else

herr_t h5g_header_of(hid_t object, h5g_header *header)
{
    H5O_info_t info;
    if (H5Oget_info2(object, &info, H5O_INFO_TIME | H5O_INFO_HDR) < 0)
        return -1;
    *header = (h5g_header){info.hdr.version, info.ctime != 0};
    return 0;
}

herr_t h5g_reclaim(hid_t type, hid_t space, void *buffer) { return H5Dvlen_reclaim(type, space, H5P_DEFAULT, buffer); }

#endif

static herr_t append_name(hid_t object, const char *name, const H5A_info_t *info, void *stream)
{
    fwrite(name, 1, strlen(name) + 1, stream);
    return ferror(stream) ? -1 : 0;
}

/* Lists the names of an object's attributes, each followed by a NUL, in memory that the caller frees. */
herr_t h5g_attribute_names(hid_t object, int by_creation, char **list, size_t *length)
{
    FILE *stream = open_memstream(list, length);
    if (!stream)
        return -1;
    herr_t status = by_creation ? H5Aiterate2(object, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, append_name, stream)
                                : H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, append_name, stream);
    fclose(stream);
    return status;
}

static herr_t append_link_name(hid_t group, const char *name, const H5L_info_t *info, void *stream)
{
    return append_name(group, name, NULL, stream);
}

/* Lists a group's members as h5g_attribute_names lists attributes. */
herr_t h5g_link_names(hid_t group, int by_creation, char **list, size_t *length)
{
    FILE *stream = open_memstream(list, length);
    if (!stream)
        return -1;
    H5_index_t index  = by_creation ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
    herr_t     status = H5Literate(group, index, H5_ITER_INC, NULL, append_link_name, stream);
    fclose(stream);
    return status;
}

/* Returns a copy of a type that does not point into its file's table of shared messages. H5Tcopy would keep that
 * pointer, and encoding the type drops it. */
hid_t h5g_unshared_type(hid_t type)
{
    size_t bytes = 0;
    if (H5Tencode(type, NULL, &bytes) < 0)
        return -1;
    void *encoded = malloc(bytes);
    hid_t copy    = -1;
    if (encoded && H5Tencode(type, encoded, &bytes) >= 0)
#if H5_VERSION_GE(2, 0, 0)
        copy = H5Tdecode2(encoded, bytes);
#else
        copy = H5Tdecode(encoded);
#endif
    free(encoded);
    return copy;
}

static void *pool_allocate(size_t bytes, void *data)
{
    h5g_pool *pool  = data;
    size_t    total = sizeof(h5g_allocation) + bytes;
    if (total > pool->limit_bytes - pool->used_bytes) {
        pool->wanted_bytes = pool->used_bytes + total;
        return NULL;
    }
    h5g_allocation *made = malloc(total);
    if (!made)
        return NULL;
    made->bytes = total;
    insque(made, &pool->head);
    pool->used_bytes += total;
    return made + 1;
}

static void pool_free(void *memory, void *data)
{
    if (!memory)
        return;
    h5g_pool       *pool  = data;
    h5g_allocation *freed = (h5g_allocation *)memory - 1;
    remque(freed);
    pool->used_bytes -= freed->bytes;
    free(freed);
}

herr_t h5g_use_pool(hid_t transfer_list, h5g_pool *pool)
{
    return H5Pset_vlen_mem_manager(transfer_list, pool_allocate, pool, pool_free, pool);
}

/* Frees all of a pool's allocations. Unlike H5Treclaim, this includes those of a read that failed. */
void h5g_empty_pool(h5g_pool *pool)
{
    while (pool->head.next)
        pool_free(pool->head.next + 1, pool);
}

herr_t h5g_read_chunk(hid_t dataset, const hsize_t *origin, uint32_t *mask, void *buffer, size_t bytes)
{
#if H5_VERSION_GE(2, 0, 0)
    return H5Dread_chunk2(dataset, H5P_DEFAULT, origin, mask, buffer, &bytes);
#else
    return H5Dread_chunk(dataset, H5P_DEFAULT, origin, mask, buffer);
#endif
}

