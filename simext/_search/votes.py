"""The one nearest-neighbour vote, and the one rule for rows with no terms.

An empty training row is nobody's neighbour. A neighbour at the measure's no-overlap score does not
vote. A query that shares no term with any training row has no voter, and gets the commonest class.
A tie goes to the class of the nearest tied neighbour.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from simext._base.checks import check_k
from simext._index import Index
from simext._index.search import own_last
from simext._matrix import Array, Matrix
from simext._measures import MeasureLike
from simext._search.results import Neighbors

WEIGHTS = ("rank", "uniform")
NOBODY = -1


def check_weights(weights: str) -> None:
    if weights not in WEIGHTS:
        raise ValueError(f"weights must be one of {', '.join(WEIGHTS)}, not {weights!r}")


def choose_k(k: int | str, n_rows: int, name: str) -> int:
    return min(30, math.isqrt(n_rows)) if k == "auto" else min(check_k(k, name), n_rows)


def commonest(labels: Array) -> int:
    """Of the classes that tie, the one seen first, so that their names do not matter."""
    counts = np.bincount(labels)
    return int(labels[np.argmax(counts[labels])])


def has_terms(rows: Matrix) -> Array:
    """Whether each row has any value but 0."""
    return np.diff(_without_zeros(rows).indptr) > 0


def _without_zeros(rows: Matrix) -> Matrix:
    return rows if rows.values.all() else rows.keep(rows.values != 0)


class Voters(NamedTuple):
    """Training rows under one measure. Neighbours are numbered as those rows were."""

    rows: Index  # without the empty ones
    # The columns that any row has, and those that several have. None if they are not needed.
    terms: tuple[Array, Array] | None = None

    @classmethod
    def of(
        cls, rows: Matrix, measure: MeasureLike, n_jobs: int | None = None, points: bool = False
    ) -> Voters:
        """`points` says that the rows are coordinates, where 0 is a value like any other.

        That matters only to a measure such as euclidean, which can tell how far off the origin is.
        """
        index = Index(rows, measure, n_jobs=n_jobs)
        scores_strangers = index.measure.no_overlap_score(rows.shape[1]) is None
        if points and scores_strangers and index.measure.allows_negative:
            return cls(index)
        rows = _without_zeros(rows)
        empty = np.flatnonzero(np.diff(rows.indptr) == 0)
        if len(empty) == len(index):
            raise ValueError(
                "no training row has any term; texts may hold only stop words or short words"
            )
        if len(empty):
            index.remove(empty)
        if not scores_strangers:
            return cls(index)
        columns, counts = np.unique(rows.indices, return_counts=True)
        return cls(index, (columns, columns[counts > 1]))

    def search(
        self,
        queries: Matrix,
        k: int,
        own: Array | None = None,
        *,
        fillers_vote: bool = False,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """Each query's k neighbours, with NOBODY in place of those that do not vote.

        `own` is the training row that each query is, which is left out, or NOBODY.
        `fillers_vote` is the papers' rule: every neighbour of a query with terms votes.
        """
        indices, scores = self.rows.top_k(
            queries, k + (own is not None), n_jobs=n_jobs, progress=progress
        )
        if own is not None:
            indices, scores = own_last(indices, scores, own, k)
            indices[indices == own[:, None]] = NOBODY
        if fillers_vote:
            indices[~has_terms(queries)] = NOBODY
        else:
            indices[~self.rows.measure.is_evidence(scores, self.rows.n_columns)] = NOBODY
            if self.terms is not None:
                indices[~self._share_a_term(queries, own, *self.terms)] = NOBODY
        return Neighbors(indices, scores)

    @staticmethod
    def _share_a_term(queries: Matrix, own: Array | None, known: Array, shared: Array) -> Array:
        def has_any(columns: Array) -> Array:
            return has_terms(queries.keep(np.isin(queries.indices, columns)))

        if own is None:
            return has_any(known)
        return np.where(own == NOBODY, has_any(known), has_any(shared))


def vote_weights(neighbors: Array, weights: str) -> Array:
    """What each neighbour's vote counts for."""
    check_weights(weights)
    ranks = np.arange(1.0, neighbors.shape[1] + 1)
    return (neighbors != NOBODY) * (ranks**-0.5 if weights == "rank" else 1.0)


def winners_at(neighbors: Array, labels: Array, ks: Sequence[int], weights: str) -> Array:
    """A line of winning classes for each k. `labels` are those of all the training rows.

    A class's votes are kept at the place of its nearest neighbour, so the memory needed does not
    depend on the number of classes, and the lowest place wins a tie.
    """
    (n, width), default = neighbors.shape, commonest(labels)
    classes = np.where(neighbors == NOBODY, NOBODY, labels[neighbors])
    cells = (_first_places(classes) + np.arange(n)[:, None] * width).T.copy()
    votes, most, leaders = np.zeros(n * width), np.zeros(n), np.full(n, NOBODY)
    winners, lines = np.full((len(ks), n), default), np.minimum(ks, width)
    for k, (cell, vote) in enumerate(
        zip(cells, vote_weights(neighbors, weights).T, strict=True), 1
    ):
        votes[cell] = total = votes[cell] + vote
        np.copyto(leaders, cell, where=(total > most) | ((total == most) & (cell < leaders)))
        np.maximum(most, total, out=most)
        if k in lines:
            winners[lines == k] = np.where(leaders == NOBODY, default, classes.ravel()[leaders])
    return winners


def _first_places(values: Array) -> Array:
    """For each value, the first place in its line that holds the same."""
    width = values.shape[1]
    ordered, order = np.divmod(np.sort(values * np.int64(width) + np.arange(width), axis=1), width)
    starts = np.diff(ordered, axis=1, prepend=NOBODY - 1) != 0
    heads = np.maximum.accumulate(starts * np.arange(width), axis=1)
    places = np.empty_like(order)
    np.put_along_axis(places, order, np.take_along_axis(order, heads, 1), 1)
    return places


def elect(neighbors: Array, labels: Array, weights: str) -> tuple[Array, Array]:
    """Each query's class and its share of the votes; with no voter, its share of the labels."""
    (winners,) = winners_at(neighbors, labels, [neighbors.shape[1]], weights)
    votes = vote_weights(neighbors, weights)
    won, cast = (votes * (labels[neighbors] == winners[:, None])).sum(axis=1), votes.sum(axis=1)
    return winners, np.divide(
        won, cast, out=np.bincount(labels)[winners] / len(labels), where=cast > 0
    )


def vote_shares(neighbors: Array, labels: Array, weights: str) -> Array:
    """Each class's share of each query's votes; with no voter, its share of the labels.

    `labels` may be a boolean table with a column for each label, and a label then wins if its
    share is over a half. A tied winner gains one ulp, so that it can be told from the shares.
    """
    votes = vote_weights(neighbors, weights)
    queries, ranks = np.nonzero(votes)
    ballots = sparse.csr_array(
        (votes[queries, ranks], (queries, neighbors[queries, ranks])), (len(votes), len(labels))
    )
    ones = (np.arange(len(labels)), labels) if labels.ndim == 1 else np.nonzero(labels)
    width = labels.max() + 1 if labels.ndim == 1 else labels.shape[1]
    table = sparse.csr_array((np.ones(len(ones[0])), ones), (len(labels), width))
    shares, cast = (ballots @ table).toarray(), ballots.sum(axis=1)[:, None]
    np.divide(shares, cast, out=shares, where=cast > 0)
    shares[cast[:, 0] == 0] = table.sum(axis=0) / len(labels)
    if labels.ndim == 2:
        nearest = np.take_along_axis(neighbors, votes.astype(bool).argmax(axis=1)[:, None], 1)
        shares[(shares == 0.5) & labels[nearest[:, 0]] & (cast > 0)] = np.nextafter(0.5, 1)
        return np.minimum(shares, 1, out=shares)
    (winners,) = winners_at(neighbors, labels, [neighbors.shape[1]], weights)
    tied = np.flatnonzero(shares.argmax(axis=1) != winners)
    shares[tied, winners[tied]] = np.nextafter(shares[tied].max(axis=1), 1)
    return shares
