"""k-means whose blocks stay on their workers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask import annotate, delayed
from distributed import Future, wait
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from simext._kmeans.centres import choose_rule
from simext._kmeans.fit import Settings, check_centres, fit, warn_of_empty_clusters
from simext._kmeans.graph import graph_rows
from simext._kmeans.lloyd import Block, run_lloyd
from simext._matrix import Array, Matrix, MatrixLike, as_matrix, stack
from simext._measures import Measure, MeasureLike, as_measure
from simext.dask._blocks import merge_tree, survey, with_statistics

# Enough rows for first centres that are close to the last.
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
        wait(self.blocks)
        homes, tasks = self.client.who_has(self.blocks), []
        for block, *arguments in zip(self.blocks, *each, strict=True):
            # Or Dask would as soon bring the block to the shared arguments.
            with annotate(workers=homes.get(block.key), allow_other_workers=True):
                tasks.append(delayed(_call)(call, block, *arguments))
        return self.client.compute(tasks, optimize_graph=False)

    def fetch(self, method: Callable[..., Any], *each: list[Any], **shared: Any) -> list[Any]:
        return self.client.gather(self.keep(method, *each, **shared))

    def fold(self, merge: Callable[[list[Any]], Any], kept: list[Any]) -> Any:
        return self.client.compute(merge_tree(merge, kept)).result()


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _make_block(rows: MatrixLike, measure: Measure, centre: str, n_jobs: int | None) -> Block:
    matrix = as_matrix(rows)
    return Block(matrix, np.ones(matrix.shape[0]), measure, choose_rule(centre, measure), n_jobs)


def _take(block: Block, rows: Array) -> Matrix:
    return block.matrix.take(rows)


def _sample(runner: ClusterRunner, firsts: list[int], n: int, seed: int | None) -> Matrix:
    drawn = np.sort(np.random.default_rng(seed).choice(firsts[-1], n, replace=False))
    parts = np.split(drawn, np.searchsorted(drawn, firsts[1:-1]))
    local = [rows - first for rows, first in zip(parts, firsts, strict=False)]
    return stack(runner.fetch(_take, local))


def kmeans(
    blocks: Sequence[Future],
    n_clusters: int | str = 8,
    measure: MeasureLike = "cosine",
    *,
    init: str | MatrixLike = "auto",
    max_iter: int = 100,
    tol: float = 1e-4,
    random_state: int | None = None,
    centre: str = "auto",
    n_jobs: int | None = 1,
    progress: bool = False,
) -> Clustering:
    """One start of `simext.KMeans`, whose arguments these are.

    Unless `init` gives them, the first centres come from clustering a sample on the client: 200
    rows for each cluster, and at least as many as the neighbour graph takes.
    """
    chosen, (firsts, width) = as_measure(measure), survey(blocks, "blocks")
    settings = Settings(n_clusters, init, max_iter=max_iter, tol=tol, centre=centre)
    rule, k = choose_rule(centre, chosen), settings.check(firsts[-1])
    fitted = [with_statistics(chosen, blocks)] * len(blocks)
    made = ClusterRunner(list(blocks)).keep(_make_block, fitted, centre=centre, n_jobs=n_jobs)
    runner = ClusterRunner(made)
    if isinstance(init, str):
        n = min(max(SAMPLE_PER_CLUSTER * (k or 0), graph_rows(chosen, k)), firsts[-1])
        sample = _sample(runner, firsts, n, random_state)
        random = np.random.RandomState(random_state)
        first = fit(sample, chosen.fitted(sample), settings, random).centres
    else:
        first = check_centres(init, k, width)
    best, centres, n_iter = run_lloyd(runner, first, rule, max_iter, tol, progress)
    warn_of_empty_clusters(best.sizes, chosen, ConvergenceWarning)
    return Clustering(
        runner.client.map(getattr, best.assignments, ["labels"] * len(blocks)),
        centres.to_scipy(),
        float(best.loss[1]),
        n_iter,
    )
