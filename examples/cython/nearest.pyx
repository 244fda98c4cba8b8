# cython: language_level=3
"""Calls libsimext from Cython, without the GIL."""

from libc.stdint cimport int32_t, int64_t

from simext.c_api cimport *

import numpy as np


def nearest(X, str measure="cosine"):
    """Each row's closest other row, for a float64 CSR matrix with int32 indices."""
    cdef const int32_t[::1] indptr = X.indptr, indices = X.indices
    cdef const double[::1] values = X.data
    cdef simext_csr matrix = simext_csr(
        X.shape[0], X.shape[1], len(values), &indptr[0], &indices[0], &values[0],
        SIMEXT_INT32, SIMEXT_INT32, SIMEXT_FLOAT64)
    cdef simext_queries queries = simext_queries(NULL, 0, matrix.n_rows, NULL, NULL)
    cdef int64_t[::1] rows = np.empty(matrix.n_rows, np.int64)
    cdef double[::1] scores = np.empty(matrix.n_rows)
    cdef simext_measure *scoring = NULL
    cdef simext_index *index = NULL

    status = simext_measure_create(measure.encode(), &scoring)
    with nogil:
        if status == SIMEXT_OK and simext_measure_describe(scoring).needs_statistics:
            status = simext_measure_observe(scoring, &matrix)
        if status == SIMEXT_OK:
            status = simext_index_create(scoring, &matrix, 0, matrix.n_rows, &index)
        if status == SIMEXT_OK:
            status = simext_top_k(index, &queries, 1, &rows[0], &scores[0])
    simext_index_free(index)
    simext_measure_free(scoring)
    if status != SIMEXT_OK:
        raise ValueError(simext_status_message(status).decode())
    return np.asarray(rows), np.asarray(scores)
