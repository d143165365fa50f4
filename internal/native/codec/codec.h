#include <libdeflate.h>
#include <stdint.h>
#include <stdlib.h>
#include <zstd.h>

void h5g_shuffle(void *out, const void *in, size_t bytes, size_t element_bytes);
void h5g_unshuffle(void *out, const void *in, size_t bytes, size_t element_bytes);

/* The state of ISA-L, for both directions. Release it with free. */
struct h5g_isal *h5g_isal_new(void);

/* This continues a deflate stream with blocks for all but the first byte of in, which is the last one that the stream
 * already holds. They end on a byte, and end the stream if last is 1. It returns their size, or 0 if they do not fit. */
size_t h5g_isal_deflate(struct h5g_isal *isal, int level, void *out, uint32_t room, void *in, uint32_t bytes, int last);

/* This decodes a whole zlib stream and checks its checksum. It returns the size of what it held, or -1. */
int64_t h5g_isal_inflate(struct h5g_isal *isal, void *out, uint32_t room, void *in, uint32_t bytes);

/* An H5Z_func_t. */
size_t h5g_zstd_filter(unsigned flags, size_t count, const unsigned values[], size_t bytes, size_t *capacity,
                       void **buffer);
