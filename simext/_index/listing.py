"""What the commands list from an index of texts: matches that share a term, and groups.

They take an index that has not changed since it was built or loaded, and work in batches, so that
memory does not grow with the number of pairs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from simext import _core
from simext._base.threads import progress_bar, run_blocks
from simext._index.search import Search
from simext._index.state import State
from simext._matrix import Array, Matrix
from simext._measures import measure
from simext._measures.interface import Queries
from simext._search.copies import distinct_rows
from simext._search.engine import PER_VALUE, Asked
from simext._search.functions import paired

# Each match's query, the id that it matches, and their score.
Matches = tuple[Array, Array, Array]

# Batches start small, since a query may match every row, and grow until they find this many
# matches: enough to keep the threads busy, in some tens of megabytes.
FIRST_BATCH, GROWTH, MATCHES_AT_ONCE = 256, 8, 1 << 19
# Scores that one thread holds while it goes through every row: these stay in its cache.
SCORES_AT_ONCE = 1 << 17


def in_batches(find: Callable[[range], Matches], n: int, progress: bool) -> Iterator[Matches]:
    begin, size = 0, FIRST_BATCH
    with progress_bar(progress, n, "texts") as advance:
        while begin < n:
            batch = range(begin, min(begin + size, n))
            found = find(batch)
            yield found
            advance(len(batch))
            begin = batch.stop
            size = min(size * MATCHES_AT_ONCE // (len(found[0]) + 1) + 1, GROWTH * size)


# ---- The nearest rows that share a term ----


def share_terms(search: Search, queries: Matrix, places: Array) -> Array:
    """Whether each query has a term in common with the row at each place in its line."""
    distinct, numbers = np.unique(places, return_inverse=True)
    rows, queries = search.state.take(distinct), _as_floats(queries)
    rows = rows._replace(shape=(len(distinct), queries.shape[1]))  # queries may bring new columns
    shared = np.empty(places.shape, bool)
    for rank, column in enumerate(numbers.reshape(places.shape).T):
        shared[:, rank] = paired(queries, rows.take(column), "dot", n_jobs=search.n_jobs) > 0
    return shared


class Nearest:
    """Each query's k nearest among the rows that share a term with it."""

    def __init__(self, search: Search, k: int) -> None:
        self.search, self.k = search, k
        self._overlaps: tuple[Any, Any] | None = None

    def __call__(self, X: Asked) -> Matches:
        state = self.search.state
        ids, scores = self.search.top_k(X, self.k)
        width, chosen = state.engine.width, state.measure
        if not chosen.reads_width and chosen.no_overlap_score(width) is not None:
            # Rows that share nothing come last, and their score tells them.
            shared = chosen.is_evidence(scores, width)
        else:
            # A short row that shares nothing may have taken the place of a long one that does.
            counts = self.search.counts(X)
            shared = share_terms(self.search, counts, state.ids.searchsorted(ids))
            again = np.flatnonzero(~shared.all(axis=1) & (np.diff(counts.indptr) > 0))
            if len(again):
                own = self.search.places(X, state.alive)[again] if isinstance(X, range) else None
                places, scores[again] = self._scan(counts.take(again), own, ids.shape[1])
                ids[again], shared[again] = state.ids[places], places >= 0
        return np.nonzero(shared)[0], ids[shared], scores[shared]

    def _scan(self, counts: Matrix, own: Array | None, k: int) -> tuple[Array, Array]:
        """Scores every row. A place is -1 past the last row that shares a term."""
        state, n = self.search.state, counts.shape[0]
        if self._overlaps is None:
            dot, stored = measure("dot").scorer(), state.take(np.arange(len(state.ids)))
            rows = dot.rows(_as_floats(stored), 0, len(state.ids))
            rows.prepare(_core.EVERY_ROW)
            self._overlaps = dot, rows
        (dot, rows), n_rows = self._overlaps, len(state.ids)
        weighed = state.queries(counts)
        places, best = np.empty((n, k), np.int64), np.empty((n, k))

        def scan(begin: int, end: int, cancel: Array | None) -> None:
            scores, overlaps = np.empty((2, end - begin, n_rows))
            queries = Queries(state.scorer.rows(weighed, begin, end), 0, end - begin, None, cancel)
            state.engine.rows.pairwise(queries, scores)
            rows.pairwise(queries._replace(rows=dot.rows(counts, begin, end)), overlaps)
            if own is not None:
                overlaps[np.arange(end - begin), own[begin:end]] = 0
            with np.errstate(invalid="ignore"):  # 0 / 0 is the NaN that `select` passes over
                scores *= state.measure.sign
                scores *= np.divide(overlaps, overlaps, out=overlaps)
            _core.select(scores, k, places[begin:end])
            best[begin:end] = state.measure.sign * np.take_along_axis(scores, places[begin:end], 1)

        block = SCORES_AT_ONCE // n_rows + 1
        run_blocks(scan, n, PER_VALUE * n * n_rows, self.search.n_jobs, block=block)
        return places, best


# ---- Groups ----


def connected_groups(search: Search, threshold: float, progress: bool) -> tuple[Array, Array]:
    """As `duplicate_groups` of a self-join: each member's group number and its place, in order.

    Copies are searched as one row, and the pairs are folded into the groups as they are found.
    """
    from scipy.sparse.csgraph import connected_components

    state = search.state
    filled = np.flatnonzero(state.has_terms)
    firsts, inverse = distinct_rows(_as_floats(state.take(filled)))
    n = len(firsts)
    if n < len(state.ids):
        distinct = replace(state.only(filled[firsts], np.arange(n), search.n_jobs), next_id=n)
        search = Search.of(distinct, None, search.n_jobs)
    labels = np.arange(n)
    for rows, columns, _ in in_batches(lambda ids: search.join(ids, threshold, False), n, progress):
        rows, columns = labels[rows], labels[columns]
        apart = rows != columns
        if apart.any():
            links = sparse.coo_array((apart[apart], (rows[apart], columns[apart])), shape=(n, n))
            labels = connected_components(links, directed=False)[1][labels]

    grouped = np.bincount(labels)[labels] > 1
    repeated = np.flatnonzero(np.bincount(inverse) > 1)
    # Under dot, say, a row need not be close to its own copy.
    grouped[repeated] |= state.measure.reaches(_with_itself(search.state, repeated), threshold)
    members = np.flatnonzero(grouped[inverse])
    _, first, numbers = np.unique(labels[inverse[members]], return_index=True, return_inverse=True)
    numbers = first.argsort().argsort()[numbers]
    order = numbers.argsort(kind="stable")
    return numbers[order], filled[members[order]]


def _with_itself(state: State[Any], places: Array) -> Array:
    counts, n, scores = state.take(places), len(places), np.empty(len(places))
    queries = Queries(state.scorer.rows(state.queries(counts), 0, n), 0, n)
    state.scorer.rows(state.scored(counts), 0, n).paired(queries, scores)
    return scores


def _as_floats(counts: Matrix) -> Matrix:
    return counts._replace(values=counts.values.astype(np.float64, copy=False))
