/* Filling a segment with checked and transformed rows. */
#include "index/segment.h"
#include "rows/transform.h"

simext_status reserve_segment(segment *rows, const scorer *scoring, int32_t n_rows,
                              int64_t n_values) {
    rows->starts = TAKE(&rows->memory, uint32_t, n_rows + 1);
    rows->major = TAKE(&rows->memory, double, n_rows);
    rows->minor = TAKE(&rows->memory, double, n_rows);
    rows->columns = TAKE(&rows->memory, int32_t, n_values);
    rows->indexed = rows->values = TAKE(&rows->memory, double, n_values);
    if (has_indexed_values(scoring->entry->transform))
        rows->indexed = TAKE(&rows->memory, double, n_values);
    if (rows->memory.failed) return SIMEXT_NO_MEMORY;
    rows->starts[0] = 0;
    return SIMEXT_OK;
}

simext_status append_row(segment *rows, const scorer *scoring, csr_reader *reader, int64_t i) {
    const uint32_t start = rows->starts[rows->n_rows];
    int32_t n, *columns = rows->columns + start;
    double *values = rows->values + start;
    row_sizes sizes;
    TRY(csr_read_row(reader, i, columns, values, &n));
    /* Repeats that cancel could leave a tiny value. */
    if (are_usual(scoring, reader->traits) &&
        n == csr_offset(reader->matrix, i + 1) - csr_offset(reader->matrix, i))
        transform_usual_row(scoring, n, columns, values, rows->indexed + start, &sizes);
    else TRY(transform_row(scoring, n, columns, values, rows->indexed + start, &sizes));
    rows->major[rows->n_rows] = sizes.major;
    rows->minor[rows->n_rows] = sizes.minor;
    rows->starts[++rows->n_rows] = start + (uint32_t)n;
    rows->longest = MAX(rows->longest, n);
    if (n) rows->width = MAX(rows->width, columns[n - 1] + 1);
    return SIMEXT_OK;
}
