/* Links, objects and chunks, the same in every version of the library. */
#include "shim.h"

/* What h5g_links writes before each name, which a NUL ends. */
typedef struct {
    uint64_t address; /* of a hard link's object */
    int64_t  type;
} h5g_link;

typedef struct {
    uint64_t address, attributes;
    int      type;
} h5g_object;

herr_t h5g_links(hid_t group, char **list, size_t *length);
herr_t h5g_find_link(hid_t group, const char *name, h5g_link *link, size_t *value_bytes);
herr_t h5g_object_info(hid_t id, h5g_object *object);
hid_t  h5g_open_address(hid_t file, uint64_t address);
herr_t h5g_touch_attributes(hid_t id);
herr_t h5g_restrain_metadata_cache(hid_t file, size_t most_bytes);
int    h5g_iterates_chunks(void);
herr_t h5g_chunk_origins(hid_t dataset, hid_t space, int rank, hsize_t count, hsize_t *origins);
