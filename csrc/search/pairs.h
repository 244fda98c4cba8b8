/* Holding the pairs that a join's tasks find, within its limit, and putting them in order. */
#ifndef SIMEXT_PAIRS_H
#define SIMEXT_PAIRS_H

#include "base/ordering.h"
#include "base/threads.h"
#include "index/index.h"

/* What a join was asked. */
typedef struct {
    const simext_index *index, *source; /* the searched rows, and the queries' */
    const simext_queries *queries;
    double least_key;
    bool once; /* a query is paired only with later rows */
    int64_t max_pairs;
    int64_t n_found; /* by all tasks so far */
} join_request;

typedef struct {
    int64_t query;
    hit found;
} scored_pair;

/* One task's pairs, in any order. Zero is empty. */
typedef struct {
    scored_pair *pairs;
    int64_t count, capacity;
} pair_list;

simext_status add_pair(join_request *join, pair_list *list, int64_t query, hit found);
/* Empties the lists into the result. */
simext_status order_pairs(const join_request *join, pair_list *lists, int64_t n_lists,
                          const simext_threads *threads, simext_pairs *pairs);
void pair_lists_free(pair_list *lists, int64_t n_lists);

#endif
