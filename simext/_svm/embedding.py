"""Rows mapped so that their dot product is a measure's score."""

from __future__ import annotations

import numpy as np

from simext._matrix import Array, Matrix, as_matrix, select_columns
from simext._measures import Measure
from simext._svm.linear import native

# Linear machines work in single precision, and multiply two values.
LARGEST_VALUE = 1e15


def _is_wide(rows: Matrix) -> bool:
    """Whether an array with a place for each column would cost more than the rows do."""
    return rows.shape[1] > 4 * len(rows.values)


def used_columns(rows: Matrix) -> Array:
    return np.unique(rows.indices) if _is_wide(rows) else np.flatnonzero(np.bincount(rows.indices))


def embed(rows: Matrix, measure: Measure, columns: Array) -> Matrix:
    """Native rows with only these columns. The core must have checked the rows."""
    clean = rows.to_scipy()
    if not (clean.has_canonical_format and rows.values.all()):
        clean = clean.astype(np.float64)  # a copy
        clean.sum_duplicates()
        clean.eliminate_zeros()
    rows = as_matrix(clean)
    lengths = np.diff(rows.indptr)
    starts, lengths, values = rows.indptr[:-1][lengths > 0], lengths[lengths > 0], rows.values
    if measure.embedding != "plain":
        # By the largest first, so that no sum overflows.
        values = values / np.repeat(np.maximum.reduceat(abs(values), starts), lengths)
        values = np.sqrt(values) if measure.embedding == "roots" else values
        values /= np.repeat(np.sqrt(np.add.reduceat(values**2, starts)), lengths)
    elif abs(values).max(initial=0) > LARGEST_VALUE:
        raise ValueError(f"X has values above {LARGEST_VALUE:g}; rescale it, or use cosine")
    rows = rows._replace(values=values)
    if not _is_wide(rows):
        return native(select_columns([rows], columns)[0])
    places = np.searchsorted(columns, rows.indices)
    known = np.append(columns, -1)[places] == rows.indices
    return native(rows._replace(indices=places, shape=(rows.shape[0], len(columns))).keep(known))
