"""Users' matrices as the three arrays that the C core reads. The core checks their contents."""

from __future__ import annotations

import copy
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
MatrixLike: TypeAlias = Any  # a SciPy sparse array or matrix, or anything np.asarray takes
MAX_COLUMNS = 2**31 - 1


class Matrix(NamedTuple):
    """CSR arrays, which may be the caller's own and so are never written to."""

    indptr: Array
    indices: Array
    values: Array
    shape: tuple[int, int]

    def slice(self, begin: int, end: int) -> Matrix:
        first, last = self.indptr[begin], self.indptr[end]
        return Matrix(
            self.indptr[begin : end + 1] - first,
            self.indices[first:last],
            self.values[first:last],
            (end - begin, self.shape[1]),
        )

    def take(self, rows: Array) -> Matrix:
        return as_matrix(self.to_scipy()[rows])

    def keep(self, wanted: Array) -> Matrix:
        """Only the stored values where `wanted` is true."""
        places = np.flatnonzero(wanted)
        return Matrix(
            np.searchsorted(places, self.indptr),
            self.indices[places],
            self.values[places],
            self.shape,
        )

    def to_scipy(self) -> sparse.csr_array:
        # 32 bits where they fit, since much of scikit-learn refuses 64.
        kind = np.int32 if len(self.values) <= MAX_COLUMNS else np.int64
        indices, indptr = (array.astype(kind, copy=False) for array in (self.indices, self.indptr))
        return sparse.csr_array((self.values, indices, indptr), shape=self.shape)


def stack(parts: Sequence[Matrix]) -> Matrix:
    """The rows of all parts, in new arrays, as wide as the widest."""
    lengths = np.concatenate([[0], *(np.diff(part.indptr) for part in parts)])
    return Matrix(
        np.cumsum(lengths),
        np.concatenate([part.indices[part.indptr[0] : part.indptr[-1]] for part in parts]),
        np.concatenate([part.values[part.indptr[0] : part.indptr[-1]] for part in parts]),
        (len(lengths) - 1, max(part.shape[1] for part in parts)),
    )


def select_columns(parts: Sequence[Matrix], columns: Array) -> list[Matrix]:
    """Each part with only these columns, which must rise, numbered from 0."""
    places = np.full(parts[0].shape[1], -1, np.int32)
    places[columns] = np.arange(len(columns))
    moved = (
        Matrix(indptr, places[indices], values, (n, len(columns)))
        for indptr, indices, values, (n, _) in parts
    )
    return [part.keep(part.indices >= 0) for part in moved]


def as_matrix(data: MatrixLike, name: str = "X") -> Matrix:
    if isinstance(data, Matrix):
        return data
    data = from_frame(data)
    if not sparse.issparse(data):
        data = np.asarray(data)
    if data.dtype.kind not in "biuf":
        hint = "; for texts, use TextVectorizer or TextIndex" if data.dtype.kind in "OUS" else ""
        raise ValueError(f"{name} must hold real numbers, not {data.dtype}{hint}")
    if data.ndim != 2:
        raise ValueError(
            f"{name} must have 2 dimensions, not {data.ndim}; for one row, use reshape(1, -1)"
        )
    if data.shape[1] > MAX_COLUMNS:
        raise ValueError(f"{name} has {data.shape[1]} columns; the limit is {MAX_COLUMNS}")
    if not sparse.issparse(data):
        return _from_dense(data)
    if data.format != "csr" or data.dtype == bool:
        data = _to_csr(data, name)
    if len(data.indptr) != data.shape[0] + 1 or len(data.indices) != len(data.data):
        raise ValueError(f"the lengths of {name}'s indptr, indices and data do not fit its shape")
    return Matrix(_integers(data.indptr), _integers(data.indices), _floats(data.data), data.shape)


def from_frame(data: MatrixLike) -> MatrixLike:
    """A pandas table of numbers as an array, sparse if it is. NumPy would make it dense objects."""
    pandas = sys.modules.get("pandas")
    if not (pandas and isinstance(data, pandas.DataFrame)):
        return data
    types = set(data.dtypes)
    if all(isinstance(one, np.dtype) for one in types) or {t.kind for t in types} - set("biuf"):
        return data
    if all(isinstance(one, pandas.SparseDtype) and not abs(one.fill_value) > 0 for one in types):
        return data.sparse.to_coo()
    return data.to_numpy(np.float64, na_value=np.nan)


def _integers(array: Array) -> Array:
    return np.ascontiguousarray(array, np.int32 if array.dtype == np.int32 else np.int64)


def _floats(array: Array) -> Array:
    return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)


def _from_dense(data: Array) -> Matrix:
    present = data != 0
    places = np.flatnonzero(present)
    indptr = np.searchsorted(places, np.arange(len(data) + 1) * data.shape[1])
    return Matrix(indptr, places % max(data.shape[1], 1), _floats(data[present]), data.shape)


def _to_csr(data: Any, name: str) -> Any:
    # SciPy's conversions trust their input and its checks rewrite it, so check a shallow copy.
    try:
        if data.format in ("csr", "csc", "bsr"):
            data = copy.copy(data)
            data.check_format(full_check=True)
        elif data.format == "coo":
            # As floats, so that repeated small integers do not wrap when they are added.
            values = data.data if data.dtype == bool else _floats(data.data)
            data = sparse.coo_array((values, (data.row, data.col)), shape=data.shape)
    except ValueError as error:
        raise ValueError(f"{name} is not a valid sparse matrix: {error}") from None
    rows = data.tocsr(copy=data.dtype == bool)
    if rows.dtype == bool:
        rows.sum_duplicates()  # true and true is true, where the core would add them up to 2
    return rows


def check_width(matrix: Matrix, width: int) -> None:
    if matrix.shape[1] != width:
        raise ValueError(
            f"the widths differ: X has {matrix.shape[1]} columns and the rows that it is "
            f"compared with have {width}"
        )
