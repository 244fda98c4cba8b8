# Passing NumPy arrays to and from C without NumPy's C API, which the stable ABI rules out.

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t
from libc.string cimport memcpy

import numpy as np


cdef void *address(array) except? NULL:
    """Where a contiguous array's data starts, for as long as the caller holds the array."""
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void *start = view.buf
    PyBuffer_Release(&view)
    return start


cdef copy_out(const void *start, int64_t count, dtype):
    array = np.empty(count, dtype)
    if count:
        memcpy(address(array), start, array.nbytes)
    return array
