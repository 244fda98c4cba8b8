"""What searches return."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from simext._base.public import public
from simext._matrix import Array, Matrix


@public
class Neighbors(NamedTuple):
    """Each query's closest rows, best first. Both arrays have one line per query."""

    indices: Array
    scores: Array


class _PairArrays(NamedTuple):
    rows: Array
    columns: Array
    scores: Array


@public
class Pairs(_PairArrays):
    """Query `rows[i]` scores `scores[i]` with searched row `columns[i]`.

    Ordered by query, then best score, then lowest column. `shape` is (queries, searched rows), and
    `self_join` says whether those are the same rows.
    """

    shape: tuple[int, int]
    self_join = True

    @classmethod
    def of(
        cls,
        rows: Array,
        columns: Array,
        scores: Array,
        shape: tuple[int, int],
        self_join: bool = True,
    ) -> Self:
        pairs = cls(rows, columns, scores)
        pairs.shape, pairs.self_join = shape, self_join and shape[0] == shape[1]
        return pairs

    def _replace(self, **arrays: Any) -> Self:
        rows, columns, scores = super()._replace(**arrays)
        return self.of(rows, columns, scores, self.shape, self.self_join)

    __replace__ = _replace

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        rows, columns, scores = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        return parts[0]._replace(rows=rows, columns=columns, scores=scores)

    def to_sparse(self) -> sparse.csr_array:
        """The pairs as a matrix. A score of 0 is kept, as a stored zero."""
        made = sparse.csr_array((self.scores, (self.rows, self.columns)), shape=self.shape)
        return Matrix(made.indptr, made.indices, made.data, self.shape).to_scipy()
