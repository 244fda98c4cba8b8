/* Scoring every row of a segment, a term at a time, through its exact lists. */
#ifndef SIMEXT_EXHAUSTIVE_H
#define SIMEXT_EXHAUSTIVE_H

#include "index/exact_lists.h"
#include "index/index.h"

typedef struct {
    const scorer *scoring;
    int32_t *slots, *places_in_x; /* of the query's terms that the segment has */
    exact_term *terms;
    double *sums[2], *keys;
    int32_t *places;
} accumulators;

void accumulators_reserve(accumulators *work, const scorer *scoring, int32_t n_rows,
                          int32_t longest_x, arena *memory);

INLINE void accumulators_init(accumulators *work, const simext_index *index, int32_t longest_x,
                              arena *memory) {
    accumulators_reserve(work, &index->scoring, index->tallest, longest_x, memory);
}

/* Fills work->sums, one for each of the kinds, and uses up work->keys. */
simext_status sum_all_rows(accumulators *work, segment *rows, const row *x, const sum_kind *kinds,
                           int n_kinds);
/* Turns work->sums into work->keys. */
void finish_all_rows(accumulators *work, const segment *rows, const row *x);
/* Both of those, for the measure's sums. */
simext_status score_all_rows(accumulators *work, segment *rows, const row *x);

#endif
