# Bindings to the k-means calls of simext.h.

def sum_rows(Rows rows not None, members, starts, weights, int64_t max_terms, int64_t capacity):
    cdef int64_t n_groups = len(starts) - 1
    indptr = np.empty(n_groups + 1, np.int64)
    columns, sums = np.empty(capacity, np.int32), np.empty(capacity)
    cdef void *given[6]
    for i, array in enumerate((members, starts, weights, indptr, columns, sums)):
        given[i] = address(array)
    with nogil:
        status = simext_sum_rows(
            rows.handle, <int64_t *>given[0], <int64_t *>given[1], n_groups, <double *>given[2],
            max_terms, capacity, <int64_t *>given[3], <int32_t *>given[4], <double *>given[5])
    check(status)
    return indptr, columns[:indptr[n_groups]], sums[:indptr[n_groups]]


cdef class RunningSums:
    cdef simext_tally *handle
    cdef Rows rows

    def __cinit__(self, Rows rows not None, int32_t n_clusters):
        self.rows = rows
        check(simext_tally_create(rows.handle, n_clusters, &self.handle))

    def __dealloc__(self):
        simext_tally_free(self.handle)

    def move(self, labels, weights, norms):
        cdef void *given[3]
        given[:] = [address(labels), address(weights), address(norms)]
        with nogil:
            status = simext_tally_move(
                self.handle, <int64_t *>given[0], <double *>given[1], <double *>given[2])
        check(status)

    def assign(self, norms, given_queries, labels, scores):
        cdef void *given[3]
        given[:] = [address(norms), address(labels), address(scores)]
        cdef simext_queries queries = queries_of(given_queries)
        with nogil:
            status = simext_tally_assign(
                self.handle, <double *>given[0], &queries, <int64_t *>given[1], <double *>given[2])
        check(status)
