/* Adds rows of an index into one sparse sum. */
#ifndef SIMEXT_ADDER_H
#define SIMEXT_ADDER_H

#include "index/index.h"

typedef struct {
    const simext_index *index;
    int32_t width;
    double *totals; /* by column; all 0 between sums */
    uint64_t *used; /* a bit for each column */
    int32_t *columns;
    double *sums;
} adder;

adder adder_for(const simext_index *index, arena *memory);
/* Adds each of these rows, times sign and its place in `weights`. */
void add_rows(const adder *work, const int64_t *rows, int64_t n_rows, const double *weights,
              double sign);
/* Moves what was added to `columns`, which rise, and `sums`. Returns how many it filled. */
int64_t collect_sums(const adder *work);

#endif
