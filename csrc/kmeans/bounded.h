/* Passes over running sums that find each row's closest centre without its score. They give the
 * labels of simext_tally_assign, for measures that order centres as euclidean does. */
#ifndef SIMEXT_BOUNDED_H
#define SIMEXT_BOUNDED_H

#include "simext.h"

typedef struct bounded_passes bounded_passes;

/* Call before the first move of `sums`, which own the result. `weights` are those of the moves. */
simext_status bounded_create(simext_tally *sums, const double *weights, bounded_passes **passes);
/* Call once after each move, with the centres' norms; then assign every row once. */
void bounded_follow(bounded_passes *passes, const double *norms);
/* A score only tells, by being NaN, that the label is in doubt. Threads may call it at once
 * for different rows. */
simext_status bounded_assign(bounded_passes *passes, const simext_queries *queries, int64_t *labels,
                             double *scores);

#endif
