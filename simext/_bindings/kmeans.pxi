# Bindings to the k-means calls of simext.h, and to the others in csrc/kmeans.

cdef extern from "kmeans/bounded.h" nogil:
    ctypedef struct bounded_passes:
        pass
    simext_status bounded_create(simext_tally *, const double *, bounded_passes **)
    void bounded_follow(bounded_passes *, const double *)
    simext_status bounded_assign(bounded_passes *, const simext_queries *, int64_t *, double *)

cdef extern from "kmeans/bottleneck.h" nogil:
    ctypedef struct bottleneck:
        pass
    ctypedef struct bottleneck_rows:
        int64_t *labels
        const double *weights
        const int64_t *starts
        const int64_t *neighbours
        const double *pulls
        double size_pull
    simext_status bottleneck_create(
        const simext_index *, int32_t, const bottleneck_rows *, bottleneck **)
    void bottleneck_free(bottleneck *)
    int64_t bottleneck_move(bottleneck *, int64_t, int64_t)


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


cdef class BoundedPasses:
    cdef bounded_passes *handle
    cdef RunningSums sums  # which own the handle

    def __cinit__(self, RunningSums sums not None, weights):
        self.sums = sums
        check(bounded_create(sums.handle, <double *>address(weights), &self.handle))

    def follow(self, norms):
        bounded_follow(self.handle, <double *>address(norms))

    def assign(self, given_queries, labels, scores):
        cdef void *given[2]
        given[:] = [address(labels), address(scores)]
        cdef simext_queries queries = queries_of(given_queries)
        with nogil:
            status = bounded_assign(self.handle, &queries, <int64_t *>given[0], <double *>given[1])
        check(status)


cdef class Bottleneck:
    cdef bottleneck *handle
    cdef object borrowed

    def __cinit__(
        self, Rows rows not None, int32_t n_clusters, labels, weights, graph, double size_pull
    ):
        self.borrowed = rows, labels, weights, graph
        starts, neighbours, pulls = graph
        cdef bottleneck_rows given = bottleneck_rows(
            <int64_t *>address(labels), <double *>address(weights), <int64_t *>address(starts),
            <int64_t *>address(neighbours), <double *>address(pulls), size_pull)
        with nogil:
            status = bottleneck_create(rows.handle, n_clusters, &given, &self.handle)
        check(status)

    def __dealloc__(self):
        bottleneck_free(self.handle)

    def move(self, int64_t begin, int64_t end):
        with nogil:
            moved = bottleneck_move(self.handle, begin, end)
        return moved
