#include "codec.h"

enum { REVERSE = 0x0100 }; /* H5Z_FLAG_REVERSE */

/* This is zstd as a filter of libhdf5. A chunk is one frame that states its size, and the filter's one value is the
 * level. */
size_t h5g_zstd_filter(unsigned flags, size_t count, const unsigned values[], size_t bytes, size_t *capacity,
                       void **buffer)
{
    int                reverse = flags & REVERSE;
    unsigned long long room    = reverse ? ZSTD_getFrameContentSize(*buffer, bytes) : ZSTD_compressBound(bytes);
    if (room == ZSTD_CONTENTSIZE_UNKNOWN || room == ZSTD_CONTENTSIZE_ERROR)
        return 0;
    void *out = malloc(room);
    if (!out)
        return 0;
    int    level   = count ? (int)values[0] : ZSTD_CLEVEL_DEFAULT;
    size_t written = reverse ? ZSTD_decompress(out, room, *buffer, bytes)
                             : ZSTD_compress(out, room, *buffer, bytes, level);
    if (ZSTD_isError(written)) {
        free(out);
        return 0;
    }
    free(*buffer);
    *buffer   = out;
    *capacity = room;
    return written;
}
