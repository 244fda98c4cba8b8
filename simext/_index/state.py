"""What an index holds at one moment. A change makes a new State, so searches need no lock."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from simext import _core
from simext._base.threads import run_blocks
from simext._matrix import Array, Matrix, stack
from simext._measures import Measure, Statistics
from simext._measures.interface import Rows, Scorer
from simext._search.engine import PER_VALUE, Engine

# A part is merged into the one before it until that is this many times taller. Every part costs
# each query a little, and every merge rebuilds its rows.
MERGE_RATIO = 8
# Removed rows still cost memory and search time, so they are dropped once they are this share.
MOST_REMOVED = 0.25
USUAL_K = 10


class Weights:
    """How the rows that an index stores become those that it scores. These change nothing."""

    # Whether a row is weighed the same way as a query and as a match.
    alike = True
    # None where all rows have one width. Otherwise later rows and queries may bring more columns,
    # and this is the number that kl and its like read.
    n_columns: int | None = None

    def of_rows(self, stored: Matrix) -> Matrix:
        return stored

    def of_queries(self, given: Matrix) -> Matrix:
        return given


W = TypeVar("W", bound=Weights)


@dataclass
class Part:
    matrix: Matrix  # the index's own copy, before weights
    rows: Rows | None = None  # the same rows, weighed and searchable, once `State.built` makes them
    _by_column: Array | None = None

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def holders(self, columns: Array) -> Array:
        """The rows that have a value in any of these columns, with repeats."""
        if self._by_column is None:
            rows = np.repeat(np.arange(len(self)), np.diff(self.matrix.indptr))
            self._by_column = np.sort(self.matrix.indices * np.int64(len(self)) + rows)
        begins, ends = self._by_column.searchsorted(np.array([columns, columns + 1]) * len(self))
        sizes = ends - begins
        places = np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        return self._by_column[places] % len(self)


@dataclass
class State(Generic[W]):
    """A row's place is its number among the stored rows, which include some removed ones."""

    measure: Measure
    scorer: Scorer
    weights: W
    parts: list[Part]
    all_ids: Array  # by place, rising; then some for later rows, so that adds are cheap
    next_id: int
    alive: Array | None = None  # by place; None while no stored row has been removed
    # Rows whose weights changed after their part was built. Their ids there are their places here.
    revised: State[W] | None = None
    stale: bool = False  # it must be settled before a search

    def __post_init__(self) -> None:
        self.ids = self.all_ids[: self.all_ids.searchsorted(self.next_id)]
        self._engine: Engine | None = None
        self._has_terms: Array | None = None

    @classmethod
    def of(
        cls,
        matrix: Matrix,
        ids: Array,
        next_id: int,
        measure: Measure,
        weights: W,
        n_jobs: int | None,
    ) -> State[W]:
        if measure.reads_width and weights.n_columns is not None:
            measure = measure.with_statistics(Statistics(n_columns=weights.n_columns))
        parts = _cut(matrix)
        scorer = measure.scorer(weights.of_rows(part.matrix) for part in parts)
        return cls(measure, scorer, weights, parts, ids, next_id).built(n_jobs)

    # ---- Reading ----

    def __len__(self) -> int:
        return len(self.ids) if self.alive is None else int(np.count_nonzero(self.alive))

    @property
    def has_many_removed(self) -> bool:
        return len(self) < (1 - MOST_REMOVED) * len(self.ids)

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            rows = [part.rows for part in self.parts if part.rows is not None]
            width = self.parts[-1].matrix.shape[1]
            n_values = sum(len(part.matrix.values) for part in self.parts)
            self._engine = Engine(self.measure, self.scorer, rows, width, n_values)
        return self._engine

    @property
    def has_terms(self) -> Array:
        """By place."""
        if self._has_terms is None:
            self._has_terms = np.concatenate([np.diff(p.matrix.indptr) > 0 for p in self.parts])
        return self._has_terms

    @property
    def n_empty(self) -> int:
        return int(np.count_nonzero(~self.live(self.has_terms)))

    def scored(self, stored: Matrix) -> Matrix:
        return self.weights.of_rows(stored)

    def queries(self, given: Matrix) -> Matrix:
        return self.weights.of_queries(given)

    def live(self, by_place: Array) -> Array:
        return by_place if self.alive is None else by_place[self.alive]

    @property
    def live_ids(self) -> Array:
        return self.live(self.ids)

    def live_rows(self) -> Matrix:
        return self.take(self.live(np.arange(len(self.ids))))

    def take(self, places: Array) -> Matrix:
        """The stored rows at these places, which must rise."""
        taken, first = [self.parts[-1].matrix.slice(0, 0)], 0  # the latest is the widest
        for part in self.parts:
            begin, end = places.searchsorted([first, first + len(part)])
            rows, first = places[begin:end] - first, first + len(part)
            if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
                taken.append(part.matrix.slice(rows[0], rows[-1] + 1))
            elif len(rows):
                some = part.matrix.take(rows)
                taken.append(some._replace(values=some.values.astype(part.matrix.values.dtype)))
        return stack(taken)

    # ---- Making the next ----

    def added(self, matrix: Matrix) -> State[W]:
        """With these rows at the end, not yet built."""
        n, all_ids = matrix.shape[0], self.all_ids
        if len(all_ids) < len(self.ids) + n:
            all_ids = np.append(self.ids, self.next_id + np.arange(n + len(self.ids) // 8))
        return replace(
            self,
            parts=_merged(self.parts + _cut(matrix)),
            all_ids=all_ids,
            next_id=self.next_id + n,
            alive=None if self.alive is None else np.append(self.alive, np.ones(n, bool)),
        )

    def removed(self, ids: Array) -> State[W]:
        alive = np.ones(len(self.ids), bool) if self.alive is None else self.alive.copy()
        alive[self.places_of(ids)] = False
        return replace(self, alive=alive)

    def places_of(self, ids: Array) -> Array:
        places = self.ids.searchsorted(ids.astype(np.int64))
        known = places < len(self.ids)
        known[known] = self.ids[places[known]] == ids[known]
        if self.alive is not None:
            known[known] = self.alive[places[known]]
        if not known.all():
            raise KeyError(f"id {ids[~known][0]} is not in the index")
        return places

    def built(self, n_jobs: int | None) -> State[W]:
        """With every part searchable. The core checks the rows here."""
        waiting = [part.matrix for part in self.parts if part.rows is None]

        def build(number: int, *_: object) -> Part:
            matrix = waiting[number]
            rows = self.scorer.rows(self.scored(matrix), 0, matrix.shape[0])
            rows.prepare(USUAL_K)
            return Part(matrix, rows)

        if not waiting:
            return self
        seconds = PER_VALUE * sum(len(matrix.values) + 8 * matrix.shape[0] for matrix in waiting)
        made = iter(run_blocks(build, len(waiting), seconds, n_jobs, block=1))
        return replace(self, parts=[next(made) if p.rows is None else p for p in self.parts])

    def only(self, places: Array, ids: Array, n_jobs: int | None) -> State[W]:
        """The rows at these places, built anew under these ids, and scored as they are here."""
        parts = _cut(self.take(places))
        return State(self.measure, self.scorer, self.weights, parts, ids, self.next_id).built(
            n_jobs
        )

    def to_revise(self, columns: Array) -> Array:
        """The places of the rows that would be built with old weights, if these columns' change."""
        found = [np.empty(0, np.int64) if self.revised is None else self.revised.ids]
        first = 0
        for part in self.parts:
            if part.rows is not None:
                found.append(part.holders(columns) + first)
            first += len(part)
        places = np.unique(np.concatenate(found))
        return places if self.alive is None else places[self.alive[places]]


def _cut(matrix: Matrix) -> list[Part]:
    """Copies, of the height that the core likes. There is one even of no rows."""
    if matrix.indptr[0] < 0:  # slicing would hide this from the core's checks
        raise ValueError("indptr must not be negative")
    n = matrix.shape[0]
    height = _core.segment_rows(n, len(matrix.values))
    return [
        Part(stack([matrix.slice(begin, min(begin + height, n))]))
        for begin in range(0, max(n, 1), height)
    ]


def _merged(parts: list[Part]) -> list[Part]:
    first, n, n_values = len(parts) - 1, len(parts[-1]), len(parts[-1].matrix.values)
    while first > 0 and len(parts[first - 1]) <= MERGE_RATIO * n:
        n += len(parts[first - 1])
        n_values += len(parts[first - 1].matrix.values)
        if _core.segment_rows(n, n_values) < n:
            break
        first -= 1
    if first == len(parts) - 1:
        return parts
    return [*parts[:first], Part(stack([part.matrix for part in parts[first:]]))]
