/* One query's 16-bit sums over a quantized_lists. */
#ifndef SIMEXT_BOUNDS_H
#define SIMEXT_BOUNDS_H

#include "index/index.h"
#include "index/quantized_lists.h"

/* With more terms than this, rounding would take too much of the 16 bits. */
enum { MAX_BOUNDED_TERMS = 16384 };
/* With no more than one posting for this many rows, a query is better off without a pass over all
 * sums. Postings are gathered as many at a time as that allows, so that one long loop adds them. */
enum { ROWS_A_POSTING = 8, GATHERED = SEGMENT_ROWS / ROWS_A_POSTING };

typedef struct {
    list_place list;
    double value;
} query_term;

/* A row's true sum is at most (sums[position] + offset) * unit * scales[group]. */
typedef struct {
    uint16_t *sums;
    double offset, unit;
} layer_sums;

typedef struct {
    const kernel_set *kernels;
    /* The query's terms that the segment has, by kind of list. */
    query_term *dense, *sparse;
    int32_t n_dense, n_sparse;
    bool merged;        /* one of the dense terms stands for several */
    int64_t n_postings; /* in the sparse lists */
    int32_t *slots;     /* of each of the query's terms, or -1 */
    quantized_term *weighted;
    posting *gathered; /* all the postings, if they are no more than GATHERED */
    layer_sums layers[2];
    int32_t dirty; /* how many sums, from the first, may not be 0 */
} bounds_work;

void bounds_work_init(bounds_work *work, const simext_index *index, int32_t longest_x,
                      arena *memory);
void find_terms(bounds_work *work, const quantized_lists *lists, const row *x);
/* Replaces the lightest dense terms by one, their norm, on the column of the rows' norms in dense
 * terms. That loosens a usual row's bound by up to `slack`, where a query's sum with itself is 1.
 * For one layer by norm. Returns how many columns it spared. */
int32_t merge_common_terms(bounds_work *work, const quantized_lists *lists, const row *x,
                           double slack);
void add_up_bounds(bounds_work *work, const quantized_lists *lists, const row *x);
/* For one layer, no dense terms, and postings that fit in `gathered`: leaves the sums there. One of
 * a row's postings holds its sum, and any other 0. */
void add_up_in_postings(bounds_work *work, const quantized_lists *lists, const row *x);

#endif
