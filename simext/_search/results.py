"""What searches return."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from simext._base.public import public
from simext._matrix import Array, Matrix


def _frame(backend: str, **columns: Array) -> Any:
    import narwhals

    return narwhals.from_dict(columns, backend=backend).to_native()  # type: ignore[arg-type]


@public
class Neighbors(NamedTuple):
    """Each query's closest rows, best first. Both arrays have one line per query."""

    indices: Array
    scores: Array

    def to_frame(self, backend: str = "pandas") -> Any:
        """A long table of row, rank (from 1), column and score, in pandas, polars or pyarrow."""
        rows, ranks = np.indices(self.indices.shape, np.int64).reshape(2, -1)
        return _frame(
            backend,
            row=rows,
            rank=ranks + 1,
            column=self.indices.ravel(),
            score=self.scores.ravel(),
        )


class _PairArrays(NamedTuple):
    rows: Array
    columns: Array
    scores: Array


@public
class Pairs(_PairArrays):
    """Query `rows[i]` scores `scores[i]` with searched row `columns[i]`.

    Ordered by query, then best score, then lowest column. `shape` is (queries, searched rows), and
    `self_join` says whether those are the same rows. `threshold` and `higher_is_closer` are those
    of the join.
    """

    shape: tuple[int, int]
    self_join = True
    threshold: float | None = None
    higher_is_closer = True
    # pandas reads any other tuple as a list of rows, which would transpose this one. It refuses
    # what has no dimensions.
    ndim = 0

    @classmethod
    def of(
        cls,
        rows: Array,
        columns: Array,
        scores: Array,
        shape: tuple[int, int],
        self_join: bool = True,
        threshold: float | None = None,
        higher_is_closer: bool = True,
    ) -> Self:
        pairs = cls(rows, columns, scores)
        pairs.shape, pairs.self_join = shape, self_join and shape[0] == shape[1]
        pairs.threshold, pairs.higher_is_closer = threshold, higher_is_closer
        return pairs

    def _replace(self, **arrays: Any) -> Self:
        pairs = super()._replace(**arrays)
        vars(pairs).update(vars(self))
        return pairs

    __replace__ = _replace

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        rows, columns, scores = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        return parts[0]._replace(rows=rows, columns=columns, scores=scores)

    def to_frame(self, backend: str = "pandas") -> Any:
        """A long table of row, column and score, in pandas, polars or pyarrow."""
        return _frame(backend, row=self.rows, column=self.columns, score=self.scores)

    def to_sparse(self) -> sparse.csr_array:
        """The pairs as a matrix. A score of 0 is kept, as a stored zero."""
        made = sparse.csr_array((self.scores, (self.rows, self.columns)), shape=self.shape)
        return Matrix(made.indptr, made.indices, made.data, self.shape).to_scipy()
