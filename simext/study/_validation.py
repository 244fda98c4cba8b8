"""The default classification study: cross-validated kNN."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from time import perf_counter

import numpy as np
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold

from simext import stats
from simext._base.threads import progress_bar
from simext._matrix import Array, stack
from simext.metrics import score_predictions
from simext.study._cells import (
    Labelled,
    Voters,
    classification_rows,
)
from simext.study._grid import count_terms, vectorized, with_defaults
from simext.study._plan import Advance, Plan
from simext.study._ranking import CHOICES, Candidate, rank, rank_across
from simext.study._result import Confusion, Row, Study
from simext.study._verdict import listed

USUAL_KS = (1, 3, 5, 10, 15, 20, 30)
# k is chosen by leaving out, one at a time, up to this many training texts.
CHOOSING_TEXTS = 1500
# Measures rank alike if this share of their neighbours is the same; rounding reorders a few.
ALIKE = 0.98


def classify(corpora: Sequence[Labelled], plan: Plan) -> Study:
    plan = with_defaults(
        plan, "accuracy", ["accuracy", "precision", "recall", "f1", "g_mean", "g_measure", "amp"]
    )
    study = Study(
        f"k-nearest-neighbour classification with {plan.weights} votes, by stratified "
        "cross-validation. Terms, weights and k are learnt from each training part alone. p is "
        "against the leader: the corrected resampled t-test, with Holm's correction for all pairs.",
        str(plan.metric),
    )
    splits = [_splits(study, corpus, plan) for corpus in corpora]
    n_cells = len(plan.measures) * len(plan.weightings) * len(plan.features)
    with progress_bar(plan.progress, n_cells * sum(map(len, splits)), "searches") as advance:
        for corpus, folds in zip(corpora, splits, strict=True):
            rows, predictions, neighbors = _cross_validate(corpus, folds, plan, advance)
            study.scores += rows
            title = f"{corpus.description}, {len(folds)} folds"
            chosen = [row for row in rows if row["chosen"]]
            best = rank(
                study,
                title,
                chosen,
                "fold",
                _alike(neighbors),
                partial(stats.corrected_t, step=len(folds) / len(corpus.labels)),
                ["accuracy", "f1"],
                plan,
            )
            guessing = np.bincount(corpus.labels).max() / len(corpus.labels)
            if best["accuracy"] < guessing + 0.005:
                study.notes.append(
                    f"In {corpus.name}, always naming the commonest class is about as accurate as "
                    f"the leader, or more: {guessing:.3f}."
                )
            table = confusion_matrix(
                corpus.labels, predictions[tuple(best[key] for key in CHOICES)]
            )
            study.confusions.append(
                Confusion(f"{corpus.name}: {best['name']}", corpus.classes, table)
            )
    rank_across(study, corpora, plan)
    return study


def _splits(study: Study, corpus: Labelled, plan: Plan) -> list[tuple[Array, Array]]:
    sizes = np.bincount(corpus.labels)
    if sizes.max() < 2:
        raise ValueError(
            f"every class of {corpus.name}, such as {corpus.classes[0]!r}, has only one document"
        )
    if lone := [repr(corpus.classes[i]) for i in np.flatnonzero(sizes == 1)]:
        names = listed(lone if len(lone) < 6 else [*lone[:4], f"{len(lone) - 4} more"])
        study.notes.append(
            f"In {corpus.name}, a class with one document can never be predicted: {names}."
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        folds = StratifiedKFold(
            min(plan.folds or 0, sizes.max()), shuffle=True, random_state=plan.seed
        )
        return list(folds.split(corpus.labels, corpus.labels))


def _cross_validate(
    corpus: Labelled, folds: list[tuple[Array, Array]], plan: Plan, advance: Advance
) -> tuple[list[Row], dict[Candidate, Array], dict[Candidate, Array]]:
    """The scores; each candidate's predictions at its chosen k; and some of its neighbours."""
    counts, n_classes, rows = count_terms(corpus, plan), len(corpus.classes), []
    ks = plan.ks or [k for k in USUAL_KS if k == 1 or 4 * k <= len(corpus.labels)]
    predictions: dict[Candidate, Array] = defaultdict(lambda: np.empty_like(corpus.labels))
    seen: dict[Candidate, Array] = {}
    for fold, (train, test) in enumerate(folds):
        parts = [counts.take(train), counts.take(test)]
        for (train_rows, test_rows), cells in vectorized(corpus, plan, parts, corpus.labels[train]):
            voters = Voters(train_rows, corpus.labels[train], n_classes, plan.n_jobs)
            left_out = np.random.default_rng([plan.seed or 0, fold]).permutation(
                len(voters.labels)
            )[: CHOOSING_TEXTS if len(ks) > 1 else 1]
            queries = stack([test_rows, voters.rows.take(left_out)])
            for measure, cell in cells:
                started, candidate = perf_counter(), tuple(cell[key] for key in CHOICES)
                neighbors = voters.search(queries, measure, max(ks) + 1)
                _drop_themselves(neighbors[len(test) :], left_out)
                outer, inner = np.hsplit(
                    voters.predict(neighbors[:, : max(ks)], ks, str(plan.weights)), [len(test)]
                )
                best = int(
                    score_predictions(voters.labels[left_out], inner, n_classes)[
                        str(plan.metric)
                    ].argmax()
                )
                scores = score_predictions(corpus.labels[test], outer, n_classes)
                scores["chosen"] = np.arange(len(ks)) == best
                rows += classification_rows(cell, ks, fold, scores, perf_counter() - started)
                predictions[candidate][test] = outer[best]
                seen.setdefault(candidate, neighbors[:2000].copy())
                advance(1)
    return rows, predictions, seen


def _drop_themselves(neighbors: Array, rows: Array) -> None:
    """Closes the gap that each row leaves in its own list, in place."""
    after = np.logical_or.accumulate(neighbors == rows[:, None], axis=1)
    neighbors[:, :-1] = np.where(after[:, :-1], neighbors[:, 1:], neighbors[:, :-1])
    neighbors[after[:, -1], -1] = -1


def _alike(neighbors: dict[Candidate, Array]) -> dict[Candidate, Candidate]:
    """For each candidate, the first that differs only in measure and finds the same neighbours."""

    def same(one: Candidate, other: Candidate) -> bool:
        if one[1:] != other[1:]:
            return False
        differing = int((neighbors[one] != neighbors[other]).sum())
        return differing <= (1 - ALIKE) * int((neighbors[one] >= 0).sum())

    firsts: dict[Candidate, Candidate] = {}
    for candidate in neighbors:
        firsts[candidate] = next(
            (first for first in firsts.values() if same(first, candidate)), candidate
        )
    return firsts
