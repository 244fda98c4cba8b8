"""The k-means loop, over blocks of rows that may be here or on other machines."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from simext import _core
from simext._base.threads import progress_bar, run_blocks
from simext._kmeans.centres import (
    Members,
    Rule,
    Totals,
    make_centres,
    merge_totals,
)
from simext._matrix import Array, Matrix
from simext._measures import Measure
from simext._measures.interface import Queries, Rows
from simext._search.engine import PER_PAIR, whole_rows

# Most centre rules do not promise progress, so give up after this many passes without any.
PATIENCE = 10
# The core holds a value in 12 bytes, or in 20 under some measures.
BYTES_PER_VALUE = 12


def total_loss(measure: Measure, scores: Array, weights: Array) -> tuple[float, float]:
    """The weight of the rows that are infinitely far from their centres, and the others' loss."""
    each = measure.to_loss(scores) ** (2 if measure.squared_loss else 1)
    finite = np.isfinite(each)
    return float(weights[~finite].sum()), float((each[finite] * weights[finite]).sum())


class Assignment(NamedTuple):
    labels: Array
    scores: Array

    def after(self, moves: dict[int, int]) -> Array:
        labels = self.labels.copy()
        labels[list(moves)] = list(moves.values())
        return labels


class Block:
    """Rows to be clustered. The measure's corpus statistics are already fixed."""

    def __init__(
        self, matrix: Matrix, weights: Array, measure: Measure, rule: Rule, n_jobs: int | None
    ) -> None:
        self.matrix, self.weights = matrix, weights
        self.measure, self.rule, self.n_jobs = measure, rule, n_jobs
        self.members = Members(matrix, weights, rule, n_jobs)
        adder = self.members.adder
        self.shares_rows = rule.own and adder.used is None
        self.scorer = adder.scorer if self.shares_rows else measure.scorer()
        self.queries = adder.rows if self.shares_rows else whole_rows(self.scorer, matrix, n_jobs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (self.matrix, self.weights, self.measure, self.rule, self.n_jobs)

    def __sizeof__(self) -> int:
        """Dask weighs this when it chooses between moving a block and moving a task to it."""
        held = BYTES_PER_VALUE * len(self.matrix.values) * (1 if self.shares_rows else 2)
        return held + sum(array.nbytes for array in (*self.matrix[:3], self.weights))

    def take(self, rows: Array) -> Block:
        return Block(
            self.matrix.take(rows), self.weights[rows], self.measure, self.rule, self.n_jobs
        )

    def sample(self, n: int, random: np.random.RandomState) -> Array:
        """Up to n of the usable rows, in order."""
        usable = self.usable()
        return usable if len(usable) <= n else np.sort(random.choice(usable, n, replace=False))

    def usable(self) -> Array:
        """The rows with any weight and terms."""
        return np.flatnonzero((self.weights > 0) & (np.diff(self.matrix.indptr) > 0))

    def assign(self, centres: Matrix) -> Assignment:
        rows = self.scorer.rows(centres, 0, centres.shape[0])
        rows.prepare(_core.EVERY_ROW)
        return self.in_blocks(rows.assign, self.queries, centres.shape[0])

    def in_blocks(self, assign: Callable[..., None], queries: Rows | None, k: int) -> Assignment:
        n = len(self.weights)
        labels, scores = np.empty(n, np.int64), np.empty(n)

        def run(begin: int, end: int, cancel: Array | None) -> None:
            assign(
                Queries(queries, begin, end, cancel=cancel), labels[begin:end], scores[begin:end]
            )

        run_blocks(run, n, (len(self.matrix.values) + 10 * n) * PER_PAIR * (5 + k / 4), self.n_jobs)
        return Assignment(labels, scores)

    def summary(self, now: Assignment, before: Assignment, k: int) -> Array:
        """The two parts of the loss, the weight that moved, then each cluster's weight."""
        moved = self.weights[now.labels != before.labels]
        loss = total_loss(self.measure, now.scores, self.weights)
        return np.concatenate([loss, [moved.sum()], np.bincount(now.labels, self.weights, k)])

    def worst(self, now: Assignment, n: int) -> list[tuple[float, int, int, float]]:
        """(key, row, label, weight) of the n usable rows that fit worst."""
        usable, keys = self.usable(), self.measure.sign * now.scores
        rows = usable[np.argsort(keys[usable], kind="stable")[:n]]
        return [(keys[row], row, now.labels[row], self.weights[row]) for row in rows]

    def totals(self, now: Assignment, moves: dict[int, int], k: int, cut: bool) -> Totals:
        return self.members.totals(now.after(moves), k, cut)


class Shortcut:
    """Passes that never make the centres, for measures whose centre is a multiple of a sum."""

    # Past this many cells for each stored value, the dense table costs more than it is worth.
    MAX_CELLS = 16
    # The most that the core takes.
    MAX_CLUSTERS = 65_536

    @classmethod
    def of(cls, block: Block, k: int) -> Shortcut | None:
        small = block.matrix.shape[1] * max(k, 32) <= cls.MAX_CELLS * len(block.matrix.values)
        return cls(block, k) if block.shares_rows and small and k <= cls.MAX_CLUSTERS else None

    def __init__(self, block: Block, k: int) -> None:
        self.block, self.k = block, k
        self.sums = _core.RunningSums(block.members.adder.rows, k)
        # Under these the centre is the best that there is, so no pass is worse than the last. The
        # passes then need no scores, and can skip rows.
        descends = block.measure.squared_loss or block.measure.embedding in ("unit", "roots")
        self.bounded = _core.BoundedPasses(self.sums, block.members.factors) if descends else None

    def step(self, labels: Array) -> Assignment | None:
        """The assignment to these labels' centres, or None if rounding could have changed it."""
        block, norms = self.block, np.empty(self.k)
        weights = np.bincount(labels, block.weights, self.k)
        if not weights.all():
            return None
        self.sums.move(labels, block.members.factors, norms)
        norms = (
            np.full(self.k, block.members.size / weights.sum())
            if block.rule.norm
            else norms / weights
        )
        if self.bounded:
            self.bounded.follow(norms)
            found = block.in_blocks(self.bounded.assign, None, self.k)
        # Refilling an empty cluster takes scores.
        if not self.bounded or not np.bincount(found.labels, block.weights, self.k).all():
            found = block.in_blocks(partial(self.sums.assign, norms), None, self.k)
        return None if np.isnan(found.scores).any() else found


class Runner(Protocol):
    """Calls a method of every block, with one argument from each list, then the keywords."""

    n_blocks: int

    def keep(self, method: Callable[..., Any], *each: list[Any], **shared: Any) -> list[Any]:
        """The results stay where the blocks are."""

    def fetch(self, method: Callable[..., Any], *each: list[Any], **shared: Any) -> list[Any]:
        """The results come here."""

    def fold(self, merge: Callable[[list[Any]], Any], kept: list[Any]) -> Any:
        """Kept results are merged where they are, and the outcome comes here."""


class LocalRunner:
    n_blocks = 1

    def __init__(self, block: Block) -> None:
        self.block = block

    def keep(self, method: Callable[..., Any], *each: list[Any], **shared: Any) -> list[Any]:
        return [method(self.block, *(values[0] for values in each), **shared)]

    fetch = keep

    def fold(self, merge: Callable[[list[Any]], Any], kept: list[Any]) -> Any:
        return merge(kept)


class Pass(NamedTuple):
    assignments: list[Any]  # one for each block, where that block is
    centres: Matrix | None  # None after a shortcut
    loss: tuple[float, float]
    moved: float
    sizes: Array

    @property
    def badness(self) -> tuple[float, ...]:
        return float((self.sizes == 0).sum()), *self.loss


def _refill(runner: Runner, now: list[Any], sizes: Array) -> list[dict[int, int]]:
    """For each block, the rows that move to empty clusters: those that fit their own worst."""
    moves: list[dict[int, int]] = [{} for _ in range(runner.n_blocks)]
    empty, left = np.flatnonzero(sizes == 0).tolist(), sizes.copy()
    if empty:
        found = runner.fetch(Block.worst, now, n=len(sizes))
        ranked = sorted(
            (key, block, *rest) for block, rows in enumerate(found) for key, *rest in rows
        )
        for _, block, row, label, weight in ranked:
            if empty and left[label] > weight * (1 + 1e-9):
                left[label] -= weight
                moves[block][row] = empty.pop(0)
    return moves


def run_lloyd(
    runner: Runner,
    first_centres: Matrix,
    rule: Rule,
    max_iter: int,
    tol: float,
    progress: bool,
    shortcut: Shortcut | None = None,
) -> tuple[Pass, Matrix, int]:
    """The best pass, its centres, and the number of passes. Each makes centres and assigns rows."""
    k = first_centres.shape[0]
    cut = rule.cut and runner.n_blocks == 1

    def summed_up(now: list[Any], before: list[Any], centres: Matrix | None) -> Pass:
        summary = np.sum(runner.fetch(Block.summary, now, before, k=k), axis=0)
        return Pass(now, centres, (summary[0], summary[1]), summary[2], summary[3:])

    def full_pass(before: list[Any], moves: list[dict[int, int]]) -> Pass:
        parts = runner.keep(Block.totals, before, moves, k=k, cut=cut)
        centres = make_centres(merge_totals([runner.fold(merge_totals, parts)], rule.cut), rule)
        return summed_up(runner.keep(Block.assign, centres=centres), before, centres)

    now = runner.keep(Block.assign, centres=first_centres)
    latest = best = summed_up(now, now, first_centres)
    best_iter = 0
    # Passes that give no scores are compared by their empty clusters alone.
    compared = slice(1 if shortcut and shortcut.bounded else None)
    with progress_bar(progress, max_iter, "passes") as advance:
        for n_iter in range(1, max_iter + 1):
            before, moves = latest.assignments, _refill(runner, latest.assignments, latest.sizes)
            quick = shortcut.step(before[0].after(moves[0])) if shortcut else None
            latest = summed_up([quick], before, None) if quick else full_pass(before, moves)
            if n_iter == 1 or latest.badness[compared] <= best.badness[compared]:
                best, best_iter, best_source = latest, n_iter, (before, moves)
            advance(1)
            if latest.moved <= tol * latest.sizes.sum() or n_iter - best_iter >= PATIENCE:
                break
    if best.centres is None:
        best = full_pass(*best_source)
    assert best.centres is not None
    return best, best.centres, n_iter
