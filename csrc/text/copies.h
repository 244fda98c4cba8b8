/* The linear passes of de-duplicating: finding exact copies, and choosing the rows to keep. */
#ifndef SIMEXT_COPIES_H
#define SIMEXT_COPIES_H

#include "base/platform.h"

/* For each row, the first that has the same columns and values in the same order. An empty row is
 * its own. */
simext_status first_copies(const int64_t *indptr, const int32_t *indices, const double *values,
                           int64_t n_rows, const volatile int32_t *cancel, int64_t *firsts);

/* Clears keep[later] for each pair whose earlier row is kept. The pairs are in order of `rows`; if
 * not `symmetric`, only those count in which that is the later one. */
void keep_firsts(const int64_t *rows, const int64_t *columns, int64_t n_pairs, bool symmetric,
                 uint8_t *keep);

#endif
