"""An index that can be searched many times, changed, and saved."""

from __future__ import annotations

import threading
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from simext import _core
from simext._base.checks import check_k
from simext._base.files import Path
from simext._base.threads import count_threads
from simext._index import storage
from simext._matrix import Array, Matrix, MatrixLike, as_matrix, check_width, stack
from simext._measures import Measure, MeasureLike, as_measure
from simext._search.engine import Asked, Engine, build_parts
from simext._search.results import Neighbors, Pairs

# A part is merged into the one before it until that is this many times taller. Every part costs
# each query a little, and every merge rebuilds its rows.
MERGE_RATIO = 8
USUAL_K = 10


class Part(NamedTuple):
    matrix: Matrix  # the index's own copy
    rows: Any  # the same rows, searchable


@dataclass
class State:
    """All that a search reads. A change makes a new one, so searches need no lock."""

    scorer: Any
    parts: list[Part]
    all_ids: Array  # of each stored row, rising; then some for later rows, so that adds are cheap
    alive: Array | None  # None while no stored row has been removed
    next_id: int
    stale: bool = False  # the scorer's corpus statistics are out of date

    def __post_init__(self) -> None:
        self.engine: Engine | None = None
        self.ids = self.all_ids[: np.searchsorted(self.all_ids, self.next_id)]

    def live(self, values: Array) -> Array:
        return values if self.alive is None else values[self.alive]

    def live_rows(self) -> Matrix:
        stored = stack([part.matrix for part in self.parts])
        return stored if self.alive is None else stored.take(np.flatnonzero(self.alive))

    def stored_rows(self, places: range) -> Matrix:
        ends = np.cumsum([0, *(len(part.rows) for part in self.parts)])
        return stack(
            [
                part.matrix.slice(*np.clip([places.start, places.stop], first, last) - first)
                for part, (first, last) in zip(self.parts, pairwise(ends), strict=True)
            ]
        )

    def with_ids_for(self, n: int) -> Array:
        if len(self.all_ids) >= len(self.ids) + n:
            return self.all_ids
        return np.append(self.ids, self.next_id + np.arange(n + len(self.ids) // 8))


class Index:
    """Rows made ready for many searches under one measure.

    Each row has an id: 0, 1, ... at first, then those that `add` returns. Ids are never reused,
    and results hold ids. After any changes, results are those of an index built afresh. A search
    in another thread sees the state before a change or after it.

    Parameters
    ----------
    Y : sparse or dense matrix
        It is copied.
    measure : str or Measure
    n_jobs : int, optional
        Threads for building, and the default for searches.

    Examples
    --------
    >>> index = Index([[1, 0], [1, 1]])
    >>> index.add([[0, 1]]).tolist()
    [2]
    >>> index.remove([1])
    >>> index.top_k([[1, 3]], k=5).indices.tolist()
    [[2, 0]]
    """

    def __init__(
        self, Y: MatrixLike, measure: MeasureLike = "cosine", *, n_jobs: int | None = None
    ) -> None:
        matrix = as_matrix(Y, "Y")
        self._start(
            matrix, as_measure(measure), np.arange(matrix.shape[0]), matrix.shape[0], n_jobs
        )

    def _start(
        self, matrix: Matrix, measure: Measure, ids: Array, next_id: int, n_jobs: int | None
    ) -> None:
        self.measure = measure
        self.n_jobs = n_jobs
        self.n_columns = matrix.shape[1]
        self._changing = threading.Lock()
        self._state = self._fresh_state(matrix, ids, next_id)

    @classmethod
    def _restore(cls, *arguments: Any) -> Self:
        """An index from `_start`'s arguments, which give the rows their ids."""
        index = cls.__new__(cls)
        index._start(*arguments)
        return index

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._state
        return self._restore, (
            state.live_rows(),
            self.measure,
            state.live(state.ids),
            state.next_id,
            self.n_jobs,
        )

    def __copy__(self) -> Self:
        """An index that shares these rows, and changes on its own."""
        other = type(self).__new__(type(self))
        other.__dict__ = self.__dict__ | {"_changing": threading.Lock()}
        return other

    def __len__(self) -> int:
        state = self._state
        return len(state.ids) if state.alive is None else int(np.count_nonzero(state.alive))

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} rows and {self.n_columns:,} columns under {self.measure}>"

    @property
    def ids(self) -> Array:
        """The ids of the rows in the index, rising."""
        state = self._state
        return state.live(state.ids).copy()

    # ---- Searching ----

    def top_k(
        self,
        X: MatrixLike = None,
        k: int = 10,
        *,
        where: ArrayLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """As `simext.top_k`. X=None stands for the index's own rows, in the order of `ids`,
        and a `range` for those with ids in it; each is then left out of its own list.

        `where` is a boolean mask, by id, of the rows that may be returned.
        """
        state, engine, queries, allowed = self._open(X, where)
        places, scores = engine.top_k(queries, check_k(k), allowed, n_jobs or self.n_jobs, progress)
        if isinstance(queries, range) and state.alive is not None:
            kept = state.alive[queries.start : queries.stop]
            places, scores = places[kept], scores[kept]
        return Neighbors(places if state.next_id == len(state.ids) else state.ids[places], scores)

    def join(
        self,
        X: MatrixLike = None,
        *,
        threshold: float,
        where: ArrayLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Pairs:
        """As `simext.join`. Between its own rows, both sides of a pair are ids, and `where`
        applies to both. A `range` gives the pairs whose query is in it, with older rows as well as
        newer; two rows that are both in it are listed once under a symmetric measure.
        """
        state, engine, queries, allowed = self._open(X, where)
        search = partial(
            engine.join,
            threshold=threshold,
            where=allowed,
            n_jobs=n_jobs or self.n_jobs,
            progress=progress,
        )
        if not isinstance(queries, range):
            rows, places, scores = search(queries)
            return Pairs.of(
                rows, state.ids[places], scores, (queries.shape[0], state.next_id), False
            )
        first = queries.start
        if self.measure.symmetric and first and (allowed is None or allowed[:first].any()):
            # As the index's own rows, they would look only at later ones.
            rows, places, scores = search(state.stored_rows(queries))
            once = (places < first) | (places > rows + first)
            rows, places, scores = rows[once], places[once], scores[once]
        else:
            rows, places, scores = search(queries)
        rows += first
        kept = slice(None) if allowed is None else allowed[rows]
        shape = (state.next_id, state.next_id)
        return Pairs.of(state.ids[rows[kept]], state.ids[places[kept]], scores[kept], shape)

    def _open(
        self, X: MatrixLike, where: ArrayLike | None
    ) -> tuple[State, Engine, Asked, Array | None]:
        state = self._state
        if state.stale:
            with self._changing:
                if self._state.stale:
                    self._state = self._compacted(self._state)
                state = self._state
        if state.engine is None:
            n_values = sum(len(part.matrix.values) for part in state.parts)
            rows = [part.rows for part in state.parts]
            state.engine = Engine(self.measure, state.scorer, rows, self.n_columns, n_values)
        allowed = state.alive
        if where is not None:
            mask = np.asarray(where)
            if mask.dtype != bool or mask.shape != (state.next_id,):
                raise ValueError(
                    f"where must be {state.next_id} booleans, one for each id ever given out, "
                    f"not {mask.dtype} of shape {mask.shape}"
                )
            allowed = mask[state.ids] if allowed is None else mask[state.ids] & allowed
        if X is None:
            return state, state.engine, range(len(state.ids)), allowed
        if not isinstance(X, range):
            return state, state.engine, as_matrix(X), allowed
        if X.step != 1:
            raise ValueError(f"a range of ids must have step 1, not {X.step}")
        begin, end = np.searchsorted(state.ids, [X.start, max(X.start, X.stop)])
        return state, state.engine, range(begin, end), allowed

    # ---- Changing ----

    def add(self, rows: MatrixLike) -> Array:
        """Adds rows and returns their ids. If any row is refused, none is added."""
        matrix = as_matrix(rows, "rows")
        check_width(matrix, self.n_columns)
        with self._changing:
            old = self._state
            ids = np.arange(old.next_id, old.next_id + matrix.shape[0])
            if len(ids):
                self._state = replace(
                    old,
                    parts=self._merged(old.scorer, old.parts + self._parts(old.scorer, matrix)),
                    all_ids=old.with_ids_for(len(ids)),
                    alive=None
                    if old.alive is None
                    else np.append(old.alive, np.ones(len(ids), bool)),
                    next_id=old.next_id + len(ids),
                    stale=self._learns_from_rows,
                )
        return ids

    def remove(self, ids: ArrayLike | Set[int]) -> None:
        """Removes the rows with these ids. If any is not in the index, none is removed."""
        wanted = np.ravel(list(ids) if isinstance(ids, Set) else ids)
        if wanted.size and wanted.dtype.kind not in "iu":
            raise ValueError(f"ids must be whole numbers, not {wanted.dtype}")
        with self._changing:
            old = self._state
            alive = np.ones(len(old.ids), bool) if old.alive is None else old.alive.copy()
            places = np.searchsorted(old.ids, wanted.astype(np.int64))
            known = places < len(alive)
            known[known] = alive[places[known]] & (old.ids[places[known]] == wanted[known])
            if not known.all():
                raise KeyError(f"id {wanted[~known][0]} is not in the index")
            alive[places] = False
            state = replace(old, alive=alive, stale=self._learns_from_rows)
            # Removed rows still cost memory and search time, so drop them once they are many.
            due = 4 * np.count_nonzero(alive) < 3 * len(alive)
            self._state = self._compacted(state) if due else state

    @property
    def _learns_from_rows(self) -> bool:
        return self.measure.needs_statistics and self.measure.statistics is None

    def _parts(self, scorer: Any, matrix: Matrix) -> list[Part]:
        built = build_parts(scorer, matrix, USUAL_K, self.n_jobs)
        ends = np.cumsum([0, *map(len, built)]).tolist()
        return [
            Part(stack([matrix.slice(*span)]), rows)
            for span, rows in zip(pairwise(ends), built, strict=True)
        ]

    def _merged(self, scorer: Any, parts: list[Part]) -> list[Part]:
        first, n, n_values = len(parts) - 1, len(parts[-1].rows), len(parts[-1].matrix.values)
        while first > 0 and len(parts[first - 1].rows) <= MERGE_RATIO * n:
            n += len(parts[first - 1].rows)
            n_values += len(parts[first - 1].matrix.values)
            if _core.segment_rows(n, n_values) < n:
                break
            first -= 1
        if first == len(parts) - 1:
            return parts
        return parts[:first] + self._parts(scorer, stack([part.matrix for part in parts[first:]]))

    def _fresh_state(self, matrix: Matrix, ids: Array, next_id: int) -> State:
        scorer = self.measure.scorer([matrix])
        return State(scorer, self._parts(scorer, matrix), ids, None, next_id)

    def _compacted(self, state: State) -> State:
        return self._fresh_state(state.live_rows(), state.live(state.ids), state.next_id)

    # ---- Saving ----

    def save(self, path: Path) -> None:
        """Writes the index to one file. An earlier file there stays whole until this one is."""
        state = self._state
        saved = storage.Saved(state.live_rows(), self.measure, state.live(state.ids), state.next_id)
        storage.write(path, "Index", saved)

    @classmethod
    def load(cls, path: Path, *, n_jobs: int | None = None) -> Self:
        """Reads what `save` wrote. A damaged file is a ValueError."""
        count_threads(n_jobs)  # so that a bad one is not blamed on the file
        with storage.reading(path, "Index") as (saved, _, _):
            return cls._restore(*saved, n_jobs)
