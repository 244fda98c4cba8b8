/* The one place that reads callers' matrices. */
#ifndef SIMEXT_CSR_H
#define SIMEXT_CSR_H

#include "kernels/kernels.h"

typedef struct {
    const simext_csr *matrix;
    const kernel_set *kernels;
    int64_t longest; /* stored values in the longest row */
    int32_t *columns;
    double *values;
    uint64_t *keys, *spare;
} csr_reader;

INLINE int64_t csr_offset(const simext_csr *matrix, int64_t i) {
    return matrix->indptr_type == SIMEXT_INT32 ? ((const int32_t *)matrix->indptr)[i]
                                               : ((const int64_t *)matrix->indptr)[i];
}

/* Unchecked, and cut to 32 bits. */
INLINE int32_t csr_column(const simext_csr *matrix, int64_t i) {
    return matrix->indices_type == SIMEXT_INT32 ? ((const int32_t *)matrix->indices)[i]
                                                : (int32_t)((const int64_t *)matrix->indices)[i];
}

/* Where rows from `begin` end, at `end` or before, so that they are one row or hold few enough
 * values. */
INLINE int64_t csr_run_end(const simext_csr *matrix, int64_t begin, int64_t end,
                           int64_t most_values) {
    while (end - begin > 1 && csr_offset(matrix, end) - csr_offset(matrix, begin) > most_values)
        end = begin + (end - begin) * 3 / 4;
    return end;
}

/* Checks the matrix's description. */
simext_status csr_check(const simext_csr *matrix);
/* Checks that too, and the offsets of rows [begin, end). */
simext_status csr_open(csr_reader *reader, const simext_csr *matrix, int64_t begin, int64_t end,
                       arena *memory);
/* Writes a checked row with rising columns and no zeros. The arrays hold its stored length. */
simext_status csr_read_row(const csr_reader *reader, int64_t i, int32_t *columns, double *values,
                           int32_t *n);

#endif
