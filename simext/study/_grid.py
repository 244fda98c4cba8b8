"""The grid of a default study: its measures, weightings and feature counts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from simext._matrix import Array, Matrix, select_columns, stack
from simext._measures import Measure, measures
from simext.study._cells import (
    Labelled,
)
from simext.study._plan import Plan
from simext.study._result import Row
from simext.text._analyzer import Analyzer
from simext.text._weighting import Weighting, column_totals, heaviest


def with_defaults(plan: Plan, metric: str, allowed: Sequence[str]) -> Plan:
    if plan.metric not in (None, *allowed):
        raise ValueError(f"metric must be one of {', '.join(allowed)}, not {plan.metric!r}")
    usual = sorted(
        (m for m in measures() if m.name != "shared_surprisal"), key=lambda m: m.name != "cosine"
    )
    return replace(
        plan,
        measures=plan.measures or usual,
        weightings=plan.weightings or ["sublinear"],
        features=plan.features or ["all"],
        folds=plan.folds or 10,
        weights=plan.weights or "rank",
        metric=plan.metric or metric,
        seed=plan.seed or 0,
    )


def count_terms(corpus: Labelled, plan: Plan) -> Matrix:
    return stack(Analyzer.of(plan.analysis).count(corpus.texts, plan.n_jobs).sorted_counts()[1])


def vectorized(
    corpus: Labelled, plan: Plan, parts: list[Matrix], labels: Array
) -> Iterator[tuple[list[Matrix], list[tuple[Measure, Row]]]]:
    """For each weighting and feature count, the parts as rows, and each measure with its cell.

    Terms and weights are learnt from the first part alone.
    """
    totals = column_totals(parts[:1], of_values=True)
    if not (n_terms := int(np.count_nonzero(totals))):
        raise ValueError(
            f"the texts of {corpus.name} have no terms; they may hold only stop words or short "
            "words"
        )
    for scheme, features in product(plan.weightings, plan.features):
        counts = select_columns(
            parts, heaviest(totals, n_terms if features == "all" else min(int(features), n_terms))
        )
        weighting = Weighting.learn(scheme, "auto", counts[:1], labels)
        cells = [
            (
                m,
                {
                    "corpus": corpus.name,
                    "measure": str(m),
                    "weighting": scheme,
                    "features": features,
                },
            )
            for m in plan.measures
        ]
        yield [weighting.apply(part) for part in counts], cells
