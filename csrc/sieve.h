/* Searching one segment through its sketch: bound, choose, and score the chosen exactly. */
#ifndef SIMEXT_SIEVE_H
#define SIMEXT_SIEVE_H

#include "bounds.h"
#include "collector.h"
#include "pair.h"

enum { BATCH = 16 };

typedef struct {
    const scorer *scoring;
    bounds_work bounds;
    pair_work pair;
    double *sums[2], *a, *b, *group_keys, *row_keys, *spare;
    int32_t *groups, *places;

    /* The search in hand. */
    const segment *rows;
    const sketch *lists;
    int64_t first;
    const row *x;
    collector *found;
    int64_t budget; /* what is left of the time that the panel would take */
    hit waiting[BATCH];
    int n_waiting;
    uint16_t *scored;
    int32_t n_scored;
} sieve;

void sieve_init(sieve *work, const simext_index *index, int32_t longest_x, arena *memory);

/* `first` is the number of the segment's first row, and `share` is for skip_common_terms. Returns
 * false if it gave up because too many rows tie; those in work->scored are then done. */
bool sieve_segment(sieve *work, const segment *rows, const sketch *lists, int64_t first,
                   const row *x, double share, collector *found);

#endif
