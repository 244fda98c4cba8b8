/* Finding rows that are exact copies, in linear time. */
#ifndef SIMEXT_COPIES_H
#define SIMEXT_COPIES_H

#include "base/platform.h"

/* For each row, the first that has the same columns and values in the same order. An empty row is
 * its own. */
simext_status first_copies(const int64_t *indptr, const int32_t *indices, const double *values,
                           int64_t n_rows, const volatile int32_t *cancel, int64_t *firsts);

#endif
