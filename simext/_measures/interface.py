"""What a search needs of a measure. The core's classes and those of formulas both meet it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from simext._base.threads import Threads
from simext._matrix import Array, Matrix


class Queries(NamedTuple):
    """simext_queries: which queries a call answers, and which rows it may return."""

    rows: Rows | None  # None stands for the searched rows themselves
    begin: int
    end: int
    where: Array | None = None
    cancel: Array | None = None


# simext_scan_top_k: (matrix, queries, k, threads, indices, scores)
Scan = Callable[[Matrix, Queries, int, Threads, Array, Array], None]


class Rows(Protocol):
    """Rows made ready for one measure. The methods are those of simext.h, and fill their arrays."""

    def __len__(self) -> int: ...
    def prepare(self, k: int) -> None: ...
    def pairwise(self, queries: Queries, scores: Array) -> None: ...
    def paired(self, queries: Queries, scores: Array) -> None: ...
    def top_k(self, queries: Queries, k: int, indices: Array, scores: Array) -> None: ...
    def assign(self, queries: Queries, labels: Array, scores: Array) -> None: ...
    def join(
        self, queries: Queries, threshold: float, max_pairs: int, threads: Threads
    ) -> tuple[Array, Array, Array]: ...


class Scorer(Protocol):
    """A measure with its corpus statistics fixed."""

    def rows(self, matrix: Matrix, begin: int, end: int) -> Rows: ...
    def concatenate(self, parts: Sequence[Any]) -> Rows:
        """The parts are Rows that this scorer made."""

    def plan(
        self, matrix: Matrix, asked: Matrix | None, k: int, n_threads: int
    ) -> tuple[int, Scan | None]:
        """simext_plan_search: the height of parts, and the scan if that will be faster."""

    def no_overlap_score(self, width: int) -> float:
        """What two rows that share no term score, or NaN if that depends on the rows."""
