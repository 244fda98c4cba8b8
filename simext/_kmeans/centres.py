"""Centre rules: what stands for a group of rows under each kind of measure.

The plain mean holds every term of its group, so a measure that reads presence or totals finds all
means alike. Each measure names the rule that suits it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from simext import _core
from simext._base.threads import count_threads, run_blocks
from simext._matrix import MAX_COLUMNS, Array, Matrix, stack
from simext._measures import Measure, as_measure
from simext._measures.interface import Queries
from simext._search.engine import PER_VALUE, whole_rows
from simext._search.functions import pairwise

# A cut centre keeps this many times the average row's terms. Longer ones drift towards the common
# words, and shorter ones miss too many rows.
CUT_LENGTHS, SHORTEST_CUT = 3, 100
DOT = as_measure("dot")


class Rule(NamedTuple):
    holder: Measure = DOT  # the measure whose transform gives the values to add up
    unit_rows: bool = False  # each row counts with norm 1
    cut: bool = False  # only the heaviest terms are kept
    power: int = 1  # the sums are raised to this
    norm: int = 0  # 1 or 2: the centre is scaled to the average row's size in this norm
    own: bool = False  # the holder is the measure being used


RULES = {
    "mean": Rule(),
    "direction": Rule(unit_rows=True, norm=2),
    "roots": Rule(as_measure("isc"), power=2, norm=1),
    "cut": Rule(cut=True, norm=1),
}


def choose_rule(centre: str, measure: Measure) -> Rule:
    name = measure.centre if centre == "auto" else centre
    if name not in RULES:
        raise ValueError(f"centre must be auto or one of {', '.join(RULES)}, not {name!r}")
    # These rules add up the very values that their measures score, so one copy of the rows serves.
    if measure.built_in and name == as_measure(measure.name).centre != "cut":
        return RULES[name]._replace(holder=measure, own=True)
    return RULES[name]


def by_group(labels: Array, n_groups: int) -> tuple[Array, Array]:
    """The rows in the order of their groups, and where each group starts among them."""
    members = np.argsort(labels.astype(np.min_scalar_type(n_groups)), kind="stable")
    return members, np.cumsum(np.append(0, np.bincount(labels, minlength=n_groups)))


class Adder:
    """Adds up groups of a matrix's rows, after the transform of the built-in measure `holder`."""

    def __init__(self, matrix: Matrix, holder: Measure, n_jobs: int | None) -> None:
        self.width, self.n_jobs = matrix.shape[1], n_jobs
        self.lengths = np.diff(matrix.indptr)
        self.used = None
        if self.width > 4 * len(matrix.values) + 1024:
            self.used, places = np.unique(matrix.indices, return_inverse=True)
            matrix = matrix._replace(indices=places, shape=(matrix.shape[0], len(self.used)))
        self.scorer = holder.scorer()
        self.rows = cast(_core.Rows, whole_rows(self.scorer, matrix, n_jobs))

    def sum(self, labels: Array, n_groups: int, weights: Array, max_terms: int) -> Matrix:
        members, starts = by_group(labels, n_groups)
        room = np.minimum(np.bincount(labels, self.lengths, n_groups), min(max_terms, self.width))

        def add(begin: int, end: int, _: object) -> Matrix:
            capacity = int(room[begin:end].sum())
            indptr, columns, sums = _core.sum_rows(
                self.rows, members, starts[begin : end + 1], weights, max_terms, capacity
            )
            return Matrix(
                indptr,
                columns if self.used is None else self.used[columns],
                sums,
                (end - begin, self.width),
            )

        seconds = PER_VALUE / 3 * self.lengths.sum()
        n_blocks = max(count_threads(self.n_jobs), int(10 * seconds))
        return stack(
            run_blocks(add, n_groups, seconds, self.n_jobs, block=-(-n_groups // n_blocks))
        )


def own_norms(rows: _core.Rows, order: int) -> Array:
    """Each row's number of terms (order 0), 1-norm or 2-norm, as it is held."""
    totals, kind = np.empty(len(rows)), _core.SUMS[("shared", "minimum", "product")[order]]
    rows.paired(Queries(None, 0, len(rows)), totals, kind)
    return np.sqrt(totals) if order == 2 else totals


@dataclass
class Totals:
    """What centres are made from. Those of several blocks of rows add up."""

    sums: Matrix
    weights: Array  # of each group
    size: float  # of all rows, in the rule's norm, times their weights
    n_terms: float  # of all rows, times their weights


def _cut_length(n_terms: float, weight: float) -> int:
    return max(round(CUT_LENGTHS * n_terms / weight), SHORTEST_CUT)


class Members:
    """Rows from which centres are made by one rule."""

    def __init__(self, matrix: Matrix, weights: Array, rule: Rule, n_jobs: int | None) -> None:
        self.weights, self.rule = weights, rule
        self.adder = Adder(matrix, rule.holder, n_jobs)
        has_sizes = rule.norm and rule.power == 1
        sizes = own_norms(self.adder.rows, rule.norm) if has_sizes else np.ones(len(weights))
        self.factors = weights / np.where(sizes > 0, sizes, 1) if rule.unit_rows else weights
        # A measure of unit rows holds them at a scale of its own, so its centres get norm 1.
        unit = rule.holder.embedding == "unit"
        self.size = float(weights.sum() if unit else (sizes * weights).sum())
        self.n_terms = float((own_norms(self.adder.rows, 0) * weights).sum()) if rule.cut else 0.0

    def totals(self, labels: Array, n_groups: int, cut: bool) -> Totals:
        """A cut must see a group's whole sum, so do not cut totals that are to be merged."""
        max_terms = _cut_length(self.n_terms, self.weights.sum()) if cut else MAX_COLUMNS
        sums = self.adder.sum(labels, n_groups, self.factors, max_terms)
        return Totals(sums, np.bincount(labels, self.weights, n_groups), self.size, self.n_terms)

    def centres(self, labels: Array, n_groups: int) -> Matrix:
        return make_centres(self.totals(labels, n_groups, self.rule.cut), self.rule)


def merge_totals(parts: list[Totals], cut: bool = False) -> Totals:
    weights, n_terms = (
        np.sum([part.weights for part in parts], axis=0),
        sum(part.n_terms for part in parts),
    )
    max_terms = _cut_length(n_terms, weights.sum()) if cut else MAX_COLUMNS
    if len(parts) == 1 and np.diff(parts[0].sums.indptr).max() <= max_terms:
        return parts[0]
    labels = np.tile(np.arange(len(weights)), len(parts))
    adder = Adder(stack([part.sums for part in parts]), DOT, None)
    sums = adder.sum(labels, len(weights), np.ones(len(labels)), max_terms)
    return Totals(sums, weights, sum(part.size for part in parts), n_terms)


def make_centres(totals: Totals, rule: Rule) -> Matrix:
    sums = (
        totals.sums
        if rule.power == 1
        else totals.sums._replace(values=totals.sums.values**rule.power)
    )
    divisors = totals.weights
    # Scaling makes up for a cut. Rows too full for one are not text, and their sizes matter.
    uncut = rule.cut and sums.shape[1] <= _cut_length(totals.n_terms, totals.weights.sum())
    if rule.norm and totals.size and not uncut:
        rows = cast(_core.Rows, DOT.scorer().rows(sums, 0, sums.shape[0]))
        divisors = own_norms(rows, rule.norm) * (totals.weights.sum() / totals.size)
    return sums._replace(values=sums.values / np.repeat(divisors, np.diff(sums.indptr)))


def own_scores(
    rows: Matrix, labels: Array, centres: Matrix, measure: Measure, n_jobs: int | None
) -> Array:
    """Each row's score with the centre of its own group."""
    members, starts = by_group(labels, centres.shape[0])
    scores = np.empty(len(labels))
    for group, some in enumerate(np.split(members, starts[1:-1])):
        centre = centres.slice(group, group + 1)
        scores[some] = pairwise(rows.take(some), centre, measure, n_jobs=n_jobs)[:, 0]
    return scores
