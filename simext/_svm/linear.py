"""Machines whose kernel is the dot product, which train in time linear in the data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from simext import _core
from simext._base.memory import allocate
from simext._base.threads import run_blocks
from simext._matrix import Array, Matrix
from simext._svm.costs import Costs

LANES = (1, 4, 8, _core.MACHINE_LANES)
CACHE_LINE = 64
# Beyond this, trained weights are kept as a sparse matrix, which is slower to ask.
MAX_TABLE_BYTES = 1 << 29
# Rough figures, in seconds and passes, which only decide whether to start threads.
PER_VALUE, USUAL_PASSES = 3e-9, 100


def groups_of(n_machines: int) -> list[slice]:
    """The machines that are trained side by side. An even number of groups keeps 2 threads busy.

    They do not depend on the number of threads, because a group's machines stop together.
    """
    n_groups = 1 if n_machines <= LANES[1] else 2 * -(-n_machines // (2 * LANES[-1]))
    return [
        slice(*ends) for ends in pairwise(n_machines * i // n_groups for i in range(n_groups + 1))
    ]


def _lanes(group: slice) -> int:
    return next(lanes for lanes in LANES if lanes >= group.stop - group.start)


def _padded(columns: Array, lanes: int) -> Array:
    lines = np.zeros((len(columns), lanes), np.float32)
    lines[:, : columns.shape[1]] = columns
    return lines


def _new_table(n_columns: int, lanes: int) -> Array:
    """Zeros, in which no line straddles two cache lines."""
    size = (n_columns + 1) * lanes
    space = np.zeros(size + CACHE_LINE // 4, np.float32)
    return space[-space.ctypes.data % CACHE_LINE // 4 :][:size].reshape(-1, lanes)


def native(rows: Matrix) -> Matrix:
    """With the types that the solver reads."""
    types = (np.int64, np.int32, np.float32)
    indptr, columns, values = map(np.ascontiguousarray, rows[:3], types)
    return Matrix(indptr, columns, values, rows.shape)


class Problem(NamedTuple):
    rows: Matrix  # native
    costs: Costs
    constant: float  # one more column of every row, whose weight gives the intercept
    tolerance: float
    max_passes: int
    asked: Matrix | None = None  # rows to decide on as soon as the machines are trained


class Solution(NamedTuple):
    duals: sparse.csc_array  # rows by machines
    violation: float
    n_passes: int
    decisions: Array | None  # on the rows that were asked about


def solve(
    problems: Sequence[Problem], n_jobs: int | None, progress: bool = False
) -> list[Solution]:
    """Trains all the problems' groups of machines on one pool of threads."""

    def train(job: tuple[Problem, slice], cancel: Array | None) -> Solution:
        (rows, costs, constant, tolerance, max_passes, asked), group = job
        lanes, used = _lanes(group), np.s_[:, : group.stop - group.start]
        table, signed = _new_table(rows.shape[1], lanes), _padded(costs.signed(group), lanes)
        duals, violation, n_passes = _core.train_machines(
            rows, constant, signed, tolerance, max_passes, table, cancel
        )
        decisions = asked and _core.ask_machines(asked, constant, table, cancel)[used]
        return Solution(sparse.csc_array(duals[used]), violation, n_passes, decisions)

    groups = [groups_of(problem.costs.n_machines) for problem in problems]
    jobs = [(problem, one) for problem, own in zip(problems, groups, strict=True) for one in own]
    seconds = sum(USUAL_PASSES * PER_VALUE * len(problem.rows.values) for problem, _ in jobs)
    trained = iter(each(train, jobs, seconds, n_jobs, progress))
    solutions = []
    for problem, own in zip(problems, groups, strict=True):
        duals, violations, passes, decisions = zip(*islice(trained, len(own)), strict=True)
        solutions.append(
            Solution(
                sparse.hstack(duals, "csc"),
                max(violations),
                max(passes),
                problem.asked and np.hstack(decisions),
            )
        )
    return solutions


def each(
    task: Callable[[Any, Array | None], Any],
    jobs: Sequence[Any],
    seconds: float,
    n_jobs: int | None,
    progress: bool = False,
) -> list[Any]:
    """task(job, cancel) for each job, in threads if that repays starting them."""
    return run_blocks(
        lambda i, _, cancel: task(jobs[i], cancel),
        len(jobs),
        seconds,
        n_jobs,
        progress,
        block=1,
        unit="groups",
    )


class Weights:
    """Trained machines as a weight for each column, worked out from their rows and duals."""

    def __init__(
        self, rows: Matrix, duals: sparse.csc_array, constant: float, n_jobs: int | None
    ) -> None:
        self.constant, self.groups = constant, groups_of(duals.shape[1])
        self.tables: list[Array] = []
        if 4 * rows.shape[1] * sum(map(_lanes, self.groups)) > MAX_TABLE_BYTES:
            # With so many classes, few rows matter to each, and most weights are 0.
            self.weights = (rows.to_scipy().T @ duals).tocsr()
            self.intercepts = constant**2 * duals.sum(axis=0)
            return

        def add_up(group: slice, cancel: Array | None) -> Array:
            table = _new_table(rows.shape[1], _lanes(group))
            own = _padded(duals[:, group].toarray(), _lanes(group))
            _core.add_to_machines(rows, constant, own, table, cancel)
            return table

        seconds = PER_VALUE * len(rows.values) * len(self.groups)
        self.tables = each(add_up, self.groups, seconds, n_jobs)

    def decide(self, rows: Matrix, n_jobs: int | None) -> Array:
        """Each native row's decision by each machine."""
        shape = (rows.shape[0], self.groups[-1].stop)
        (decisions,) = allocate(shape, [np.float64], "pass X in batches")

        def ask(begin: int, end: int, cancel: Array | None) -> None:
            some = rows.slice(begin, end)
            if not self.tables:
                decisions[begin:end] = (some.to_scipy() @ self.weights).toarray() + self.intercepts
            for group, table in zip(self.groups, self.tables, strict=False):
                found = _core.ask_machines(some, self.constant, table, cancel)
                decisions[begin:end, group] = found[:, : group.stop - group.start]

        run_blocks(ask, rows.shape[0], PER_VALUE * len(rows.values) * len(self.groups), n_jobs)
        return decisions
