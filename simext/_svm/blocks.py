"""Machines whose kernel is any similarity. The engine scores a block of rows at a time."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy import sparse

from simext import _core
from simext._base.memory import allocate
from simext._base.threads import progress_bar, run_blocks
from simext._matrix import Array, Matrix
from simext._measures import Measure
from simext._search.engine import Engine
from simext._svm.costs import Costs
from simext._svm.linear import Solution

# Time grows with the square of the rows, and this many take minutes.
MAX_ROWS = 50_000
# Scores beyond these are worked out again each time they are needed.
CACHE_BYTES = 1 << 29
# The block's own square of scores then fits in a core's cache.
BLOCK = 256
# More passes within a block cost little, but gain little while the other blocks still move.
PASSES_IN_BLOCK = 5
# Rough costs in seconds, which only decide how work is spread over threads.
PER_SCORE = 2e-10
# Queries times support vectors that are scored at once.
MAX_CELLS = 1 << 22


def check_kernel(measure: Measure) -> None:
    if not (measure.higher_is_closer and measure.symmetric):
        fault = "is not symmetric" if measure.higher_is_closer else "is a distance"
        raise ValueError(
            f"{measure} cannot serve as a kernel, since it {fault}; use a symmetric similarity, "
            "such as cosine, tanimoto or weighted_jaccard, or use KNeighborsClassifier"
        )


class Kernel:
    """The training rows' scores with each other, plus 1 for the intercept."""

    def __init__(self, rows: Matrix, measure: Measure, n_jobs: int | None) -> None:
        n = rows.shape[0]
        self.rows, self.n_jobs = rows, n_jobs
        self.engine = Engine.build(measure, rows, _core.EVERY_ROW, n_jobs)
        self.cache = np.empty((min(n, CACHE_BYTES // (8 * n)), n))
        self.places, self.n_cached = np.full(n, -1), 0

    def lines(self, block: Array) -> tuple[Array, Array]:
        """The block in another order, and a line of scores for each of its rows."""
        cached, others = block[self.places[block] >= 0], block[self.places[block] < 0]
        lines = np.empty((len(block), len(self.places)))
        self.cache.take(self.places[cached], 0, lines[: len(cached)], "clip")
        if len(others):
            new = np.add(
                self.engine.pairwise(self.rows.take(others), self.n_jobs),
                1,
                out=lines[len(cached) :],
            )
            kept = np.arange(self.n_cached, min(self.n_cached + len(others), len(self.cache)))
            self.cache[kept], self.places[others[: len(kept)]] = new[: len(kept)], kept
            self.n_cached += len(kept)
        return np.append(cached, others), lines


def solve_in_blocks(
    rows: Matrix,
    measure: Measure,
    costs: Costs,
    tolerance: float,
    max_passes: int,
    n_jobs: int | None,
    progress: bool,
) -> Solution:
    """Each pass visits, in random blocks, the rows that have a dual or need one."""
    n, n_machines = rows.shape[0], costs.n_machines
    if n > MAX_ROWS:
        raise ValueError(
            f"with {measure} as its kernel, training is limited to {MAX_ROWS:,} rows, and X has "
            f"{n:,}; cosine, dot and isc have no limit"
        )
    signed, duals, decisions = allocate((n_machines, n), [np.float64] * 3, "use cosine")
    signed[:], duals[:], decisions[:] = costs.signed(slice(0, n_machines)).T, 0, 0
    kernel, random = Kernel(rows, measure, n_jobs), np.random.default_rng(0)

    def improve(block: Array, lines: Array, inner: Array, begin: int, end: int, _: object) -> None:
        for i in range(begin, end):
            # Solved more finely than asked, so that other blocks do not undo it at once.
            _core.improve_block(
                lines,
                inner,
                block,
                signed[i],
                tolerance / 4,
                PASSES_IN_BLOCK,
                duals[i],
                decisions[i],
            )

    violations, n_passes = _violations(signed, duals, decisions, measure), 0
    with progress_bar(progress, None, "passes") as advance:
        while n_passes < max_passes and violations.max() > tolerance:
            n_passes += 1
            # Rows that are right for now are dealt in too, or the same blocks would take turns.
            rows_in_play = random.permutation(np.flatnonzero((violations > 0) | duals.any(axis=0)))
            for some in np.array_split(rows_in_play, -(-len(rows_in_play) // BLOCK)):
                block, lines = kernel.lines(some)
                if not (lines[np.arange(len(block)), block] >= 1).all():
                    raise _not_a_kernel(measure)
                task = partial(improve, block, lines, lines.take(block, axis=1))
                run_blocks(task, n_machines, PER_SCORE * n_machines * lines.size, n_jobs)
            violations = _violations(signed, duals, decisions, measure)
            advance(1)
    return Solution(sparse.csc_array(duals.T), violations.max(), n_passes, None)


def _violations(signed: Array, duals: Array, decisions: Array, measure: Measure) -> Array:
    """Each row's worst, as svm.h defines them."""
    worst = np.zeros(signed.shape[1])
    for costs, own, decided in zip(signed, duals, decisions, strict=True):
        slack = np.divide(own, costs, out=np.zeros(len(own)), where=costs != 0)
        with np.errstate(over="ignore", invalid="ignore"):
            gradient = np.sign(costs) * (decided - np.sign(costs)) + slack
            # Where the objective does not curve upwards along the duals, it has no minimum.
            curvature = np.sum(own * decided + abs(own) * slack)
        if not (0 < curvature < np.inf or (curvature == 0 and not own.any())):
            raise _not_a_kernel(measure)
        np.maximum(worst, np.where(own == 0, -gradient, abs(gradient)), out=worst)
    return worst


def _not_a_kernel(measure: Measure) -> ValueError:
    return ValueError(
        f"{measure} cannot serve as a kernel for these rows: its scores are too far from "
        "positive definite; use another measure, or a lower C"
    )


def decide_by_scores(
    queries: Matrix, rows: Matrix, measure: Measure, duals: sparse.csc_array, n_jobs: int | None
) -> Array:
    (decisions,) = allocate((queries.shape[0], duals.shape[1]), [np.float64], "pass X in batches")
    engine = Engine.build(measure, rows, _core.EVERY_ROW, n_jobs, queries)
    step, intercepts = MAX_CELLS // (rows.shape[0] + 1) + 1, duals.sum(axis=0)
    for begin in range(0, len(decisions), step):
        end = min(begin + step, len(decisions))
        decisions[begin:end] = (
            engine.pairwise(queries.slice(begin, end), n_jobs) @ duals + intercepts
        )
    return decisions
