#include "lzf.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

enum { REVERSE = 0x0100 }; /* H5Z_FLAG_REVERSE */

/* Both return the bytes written, or 0. */
typedef unsigned (*codec)(const void *in, unsigned in_bytes, void *out, unsigned out_bytes);
static codec compress, decompress;

/* Replaces *buffer with what the codec makes of it in at most room bytes. */
static size_t apply(codec run, size_t room, size_t bytes, size_t *capacity, void **buffer)
{
    void *out = malloc(room);
    if (!out)
        return 0;
    unsigned written = run(*buffer, bytes, out, room);
    if (!written) {
        int cause = errno;
        free(out);
        errno = cause;
        return 0;
    }
    free(*buffer);
    *buffer   = out;
    *capacity = room;
    return written;
}

/* This is the H5Z_func_t. It fails for a chunk that does not shrink, which libhdf5 then stores as it is. The third
 * value is the chunk's size, but only as a hint: an earlier filter may have added to it. */
static size_t filter(unsigned flags, size_t count, const unsigned values[], size_t bytes, size_t *capacity,
                     void **buffer)
{
    if (bytes == 0 || bytes > UINT_MAX)
        return 0;
    if (!(flags & REVERSE))
        return apply(compress, bytes, bytes, capacity, buffer);
    size_t room = count > 2 && values[2] ? values[2] : bytes;
    for (;;) {
        errno          = 0;
        size_t written = apply(decompress, room, bytes, capacity, buffer);
        if (written || errno != E2BIG || room == UINT_MAX)
            return written;
        room = room > UINT_MAX / 2 ? UINT_MAX : 2 * room;
    }
}

/* Loads liblzf, and returns the filter, or NULL if that fails. */
h5g_filter h5g_lzf_load(void)
{
    void *library = dlopen("liblzf.so.1", RTLD_NOW);
    if (!library)
        library = dlopen("liblzf.so", RTLD_NOW);
    if (!library)
        return NULL;
    compress   = (codec)dlsym(library, "lzf_compress");
    decompress = (codec)dlsym(library, "lzf_decompress");
    return compress && decompress ? filter : NULL;
}

unsigned h5g_lzf_compress(const void *in, unsigned in_bytes, void *out, unsigned out_bytes)
{
    return compress(in, in_bytes, out, out_bytes);
}

unsigned h5g_lzf_decompress(const void *in, unsigned in_bytes, void *out, unsigned out_bytes)
{
    return decompress(in, in_bytes, out, out_bytes);
}
