/* Scoring one pair by a merge of its rows: the evaluation that every other path equals to the bit.
 */
#ifndef SIMEXT_PAIR_SCORE_H
#define SIMEXT_PAIR_SCORE_H

#include "index/index.h"

typedef struct {
    const scorer *scoring;
    double *xs, *ys, *spare;
} pair_scorer;

pair_scorer pair_scorer_for(const simext_index *index, const simext_index *source, arena *memory);
double pair_key(const pair_scorer *work, const row *x, const row *y);
/* One sum over the shared terms. */
double pair_total(const pair_scorer *work, sum_kind kind, const row *x, const row *y);

#endif
