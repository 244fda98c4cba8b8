"""Measures written as NumPy expressions. The core makes the sums, and NumPy finishes them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simext import _core
from simext._engine import Block
from simext._matrix import Array, Matrix, as_matrix
from simext._measures import Measure

SIZES = ("terms", "sum", "squares", "norm")
NAMES = (*_core.SUMS, *(f"{side}_{size}" for side in "xy" for size in SIZES), "n_columns")
# Pairs scored at a time: the formula's arrays then stay in cache.
PAIRS_AT_ONCE = 15_000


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
    """Stands in for _core.Scorer."""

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


@dataclass
class FormulaRows:
    """Stands in for _core.Rows."""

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
            self.native.paired((None, 0, len(self), None, None), values, _core.SUMS[kind])
            self.sizes[name] = np.sqrt(values) if name == "norm" else values
        return self.sizes[name]

    def _score(self, block: Block, begin: int, end: int, paired: bool = False) -> Array:
        queries = self if block[0] is None else block[0]
        shape = (end - begin,) if paired else (end - begin, len(self))

        def work_out(name: str) -> Any:
            if name in _core.SUMS:
                sums = np.empty(shape)
                fill = self.native.paired if paired else self.native.pairwise
                fill((queries.native, begin, end, None, block[4]), sums, _core.SUMS[name])
                return sums
            if name == "n_columns":
                return self.width
            sizes = (queries if name[0] == "x" else self).size(name[2:])
            if paired:
                return sizes[begin:end]
            return sizes[begin:end, None] if name[0] == "x" else sizes[None, :]

        return self.measure.evaluate(Sums(work_out), shape)

    def _batches(self, block: Block) -> Iterator[tuple[slice, Array]]:
        """Yields places in the block's output, with the scores of those queries."""
        _, begin, end, _, cancel = block
        step = PAIRS_AT_ONCE // max(len(self), 1) + 1
        for first in range(begin, end, step):
            if cancel is not None and cancel[0]:
                return
            last = min(first + step, end)
            yield slice(first - begin, last - begin), self._score(block, first, last)

    def _keys(self, block: Block, span: slice, scores: Array) -> Array:
        """Scores with the closest highest, and NaN for the rows that are left out."""
        keys = self.measure.sign * scores
        if block[3] is not None:
            keys[:, ~block[3]] = np.nan
        if block[0] is None:
            np.fill_diagonal(keys[:, block[1] + span.start :], np.nan)
        return keys

    def pairwise(self, block: Block, out: Array) -> None:
        for span, scores in self._batches(block):
            out[span] = scores

    def paired(self, block: Block, out: Array) -> None:
        out[:] = self._score(block, block[1], block[2], paired=True)

    def top_k(self, block: Block, k: int, indices: Array, out: Array) -> None:
        for span, scores in self._batches(block):
            _core.select(self._keys(block, span, scores), k, indices[span])
            out[span] = np.take_along_axis(scores, indices[span], 1)

    def assign(self, block: Block, labels: Array, out: Array) -> None:
        self.top_k(block, 1, labels[:, None], out[:, None])

    def join(self, block: Block, threshold: float, max_pairs: int) -> tuple[Array, ...]:
        found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        for span, scores in self._batches(block):
            first, keys = block[1] + span.start, self._keys(block, span, scores)
            passing = self.measure.reaches(scores, threshold) & ~np.isnan(keys)
            if block[0] is None and self.measure.symmetric:
                passing = np.triu(passing, first)
            rows, columns = np.nonzero(passing)
            if (max_pairs := max_pairs - len(rows)) < 0:
                raise MemoryError
            order = np.lexsort((-keys[passing], rows))
            found.append((rows[order] + first, columns[order], scores[passing][order]))
        return tuple(np.concatenate(arrays) for arrays in zip(*found, strict=True))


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
        measure.scorer().rows(as_matrix(trial), 0, 40).pairwise((None, 0, 40, None, None), scores)
    except ValueError:
        return False  # it may hold only on the user's data; if not, the first search will say so
    return np.allclose(scores, scores.T, rtol=1e-9, atol=0)
