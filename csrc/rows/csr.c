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
    reader->longest = longest;
    reader->columns = TAKE(memory, int32_t, longest + RANK_LANES);
    reader->values = TAKE(memory, double, longest);
    reader->keys = TAKE(memory, uint64_t, longest);
    reader->spare = TAKE(memory, uint64_t, longest);
    return memory->failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
}

/* Sorts the reader's row, adds up repeats in their stored order, and drops zeros. */
static simext_status tidy(const csr_reader *reader, int32_t *columns, double *values, int32_t *n) {
    for (int32_t j = 0; j < *n; j++)
        reader->keys[j] = (uint64_t)reader->columns[j] << 32 | (uint32_t)j;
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

simext_status csr_read_row(const csr_reader *reader, int64_t i, int32_t *columns, double *values,
                           int32_t *n) {
    int64_t start = csr_offset(reader->matrix, i);
    *n = (int32_t)(csr_offset(reader->matrix, i + 1) - start);
    if (*n == 0) return SIMEXT_OK;
    int faults = reader->kernels->copy_row(reader->matrix, start, *n, columns, values);
    if (faults & ROW_BAD_COLUMN) return SIMEXT_BAD_COLUMN;
    if (faults & ROW_NOT_FINITE) return SIMEXT_NOT_FINITE;
    if (!faults) return SIMEXT_OK;

    memcpy(reader->columns, columns, (size_t)*n * sizeof *columns);
    memcpy(reader->values, values, (size_t)*n * sizeof *values);
    if (faults == ROW_UNSORTED && *n <= SHORT_ROW &&
        reader->kernels->sort_by_rank(reader->columns, reader->values, *n, columns, values)) {
        return SIMEXT_OK;
    }
    return tidy(reader, columns, values, n);
}
