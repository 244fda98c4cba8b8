/* A segment is an unchanging run of transformed rows. It has two inverted forms, each built when
 * first needed: exact lists, which give every row's sums, and quantized lists, which give upper
 * bounds on them several times faster. */
#ifndef SIMEXT_SEGMENT_H
#define SIMEXT_SEGMENT_H

#include "rows/csr.h"

/* The most in a segment, so that a row's number fits 16 bits. */
enum { SEGMENT_ROWS = 65536 };

typedef struct {
    int32_t n_rows, longest;
    int32_t width;    /* 1 + the highest column in use */
    uint32_t *starts; /* n_rows + 1 */
    int32_t *columns;
    double *values, *indexed;
    double *major, *minor;   /* each row's sizes */
    void *exact, *quantized; /* the lists; set once, by publish() */
    arena memory;
} segment;

/* Makes room in a segment that is zero but for its memory's settings. */
simext_status reserve_segment(segment *rows, const scorer *scoring, int32_t n_rows,
                              int64_t n_values);
simext_status append_row(segment *rows, const scorer *scoring, csr_reader *reader, int64_t i);

INLINE row segment_row(const segment *rows, int32_t i) {
    uint32_t start = rows->starts[i];
    return (row){(int32_t)(rows->starts[i + 1] - start), rows->columns + start,
                 rows->values + start, rows->indexed + start,
                 sizes_of(rows->major[i], rows->minor[i])};
}

/* A table with a place for every column is faster than hashing, while it is small beside the rows
 * or fits in the cache. */
INLINE bool suits_direct_slots(int64_t width, int64_t n_values) {
    enum { COLUMNS_A_VALUE = 4, CACHED_COLUMNS = 1 << 18 };
    return width <= COLUMNS_A_VALUE * n_values + CACHED_COLUMNS;
}

INLINE bool has_direct_slots(const segment *rows) {
    return suits_direct_slots(rows->width, rows->starts[rows->n_rows]);
}

#endif
