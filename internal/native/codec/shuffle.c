#include "codec.h"

#include <string.h>

typedef unsigned char byte;

/* split gathers each byte position of count elements into a plane, and join undoes that. With a constant width, the
 * compiler turns both into vector code. */
static inline __attribute__((always_inline)) void split(byte *restrict out, const byte *restrict in, size_t count,
                                                        size_t width)
{
#pragma GCC ivdep
    for (size_t i = 0; i < count; i++)
        for (size_t plane = 0; plane < width; plane++)
            out[plane * count + i] = in[i * width + plane];
}

static inline __attribute__((always_inline)) void join(byte *restrict out, const byte *restrict in, size_t count,
                                                       size_t width)
{
    for (size_t i = 0; i < count; i++)
        for (size_t plane = 0; plane < width; plane++)
            out[i * width + plane] = in[plane * count + i];
}

/* Bytes after the last whole element, such as a checksum, stay at the end. */
static void copy_rest(byte *out, const byte *in, size_t bytes, size_t width)
{
    size_t whole = bytes - bytes % width;
    memcpy(out + whole, in + whole, bytes - whole);
}

void h5g_shuffle(void *out, const void *in, size_t bytes, size_t width)
{
    switch (width) {
    case 2: split(out, in, bytes / 2, 2); break;
    case 4: split(out, in, bytes / 4, 4); break;
    case 8: split(out, in, bytes / 8, 8); break;
    case 1: memcpy(out, in, bytes); break;
    default: split(out, in, bytes / width, width);
    }
    copy_rest(out, in, bytes, width);
}

void h5g_unshuffle(void *out, const void *in, size_t bytes, size_t width)
{
    switch (width) {
    case 2: join(out, in, bytes / 2, 2); break;
    case 4: join(out, in, bytes / 4, 4); break;
    case 8: join(out, in, bytes / 8, 8); break;
    case 1: memcpy(out, in, bytes); break;
    default: join(out, in, bytes / width, width);
    }
    copy_rest(out, in, bytes, width);
}
