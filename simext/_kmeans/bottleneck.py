"""The information bottleneck as a last step. csrc/kmeans/bottleneck.c makes the moves."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from simext import _core
from simext._kmeans.lloyd import Block
from simext._matrix import Array

# Left alone, the bottleneck splits large topics to make clusters of one size. Two pulls, in nats,
# hold it back: to a cluster that has all of a row's neighbours, and to one that is e times larger.
NEIGHBOUR_PULL, SIZE_PULL = 0.4, 0.1
# Nearly all the gain comes in the first few passes, before this few rows move in one.
MAX_PASSES, SETTLED = 8, 0.01
# The table is of floats, in which a lighter row would vanish.
LIGHTEST = 1e-6
# Values times clusters in one call: a small part of a second, so that Ctrl-C is heard.
WORK_PER_CALL = 100_000_000


def refine(block: Block, labels: Array, k: int, graph: sparse.csr_array, linked: Array) -> Array:
    """New labels. `graph` is over the rows `linked`, which rise."""
    n, labels = len(labels), labels.copy()
    lengths = np.zeros(n + 1, np.int64)
    lengths[linked + 1] = np.diff(graph.indptr)
    degrees = np.repeat(graph.sum(axis=1).astype(np.float64), np.diff(graph.indptr))
    pulls = np.cumsum(lengths), linked[graph.indices], NEIGHBOUR_PULL / degrees * graph.data
    weights = np.maximum(block.weights / block.weights.mean(), LIGHTEST)
    moves = _core.Bottleneck(block.members.adder.rows, k, labels, weights, pulls, SIZE_PULL)
    step = WORK_PER_CALL * n // (k * len(block.matrix.values) + 1) + 1
    for _ in range(MAX_PASSES):
        if sum(moves.move(i, min(i + step, n)) for i in range(0, n, step)) <= SETTLED * n:
            break
    return labels
