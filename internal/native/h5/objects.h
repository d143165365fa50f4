/* Calls on links, objects and chunks, with one signature for every version of the library. */
#include "shim.h"

/* h5g_links writes one of these for each link, followed by the link's name and a NUL. */
typedef struct {
    uint64_t   address;     /* the object of a hard link */
    size_t     value_bytes; /* the size of the target that another kind of link stores */
    int64_t    order;       /* its place in the order of creation; 0 if the group does not track that */
    int        type;
    H5T_cset_t encoding; /* of the name */
} h5g_link;

typedef struct {
    uint64_t   address, attributes, hard_links;
    H5O_type_t type;
} h5g_object;

/* This is 1 if the library can list all chunks in one walk through the index. */
enum { H5G_ITERATES_CHUNKS = H5_VERSION_GE(1, 14, 2) };

herr_t h5g_links(hid_t group, char **list, size_t *length);
herr_t h5g_find_link(hid_t group, const char *name, h5g_link *link);
herr_t h5g_object_info(hid_t id, h5g_object *object);
hid_t  h5g_open_address(hid_t file, uint64_t address);
herr_t h5g_load_attributes(hid_t id);
herr_t h5g_limit_metadata_cache(hid_t file, size_t max_bytes);
herr_t h5g_chunk_origins(hid_t dataset, hid_t space, int rank, hsize_t count, hsize_t *origins);
