"""top_k and join, as a task for each pair of blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from dask import delayed
from distributed import Future

from simext._base.checks import check_k
from simext._matrix import MatrixLike
from simext._measures import Measure, MeasureLike, as_measure
from simext._search import functions
from simext._search.results import Neighbors, Pairs
from simext.dask._blocks import merge_tree, survey, with_statistics


def _search_blocks(
    x_blocks: Sequence[Future],
    y_blocks: Sequence[Future] | None,
    measure: Measure,
    search: Callable[..., Any],
    merge: Callable[[list[Any]], Any],
    once: bool,
) -> list[Future]:
    searched = x_blocks if y_blocks is None else y_blocks
    (x_firsts, x_width), (y_firsts, y_width) = (
        survey(x_blocks, "x_blocks"),
        survey(searched, "y_blocks"),
    )
    if x_width != y_width:
        raise ValueError(f"x_blocks have {x_width} columns and y_blocks have {y_width}")
    fitted, shape, results = with_statistics(measure, searched), (x_firsts[-1], y_firsts[-1]), []
    for i, x in enumerate(x_blocks):
        parts = [
            delayed(search)(
                x,
                None if y_blocks is None and i == j else y,
                fitted,
                x_firsts[i],
                y_firsts[j],
                shape,
            )
            for j, y in enumerate(searched)
            if not (once and j < i)
        ]
        results.append(merge_tree(merge, parts))
    return x_blocks[0].client.compute(results)


def _block_top_k(
    x: MatrixLike,
    y: MatrixLike,
    measure: Measure,
    x_first: int,
    y_first: int,
    shape: object,
    **options: Any,
) -> Neighbors:
    indices, scores = functions.top_k(x, y, measure=measure, **options)
    return Neighbors(indices + y_first, scores)


def _merge_neighbors(parts: list[Neighbors], k: int, sign: float) -> Neighbors:
    indices, scores = (np.hstack(arrays) for arrays in zip(*parts, strict=True))
    best = np.argsort(-sign * scores, axis=1, kind="stable")[:, :k]
    return Neighbors(np.take_along_axis(indices, best, 1), np.take_along_axis(scores, best, 1))


def top_k(
    x_blocks: Sequence[Future],
    y_blocks: Sequence[Future] | None = None,
    k: int = 10,
    measure: MeasureLike = "cosine",
    *,
    n_jobs: int | None = 1,
) -> list[Future]:
    """As `simext.top_k`: a future of `Neighbors` for each query block, with global row numbers."""
    chosen, k = as_measure(measure), check_k(k)
    search, merge = (
        partial(_block_top_k, k=k, n_jobs=n_jobs),
        partial(_merge_neighbors, k=k, sign=chosen.sign),
    )
    return _search_blocks(x_blocks, y_blocks, chosen, search, merge, once=False)


def _block_join(
    x: MatrixLike,
    y: MatrixLike,
    measure: Measure,
    x_first: int,
    y_first: int,
    shape: tuple[int, int],
    self_join: bool,
    **options: Any,
) -> Pairs:
    rows, columns, scores = functions.join(x, y, measure, **options)
    return Pairs.of(
        rows + x_first,
        columns + y_first,
        scores,
        shape,
        self_join,
        options["threshold"],
        measure.higher_is_closer,
    )


def _merge_pairs(parts: list[Pairs], sign: float) -> Pairs:
    rows, columns, scores = Pairs.stack(parts)
    order = np.lexsort((-sign * scores, rows))
    return parts[0]._replace(rows=rows[order], columns=columns[order], scores=scores[order])


def join(
    x_blocks: Sequence[Future],
    y_blocks: Sequence[Future] | None = None,
    measure: MeasureLike = "cosine",
    *,
    threshold: float,
    n_jobs: int | None = 1,
) -> list[Future]:
    """As `simext.join`: a future of `Pairs` for each query block, with global row numbers."""
    chosen, self_join = as_measure(measure), y_blocks is None or y_blocks is x_blocks
    search, merge = (
        partial(_block_join, self_join=self_join, threshold=threshold, n_jobs=n_jobs),
        partial(_merge_pairs, sign=chosen.sign),
    )
    return _search_blocks(
        x_blocks, y_blocks, chosen, search, merge, once=y_blocks is None and chosen.symmetric
    )
