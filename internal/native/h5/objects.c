#include "objects.h"

#include <stdio.h>
#include <string.h>

#if H5_VERSION_GE(1, 12, 0)

static uint64_t link_address(hid_t group, const H5L_info_t *info)
{
    haddr_t address = HADDR_UNDEF;
    H5VLnative_token_to_addr(group, info->u.token, &address);
    return address;
}

herr_t h5g_object_info(hid_t id, h5g_object *object)
{
    H5O_info2_t info;
    haddr_t     address;
    if (H5Oget_info3(id, &info, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS) < 0 ||
        H5VLnative_token_to_addr(id, info.token, &address) < 0)
        return -1;
    *object = (h5g_object){address, info.num_attrs, info.rc, info.type};
    return 0;
}

hid_t h5g_open_address(hid_t file, uint64_t address)
{
    H5O_token_t token;
    if (H5VLnative_addr_to_token(file, address, &token) < 0)
        return -1;
    return H5Oopen_by_token(file, token);
}

#else

static uint64_t link_address(hid_t group, const H5L_info_t *info) { return info->u.address; }

herr_t h5g_object_info(hid_t id, h5g_object *object)
{
    H5O_info_t info;
    if (H5Oget_info2(id, &info, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS) < 0)
        return -1;
    *object = (h5g_object){info.addr, info.num_attrs, info.rc, info.type};
    return 0;
}

hid_t h5g_open_address(hid_t file, uint64_t address) { return H5Oopen_by_addr(file, address); }

#endif

static h5g_link link_of(hid_t group, const H5L_info_t *info)
{
    h5g_link link = {.order = info->corder_valid ? info->corder : 0, .type = info->type, .encoding = info->cset};
    if (info->type == H5L_TYPE_HARD)
        link.address = link_address(group, info);
    else
        link.value_bytes = info->u.val_size;
    return link;
}

static herr_t append_link(hid_t group, const char *name, const H5L_info_t *info, void *stream)
{
    h5g_link link = link_of(group, info);
    fwrite(&link, sizeof link, 1, stream);
    fwrite(name, 1, strlen(name) + 1, stream);
    return ferror(stream) ? -1 : 0;
}

/* Lists a group in memory that the caller frees. After a failure, the list has the links before it. */
herr_t h5g_links(hid_t group, char **list, size_t *length)
{
    FILE *stream = open_memstream(list, length);
    if (!stream)
        return -1;
    herr_t status = H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, append_link, stream);
    fclose(stream);
    return status;
}

herr_t h5g_find_link(hid_t group, const char *name, h5g_link *link)
{
    H5L_info_t info;
    if (H5Lget_info(group, name, &info, H5P_DEFAULT) < 0)
        return -1;
    *link = link_of(group, &info);
    return 0;
}

static herr_t skip_attribute(hid_t id, const char *name, const H5A_info_t *info, void *data) { return 0; }

/* Makes the library load every attribute of an object. */
herr_t h5g_load_attributes(hid_t id)
{
    return H5Aiterate2(id, H5_INDEX_NAME, H5_ITER_INC, NULL, skip_attribute, NULL);
}

/* Keeps misses from growing the metadata cache. One large entry, such as the names of a group, still grows it, up to
 * max_bytes. */
herr_t h5g_limit_metadata_cache(hid_t file, size_t max_bytes)
{
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Fget_mdc_config(file, &config) < 0)
        return -1;
    config.set_initial_size   = 1;
    config.initial_size       = config.min_size = 32 << 10;
    config.max_size           = max_bytes;
    config.lower_hr_threshold = 0.001;
    return H5Fset_mdc_config(file, &config);
}

#if H5_VERSION_GE(1, 14, 2)

typedef struct {
    hsize_t *next, left;
    int      rank;
} origin_list;

static int append_origin(const hsize_t *origin, unsigned mask, haddr_t address, hsize_t size, void *data)
{
    origin_list *list = data;
    memcpy(list->next, origin, list->rank * sizeof *origin);
    list->next += list->rank;
    return --list->left ? H5_ITER_CONT : H5_ITER_STOP;
}

herr_t h5g_chunk_origins(hid_t dataset, hid_t space, int rank, hsize_t count, hsize_t *origins)
{
    origin_list list = {origins, count, rank};
    return H5Dchunk_iter(dataset, H5P_DEFAULT, append_origin, &list);
}

#else

/* Each query walks the index from its start. */
herr_t h5g_chunk_origins(hid_t dataset, hid_t space, int rank, hsize_t count, hsize_t *origins)
{
    for (hsize_t i = 0; i < count; i++)
        if (H5Dget_chunk_info(dataset, space, i, origins + i * rank, NULL, NULL, NULL) < 0)
            return -1;
    return 0;
}

#endif
