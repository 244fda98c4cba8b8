"""k-means whose blocks stay on their workers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask import delayed
from distributed import Future
from scipy import sparse

from simext._kmeans.centres import choose_rule
from simext._kmeans.lloyd import Block, check_centres, run_lloyd
from simext._matrix import Matrix, MatrixLike, as_matrix, stack
from simext._measures import Measure, MeasureLike, as_measure
from simext.dask._blocks import merge_tree, survey, with_statistics

SAMPLE_PER_CLUSTER = 200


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
        return self.client.compute(merge_tree(merge, kept)).result()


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

    chosen, (firsts, width) = as_measure(measure), survey(blocks, "blocks")
    rule, k = choose_rule(centre, chosen), check_settings(firsts[-1], n_clusters, max_iter, tol)
    fitted, client = with_statistics(chosen, blocks), blocks[0].client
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
