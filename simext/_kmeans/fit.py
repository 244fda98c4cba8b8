"""A whole clustering: the number of clusters, the starts, the passes and the last step."""

from __future__ import annotations

import math
import warnings
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from simext._base.checks import check_k
from simext._kmeans.bottleneck import refine
from simext._kmeans.centres import choose_rule, own_scores
from simext._kmeans.graph import COSINE, embed, find_communities, graph_rows, neighbour_graph
from simext._kmeans.lloyd import Block, LocalRunner, Shortcut, run_lloyd, total_loss
from simext._kmeans.starts import Seeder
from simext._matrix import Array, Matrix, MatrixLike, as_matrix
from simext._measures import Measure

INITS = ("auto", "graph", "k-means++", "random")
# Rows with this share of their cells filled are points, not text. Their graph is slow to build, and
# short walks do not cross a cluster of few dimensions.
FILLED = 0.5
# The graph's points have two dimensions for each cluster and a few to spare, up to a limit.
SPARE_DIMENSIONS, MAX_DIMENSIONS = 12, 128
# They lie close about their centres, so a few of them and a rough fit will do.
POINTS_PER_CLUSTER, FEWEST_POINTS, POINT_PASSES = 50, 2000, 15
# Communities are counted by merging at most this many groups, found in this many dimensions.
MAX_COMMUNITIES, COMMUNITY_DIMENSIONS = 100, 64
# Centres settle on a sample of this many rows for each, if that is under this share of all rows.
SETTLING_PER_CLUSTER, FEWEST_SETTLING, SETTLING_SHARE = 1000, 50_000, 0.25
# The sample is then left once this share of it moves, which is less than its sampling error.
SETTLING_TOL = 0.002


class Settings(NamedTuple):
    """`simext.KMeans` documents these."""

    n_clusters: int | str = "auto"
    init: str | MatrixLike = "auto"
    n_init: int | str = "auto"
    max_iter: int = 100
    tol: float = 1e-4
    centre: str = "auto"
    bottleneck: bool = False
    n_jobs: int | None = None
    progress: bool = False

    def check(self, n_rows: int) -> int | None:
        """Returns the number of clusters, or None if it is to be found."""
        check_k(self.max_iter, "max_iter")
        if self.n_init != "auto":
            check_k(self.n_init, "n_init")
        if not self.tol >= 0:
            raise ValueError(f"tol must be at least 0, not {self.tol!r}")
        if isinstance(self.init, str) and self.init not in INITS:
            raise ValueError(f"init must be {', '.join(INITS)} or a matrix, not {self.init!r}")
        if self.n_clusters == "auto":
            return None
        if (k := check_k(self.n_clusters, 'n_clusters, if it is not "auto",')) > n_rows:
            raise ValueError(f"n_samples={n_rows} is too few rows for n_clusters={k}")
        return k


class Fitted(NamedTuple):
    labels: Array
    centres: Matrix
    sizes: Array  # each cluster's weight
    inertia: float
    n_iter: int


def check_centres(init: MatrixLike, k: int | None, width: int) -> Matrix:
    centres = as_matrix(init, "init")
    if centres.shape != (wanted := (k or max(centres.shape[0], 1), width)):
        raise ValueError(f"init must have shape {wanted}, not {centres.shape}")
    return centres


def warn_of_empty_clusters(sizes: Array, measure: Measure, category: type[Warning]) -> None:
    if not sizes.all():
        warnings.warn(
            f"found only {np.count_nonzero(sizes)} distinct clusters of the {len(sizes)} asked "
            f"for; too few rows may differ under {measure}",
            category,
            stacklevel=3,
        )


def fit(
    rows: Matrix,
    measure: Measure,
    settings: Settings,
    random: np.random.RandomState,
    weights: Array | None = None,
) -> Fitted:
    """The measure's corpus statistics are already fixed."""
    k = settings.check(rows.shape[0])
    weights = np.ones(rows.shape[0]) if weights is None else np.ascontiguousarray(weights)
    block = Block(rows, weights, measure, choose_rule(settings.centre, measure), settings.n_jobs)
    starter = Starter(block, k, settings, random)
    found = _best_run(block, starter.first_centres(), settings)
    if not settings.bottleneck:
        return found
    k = len(found.sizes)
    labels = refine(block, found.labels, k, starter.graph, starter.linked)
    centres = block.members.centres(labels, k)
    scores = own_scores(rows, labels, centres, measure, settings.n_jobs)
    inertia = total_loss(measure, scores, weights)[1]
    return Fitted(labels, centres, np.bincount(labels, weights, k), inertia, found.n_iter)


def _best_run(block: Block, starts: list[Matrix], settings: Settings) -> Fitted:
    runner, shortcut = LocalRunner(block), Shortcut.of(block, starts[0].shape[0])
    limits = settings.max_iter, settings.tol, settings.progress
    best, centres, n_iter = min(
        (run_lloyd(runner, start, block.rule, *limits, shortcut) for start in starts),
        key=lambda outcome: outcome[0].badness,
    )
    return Fitted(best.assignments[0].labels, centres, best.sizes, float(best.loss[1]), n_iter)


class Starter:
    """Makes first centres. The graph is built once, and only if it is needed."""

    def __init__(
        self, block: Block, k: int | None, settings: Settings, random: np.random.RandomState
    ) -> None:
        self.block, self.k, self.settings, self.random = block, k, settings, random

    @cached_property
    def linked(self) -> Array:
        """The rows that the graph is over."""
        return self.block.sample(graph_rows(self.block.measure, self.k), self.random)

    @cached_property
    def sample(self) -> Block:
        whole = len(self.linked) == len(self.block.weights)
        return self.block if whole else self.block.take(self.linked)

    @cached_property
    def graph(self) -> sparse.csr_array:
        if len(self.linked) < 2:
            return sparse.csr_array((len(self.linked),) * 2)
        return neighbour_graph(self.sample.matrix, self.block.measure, self.k, self.block.n_jobs)

    @cached_property
    def communities(self) -> Array:
        n = len(self.linked)
        if not self.graph.nnz:
            return np.zeros(n, np.int64)
        n_groups = min(2 * math.isqrt(n), MAX_COMMUNITIES, n)
        return find_communities(self.graph, self._split_graph(n_groups, COMMUNITY_DIMENSIONS, 1))

    def first_centres(self) -> list[Matrix]:
        init, n_init, (n, width) = self.settings.init, self.settings.n_init, self.block.matrix.shape
        if not isinstance(init, str):
            return [check_centres(init, self.k, width)]
        k = self.k or int(self.communities.max(initial=0)) + 1
        if init == "auto":
            init = "k-means++" if len(self.block.matrix.values) >= FILLED * n * width else "graph"
        if init == "graph" and 1 < k < len(self.linked) and self.graph.nnz:
            n_starts = 1 if n_init == "auto" else int(n_init)
            return [self._from_graph(k, first=i == 0) for i in range(n_starts)]
        seeder = Seeder(self.block, self.random)
        seed = seeder.random_rows if init == "random" else seeder.spread_rows
        return [seed(k) for _ in range(3 if n_init == "auto" else int(n_init))]

    def _from_graph(self, k: int, first: bool) -> Matrix:
        if first and self.k is None:
            labels = self.communities % (k + 1)  # the knots come last, and get no centre
        else:
            labels = self._split_graph(k, min(2 * k + SPARE_DIMENSIONS, MAX_DIMENSIONS), 3)
        centres = self.sample.members.centres(labels, k + 1).slice(0, k)
        n = max(SETTLING_PER_CLUSTER * k, FEWEST_SETTLING)
        if n > SETTLING_SHARE * len(self.block.weights):
            return centres
        sample = self.block.take(self.block.sample(n, self.random))
        return _best_run(sample, [centres], self.settings._replace(tol=SETTLING_TOL)).centres

    def _split_graph(self, k: int, n_dimensions: int, n_init: int) -> Array:
        """A label for each of the graph's rows: k-means, by cosine, on their points."""
        n_jobs = self.block.n_jobs
        points = as_matrix(embed(self.graph, n_dimensions, self.random, n_jobs))
        block = Block(points, self.sample.weights, COSINE, choose_rule("auto", COSINE), n_jobs)
        some = block.sample(max(POINTS_PER_CLUSTER * k, FEWEST_POINTS), self.random)
        few = block.take(some) if len(some) >= k else block
        seeder = Seeder(few, self.random)
        starts = [seeder.spread_rows(k) for _ in range(n_init)]
        return block.assign(_best_run(few, starts, Settings(max_iter=POINT_PASSES)).centres).labels
