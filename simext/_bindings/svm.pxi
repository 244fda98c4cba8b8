# Bindings to csrc/svm/svm.h. Rows are a Matrix of int64, int32 and float32 arrays.

cdef extern from "svm/svm.h" nogil:
    enum:
        SVM_LANES, SVM_KINDS
    ctypedef struct svm_rows:
        int64_t n_rows
        const int64_t *indptr
        const int32_t *columns
        const float *values
        float constant
    ctypedef struct svm_table:
        float *weights
        int64_t n_columns
        int lanes
    simext_status svm_train(
        const svm_rows *, const float *, double, int64_t, const int32_t *, svm_table, float *,
        double *, int64_t *)
    simext_status svm_add_rows(const svm_rows *, const float *, const int32_t *, svm_table)
    simext_status svm_decide(const svm_rows *, svm_table, const int32_t *, float *)
    simext_status svm_improve_block(
        const double *, const double *, const int64_t *, int64_t, int64_t, const double *, double,
        int64_t, double *, double *)
    void svm_place(
        int64_t, const int64_t *, const int32_t *, const double *, int32_t, int64_t *, int32_t *,
        float *)
    void svm_fold(
        const svm_rows *, const uint8_t *, int32_t, int32_t *, float *, int64_t *, int32_t *,
        float *)
    void svm_weigh(const svm_rows *, const uint8_t *, const float *, double, float *)

MACHINE_LANES, COLUMN_KINDS = SVM_LANES, SVM_KINDS


cdef svm_rows machine_rows(matrix, float constant) except *:
    indptr, columns, values, (n_rows, _) = matrix
    assert (indptr.dtype, columns.dtype, values.dtype) == (np.int64, np.int32, np.float32)
    return svm_rows(
        n_rows, <int64_t *>address(indptr), <int32_t *>address(columns), <float *>address(values),
        constant)


cdef svm_table machine_table(table) except *:
    return svm_table(<float *>address(table), table.shape[0] - 1, table.shape[1])


def train_machines(matrix, constant, costs, double tolerance, int64_t max_passes, table, cancel):
    duals = np.zeros(costs.shape, np.float32)
    cdef svm_rows rows = machine_rows(matrix, constant)
    cdef svm_table weights = machine_table(table)
    cdef double violation = 0
    cdef int64_t n_passes = 0
    cdef void *given[3]
    given[:] = [address(costs), address(cancel), address(duals)]
    with nogil:
        status = svm_train(
            &rows, <float *>given[0], tolerance, max_passes, <int32_t *>given[1], weights,
            <float *>given[2], &violation, &n_passes)
    check(status)
    return duals, violation, n_passes


def add_to_machines(matrix, constant, duals, table, cancel):
    cdef svm_rows rows = machine_rows(matrix, constant)
    cdef svm_table weights = machine_table(table)
    cdef void *given[2]
    given[:] = [address(duals), address(cancel)]
    with nogil:
        status = svm_add_rows(&rows, <float *>given[0], <int32_t *>given[1], weights)
    check(status)


def ask_machines(matrix, constant, table, cancel):
    decisions = np.empty((matrix.shape[0], table.shape[1]), np.float32)
    cdef svm_rows rows = machine_rows(matrix, constant)
    cdef svm_table weights = machine_table(table)
    cdef void *given[2]
    given[:] = [address(cancel), address(decisions)]
    with nogil:
        status = svm_decide(&rows, weights, <int32_t *>given[0], <float *>given[1])
    check(status)
    return decisions


def improve_block(
    kernel, inner, block, costs, double tolerance, int64_t max_passes, duals, decisions
):
    cdef int64_t size = len(block), n = len(costs)
    cdef void *given[6]
    for i, array in enumerate((kernel, inner, block, costs, duals, decisions)):
        given[i] = address(array)
    with nogil:
        status = svm_improve_block(
            <double *>given[0], <double *>given[1], <int64_t *>given[2], size, n,
            <double *>given[3], tolerance, max_passes, <double *>given[4], <double *>given[5])
    check(status)


def place_counts(counts, int32_t first_column, ends, columns, values):
    cdef int64_t n_rows = counts.shape[0]
    arrays = list(map(np.ascontiguousarray, counts[:3], (np.int64, np.int32, np.float64)))
    cdef void *given[6]
    for i, array in enumerate((*arrays, ends, columns, values)):
        given[i] = address(array)
    with nogil:
        svm_place(
            n_rows, <int64_t *>given[0], <int32_t *>given[1], <double *>given[2], first_column,
            <int64_t *>given[3], <int32_t *>given[4], <float *>given[5])


def fold_columns(matrix, kinds, int32_t n_shared, lines, shares):
    cdef svm_rows rows = machine_rows(matrix, 0)
    indptr, columns, values = map(np.empty_like, matrix[:3])
    cdef void *given[6]
    for i, array in enumerate((kinds, lines, shares, indptr, columns, values)):
        given[i] = address(array)
    with nogil:
        svm_fold(
            &rows, <uint8_t *>given[0], n_shared, <int32_t *>given[1], <float *>given[2],
            <int64_t *>given[3], <int32_t *>given[4], <float *>given[5])
    return indptr, columns[:indptr[rows.n_rows]], values[:indptr[rows.n_rows]]


def weigh_kinds(matrix, kinds, weights, double length):
    cdef svm_rows rows = machine_rows(matrix, 0)
    values = np.empty_like(matrix.values)
    cdef void *given[3]
    given[:] = [address(kinds), address(weights), address(values)]
    with nogil:
        svm_weigh(&rows, <uint8_t *>given[0], <float *>given[1], length, <float *>given[2])
    return values
