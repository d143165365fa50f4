#include "weighted.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Each caller of these has a constant width, for which the compiler then makes its own code. */
#define INLINE static inline __attribute__((always_inline))

typedef unsigned char byte;

/* This mixes the high bits of a word into the low ones. Otherwise changed sign bits would cancel in pairs. */
INLINE uint64_t spread(const byte *word, int width)
{
    uint64_t value = 0;
    memcpy(&value, word, width);
    return value ^ value >> 32;
}

/* This sums the columns of some rows, from the first that is given. axes has the rows and then the columns. */
INLINE uint64_t sum_columns(const byte *data, uint64_t base, int width, uint64_t key, const struct h5g_axis *axes,
                            int64_t first)
{
    uint64_t sum = 0;
    for (int64_t row = 0; row < axes[0].count && first < axes[1].count; row++) {
        const byte *words = data + row * axes[0].byte_step;
        uint64_t    here  = key + row * axes[0].key_step + first * axes[1].key_step;
        for (int64_t i = first; i < axes[1].count; i++, here += axes[1].key_step)
            sum += (spread(words + i * width, width) - base) * ((here ^ here >> 29) | 1);
    }
    return sum;
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

INLINE AVX2 __m256i load_four(const byte *words, int width)
{
    __m128i packed = _mm_setzero_si128();
    memcpy(&packed, words, 4 * width);
    if (width == 1)
        return _mm256_cvtepu8_epi64(packed);
    return width == 2 ? _mm256_cvtepu16_epi64(packed) : _mm256_cvtepu32_epi64(packed);
}

/* This is sum_columns for words of up to four bytes, four at a time. AVX2 multiplies only 32 bits, so the low and the
 * high halves of the weights have their own sums, and the base is taken off at the end. */
INLINE AVX2 uint64_t sum_in_fours(const byte *data, uint64_t base, int width, uint64_t key, const struct h5g_axis *axes)
{
    const int64_t  columns = axes[1].count / 4 * 4;
    const uint64_t step    = axes[1].key_step;
    __v4du         low = {0}, high = {0}, weights = {0};
    __v4du         first = {key, key + step, key + 2 * step, key + 3 * step};
    for (int64_t row = 0; row < axes[0].count; row++, first += axes[0].key_step) {
        const byte *words = data + row * axes[0].byte_step;
        __v4du      keys  = first;
        for (int64_t i = 0; i < columns; i += 4, keys += 4 * step) {
            __m256i values = load_four(words + i * width, width);
            __v4du  weight = (keys ^ keys >> 29) | 1;
            low += (__v4du)_mm256_mul_epu32(values, (__m256i)weight);
            high += (__v4du)_mm256_mul_epu32(values, (__m256i)(weight >> 32));
            weights += weight;
        }
    }
    uint64_t sum = sum_columns(data, base, width, key, axes, columns);
    for (int lane = 0; lane < 4; lane++)
        sum += low[lane] + (high[lane] << 32) - base * weights[lane];
    return sum;
}

static AVX2 uint64_t sum_rows_avx2(const byte *data, uint64_t base, int width, uint64_t key, const struct h5g_axis *axes)
{
    switch (width) {
    case 1: return sum_in_fours(data, base, 1, key, axes);
    case 2: return sum_in_fours(data, base, 2, key, axes);
    default: return sum_in_fours(data, base, 4, key, axes);
    }
}
#endif

static uint64_t sum_rows(const byte *data, uint64_t base, int width, uint64_t key, const struct h5g_axis *axes)
{
#ifdef __x86_64__
    if (width <= 4 && axes[1].count >= 4 && __builtin_cpu_supports("avx2"))
        return sum_rows_avx2(data, base, width, key, axes);
#endif
    switch (width) {
    case 1: return sum_columns(data, base, 1, key, axes, 0);
    case 2: return sum_columns(data, base, 2, key, axes, 0);
    case 4: return sum_columns(data, base, 4, key, axes, 0);
    default: return sum_columns(data, base, 8, key, axes, 0);
    }
}

static uint64_t sum_box(const byte *data, uint64_t base, int width, uint64_t key, const struct h5g_axis *axes, int rank)
{
    if (rank == 2)
        return sum_rows(data, base, width, key, axes);
    uint64_t sum = 0;
    for (int64_t i = 0; i < axes->count; i++)
        sum += sum_box(data + i * axes->byte_step, base, width, key + i * axes->key_step, axes + 1, rank - 1);
    return sum;
}

uint64_t h5g_weighted_sum(const void *data, const void *fill, int width, uint64_t key, const struct h5g_axis *axes,
                          int rank)
{
    return sum_box(data, spread(fill, width), width, key, axes, rank);
}
