"""Runs each kind of search over blocks of queries, for the functions and the indexes."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from simext import _core
from simext._base.memory import SMALL, allocate, free_bytes
from simext._base.threads import Threads, count_threads, run_blocks
from simext._matrix import Array, Matrix, check_width
from simext._measures import Measure
from simext._measures.interface import Queries, Rows, Scan, Scorer
from simext._search.results import Neighbors, Pairs

Result = TypeVar("Result")

# What is asked about: other rows, or a range of the searched rows themselves.
Asked = Matrix | range

# Rough costs in seconds, which only decide how work is spread over threads.
PER_VALUE = 6e-9
PER_PAIR = 2e-10
# What a row costs beside its values, in values; a searched row's values that cost as much as one
# pair; and a query's value beside one that is only made ready.
ROW_VALUES, VALUES_A_PAIR, QUERY_EFFORT = 12, 50, 5
# Scoring every pair beside a top-10, and the k that doubles a top-10's cost.
EXHAUSTIVE_EFFORT, DOUBLING_K = 10, 20
# A pair's three numbers, in the core's growing lists and then in order.
BYTES_PER_PAIR = 64


def build_parts(
    scorer: Scorer, matrix: Matrix, k: int | None, n_jobs: int | None, n_parts: int = 1
) -> list[Rows]:
    """The matrix as searchable parts, readied for top-k with this k unless it is None."""

    def build(begin: int, end: int, _: object) -> Rows:
        part = scorer.rows(matrix, begin, end)
        if k is not None:
            part.prepare(k)
        return part

    n, n_values = matrix.shape[0], len(matrix.values)
    height = min(_core.segment_rows(n, n_values), -(-n // n_parts))
    return run_blocks(build, n, PER_VALUE * (n_values + ROW_VALUES * n), n_jobs, block=height)


def whole_rows(scorer: Scorer, matrix: Matrix, n_jobs: int | None) -> Rows:
    """The matrix as one set of query rows."""
    return scorer.concatenate(build_parts(scorer, matrix, None, n_jobs, count_threads(n_jobs)))


def _plan(
    scorer: Scorer, Y: Matrix, X: Matrix | None, k: int | None, n_jobs: int | None
) -> tuple[int, Scan | None]:
    if X is not None:
        check_width(X, Y.shape[1])
    return scorer.plan(Y, X, k or 0, count_threads(n_jobs))


class Engine:
    """Unchanging rows under one measure."""

    def __init__(
        self, measure: Measure, scorer: Scorer, parts: Sequence[Rows], width: int, n_values: int
    ) -> None:
        self.measure = measure
        self.scorer = scorer
        self.parts = parts
        self.rows = parts[0] if len(parts) == 1 else scorer.concatenate(parts)
        self.n_rows = len(self.rows)
        self.width = width
        self.n_values = n_values

    @classmethod
    def build(
        cls, measure: Measure, Y: Matrix, k: int | None, n_jobs: int | None, X: Matrix | None = None
    ) -> Engine:
        """An engine for one search, by the queries X."""
        scorer = measure.scorer([Y])
        return cls._planned(measure, scorer, Y, k, n_jobs, _plan(scorer, Y, X, k, n_jobs)[0])

    @classmethod
    def _planned(
        cls,
        measure: Measure,
        scorer: Scorer,
        Y: Matrix,
        k: int | None,
        n_jobs: int | None,
        height: int,
    ) -> Engine:
        parts = build_parts(scorer, Y, k, n_jobs, -(-Y.shape[0] // height) or 1)
        return cls(measure, scorer, parts, Y.shape[1], len(Y.values))

    @classmethod
    def top_k_once(
        cls, measure: Measure, X: Matrix, Y: Matrix, k: int, n_jobs: int | None, progress: bool
    ) -> Neighbors:
        """For rows that are not searched again, which the core may rather scan than index."""
        scorer = measure.scorer([Y])
        height, scan = _plan(scorer, Y, X, k, n_jobs)
        if scan is None:
            engine = cls._planned(measure, scorer, Y, k, n_jobs, height)
            return engine.top_k(X, k, None, n_jobs, progress)
        n, k, threads = X.shape[0], min(k, Y.shape[0]), Threads(n_jobs)
        found = Neighbors(np.empty((n, k), np.int64), np.empty((n, k)))
        scan(Y, Queries(scorer.rows(X, 0, n), 0, n, cancel=threads.cancel), k, threads, *found)
        return found

    def count_queries(self, X: Asked) -> int:
        return len(X) if isinstance(X, range) else X.shape[0]

    def pairwise(self, X: Asked, n_jobs: int | None, progress: bool = False) -> Array:
        shape = (self.count_queries(X), self.n_rows)
        (scores,) = allocate(shape, [np.float64], "use top_k or join, or pass X in batches")
        self._run(
            lambda queries, span: self.rows.pairwise(queries, scores[span]),
            X,
            None,
            EXHAUSTIVE_EFFORT,
            n_jobs,
            progress,
        )
        return scores

    def top_k(
        self,
        X: Asked,
        k: int,
        where: Array | None,
        n_jobs: int | None,
        progress: bool = False,
    ) -> Neighbors:
        candidates = self.n_rows if where is None else int(np.count_nonzero(where))
        lose_one = isinstance(X, range) and (where is None or where[X.start : X.stop].any())
        k = max(min(k, candidates - bool(lose_one)), 0)
        indices, scores = allocate(
            (self.count_queries(X), k), [np.int64, np.float64], "lower k, or pass X in batches"
        )

        def search(queries: Queries, span: slice) -> None:
            self.rows.top_k(queries, k, indices[span], scores[span])

        self._run(search, X, where, 1 + min(k / DOUBLING_K, EXHAUSTIVE_EFFORT), n_jobs, progress)
        return Neighbors(indices, scores)

    def join(
        self,
        X: Asked,
        threshold: float,
        where: Array | None,
        n_jobs: int | None,
        progress: bool = False,
        max_pairs: int = sys.maxsize,
    ) -> Pairs:
        if math.isnan(threshold):
            raise ValueError("threshold must be a number, not NaN")
        shape = (self.count_queries(X), self.n_rows)
        room, threads = min(shape[0] * shape[1], max_pairs), Threads(n_jobs, progress)
        if room * BYTES_PER_PAIR > SMALL:
            room = min(room, free_bytes() // BYTES_PER_PAIR)
        if isinstance(X, range):
            queries = Queries(None, X.start, X.stop, where, threads.cancel)
        else:
            whole = whole_rows(self.scorer, X, n_jobs)
            queries = Queries(whole, 0, shape[0], where, threads.cancel)
        try:
            rows, columns, scores = self.rows.join(queries, threshold, room, threads)
        except MemoryError:
            raise MemoryError(
                f"the join at threshold {threshold} has more pairs than fit in memory (about "
                f"{room:,}); use a stricter threshold or top_k, or pass X in batches"
            ) from None
        rows -= queries.begin
        return Pairs.of(
            rows,
            columns,
            scores,
            shape,
            isinstance(X, range),
            threshold,
            self.measure.higher_is_closer,
        )

    def _queries(
        self, X: Asked, begin: int, end: int, where: Array | None, cancel: Array | None
    ) -> Queries:
        if isinstance(X, range):
            return Queries(None, X.start + begin, X.start + end, where, cancel)
        return Queries(self.scorer.rows(X, begin, end), 0, end - begin, where, cancel)

    def _run(
        self,
        task: Callable[[Queries, slice], Result],
        X: Asked,
        where: Array | None,
        effort: float,
        n_jobs: int | None,
        progress: bool,
    ) -> list[Result]:
        """`effort` is the task's cost beside that of a top-10."""
        n = self.count_queries(X)
        n_values = (
            self.n_values * n / max(self.n_rows, 1) if isinstance(X, range) else len(X.values)
        )
        pairs = n * (self.n_rows + self.n_values / VALUES_A_PAIR)
        seconds = QUERY_EFFORT * PER_VALUE * (n_values + ROW_VALUES * n) + effort * PER_PAIR * pairs

        def run(begin: int, end: int, cancel: Array | None) -> Result:
            return task(self._queries(X, begin, end, where, cancel), slice(begin, end))

        return run_blocks(run, n, seconds, n_jobs, progress)
