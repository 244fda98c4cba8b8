"""Search and k-means over row blocks that stay on the workers of a dask.distributed cluster.

A list of blocks is a list of futures of matrices, whose rows are numbered through the list.
Tasks use one thread by default, since workers run several at once.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

try:
    from dask import delayed
    from distributed import Future
except ImportError as error:
    raise ImportError("simext.dask needs Dask: install simext with the extra [dask]") from error

from simext._base.checks import check_k
from simext._kmeans.centres import choose_rule
from simext._kmeans.lloyd import Block, check_centres, run_lloyd
from simext._matrix import Matrix, MatrixLike, as_matrix, stack
from simext._measures import Measure, MeasureLike, as_measure
from simext._search import functions
from simext._search.results import Neighbors, Pairs

__all__ = ["Clustering", "join", "kmeans", "top_k"]

FAN_IN = 8
SAMPLE_PER_CLUSTER = 200


def _survey(blocks: Sequence[Future], name: str) -> tuple[list[int], int]:
    """Each block's first row, then the number of rows; and the blocks' width."""
    if not (isinstance(blocks, Sequence) and blocks and all(isinstance(b, Future) for b in blocks)):
        raise TypeError(
            f"{name} must be a list of futures, as client.submit or client.scatter give"
        )
    client = blocks[0].client
    shapes = client.gather(client.map(np.shape, list(blocks)))
    if any(len(shape) != 2 for shape in shapes):
        raise ValueError(f"each block of {name} must be a matrix; for texts, use TextVectorizer")
    heights, widths = zip(*shapes, strict=True)
    if len(set(widths)) > 1:
        raise ValueError(f"the blocks of {name} differ in width: {sorted(set(widths))} columns")
    return np.cumsum([0, *heights]).tolist(), widths[0]


def _observe(measure: Measure, block: MatrixLike) -> Measure:
    return measure.observing(as_matrix(block))


def _with_statistics(measure: Measure, blocks: Sequence[Future]) -> Any:
    """Blocks are counted one after another, which gives the bits that one machine would."""
    fitted = delayed(measure, traverse=False)
    for block in blocks if measure.needs_statistics and measure.statistics is None else ():
        fitted = delayed(_observe)(fitted, block)
    return fitted


def _tree(merge: Callable[[list[Any]], Any], parts: list[Any]) -> Any:
    """Merges neighbouring parts, so that their order is kept."""
    while len(parts) > 1:
        parts = [delayed(merge)(parts[i : i + FAN_IN]) for i in range(0, len(parts), FAN_IN)]
    return parts[0]


# ---- Search ----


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
        _survey(x_blocks, "x_blocks"),
        _survey(searched, "y_blocks"),
    )
    if x_width != y_width:
        raise ValueError(f"x_blocks have {x_width} columns and y_blocks have {y_width}")
    fitted, shape, results = _with_statistics(measure, searched), (x_firsts[-1], y_firsts[-1]), []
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
        results.append(_tree(merge, parts))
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
    return Pairs.of(rows + x_first, columns + y_first, scores, shape, self_join)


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


# ---- k-means ----


class Clustering(NamedTuple):
    labels: list[Future]  # an array for each block
    centres: sparse.csr_array
    inertia: float
    n_iter: int


class ClusterRunner:
    """The Runner of simext._kmeans.lloyd, for blocks on workers."""

    def __init__(self, blocks: list[Future]) -> None:
        self.blocks, self.n_blocks, self.client = blocks, len(blocks), blocks[0].client

    def keep(self, method: Callable[..., Any], *each: list[Any], **shared: Any) -> list[Any]:
        # The scheduler gets one copy of the shared arguments, and can resend it if a worker dies.
        call = delayed(partial(method, **shared), traverse=False)
        return self.client.compute(
            [
                delayed(_call)(call, *arguments)
                for arguments in zip(self.blocks, *each, strict=True)
            ],
            optimize_graph=False,
        )

    def fetch(self, method: Callable[..., Any], *each: list[Any], **shared: Any) -> list[Any]:
        return self.client.gather(self.keep(method, *each, **shared))

    def fold(self, merge: Callable[[list[Any]], Any], kept: list[Any]) -> Any:
        return self.client.compute(_tree(merge, kept)).result()


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _make_block(rows: MatrixLike, measure: Measure, centre: str, n_jobs: int | None) -> Block:
    matrix = as_matrix(rows)
    return Block(matrix, np.ones(matrix.shape[0]), measure, choose_rule(centre, measure), n_jobs)


def _sample(block: Block, rows: Any) -> Matrix:
    return block.matrix.take(rows)


def kmeans(
    blocks: Sequence[Future],
    n_clusters: int = 8,
    measure: MeasureLike = "cosine",
    *,
    init: str | MatrixLike = "k-means++",
    max_iter: int = 100,
    tol: float = 1e-4,
    random_state: int | None = None,
    centre: str = "auto",
    n_jobs: int | None = 1,
    progress: bool = False,
) -> Clustering:
    """One start of `simext.KMeans`, whose arguments these are.

    Unless `init` gives them, the first centres come from clustering a sample of 200 rows per
    cluster on the client.
    """
    from simext.estimators._centroids import KMeans, check_settings, warn_of_empty_clusters

    chosen, (firsts, width) = as_measure(measure), _survey(blocks, "blocks")
    rule, k = choose_rule(centre, chosen), check_settings(firsts[-1], n_clusters, max_iter, tol)
    fitted, client = _with_statistics(chosen, blocks), blocks[0].client
    runner = ClusterRunner(
        client.compute([delayed(_make_block)(rows, fitted, centre, n_jobs) for rows in blocks])
    )
    if isinstance(init, str):
        drawn = np.sort(
            np.random.default_rng(random_state).choice(
                firsts[-1], min(SAMPLE_PER_CLUSTER * k, firsts[-1]), replace=False
            )
        )
        local = [
            rows - first
            for rows, first in zip(
                np.split(drawn, np.searchsorted(drawn, firsts[1:-1])), firsts, strict=False
            )
        ]
        sample = stack(runner.fetch(_sample, local)).to_scipy()
        model = KMeans(k, chosen, init=init, random_state=random_state, centre=centre)
        init = model.fit(sample).centres_
    best, centres, n_iter = run_lloyd(
        runner, check_centres(init, k, width), rule, max_iter, tol, progress
    )
    warn_of_empty_clusters(best.sizes, chosen)
    return Clustering(
        client.map(getattr, best.assignments, ["labels"] * len(blocks)),
        centres.to_scipy(),
        float(best.loss[1]),
        n_iter,
    )
