/* The vector loops of k-means, and the dense tables that they read: a line for each term, and a
 * place in it for each cluster. */
#ifndef SIMEXT_KERNELS_KMEANS_H
#define SIMEXT_KERNELS_KMEANS_H

#include "kernels/kernels.h"

/* As many as fill a cache line. */
enum { FLOAT_LANES = 16, BFLOAT_LANES = 32 };
/* A table of more cells than this, about a megabyte, gains from huge pages. */
enum { MANY_CELLS = 1 << 17 };
/* How many terms ahead a loop fetches its lines, which are rarely in the cache. */
enum { FETCH_AHEAD = 16 };

/* The high half of a float. */
typedef uint16_t bfloat;

INLINE uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE float float_from(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE bfloat to_bfloat(float value) { return (bfloat)((float_bits(value) + 0x8000) >> 16); }

/* The first place of the highest value, and the highest at any other. */
INLINE int32_t highest_two(const double *values, int32_t n, double *second) {
    double highest = values[0], next = -INFINITY;
    int32_t best = 0;
    for (int32_t i = 1; i < n; i++) {
        double lower = MIN(values[i], highest);
        next = MAX(next, lower);
        best = values[i] > highest ? i : best;
        highest = MAX(values[i], highest);
    }
    *second = next;
    return best;
}

struct kmeans_kernels {
    /* Sets `width` sums to the product of a row with a table. */
    void (*table_sums)(const double *table, int32_t width, const row *x, double *sums);
    /* The same in floats, for the row times `factor`. */
    void (*rounded_sums)(const bfloat *table, int32_t width, const row *x, double factor,
                         float *sums);
    /* The information, in nats and give or take a constant, that is kept when a row joins each
     * cluster. The row has this weight, spread over n lines. The clusters' own weights count to
     * the power `size_power`, which is 1 in the plain bottleneck. */
    void (*merge_gains)(const float *table, int32_t width, const int32_t *lines, int32_t n,
                        double weight, const double *weights, double size_power, double *gains);
};

#endif
