/* The one place that reads callers' matrices. */
#ifndef SIMEXT_CSR_H
#define SIMEXT_CSR_H

#include "kernels/kernels.h"

/* Rows are copied and checked a run at a time, since short ones would not fill the vectors. */
enum { RUN_VALUES = 2048 };

typedef struct {
    const simext_csr *matrix;
    const kernel_set *kernels;
    int64_t last;    /* the end of the rows that it was opened on */
    int64_t longest; /* stored values in the longest of them */
    /* The run in hand. */
    int64_t begin, end, first_value;
    int32_t *columns;
    double *values;
    int traits;  /* the VALUES_ flags of any of its values */
    bool sorted; /* each row's columns rise */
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

/* Checks the matrix's description. */
simext_status csr_check(const simext_csr *matrix);
/* Checks that too, and the offsets of rows [begin, end). */
simext_status csr_open(csr_reader *reader, const simext_csr *matrix, int64_t begin, int64_t end,
                       arena *memory);
/* Takes in hand a run that starts with row i. */
simext_status csr_read_run(csr_reader *reader, int64_t i);
/* Writes a checked row with rising columns and no zeros. The arrays hold its stored length. */
simext_status csr_read_row(csr_reader *reader, int64_t i, int32_t *columns, double *values,
                           int32_t *n);

#endif
