/* An index is a list of segments. A segment is an unchanging run of rows with two inverted forms,
 * each built when first needed: the panel (exact sums for every row) and the sketch (16-bit upper
 * bounds, several times faster). */
#ifndef SIMEXT_INDEX_H
#define SIMEXT_INDEX_H

#include "kernels.h"

/* The most in a segment, so that a row's number fits 16 bits. */
enum { SEGMENT_ROWS = 65536 };

typedef struct {
    int32_t n_rows, longest;
    int32_t width;    /* 1 + the highest column in use */
    uint32_t *starts; /* n_rows + 1 */
    int32_t *columns;
    double *values, *indexed;
    double *a, *b;
    void *panel, *sketch; /* set once, by publish() */
    arena memory;
} segment;

struct simext_index {
    scorer scoring;
    int64_t n_rows, n_columns, n_segments;
    int32_t longest, tallest; /* most terms in a row; most rows in a segment */
    int64_t most_slots;       /* in any segment's directory */
    segment **segments;
    int64_t *firsts; /* each segment's first row */
    bool owns_segments;
    arena memory;
};

INLINE row segment_row(const segment *rows, int32_t i) {
    uint32_t start = rows->starts[i];
    return (row){(int32_t)(rows->starts[i + 1] - start),
                 rows->columns + start,
                 rows->values + start,
                 rows->indexed + start,
                 {rows->a[i], rows->b[i]}};
}

/* A table with a place for every column is faster than hashing, while it is small beside the rows.
 */
INLINE bool has_direct_slots(const segment *rows) {
    return rows->width <= 4 * (int64_t)rows->starts[rows->n_rows] + (1 << 18);
}

row index_row(const simext_index *index, int64_t i);

/* Checks a call's arguments, and gives the index that holds its queries. */
simext_status open_queries(const simext_index *index, const simext_queries *queries,
                           const simext_index **rows);

#endif
