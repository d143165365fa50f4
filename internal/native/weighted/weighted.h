#include <stdint.h>

struct h5g_axis {
    int64_t  count, byte_step;
    uint64_t key_step;
};

/* This is Sum, for a fill value of 1, 2, 4 or 8 bytes and at least two axes. */
uint64_t h5g_weighted_sum(const void *data, const void *fill, int width, uint64_t key, const struct h5g_axis *axes,
                          int rank);
