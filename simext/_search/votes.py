"""Turning neighbours into classes."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from simext._base.checks import check_k
from simext._index import Index
from simext._matrix import Array
from simext._search.results import Neighbors

WEIGHTS = ("rank", "uniform")
# Queries times classes held at once while votes are counted.
MAX_CELLS = 1 << 22


def choose_k(k: int | str, n_rows: int, name: str) -> int:
    return min(30, math.isqrt(n_rows)) if k == "auto" else min(check_k(k, name), n_rows)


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


def final_votes(
    index: Index, labels: Array, found: Neighbors, weights: str
) -> Iterator[tuple[Array, Array]]:
    """The winners and votes of each batch of queries. `labels` are the classes of index's rows."""
    voting = index.measure.is_evidence(found.scores, index.n_columns)
    n_classes, default = labels.max() + 1, commonest(labels)
    step = MAX_CELLS // n_classes + 1
    for begin in range(0, len(voting), step):
        batch = slice(begin, begin + step)
        *_, last = count_votes(
            labels[found.indices[batch]], voting[batch], weights, n_classes, default
        )
        yield last


def vote_shares(winners: Array, votes: Array, labels: Array) -> Array:
    """Each class's share of the votes; with no voter, its share of the labels."""
    votes[~votes.any(axis=1)] = np.bincount(labels)
    shares = votes / votes.sum(axis=1, keepdims=True)
    # A tied winner gains one ulp, so that argmax finds it.
    tied = np.flatnonzero(shares.argmax(axis=1) != winners)
    shares[tied, winners[tied]] = np.nextafter(shares[tied, winners[tied]], 1)
    return shares
