/* One query's results so far: its best k, or all that pass a threshold. */
#ifndef SIMEXT_COLLECTOR_H
#define SIMEXT_COLLECTOR_H

#include "kernels/kernels.h"
#include "base/ordering.h"

/* Which rows one query may return. */
typedef struct {
    int64_t first_allowed, itself;
    const uint8_t *where;
} row_filter;

/* `once` lists each pair of the index's own rows once, under its lower row. */
INLINE row_filter filter_for(const simext_queries *queries, int64_t query, bool once) {
    return (row_filter){once ? query + 1 : 0, queries->rows ? -1 : query, queries->where};
}

INLINE bool may_return(row_filter filter, int64_t number) {
    return number >= filter.first_allowed && number != filter.itself &&
           (!filter.where || filter.where[number]);
}

typedef struct {
    hit *hits; /* top-k: k places, in order or as a heap; join: one for each row of a segment */
    int64_t count;
    int64_t k;     /* 0 in a join */
    hit threshold; /* what a new hit must beat */
    row_filter filter;
} collector;

INLINE collector empty_collector(hit *hits, int64_t k) {
    return (collector){hits, 0, k, {-INFINITY, INT64_MAX}, {.itself = -1}};
}

INLINE bool is_wanted(const collector *found, hit one) {
    return beats(one, found->threshold) && may_return(found->filter, one.row);
}

/* Adds a hit that is_wanted. */
void collect(collector *found, hit one);

/* Of k hits. */
hit worst_hit(const collector *found);

/* A key that a little over `wanted` of the n reach. Taking those first lifts the threshold at once,
 * so that few of the rest get past it. `spare` holds n. */
double key_reached_by(int64_t wanted, const kernel_set *kernels, const double *keys, int32_t n,
                      double *spare);

/* Collects from the keys of rows first, first + 1, ..., passing over NaN. The arrays hold n. */
void collect_keys(collector *found, const kernel_set *kernels, const double *keys, int32_t n,
                  int64_t first, int32_t *places, double *spare);

/* Sorts the hits into k places, filling with row -1. `spare` holds the hits; `scores` may be NULL.
 */
void write_best(collector *found, hit *spare, int64_t k, double sign, int64_t *rows,
                double *scores);

#endif
