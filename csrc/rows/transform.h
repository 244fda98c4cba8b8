/* Fixing a measure for a matrix, and making rows ready for its sums. */
#ifndef SIMEXT_TRANSFORM_H
#define SIMEXT_TRANSFORM_H

#include "kernels/kernels.h"

simext_status scorer_init(scorer *scoring, const simext_measure *measure, int64_t n_columns);

INLINE bool has_indexed_values(transform_kind kind) { return kind == AS_KL || kind == AS_CROSS; }
/* Checks and rewrites a clean row's values in place, and fills `indexed` if the measure has it. */
simext_status transform_row(const scorer *scoring, int32_t n, const int32_t *columns,
                            double *values, double *indexed, row_sizes *sizes);

/* The same without the checks, for values that are_usual. */
void transform_usual_row(const scorer *scoring, int32_t n, const int32_t *columns, double *values,
                         double *indexed, row_sizes *sizes);

/* Whether values with these VALUES_ flags need no check, and no rescaling. */
INLINE bool are_usual(const scorer *scoring, int traits) {
    return !(traits & ~(scoring->entry->info.allows_negative ? VALUES_NEGATIVE : 0));
}

#endif
