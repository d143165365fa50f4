/* What cgo cannot call directly: macros, callbacks, and the transfer in a single crossing. */
#include <hdf5.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    int  errnum;
    char text[512]; /* the innermost message of the library's error stack */
} h5g_error;

/* An open dataset, with the selection of its last transfer. */
typedef struct {
    hid_t     id, type, file_space, memory_space, transfer_list;
    hid_t     read_type; /* what reads deliver, if above 0; otherwise type */
    int       rank, selected;
    hsize_t   stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    h5g_error error;
} h5g_dataset;

/* The library's own names for these expand to calls. */
enum { H5G_READ_ONLY = 0, H5G_READ_WRITE = 1, H5G_TRUNCATE = 2 };

#ifdef H5_HAVE_DIRECT
enum { H5G_HAS_DIRECT = 1 };
#else
enum { H5G_HAS_DIRECT = 0 };
static inline herr_t H5Pset_fapl_direct(hid_t access, size_t alignment, size_t block, size_t buffer) { return -1; }
#endif

void   h5g_enter(void);
void   h5g_collect(h5g_error *error);
hid_t  h5g_read_type(const h5g_dataset *d);
herr_t h5g_transfer(h5g_dataset *d, const int64_t *start, const int64_t *stride, const int64_t *count,
                    const int64_t *block, char *buffer, int write);
herr_t h5g_read(h5g_dataset *d, const int64_t *start, const int64_t *stride, const int64_t *count, const int64_t *block,
                char *buffer);
