/* The search through each segment's lists, as a join needs it. */
#ifndef SIMEXT_SEARCH_H
#define SIMEXT_SEARCH_H

#include "search/pairs.h"

/* Adds the pairs of queries [begin, end) to the list. */
simext_status search_pairs(join_request *join, int64_t begin, int64_t end, pair_list *found);

#endif
