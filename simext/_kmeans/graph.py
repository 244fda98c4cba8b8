"""The neighbour graph of a sample of rows, and the rows as points that show its communities.

Two texts on one topic may share few terms, but short walks through their neighbours join them.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from simext._base.threads import count_threads, run_blocks
from simext._matrix import Array, Matrix
from simext._measures import Measure, as_measure
from simext._search.engine import PER_PAIR
from simext._search.functions import top_k

# A graph takes time as the square of its rows. At these sizes it costs about as much as the passes
# that follow it; a user's measure is some 25 times slower for each pair.
GRAPH_ROWS, FORMULA_GRAPH_ROWS = 20_000, 4_000
FEWEST_ROWS_PER_CLUSTER = 10
# Fewer let near-copies of one text cut themselves off, and more blur small clusters.
NEIGHBOURS = 30
# Under some measures the same few rows, such as the shortest, are closest to all. If this share of
# the rows draws this share of the links, the graph shows no topics, and cosine's is used.
HUBS, HUB_LINKS = 0.05, 2 / 3
# Steps of the walk before and after the points are made orthonormal. Many more would reach the top
# eigenvectors, which belong to small knots of near-copies and not to topics.
FIRST_STEPS, LAST_STEPS = 10, 4
# A direction that holds less than this share of the points' variance is only rounding.
RIDGE = 1e-9
# Two groups are one community if they have the first share of the links that chance would give
# them in the whole graph, as in modularity; or the second of what it would among the two alone.
# Without the second, a topic that holds most of the rows is split at random.
RESOLUTION, PAIR_RESOLUTION = 0.8, 0.5
# A community is a stray knot, and is not counted, if it has under this share of the average one's
# links and under this share of all.
KNOT_OF_AVERAGE, KNOT_OF_ALL = 0.2, 0.03
COSINE = as_measure("cosine")


def graph_rows(measure: Measure, k: int | None) -> int:
    """The size of the sample."""
    usual = GRAPH_ROWS if measure.built_in else FORMULA_GRAPH_ROWS
    return max(usual, FEWEST_ROWS_PER_CLUSTER * (k or 0))


def neighbour_graph(
    rows: Matrix, measure: Measure, k: int | None, n_jobs: int | None
) -> sparse.csr_array:
    """Symmetric: 2 where two rows are among each other's closest, and 1 where only one is."""
    n = rows.shape[0]
    # No more than the average cluster can supply.
    wanted = max(min(NEIGHBOURS, math.isqrt(n), n // (k or 1) - 1), 1)
    links = _links(rows, measure, wanted, n_jobs)
    drawn = np.sort(np.bincount(links.indices, minlength=n))[::-1]
    if drawn[: int(HUBS * n)].sum() > HUB_LINKS * links.nnz and measure != COSINE:
        links = _links(rows, COSINE, wanted, n_jobs)
    return links + links.T


def _links(rows: Matrix, measure: Measure, k: int, n_jobs: int | None) -> sparse.csr_array:
    indices, scores = top_k(rows, None, k, measure, n_jobs=n_jobs)
    linked, n = measure.is_evidence(scores, rows.shape[1]), rows.shape[0]
    starts = np.append(0, np.cumsum(linked.sum(axis=1)))
    return Matrix(starts, indices[linked], np.ones(starts[-1], np.float32), (n, n)).to_scipy()


def embed(
    graph: sparse.csr_array, n_dimensions: int, random: np.random.RandomState, n_jobs: int | None
) -> Array:
    """A point for each row, in roughly the span of the graph's leading eigenvectors.

    This is the randomized range finder of Halko, Martinsson and Tropp. Unlike an eigensolver it
    takes a fixed time, and does not turn on the last bit where eigenvalues tie.
    """
    n = graph.shape[0]
    scales = sparse.diags_array(np.maximum(graph.sum(axis=1), 1) ** np.float32(-0.5))
    walk = scales @ graph @ scales
    height = -(-n // count_threads(n_jobs))
    strips = {begin: walk[begin : begin + height] for begin in range(0, n, height)}

    def step(points: Array) -> Array:
        seconds = PER_PAIR * walk.nnz * n_dimensions
        return np.vstack(
            run_blocks(lambda begin, *_: strips[begin] @ points, n, seconds, n_jobs, block=height)
        )

    points = random.random_sample((n, n_dimensions)).astype(np.float32) - np.float32(0.5)
    for _ in range(FIRST_STEPS):
        points = step(points)
    points = points.astype(np.float64)
    gram = points.T @ points
    gram += RIDGE * (np.trace(gram) or 1) * np.eye(n_dimensions)
    points = (points @ np.linalg.inv(np.linalg.cholesky(gram)).T).astype(np.float32)
    for _ in range(LAST_STEPS):
        points = step(points)
    return points


def find_communities(graph: sparse.csr_array, labels: Array) -> Array:
    """Merges small groups of rows while the graph's modularity rises. Stray knots get label -1."""
    edges, k = graph.tocoo(), labels.max() + 1
    cells = labels[edges.row] * k + labels[edges.col]
    shares = np.bincount(cells, edges.data, k * k).reshape(k, k) / graph.sum(dtype=np.float64)
    merged = np.arange(k)
    while True:
        sizes = shares.sum(axis=1)
        pairs = np.maximum((sizes[:, None] + sizes) / PAIR_RESOLUTION, 1 / RESOLUTION)
        gains = np.triu(shares - np.outer(sizes, sizes) / pairs, 1)
        kept, gone = divmod(int(gains.argmax()), k)
        if gains[kept, gone] <= 0:
            counted = sizes >= min(KNOT_OF_AVERAGE / np.count_nonzero(sizes), KNOT_OF_ALL)
            return np.where(counted, np.cumsum(counted) - 1, -1)[merged[labels]]
        merged[merged == gone] = kept
        for lines in (shares, shares.T):
            lines[kept] += lines[gone]
            lines[gone] = 0
