#include "_cgo_export.h" /* This includes reader.h. */

#include <stdio.h>

typedef struct {
    H5FD_t              common;
    h5g_reader_settings settings;
    haddr_t             end_of_addresses;
} reader;

/* The driver has no fapl_get, so a file that this one links to is opened without settings, and fails. */
static H5FD_t *open_reader(const char *name, unsigned flags, hid_t access, haddr_t largest_address)
{
    const h5g_reader_settings *settings = H5Pget_driver_info(access);
    reader                    *file     = settings && !(flags & H5G_READ_WRITE) ? calloc(1, sizeof *file) : NULL;
    if (file)
        file->settings = *settings;
    return (H5FD_t *)file;
}

static herr_t close_reader(H5FD_t *file)
{
    free(file);
    return 0;
}

static int compare_readers(const H5FD_t *first, const H5FD_t *second)
{
    uintptr_t a = ((const reader *)first)->settings.source, b = ((const reader *)second)->settings.source;
    return (a > b) - (a < b);
}

/* ros3 has the sieve buffer too. H5Fget_eoa refuses a driver without the second feature. */
static herr_t query_reader(const H5FD_t *file, unsigned long *features)
{
    *features = H5FD_FEAT_DATA_SIEVE | H5FD_FEAT_SUPPORTS_SWMR_IO;
    return 0;
}

static haddr_t get_end_of_addresses(const H5FD_t *file, H5FD_mem_t type) { return ((const reader *)file)->end_of_addresses; }

static herr_t set_end_of_addresses(H5FD_t *file, H5FD_mem_t type, haddr_t address)
{
    ((reader *)file)->end_of_addresses = address;
    return 0;
}

static haddr_t get_size(const H5FD_t *file, H5FD_mem_t type) { return ((const reader *)file)->settings.size; }

static herr_t read_bytes(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size, void *buffer)
{
    return h5gRead(((reader *)file)->settings.source, type == H5FD_MEM_DRAW, address, size, buffer);
}

static herr_t refuse_write(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size, const void *buffer)
{
    return -1;
}

hid_t h5g_register_reader(void)
{
    static const H5FD_class_t class = {
#if H5_VERSION_GE(1, 14, 0)
        .version = H5FD_CLASS_VERSION,
        .value   = H5_VFD_RESERVED, /* the first of the numbers that need no registration with The HDF Group */
#endif
        .name      = "h5gauge",
        .maxaddr   = INT64_MAX,
        .fc_degree = H5F_CLOSE_WEAK,
        .fapl_size = sizeof(h5g_reader_settings),
        .open      = open_reader,
        .close     = close_reader,
        .cmp       = compare_readers,
        .query     = query_reader,
        .get_eoa   = get_end_of_addresses,
        .set_eoa   = set_end_of_addresses,
        .get_eof   = get_size,
        .read      = read_bytes,
        .write     = refuse_write,
        .fl_map    = H5FD_FLMAP_DICHOTOMY,
    };
    return H5FDregister(&class);
}

/* Selects the library's own driver for S3. An empty id asks for anonymous access. */
herr_t h5g_use_ros3(hid_t access, const char *region, const char *id, const char *secret, const char *token)
{
#ifdef H5_HAVE_ROS3_VFD
    H5FD_ros3_fapl_t settings = {.version = H5FD_CURR_ROS3_FAPL_T_VERSION, .authenticate = *id != '\0'};
    snprintf(settings.aws_region, sizeof settings.aws_region, "%s", region);
    snprintf(settings.secret_id, sizeof settings.secret_id, "%s", id);
    snprintf(settings.secret_key, sizeof settings.secret_key, "%s", secret);
    if (H5Pset_fapl_ros3(access, &settings) < 0)
        return -1;
#if H5_VERSION_GE(1, 14, 2)
    if (*token)
        return H5Pset_fapl_ros3_token(access, token);
#endif
    return 0;
#else
    return -1;
#endif
}

/* Opens an object, and adds what it stores outside its header if it is a dataset and stored_bytes is not NULL. */
static herr_t open_visited(hid_t root, const char *name, hsize_t *stored_bytes)
{
    hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    if (object < 0)
        return -1;
    if (stored_bytes && H5Iget_type(object) == H5I_DATASET) {
        hid_t        creation = H5Dget_create_plist(object);
        H5D_layout_t layout   = H5Pget_layout(creation);
        if (layout == H5D_CHUNKED || (layout == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0))
            *stored_bytes += H5Dget_storage_size(object);
        H5Pclose(creation);
    }
    return H5Oclose(object);
}

/* h5g_visit_all does what h5py's visititems does. That asks for all facts about each object, among them the size of
 * its chunk index, for which the library reads the whole index. */
#if H5_VERSION_GE(1, 12, 0)

static herr_t visit(hid_t root, const char *name, const H5O_info2_t *info, void *stored_bytes)
{
    H5O_native_info_t native;
    if (H5Oget_native_info_by_name(root, name, &native, H5O_NATIVE_INFO_ALL, H5P_DEFAULT) < 0)
        return -1;
    return open_visited(root, name, stored_bytes);
}

herr_t h5g_visit_all(hid_t file, hsize_t *stored_bytes)
{
    return H5Ovisit3(file, H5_INDEX_NAME, H5_ITER_INC, visit, stored_bytes, H5O_INFO_ALL);
}

#else

static herr_t visit(hid_t root, const char *name, const H5O_info_t *info, void *stored_bytes)
{
    return open_visited(root, name, stored_bytes);
}

herr_t h5g_visit_all(hid_t file, hsize_t *stored_bytes)
{
    return H5Ovisit2(file, H5_INDEX_NAME, H5_ITER_INC, visit, stored_bytes, H5O_INFO_ALL);
}

#endif
