/* An index is a list of segments, so that it can be built in parts and grow. */
#ifndef SIMEXT_INDEX_H
#define SIMEXT_INDEX_H

#include "index/segment.h"

struct simext_index {
    scorer scoring;
    int64_t n_rows, n_columns, n_values, n_segments;
    int32_t width;            /* 1 + the highest column in use */
    int32_t longest, tallest; /* most terms in a row; most rows in a segment */
    int64_t most_slots;       /* in any segment's term_dictionary */
    segment **segments;
    int64_t *firsts; /* each segment's first row */
    bool owns_segments;
    arena memory;
};

INLINE row index_row(const simext_index *index, int64_t i) {
    int64_t low = 0, high = index->n_segments - 1;
    while (low < high) {
        int64_t middle = (low + high + 1) / 2;
        if (index->firsts[middle] <= i) low = middle;
        else high = middle - 1;
    }
    return segment_row(index->segments[low], (int32_t)(i - index->firsts[low]));
}

/* Checks a call's arguments, and gives the index that holds its queries. */
simext_status open_queries(const simext_index *index, const simext_queries *queries,
                           const simext_index **rows);

#endif
