"""Turning neighbours into classes."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from simext._matrix import Array

WEIGHTS = ("rank", "uniform")


def usual_k(n_rows: int) -> int:
    return min(30, math.isqrt(n_rows))


def commonest(labels: Array) -> int:
    """Of the classes that tie, the one seen first, so that their names do not matter."""
    counts = np.bincount(labels)
    return int(labels[np.argmax(counts[labels])])


def count_votes(
    labels: Array, voting: Array, weights: str, n_classes: int, default: int
) -> Iterator[tuple[Array, Array]]:
    """Yields the winners and each class's votes after 1, 2, ... neighbours, reusing the arrays.

    `labels` and `voting` have a line of neighbours for each query. A tie goes to the class of the
    nearest tied neighbour, and a query with no voter gets `default`.
    """
    n, k = labels.shape
    starts = np.arange(n) * n_classes
    votes, first_seen = np.zeros(n * n_classes), np.full(n * n_classes, k)
    winners, most, winners_seen = np.full(n, default), np.zeros(n), np.zeros(n, int)
    for rank, (label, counted) in enumerate(zip(labels.T.copy(), voting.T.copy(), strict=True)):
        cells = starts + label
        votes[cells] = total = votes[cells] + counted * (
            1 if weights == "uniform" else (rank + 1) ** -0.5
        )
        first_seen[cells] = seen = np.minimum(first_seen[cells], np.where(counted, rank, k))
        leads = (total > most) | ((total == most) & (seen < winners_seen))
        for kept, new in ((winners, label), (most, total), (winners_seen, seen)):
            np.copyto(kept, new, where=leads)
        yield winners, votes.reshape(n, n_classes)
