"""The grid of a default study: its candidates, and the rows that each is tried on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from simext._matrix import Array, Matrix, select_columns, stack
from simext._measures import as_measure, measures
from simext.study._cells import Labelled
from simext.study._code import spelt
from simext.study._plan import Features, Plan
from simext.study._record import Row
from simext.text._analyzer import Analyzer
from simext.text._weighting import Weighting, column_totals, heaviest


class Candidate(NamedTuple):
    measure: str
    weighting: str
    features: Features
    terms: str  # a key of term_settings
    classifier: str

    @classmethod
    def of(cls, row: Row) -> Candidate:
        return cls(*(row[key] for key in cls._fields))

    def name(self, plan: Plan) -> str:
        """With only the settings that the study varies."""
        details = [
            self.weighting * (len(plan.weightings) > 1),
            f"{self.features} terms" * (len(plan.features) > 1),
            self.terms,
            self.classifier * (len(plan.classifiers) > 1),
        ]
        varied = ", ".join(filter(None, details))
        return f"{self.measure} [{varied}]" if varied else self.measure

    def scored(self, corpus: str, scores: Row) -> Row:
        """A row of Study.scores, whose first columns are the same in every kind of study."""
        first = dict(zip(self._fields[:3], self, strict=False))
        return {"corpus": corpus, **first, **scores, **self._asdict()}


def with_defaults(plan: Plan, metrics: Sequence[str]) -> Plan:
    """The first of the metrics is the default."""
    if plan.metric not in (None, *metrics):
        raise ValueError(f"metric must be one of {', '.join(metrics)}, not {plan.metric!r}")
    # Of measures that rank alike the first is shown, so the best known leads, or the baseline.
    tried = list(plan.measures) or sorted(
        (m for m in measures() if m.name != "shared_surprisal"), key=lambda m: m.name != "cosine"
    )
    plan = replace(
        plan,
        measures=tried,
        weightings=plan.weightings or ["sublinear"],
        features=plan.features or ["all"],
        folds=plan.folds or 10,
        metric=plan.metric or metrics[0],
        random_state=plan.random_state or 0,
    )
    if plan.baseline is None:
        return plan
    named, bracket, details = str(plan.baseline).partition(" [")
    known = {str(one): one for one in tried}
    first = known.get(named) or as_measure(named if bracket else plan.baseline)
    plan = replace(plan, measures=[first, *(one for one in tried if str(one) != str(first))])
    names = [candidate.name(plan) for candidate in candidates(plan)]
    baseline = f"{first}{bracket}{details}" if bracket else names[0]
    if baseline not in names:
        raise ValueError(
            f"baseline must be a measure, or a candidate such as {names[0]!r}, not {baseline!r}"
        )
    return replace(plan, baseline=baseline)


def candidates(plan: Plan) -> list[Candidate]:
    axes = map(str, plan.measures), plan.weightings, plan.features, term_settings(plan.analysis)
    return [Candidate(*choices) for choices in product(*axes, plan.classifiers or [""])]


def _choices(name: str, value: Any) -> list[Any]:
    """A list holds choices, unless it is itself a list of stop words or a range of n-grams."""
    if not isinstance(value, list | tuple):
        return [value]
    item = {"stop_words": str, "ngram_range": Integral}.get(name)
    if item and all(isinstance(one, item) for one in value):
        return [value]
    if not value:
        raise ValueError(f"{name} lists nothing to try")
    return list(value)


def term_settings(analysis: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each combination of the settings for terms, under a label that names those that vary."""
    axes = []
    for name, given in analysis.items():
        choices = _choices(name, given)
        labels = [
            f"{name}={value if isinstance(value, int) else spelt(value) or f'#{place}'}"
            for place, value in enumerate(choices, 1)
        ]
        axes.append(list(zip(labels if len(choices) > 1 else [""], choices, strict=True)))
    return {
        ", ".join(label for label, _ in chosen if label): dict(
            zip(analysis, (value for _, value in chosen), strict=True)
        )
        for chosen in product(*axes)
    }


def counted(corpus: Labelled, plan: Plan) -> Iterator[tuple[str, Matrix]]:
    """The texts' counts under each setting for terms. All folds and candidates share them."""
    settings = term_settings(plan.analysis)
    analyzers = {terms: Analyzer.of(options) for terms, options in settings.items()}
    for terms, analyzer in analyzers.items():
        yield terms, stack(analyzer.count(corpus.texts, plan.n_jobs).sorted_counts()[1])


def vectorized(
    corpus: Labelled, plan: Plan, parts: list[Matrix], labels: Array
) -> Iterator[tuple[str, Features, list[Matrix]]]:
    """Each weighting and feature count, with the parts as rows.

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
        yield scheme, features, [weighting.apply(part) for part in counts]
