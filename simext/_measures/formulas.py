"""Measures written as NumPy expressions. The core makes the sums, and NumPy finishes them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, ClassVar, cast

import numpy as np

from simext import _core
from simext._base.public import public
from simext._base.threads import Threads
from simext._matrix import Array, Matrix, as_matrix
from simext._measures.built_in import Measure
from simext._measures.interface import Queries

SIZES = ("terms", "sum", "squares", "norm")
NAMES = (*_core.SUMS, *(f"{side}_{size}" for side in "xy" for size in SIZES), "n_columns")
# Pairs scored at a time: the formula's arrays then stay in cache.
PAIRS_AT_ONCE = 15_000
# A join's rough cost in seconds, and enough tasks that its threads end together.
PER_PAIR, TASKS_A_THREAD = 5e-9, 32


class Sums:
    """What a formula may read about a batch of pairs. Each is worked out when first read.

    Attributes
    ----------
    shared, product, minimum, x_shared, y_shared : array
        Over the shared terms: their number, Σxy, Σ min(x, y), Σx and Σy.
    x_terms, x_sum, x_squares, x_norm : array
        Of the query: its number of terms, Σx, Σx² and ‖x‖.
    y_terms, y_sum, y_squares, y_norm : array
        The same, of the searched row.
    n_columns : int
    """

    def __init__(self, work_out: Callable[[str], Any]) -> None:
        self._work_out = work_out

    def __getattr__(self, name: str) -> Any:
        if name not in NAMES:
            raise AttributeError(f"there is no {name!r}; a formula can read {', '.join(NAMES)}")
        value = self._work_out(name)
        if isinstance(value, np.ndarray):
            value.flags.writeable = False  # `s.shared += 1` must not change later reads
        setattr(self, name, value)
        return value


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FormulaMeasure(Measure):
    function: Callable[[Sums], Any]
    built_in: ClassVar[bool] = False

    def __reduce__(self) -> tuple[Any, ...]:
        traits: dict[str, Any] = {
            "symmetric": self.symmetric,
            "range": self.range,
            "centre": self.centre,
        }
        arguments = self.name, self.function, self.higher_is_closer
        return partial(define_measure, **traits), arguments, self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, reads_width=True)
        self.__dict__.update(vars(self.with_statistics(self.statistics)))

    def scorer(self, corpus: Iterable[Matrix] = ()) -> FormulaScorer:
        return FormulaScorer(self)

    def evaluate(self, sums: Sums, shape: tuple[int, ...]) -> Array:
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                scores = np.broadcast_to(self.function(sums), shape)
                scores = scores.astype(np.float64, "C", casting="same_kind", copy=False)
        except MemoryError:
            raise
        except Exception as error:
            raise ValueError(
                f"the formula of {self.name} failed with {type(error).__name__}: {error}"
            ) from error
        if np.isnan(scores.max(initial=0)):
            undefined = np.isnan(scores)
            if sums.shared[undefined].any():
                raise ValueError(f"the formula of {self.name} gave NaN for rows that share a term")
            scores = np.where(undefined, 0 if self.higher_is_closer else np.inf, scores)
        return scores


class FormulaScorer:
    """The Scorer of a formula."""

    def __init__(self, measure: FormulaMeasure) -> None:
        self.measure = measure
        self.native = _core.Scorer("dot", {})

    def rows(self, matrix: Matrix, begin: int, end: int) -> FormulaRows:
        native = self.native.rows(matrix, begin, end)
        fixed = self.measure.statistics
        return FormulaRows(self.measure, native, fixed.n_columns if fixed else matrix.shape[1], {})

    def concatenate(self, parts: Sequence[FormulaRows]) -> FormulaRows:
        native = self.native.concatenate([part.native for part in parts])
        return FormulaRows(self.measure, native, parts[0].width, {})

    def plan(
        self, matrix: Matrix, asked: Matrix | None, k: int, n_threads: int
    ) -> tuple[int, None]:
        return self.native.plan(matrix, asked, _core.EVERY_ROW, n_threads)[0], None

    def no_overlap_score(self, width: int) -> float:
        """The formula itself says: it has one score if that stays whatever the rows' sizes are."""
        fixed, random = self.measure.statistics, np.random.default_rng(0)
        sizes = random.lognormal(1, 1, (len(NAMES), 8))
        given = dict(zip(NAMES, sizes, strict=True)) | dict.fromkeys(_core.SUMS, np.zeros(8))
        given |= {name: np.ceil(given[name]) for name in ("x_terms", "y_terms")}
        given["n_columns"] = fixed.n_columns if fixed else width
        scores = self.measure.evaluate(Sums(given.__getitem__), (8,))
        return float(scores[0]) if (scores == scores[0]).all() else math.nan


@dataclass
class FormulaRows:
    """The Rows of a formula."""

    measure: FormulaMeasure
    native: _core.Rows
    width: int
    sizes: dict[str, Array]

    def __len__(self) -> int:
        return len(self.native)

    def prepare(self, k: int) -> None:
        self.native.prepare(_core.EVERY_ROW)

    def size(self, name: str) -> Array:
        """One of SIZES for every row: a sum over the terms that a row shares with itself."""
        if name not in self.sizes:
            kind = {"terms": "shared", "sum": "x_shared"}.get(name, "product")
            values = np.empty(len(self))
            self.native.paired(Queries(None, 0, len(self)), values, _core.SUMS[kind])
            self.sizes[name] = np.sqrt(values) if name == "norm" else values
        return self.sizes[name]

    def _score(self, queries: Queries, paired: bool = False) -> Array:
        source = self if queries.rows is None else cast(FormulaRows, queries.rows)
        begin, end = queries.begin, queries.end
        shape = (end - begin,) if paired else (end - begin, len(self))

        def work_out(name: str) -> Any:
            if name in _core.SUMS:
                sums = np.empty(shape)
                fill = self.native.paired if paired else self.native.pairwise
                fill(queries._replace(rows=source.native), sums, _core.SUMS[name])
                return sums
            if name == "n_columns":
                return self.width
            sizes = (source if name[0] == "x" else self).size(name[2:])
            if paired:
                return sizes[begin:end]
            return sizes[begin:end, None] if name[0] == "x" else sizes[None, :]

        return self.measure.evaluate(Sums(work_out), shape)

    def _batches(self, queries: Queries) -> Iterator[tuple[slice, Queries, Array]]:
        """Yields places in the output, with the queries of those places and their scores."""
        step = PAIRS_AT_ONCE // max(len(self), 1) + 1
        for first in range(queries.begin, queries.end, step):
            if queries.cancel is not None and queries.cancel[0]:
                return
            some = queries._replace(begin=first, end=min(first + step, queries.end))
            yield slice(first - queries.begin, some.end - queries.begin), some, self._score(some)

    def _keys(self, queries: Queries, scores: Array, once: bool = False) -> Array:
        """Scores with the closest highest, and NaN for the rows that may not be returned."""
        keys = self.measure.sign * scores
        if queries.where is not None:
            keys[:, ~queries.where] = np.nan
        if queries.rows is None:
            for line, itself in zip(keys, range(queries.begin, queries.end), strict=True):
                line[0 if once else itself : itself + 1] = np.nan
        return keys

    def pairwise(self, queries: Queries, scores: Array) -> None:
        for span, _, found in self._batches(queries):
            scores[span] = found

    def paired(self, queries: Queries, scores: Array) -> None:
        scores[:] = self._score(queries, paired=True)

    def top_k(self, queries: Queries, k: int, indices: Array, scores: Array) -> None:
        for span, some, found in self._batches(queries):
            _core.select(self._keys(some, found), k, indices[span])
            scores[span] = np.take_along_axis(found, indices[span], 1)

    def assign(self, queries: Queries, labels: Array, scores: Array) -> None:
        self.top_k(queries, 1, labels[:, None], scores[:, None])

    def _close_pairs(self, queries: Queries, threshold: float) -> Iterator[tuple[Array, ...]]:
        for _, some, scores in self._batches(queries):
            keys = self._keys(some, scores, self.measure.symmetric)
            passing = self.measure.reaches(scores, threshold) & ~np.isnan(keys)
            rows, columns = np.nonzero(passing)
            order = np.lexsort((-keys[passing], rows))
            yield rows[order] + some.begin, columns[order], scores[passing][order]

    def join(
        self, queries: Queries, threshold: float, max_pairs: int, threads: Threads
    ) -> tuple[Array, Array, Array]:
        n = queries.end - queries.begin
        n_tasks = min(n, TASKS_A_THREAD * threads.count)
        sizes = [0] * n_tasks
        edges = np.linspace(queries.begin, queries.end, n_tasks + 1, dtype=int).tolist()
        if n * len(self) > max_pairs:
            # Refuse at once if a low estimate, from each task's first query, is too many.
            firsts = (queries._replace(begin=i, end=i + 1) for i in edges[:-1])
            counts = [len(next(self._close_pairs(one, threshold))[0]) for one in firsts]
            if n * (np.mean(counts) - 2 * np.std(counts) / math.sqrt(n_tasks)) > max_pairs:
                raise MemoryError

        def search(task: int) -> list[tuple[Array, ...]]:
            some, found = queries._replace(begin=edges[task], end=edges[task + 1]), []
            for pairs in self._close_pairs(some, threshold):
                found.append(pairs)
                sizes[task] += len(pairs[0])
                if sum(sizes) > max_pairs:
                    raise MemoryError
            return found

        found = chain(*threads.run(search, n_tasks, PER_PAIR * n * len(self))) if n else ()
        none = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
        rows, columns, scores = (np.concatenate(parts) for parts in zip(none, *found, strict=True))
        return rows, columns, scores


@public
def define_measure(
    name: str,
    function: Callable[[Sums], Any],
    higher_is_closer: bool = True,
    *,
    symmetric: bool | None = None,
    range: tuple[float, float] = (-math.inf, math.inf),
    centre: str = "cut",
) -> Measure:
    """A new measure from one NumPy expression. It is returned, not registered.

    Parameters
    ----------
    function : callable
        Takes a `Sums` and returns each pair's score, element by element. Where it gives NaN for
        rows that share no term, as 0 / 0 does, a similarity scores 0 and a distance infinity.
    symmetric : bool, optional
        Whether a self-join may list each pair once. By default this is found by trial.
    range : (float, float)
        A similarity needs a finite highest score for `to_distance`.
    centre : str
        The centre rule for k-means and the centroid classifier.

    Examples
    --------
    >>> from simext import pairwise
    >>> mine = define_measure("mine", lambda s: s.shared / (s.x_terms + s.y_terms))
    >>> pairwise([[1, 1, 0]], [[0, 1, 1]], mine).tolist()
    [[0.25]]
    """
    if not callable(function):
        raise TypeError(f"define_measure needs a function of the sums, not {function!r}")
    if not isinstance(higher_is_closer, bool | np.bool_):
        raise TypeError(f"higher_is_closer must be True or False, not {higher_is_closer!r}")

    def make(symmetric: bool) -> FormulaMeasure:
        return FormulaMeasure(
            name,
            "user-defined",
            higher_is_closer,
            range,
            symmetric,
            True,
            centre,
            reads_width=True,
            function=function,
        )

    return make(_seems_symmetric(make(False)) if symmetric is None else symmetric)


def _seems_symmetric(measure: FormulaMeasure) -> bool:
    random = np.random.default_rng(0)
    scales, lengths = random.lognormal(0, 2, (40, 1)), np.geomspace(1, 4000, 40)[:, None]
    present = random.random((40, 4000)) * np.arange(4000) < lengths / 2
    trial = scales * random.random((40, 4000)) * present
    scores = np.empty((40, 40))
    try:
        measure.scorer().rows(as_matrix(trial), 0, 40).pairwise(Queries(None, 0, 40), scores)
    except ValueError:
        return False  # it may hold only on the user's data; if not, the first search will say so
    return np.allclose(scores, scores.T, rtol=1e-9, atol=0)
