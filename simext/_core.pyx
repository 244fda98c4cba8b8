# cython: language_level=3, auto_pickle=False
"""Bindings to simext.h. Callers pass contiguous arrays of the types and sizes that it asks for."""

from libc.stdint cimport int32_t, uint8_t, uint64_t, uintptr_t

from simext.c_api cimport *

include "_bindings/arrays.pxi"

EVERY_ROW = SIMEXT_EVERY_ROW
SUMS = {
    "shared": SIMEXT_SUM_COUNT,
    "product": SIMEXT_SUM_PRODUCT,
    "minimum": SIMEXT_SUM_MINIMUM,
    "x_shared": SIMEXT_SUM_X,
    "y_shared": SIMEXT_SUM_Y,
}


cdef int check(simext_status status, str name="") except -1:
    if status == SIMEXT_OK:
        return 0
    message = simext_status_message(status).decode()
    if status == SIMEXT_NO_MEMORY or status == SIMEXT_TOO_MANY_PAIRS:
        raise MemoryError(message)
    if status == SIMEXT_NEGATIVE:
        # scikit-learn's checks look for the opening words.
        message = f"Negative values in data: {name} is not defined for them"
    elif status == SIMEXT_BAD_MAGNITUDE:
        message = f"{message}, which {name} cannot score; rescale the data"
    raise ValueError(message)


include "_bindings/threads.pxi"


def isa():
    """The instruction set in use: "portable", "avx2" or "avx512"."""
    if simext_isa() == NULL:
        check(SIMEXT_BAD_ISA)
    return simext_isa().decode()


def segment_rows(int64_t n_rows, int64_t n_stored):
    return simext_segment_rows(n_rows, n_stored)


def describe_measures():
    cdef const simext_measure_info *info
    found = []
    while True:
        info = simext_measure_at(len(found))
        if info == NULL:
            return found
        found.append({
            "name": info.name.decode(),
            "formula": info.formula.decode(),
            "centre": info.centre.decode(),
            "range": (info.lowest, info.highest),
            "higher_is_closer": not info.is_distance,
            "symmetric": not info.asymmetric,
            "allows_negative": bool(info.allows_negative),
            "needs_statistics": bool(info.needs_statistics),
            "on_presence": bool(info.on_presence),
            "reads_width": bool(info.reads_width),
            "squared_loss": bool(info.squared_loss),
            "embedding": info.embedding.decode() if info.embedding != NULL else None,
            "parameters": {
                info.parameters[i].name.decode():
                    (info.parameters[i].initial, info.parameters[i].highest)
                for i in range(SIMEXT_MAX_PARAMETERS) if info.parameters[i].name != NULL
            },
        })


def select(values, int64_t k, places):
    cdef const double *source = <double *>address(values)
    cdef int64_t *target = <int64_t *>address(places)
    cdef int64_t n_lines = values.shape[0], n = values.shape[1], line
    cdef simext_status status = SIMEXT_OK
    with nogil:
        for line in range(n_lines):
            if status == SIMEXT_OK:
                status = simext_select(source + line * n, n, k, target + line * k)
    check(status)


cdef simext_csr view_of(matrix) except *:
    indptr, indices, values, (n_rows, n_columns) = matrix
    return simext_csr(
        n_rows, n_columns, len(values), address(indptr), address(indices), address(values),
        SIMEXT_INT32 if indptr.itemsize == 4 else SIMEXT_INT64,
        SIMEXT_INT32 if indices.itemsize == 4 else SIMEXT_INT64,
        SIMEXT_FLOAT32 if values.itemsize == 4 else SIMEXT_FLOAT64,
    )


cdef class Scorer:
    cdef simext_measure *handle
    cdef str name

    def __cinit__(self, str name, parameters):
        self.name = name
        check(simext_measure_create(name.encode(), &self.handle))
        for parameter, value in parameters.items():
            check(simext_measure_set(self.handle, parameter.encode(), value))

    def __dealloc__(self):
        simext_measure_free(self.handle)

    def no_overlap_score(self, int64_t width):
        cdef double score
        check(simext_measure_no_overlap(self.handle, width, &score))
        return score

    def observe(self, matrix):
        cdef simext_csr rows = view_of(matrix)
        with nogil:
            status = simext_measure_observe(self.handle, &rows)
        check(status)

    def get_statistics(self):
        cdef simext_statistics view
        check(simext_measure_get_statistics(self.handle, &view))
        return (
            view.n_rows,
            view.n_columns,
            copy_out(view.columns, view.n_used, np.int32),
            copy_out(view.counts, view.n_used, np.float64),
            copy_out(view.means, view.n_used, np.float64),
            copy_out(view.deviations, view.n_used, np.float64),
        )

    def set_statistics(self, n_rows, n_columns, columns, counts, means, deviations):
        cdef simext_statistics view = simext_statistics(
            n_rows, n_columns, len(columns), <int32_t *>address(columns),
            <double *>address(counts), <double *>address(means), <double *>address(deviations),
        )
        check(simext_measure_set_statistics(self.handle, &view))

    def get_residuals(self, int64_t n_used):
        return copy_out(simext_measure_residuals(self.handle), n_used, np.float64)

    def set_residuals(self, residuals):
        if len(residuals):
            memcpy(simext_measure_residuals(self.handle), address(residuals), residuals.nbytes)

    def rows(self, matrix, int64_t begin, int64_t end):
        cdef simext_csr view = view_of(matrix)
        cdef Rows made = Rows.__new__(Rows, self)
        with nogil:
            status = simext_index_create(self.handle, &view, begin, end, &made.handle)
        check(status, self.name)
        return made

    def plan(self, matrix, asked, int64_t k, int n_threads):
        cdef simext_csr rows = view_of(matrix), queries = view_of(asked or matrix)
        cdef simext_plan plan
        check(simext_plan_search(
            self.handle, &rows, NULL if asked is None else &queries, k, n_threads, &plan))
        return plan.part_rows, self.scan if plan.scan else None

    def scan(self, matrix, given, int64_t k, threads, indices, scores):
        cdef simext_csr view = view_of(matrix)
        cdef simext_queries queries = queries_of(given)
        cdef Lender lender = Lender(threads, self.name)
        cdef int64_t *rows = <int64_t *>address(indices)
        cdef double *out = <double *>address(scores)
        with nogil:
            status = simext_scan_top_k(&view, &queries, k, &lender.view, rows, out)
        lender.check(status)

    def concatenate(self, parts):
        cdef Rows made = Rows.__new__(Rows, tuple(parts))
        handles = np.array([<uintptr_t>(<Rows?>part).handle for part in parts], np.uintp)
        check(simext_index_concatenate(
            <const simext_index **>address(handles), len(handles), &made.handle))
        return made


cdef simext_queries queries_of(given) except *:
    rows, begin, end, where, cancel = given
    cdef simext_index *handle = NULL
    if rows is not None:
        handle = (<Rows?>rows).handle
    return simext_queries(handle, begin, end, <uint8_t *>address(where), <int32_t *>address(cancel))


cdef class Rows:
    cdef simext_index *handle
    cdef object borrowed  # what the handle points into

    def __cinit__(self, borrowed):
        self.borrowed = borrowed

    def __dealloc__(self):
        simext_index_free(self.handle)

    def __len__(self):
        return simext_index_rows(self.handle)

    def prepare(self, int64_t k):
        with nogil:
            status = simext_index_prepare(self.handle, k)
        check(status)

    def pairwise(self, given, scores, int sum=-1):
        cdef simext_queries queries = queries_of(given)
        cdef double *out = <double *>address(scores)
        with nogil:
            if sum < 0:
                status = simext_pairwise(self.handle, &queries, out)
            else:
                status = simext_pairwise_sums(self.handle, &queries, <simext_sum>sum, out)
        check(status)

    def paired(self, given, scores, int sum=-1):
        cdef simext_queries queries = queries_of(given)
        cdef double *out = <double *>address(scores)
        with nogil:
            if sum < 0:
                status = simext_paired(self.handle, &queries, out)
            else:
                status = simext_paired_sums(self.handle, &queries, <simext_sum>sum, out)
        check(status)

    def top_k(self, given, int64_t k, indices, scores):
        cdef simext_queries queries = queries_of(given)
        cdef int64_t *rows = <int64_t *>address(indices)
        cdef double *out = <double *>address(scores)
        with nogil:
            status = simext_top_k(self.handle, &queries, k, rows, out)
        check(status)

    def join(self, given, double threshold, int64_t max_pairs, threads):
        cdef simext_queries queries = queries_of(given)
        cdef simext_pairs pairs
        cdef Lender lender = Lender(threads)
        with nogil:
            status = simext_join_in_threads(
                self.handle, &queries, threshold, max_pairs, &lender.view, &pairs)
        lender.check(status)
        try:
            return (
                copy_out(pairs.queries, pairs.count, np.int64),
                copy_out(pairs.rows, pairs.count, np.int64),
                copy_out(pairs.scores, pairs.count, np.float64),
            )
        finally:
            simext_pairs_free(&pairs)

    def assign(self, given, labels, scores):
        cdef simext_queries queries = queries_of(given)
        cdef int64_t *rows = <int64_t *>address(labels)
        cdef double *out = <double *>address(scores)
        with nogil:
            status = simext_assign(self.handle, &queries, rows, out)
        check(status)


include "_bindings/groups.pxi"
include "_bindings/kmeans.pxi"
include "_bindings/svm.pxi"
include "_bindings/tokens.pxi"
