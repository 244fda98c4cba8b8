"""Training the text classifier's machines, on all the texts or with some held out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from simext._base.threads import count_threads
from simext._matrix import Array, Matrix
from simext._search.votes import commonest
from simext._svm.calibration import for_each_class
from simext._svm.costs import ClassWeight, Costs, check_positive
from simext._svm.linear import Problem, Solution, each, native, solve
from simext.text._features import OPENING, Folded, Reader, has_words, learn_weights, weighed

# The value of the intercept's column. Higher values were no more accurate, and converge slower.
CONSTANT = 0.75
# More passes change under 1% of the labels, and not the accuracy. A higher C needs more, and a
# small set gets as many as fit in the time of so many values.
FEWEST_PASSES, MOST_PASSES, CHEAP_VALUES = 5, 50, 2_000_000
TOLERANCE = 0.01
# Rough, in seconds; it only decides whether to start threads.
PER_VALUE = 2e-8


class Trained(NamedTuple):
    weights: Array  # by folded column
    rows: Matrix
    solution: Solution
    known: Array  # whether each held-out text has a known word


class Training(NamedTuple):
    """Labelled texts, read once. Nothing in `folded` depends on which of them are held out."""

    folded: Folded
    labels: Array
    classes: Array
    weights: Array  # by text; 0 for one with no terms
    C: float = 1.0
    class_weight: ClassWeight = None

    def run(
        self, trials: Sequence[Array], n_jobs: int | None, progress: bool = False
    ) -> list[Trained]:
        """Trains once for each list of texts to hold out, and decides on those."""
        rows, kinds = self.folded.rows, self.folded.kinds
        wanted = max(
            FEWEST_PASSES * max(check_positive(self.C, "C"), 1),
            CHEAP_VALUES / (len(rows.values) + 1),
        )
        n_passes = int(min(wanted, MOST_PASSES))

        def prepare(held_out: Array, _: object) -> tuple[Array, Problem, Array]:
            weights = self.weights.copy()
            weights[held_out] = 0
            costs = Costs.of(self.labels, self.classes, self.C, self.class_weight, weights)
            term_weights = learn_weights(rows, self.labels, weights > 0)
            own = weighed(rows, kinds, term_weights)
            asked = native(own.take(held_out))
            problem = Problem(own, costs, CONSTANT, TOLERANCE, n_passes, asked)
            return term_weights, problem, has_words(asked, kinds)

        prepared = each(prepare, trials, PER_VALUE * len(rows.values), n_jobs)
        solutions = solve([problem for _, problem, _ in prepared], n_jobs, progress)
        return [
            Trained(term_weights, problem.rows, solution, known)
            for (term_weights, problem, known), solution in zip(prepared, solutions, strict=True)
        ]


def cross_predict(
    texts: list[str],
    labels: Array,
    folds: Sequence[Array],
    options: Mapping[str, Any],
    n_jobs: int | None,
) -> list[Array]:
    """For each fold's texts, the classes that a TextClassifier fitted on all the others gives."""
    reader, rows = Reader.learn(texts, options, OPENING, n_jobs)
    kinds = reader.kinds()
    classes = np.arange(labels.max() + 1)
    training = Training(Folded.of(rows, kinds), labels, classes, 1.0 * has_words(rows, kinds))
    predictions, step = [], count_threads(n_jobs)  # each trial holds its own copy of the values
    for first in range(0, len(folds), step):
        some = folds[first : first + step]
        for fold, (_, _, solution, known) in zip(some, training.run(some, n_jobs), strict=True):
            assert solution.decisions is not None
            best = for_each_class(solution.decisions).argmax(axis=1)
            predictions.append(np.where(known, best, commonest(np.delete(labels, fold))))
    return predictions
