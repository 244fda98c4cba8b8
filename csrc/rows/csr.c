/* Checking a caller's rows, and putting each in column order without repeats or zeros. */
#include "rows/csr.h"
#include "base/ordering.h"

static bool is_integer(simext_type type) { return type == SIMEXT_INT32 || type == SIMEXT_INT64; }

simext_status csr_check(const simext_csr *matrix) {
    if (matrix->n_rows < 0 || matrix->n_columns < 0 || matrix->n_stored < 0 || !matrix->indptr ||
        (matrix->n_stored && !(matrix->indices && matrix->values)) ||
        !is_integer(matrix->indptr_type) || !is_integer(matrix->indices_type) ||
        (matrix->values_type != SIMEXT_FLOAT32 && matrix->values_type != SIMEXT_FLOAT64)) {
        return SIMEXT_BAD_ARGUMENT;
    }
    return matrix->n_columns > INT32_MAX ? SIMEXT_TOO_WIDE : SIMEXT_OK;
}

simext_status csr_open(csr_reader *reader, const simext_csr *matrix, int64_t begin, int64_t end,
                       arena *memory) {
    *reader = (csr_reader){.matrix = matrix, .kernels = choose_kernels()};
    if (!reader->kernels) return SIMEXT_BAD_ISA;
    TRY(csr_check(matrix));
    if (begin < 0 || begin > end || end > matrix->n_rows) return SIMEXT_BAD_ARGUMENT;
    int64_t offset = csr_offset(matrix, begin), longest = 0;
    if (offset < 0) return SIMEXT_BAD_INDPTR;
    for (int64_t i = begin + 1; i <= end; i++) {
        int64_t next = csr_offset(matrix, i);
        if (next < offset) return SIMEXT_BAD_INDPTR;
        longest = MAX(longest, next - offset);
        offset = next;
    }
    if (offset > matrix->n_stored) return SIMEXT_BAD_INDPTR;
    if (longest > INT32_MAX) return SIMEXT_TOO_WIDE;
    const int64_t room = MAX(longest, MIN(RUN_VALUES, offset - csr_offset(matrix, begin)));
    reader->last = end;
    reader->longest = longest;
    reader->columns = TAKE_ZEROS(memory, int32_t, room + RANK_LANES);
    reader->values = TAKE(memory, double, room);
    reader->keys = TAKE(memory, uint64_t, longest);
    reader->spare = TAKE(memory, uint64_t, longest);
    return memory->failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
}

simext_status csr_read_run(csr_reader *reader, int64_t i) {
    const simext_csr *matrix = reader->matrix;
    const int64_t first = reader->first_value = csr_offset(matrix, i);
    int64_t end = i + 1;
    while (end < reader->last && csr_offset(matrix, end + 1) - first <= RUN_VALUES) end++;
    const int32_t n = (int32_t)(csr_offset(matrix, end) - first), *columns = reader->columns;
    int32_t n_falls = 0;
    reader->traits = n ? reader->kernels->copy_values(matrix, first, n, reader->columns,
                                                      reader->values, &n_falls)
                       : 0;
    /* Columns may fall where a row starts. */
    for (int64_t next = i + 1, before = 0; next < end; next++) {
        int64_t start = csr_offset(matrix, next) - first;
        n_falls -= (start > before) & (start < n) & (columns[MAX(start - 1, 0)] >= columns[start]);
        before = start;
    }
    reader->begin = i, reader->end = end, reader->sorted = n_falls == 0;
    if (reader->traits & VALUES_BAD_COLUMN) return SIMEXT_BAD_COLUMN;
    return reader->traits & VALUES_NOT_FINITE ? SIMEXT_NOT_FINITE : SIMEXT_OK;
}

/* Sorts the row at `start` in the run, adds up repeats in their stored order, and drops zeros. */
static simext_status tidy(const csr_reader *reader, int64_t start, int32_t *columns, double *values,
                          int32_t *n) {
    for (int32_t j = 0; j < *n; j++)
        reader->keys[j] = (uint64_t)reader->columns[start + j] << 32 | (uint32_t)(start + j);
    const uint64_t *keys =
        sort_by_high_half(reader->keys, reader->spare, *n, (uint32_t)reader->matrix->n_columns);
    int32_t kept = 0;
    for (int32_t j = 0; j < *n;) {
        uint64_t column = keys[j] >> 32;
        double sum = reader->values[(uint32_t)keys[j++]];
        while (j < *n && keys[j] >> 32 == column) sum += reader->values[(uint32_t)keys[j++]];
        if (!isfinite(sum)) return SIMEXT_NOT_FINITE;
        columns[kept] = (int32_t)column;
        values[kept] = sum;
        kept += sum != 0;
    }
    *n = kept;
    return SIMEXT_OK;
}

simext_status csr_read_row(csr_reader *reader, int64_t i, int32_t *columns, double *values,
                           int32_t *n) {
    if (i < reader->begin || i >= reader->end) TRY(csr_read_run(reader, i));
    const int64_t start = csr_offset(reader->matrix, i) - reader->first_value;
    *n = (int32_t)(csr_offset(reader->matrix, i + 1) - reader->first_value - start);
    bool has_zero = false;
    for (int32_t j = 0; reader->traits & VALUES_TINY && j < *n; j++)
        has_zero |= reader->values[start + j] == 0;
    if (!has_zero && reader->sorted) {
        memcpy(columns, reader->columns + start, (size_t)*n * sizeof *columns);
        memcpy(values, reader->values + start, (size_t)*n * sizeof *values);
        return SIMEXT_OK;
    }
    if (!has_zero && *n <= SHORT_ROW &&
        reader->kernels->sort_by_rank(reader->columns + start, reader->values + start, *n, columns,
                                      values))
        return SIMEXT_OK;
    return tidy(reader, start, columns, values, n);
}
