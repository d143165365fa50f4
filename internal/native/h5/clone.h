/* The calls that copying a file needs, with one signature for every version of the library. */
#include "objects.h"

typedef struct {
    unsigned version; /* 1, or 2 from HDF5 1.8 on */
    int      timed;   /* it holds the time of the last change */
} h5g_header;

/* One allocation of a pool, as an element of the list that insque and remque keep. The caller's bytes follow it. */
typedef struct h5g_allocation {
    _Alignas(16) struct h5g_allocation *next;
    struct h5g_allocation *previous;
    size_t                 bytes;
} h5g_allocation;

/* The memory that one read takes for variable-length values. It refuses to grow past its limit. */
typedef struct {
    h5g_allocation head; /* precedes the allocations, and holds nothing */
    size_t         used_bytes, limit_bytes;
    size_t         wanted_bytes; /* what it would hold had it granted the request that it refused, or 0 */
} h5g_pool;

herr_t h5g_use_pool(hid_t transfer_list, h5g_pool *pool);
void   h5g_empty_pool(h5g_pool *pool);

hid_t  h5g_unshared_type(hid_t type);
herr_t h5g_link_names(hid_t group, int by_creation, char **list, size_t *length);
herr_t h5g_header_of(hid_t object, h5g_header *header);
herr_t h5g_attribute_names(hid_t object, int by_creation, char **list, size_t *length);
herr_t h5g_read_chunk(hid_t dataset, const hsize_t *origin, uint32_t *mask, void *buffer, size_t bytes);
herr_t h5g_reclaim(hid_t type, hid_t space, void *buffer);
