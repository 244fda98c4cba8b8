/* Sorting and selecting. The inner loops avoid branches, which would be mispredicted half the time.
 */
#ifndef SIMEXT_ORDERING_H
#define SIMEXT_ORDERING_H

#include "base/platform.h"

typedef struct {
    double key;
    int64_t row;
} hit;

/* The order of all results: highest key, then lowest row. False if either key is NaN. */
INLINE bool beats(hit one, hit other) {
    return (one.key > other.key) | ((one.key == other.key) & (one.row < other.row));
}

/* 31 bits from a fixed sequence, for samples and pivots. */
INLINE uint64_t next_random(uint64_t *state) {
    return (*state = *state * 6364136223846793005u + 1442695040888963407u) >> 33;
}

/* Stable. Returns whichever of the two arrays holds the result. */
const uint64_t *sort_by_high_half(uint64_t *keys, uint64_t *spare, int32_t n, uint32_t highest);
/* Best first. No row may repeat. */
void sort_hits(hit *hits, hit *spare, int64_t n);

/* For 1 <= k <= n, and no NaN. Reorders the values. */
double kth_highest(double *values, int64_t n, int64_t k);

#endif
