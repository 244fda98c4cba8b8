"""Searching a State. The engine works in places; the results here hold ids.

The core masks rows, leaves each own row out of its list, and lists each pair once. It cannot when
own rows must be passed as queries: under BM25, where they are weighed another way; when some are
revised; and in a join of newer rows with older ones. `top_k` and `join` then drop the extras.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simext._base.checks import check_k
from simext._index.state import State
from simext._matrix import Array, Matrix
from simext._search.engine import Asked, Engine
from simext._search.results import Neighbors, Pairs


@dataclass
class Search:
    """Queries are rows as the index would store them, a range of its ids, or None for all."""

    state: State[Any]
    allowed: Array | None  # by place
    n_jobs: int | None
    progress: bool
    needs_terms: bool  # an empty row is in no pair and nobody's neighbour

    @classmethod
    def of(
        cls,
        state: State[Any],
        where: ArrayLike | None,
        n_jobs: int | None,
        progress: bool = False,
        needs_terms: bool = False,
    ) -> Search:
        """`where` is the caller's mask, by id."""
        allowed = state.alive
        if where is not None:
            mask = np.asarray(where)
            if mask.dtype != bool or mask.shape != (state.next_id,):
                raise ValueError(
                    f"where must be {state.next_id} booleans, one for each id ever given out, "
                    f"not {mask.dtype} of shape {mask.shape}"
                )
            allowed = _both(allowed, mask[state.ids])
        if needs_terms and not state.has_terms.all():
            allowed = _both(allowed, state.has_terms)
        return cls(state, allowed, n_jobs, progress, needs_terms)

    def top_k(self, X: Asked | None, k: int) -> Neighbors:
        state, k = self.state, check_k(k)
        if isinstance(X, Matrix):
            places, scores = self._best(state.queries(X), k)
        elif self._core_has_own_rows:
            span = self._span(X)
            places, scores = state.engine.top_k(span, k, self.allowed, self.n_jobs, self.progress)
            if state.alive is not None:
                kept = state.alive[span.start : span.stop]
                places, scores = places[kept], scores[kept]
        else:
            own = self.places(X, state.alive)
            places, scores = self._best(state.queries(state.take(own)), k + 1)
            k = min(k, places.shape[1] - bool((places == own[:, None]).any()))
            places, scores = own_last(places, scores, own, k)
        return Neighbors(places if state.next_id == len(state.ids) else state.ids[places], scores)

    def join(self, X: Asked | None, threshold: float, older: bool = True) -> Pairs:
        """Without `older`, ranges that cover the index list each pair once between them."""
        state, rule = self.state, (threshold, self.state.measure.higher_is_closer)
        if isinstance(X, Matrix):
            rows, places, scores = self._pairs(state.queries(X), threshold)
            if self.needs_terms:
                filled = X.indptr[rows] < X.indptr[rows + 1]
                rows, places, scores = rows[filled], places[filled], scores[filled]
            return Pairs.of(
                rows, state.ids[places], scores, (X.shape[0], state.next_id), False, *rule
            )
        span = self._span(X)
        once = state.measure.symmetric and state.weights.alike
        older = older and once and (self.allowed is None or bool(self.allowed[: span.start].any()))
        n_older = span.start if older else 0
        if self._core_has_own_rows and not n_older:
            rows, places, scores = state.engine.join(
                span, threshold, self.allowed, self.n_jobs, self.progress
            )
            rows += span.start
            kept = slice(None) if self.allowed is None else self.allowed[rows]
        else:
            own = self.places(X, self.allowed)
            rows, places, scores = self._pairs(state.queries(state.take(own)), threshold)
            rows = own[rows]
            kept = (places < n_older) | (places > rows) if once else places != rows
        shape = (state.next_id, state.next_id)
        return Pairs.of(
            state.ids[rows[kept]], state.ids[places[kept]], scores[kept], shape, True, *rule
        )

    def places(self, ids: range | None, mask: Array | None) -> Array:
        span = self._span(ids)
        places = np.arange(span.start, span.stop)
        return places if mask is None else places[mask[span.start : span.stop]]

    def counts(self, X: Asked | None) -> Matrix:
        """The queries as the index would store them."""
        return X if isinstance(X, Matrix) else self.state.take(self.places(X, self.state.alive))

    @property
    def _core_has_own_rows(self) -> bool:
        return self.state.weights.alike and self.state.revised is None

    def _span(self, ids: range | None) -> range:
        if ids is None:
            return range(len(self.state.ids))
        if ids.step != 1:
            raise ValueError(f"a range of ids must have step 1, not {ids.step}")
        return range(*self.state.ids.searchsorted([ids.start, max(ids.start, ids.stop)]))

    def _halves(self, revised: State[Any]) -> list[tuple[Engine, Array | None]]:
        """The rows that are not revised, then those that are. Each keeps its ties in order."""
        rest = np.ones(len(self.state.ids), bool) if self.allowed is None else self.allowed.copy()
        among_revised = rest[revised.ids]
        rest[revised.ids] = False
        return [(self.state.engine, rest), (revised.engine, among_revised)]

    def _best(self, queries: Matrix, k: int) -> tuple[Array, Array]:
        revised, running = self.state.revised, (self.n_jobs, self.progress)
        if revised is None:
            return self.state.engine.top_k(queries, k, self.allowed, *running)
        old, new = (rows.top_k(queries, k, mask, *running) for rows, mask in self._halves(revised))
        places = np.hstack([old.indices, revised.ids[new.indices]])
        scores = np.hstack([old.scores, new.scores])
        return _first(places, scores, np.lexsort((places, -self.state.measure.sign * scores)), k)

    def _pairs(self, queries: Matrix, threshold: float) -> tuple[Array, Array, Array]:
        revised, running = self.state.revised, (self.n_jobs, self.progress)
        if revised is None:
            return self.state.engine.join(queries, threshold, self.allowed, *running)
        old, new = (
            rows.join(queries, threshold, mask, *running) for rows, mask in self._halves(revised)
        )
        rows, places, scores = Pairs.stack([old, new._replace(columns=revised.ids[new.columns])])
        order = np.lexsort((places, -self.state.measure.sign * scores, rows))
        return rows[order], places[order], scores[order]


def own_last(found: Array, scores: Array, own: Array, k: int) -> tuple[Array, Array]:
    """The first k of each query's results, once its own row has gone to the end."""
    return _first(found, scores, np.argsort(found == own[:, None], kind="stable"), k)


def _first(found: Array, scores: Array, order: Array, k: int) -> tuple[Array, Array]:
    return np.take_along_axis(found, order[:, :k], 1), np.take_along_axis(scores, order[:, :k], 1)


def _both(mask: Array | None, other: Array) -> Array:
    return other if mask is None else mask & other
