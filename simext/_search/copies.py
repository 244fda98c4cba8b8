"""Exact copies among rows. Collapsing them first keeps a join's size linear in their number."""

from __future__ import annotations

import numpy as np

from simext import _core
from simext._base.threads import run_blocks
from simext._matrix import Array, Matrix
from simext._search.engine import PER_VALUE


def distinct_rows(rows: Matrix) -> tuple[Array, Array]:
    """(firsts, inverse): the rows that repeat no earlier one. Row i equals firsts[inverse[i]].

    Columns must be in order within each row. An empty row is nobody's copy.
    """
    arrays = (
        np.ascontiguousarray(rows.indptr, np.int64),
        np.ascontiguousarray(rows.indices, np.int32),
        np.ascontiguousarray(rows.values, np.float64),
    )
    (originals,) = run_blocks(
        lambda _, __, cancel: _core.first_copies(*arrays, cancel),
        1,
        PER_VALUE * (len(rows.values) + 1),
        1,
    )
    is_first = originals == np.arange(len(originals))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[originals]
