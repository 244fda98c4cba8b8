/* Fixing a measure for a matrix, and making rows ready for its sums. */
#ifndef SIMEXT_TRANSFORM_H
#define SIMEXT_TRANSFORM_H

#include "kernels/kernels.h"

simext_status scorer_init(scorer *scoring, const simext_measure *measure, int64_t n_columns);

INLINE bool has_indexed_values(transform_kind kind) { return kind == AS_KL || kind == AS_CROSS; }
/* Checks and rewrites a clean row's values in place, and fills `indexed` if the measure has it. */
simext_status transform_row(const scorer *scoring, int32_t n, const int32_t *columns,
                            double *values, double *indexed, row_sizes *sizes);

/* Whether no row of these values, which copy_row found no fault with, could be refused, even once
 * its repeats are added up. */
bool are_usual_values(const scorer *scoring, const double *values, int32_t n);

#endif
