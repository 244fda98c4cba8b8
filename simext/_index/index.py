"""An index that can be searched many times, changed, and saved."""

from __future__ import annotations

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Generic, Self

import numpy as np
from numpy.typing import ArrayLike

from simext._base.files import Path
from simext._base.public import public
from simext._base.threads import count_threads
from simext._index import storage
from simext._index.search import Search
from simext._index.state import State, W, Weights
from simext._matrix import Array, Matrix, MatrixLike, as_matrix, check_width
from simext._measures import Measure, MeasureLike, as_measure
from simext._search.engine import Asked
from simext._search.results import Neighbors, Pairs


class BaseIndex(ABC, Generic[W]):
    """What Index and TextIndex share: one State, which one thread at a time may replace."""

    measure: Measure
    n_jobs: int | None
    _state: State[W]
    _locks: dict[int, threading.Lock]

    def _hold(self, state: State[W]) -> None:
        self._state, self._locks = state, {}

    @property
    def _changing(self) -> threading.Lock:
        """Each process has its own: a forked child lacks the thread that holds its parent's."""
        return self._locks.setdefault(os.getpid(), threading.Lock())

    @abstractmethod
    def _settle(self, state: State[W]) -> State[W]:
        """A stale state, made ready to search."""

    @abstractmethod
    def _after_removing(self, state: State[W]) -> State[W]:
        """The state to keep, which may be stale."""

    def _settled(self) -> State[W]:
        state = self._state
        if not state.stale:
            return state
        with self._changing:
            if self._state.stale:
                self._state = self._settle(self._state)
            return self._state

    @property
    def _learns_from_rows(self) -> bool:
        return self.measure.needs_statistics and self.measure.statistics is None

    def __copy__(self) -> Self:
        """An index that shares these rows, and changes on its own.

        It shares the lock too, since both may lengthen one vocabulary.
        """
        other = type(self).__new__(type(self))
        other.__dict__ = self.__dict__.copy()
        return other

    def __len__(self) -> int:
        return len(self._state)

    @property
    def ids(self) -> Array:
        """The ids of all that is in the index, rising."""
        return self._state.live_ids.copy()

    def remove(self, ids: ArrayLike | Iterable[int]) -> None:
        """Removes what has these ids. If any is not in the index, none is removed."""
        is_loose = isinstance(ids, Iterable) and not hasattr(ids, "__array__")
        wanted = np.ravel(list(ids) if is_loose else ids)  # type: ignore[arg-type]
        if wanted.size and wanted.dtype.kind not in "iu":
            raise ValueError(f"ids must be whole numbers, not {wanted.dtype}")
        with self._changing:
            if wanted.size:
                self._state = self._after_removing(self._state.removed(wanted))


@public
class Index(BaseIndex[Weights]):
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
        n = matrix.shape[0]
        self._start(matrix, as_measure(measure), np.arange(n), n, n_jobs)

    def _start(
        self, matrix: Matrix, measure: Measure, ids: Array, next_id: int, n_jobs: int | None
    ) -> None:
        self.measure, self.n_jobs, self.n_columns = measure, n_jobs, matrix.shape[1]
        self._hold(State.of(matrix, ids, next_id, measure, Weights(), n_jobs))

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} rows and {self.n_columns:,} columns under {self.measure}>"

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
        search = Search.of(self._settled(), where, n_jobs or self.n_jobs, progress)
        return search.top_k(self._asked(X), k)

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
        search = Search.of(self._settled(), where, n_jobs or self.n_jobs, progress)
        return search.join(self._asked(X), threshold)

    # ---- Changing ----

    def add(self, rows: MatrixLike) -> Array:
        """Adds rows and returns their ids. If any row is refused, none is added."""
        matrix = as_matrix(rows, "rows")
        check_width(matrix, self.n_columns)
        with self._changing:
            old = self._state
            if matrix.shape[0]:
                state = old.added(matrix).built(self.n_jobs)
                self._state = replace(state, stale=True) if self._learns_from_rows else state
            return np.arange(old.next_id, self._state.next_id)

    def _after_removing(self, state: State[Weights]) -> State[Weights]:
        if state.has_many_removed:
            return self._settle(state)
        return replace(state, stale=self._learns_from_rows)

    def _settle(self, state: State[Weights]) -> State[Weights]:
        rows, ids = state.live_rows(), state.live_ids
        return State.of(rows, ids, state.next_id, self.measure, state.weights, self.n_jobs)

    # ---- Saving ----

    def save(self, path: Path) -> None:
        """Writes the index to one file. An earlier file there stays whole until this one is."""
        storage.write(path, "Index", storage.Saved.of(self._state))

    @classmethod
    def load(cls, path: Path, *, n_jobs: int | None = None) -> Self:
        """Reads what `save` wrote. A damaged file is a ValueError."""
        count_threads(n_jobs)  # so that a bad one is not blamed on the file
        with storage.reading(path, "Index") as archive:
            return cls._restore(*storage.unpack(archive), n_jobs)

    @classmethod
    def _restore(cls, *arguments: Any) -> Self:
        """An index from `_start`'s arguments. Pickles made by 0.1.0 call it by this name."""
        index = cls.__new__(cls)
        index._start(*arguments)
        return index

    def __getstate__(self) -> dict[str, Any]:
        return {"saved": storage.Saved.of(self._state).to_plain(), "n_jobs": self.n_jobs}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        self._start(*storage.Saved.from_plain(*pickled["saved"]), pickled["n_jobs"])

    def _asked(self, X: MatrixLike) -> Asked | None:
        if X is None or isinstance(X, range):
            return X
        check_width(matrix := as_matrix(X), self.n_columns)
        return matrix
