"""What searches return."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from simext._matrix import Array


class Neighbors(NamedTuple):
    """Each query's closest rows, best first. Both arrays have one line per query."""

    indices: Array
    scores: Array


class _PairArrays(NamedTuple):
    rows: Array
    columns: Array
    scores: Array


class Pairs(_PairArrays):
    """Query `rows[i]` scores `scores[i]` with searched row `columns[i]`.

    Ordered by query, then best score, then lowest column. `shape` is (queries, searched rows).
    """

    shape: tuple[int, int]

    @classmethod
    def of(cls, rows: Array, columns: Array, scores: Array, shape: tuple[int, int]) -> Self:
        pairs = cls(rows, columns, scores)
        pairs.shape = shape
        return pairs

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        rows, columns, scores = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        return cls.of(rows, columns, scores, parts[0].shape)

    def to_sparse(self) -> sparse.csr_array:
        """The pairs as a matrix. A score of 0 is kept, as a stored zero."""
        return sparse.csr_array((self.scores, (self.rows, self.columns)), shape=self.shape)
