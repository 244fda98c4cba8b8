"""The default classification study: every candidate in the same stratified folds."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from statistics import median_low
from time import perf_counter

import numpy as np

import simext
from simext._base.threads import progress_bar
from simext._matrix import Array, Matrix
from simext._measures import Measure
from simext.metrics import count_classes, score_counts, score_predictions
from simext.study._cells import Labelled, classification_rows
from simext.study._code import ESTIMATORS
from simext.study._folds import Folds, split
from simext.study._grid import Candidate, candidates, counted, vectorized, with_defaults
from simext.study._neighbors import Alike, vote
from simext.study._plan import Advance, Plan
from simext.study._ranking import Entry, conclude, first_alike, rank
from simext.study._record import Confusion, Row
from simext.study._result import Study
from simext.text._training import cross_predict

METRICS = ("accuracy", "precision", "recall", "f1", "g_mean", "g_measure", "amp")
USUAL_KS = (1, 3, 5, 10, 15, 20, 30)
# Two neighbours vote on each other, so one piece of luck can count twice, and a difference varies
# more than if errors were independent. The factor rises with the share of guessing's errors that
# the leader still makes. These are near the top of what scripts/simulate_verdict.py's kNN shows.
ERRORS_LEFT, INFLATIONS = (0, 0.75), (1.5, 2.0)
# TextClassifier trains a machine for each class, so past this many it would be most of the study.
MOST_REFERENCE_CLASSES = 200
# A metric that is no mean over texts is paired over this many random blocks of them.
BLOCKS = 200
# A leader less than this ahead of always naming the commonest class has learnt next to nothing.
LEAST_GAIN = 0.005


@dataclass
class Trial:
    """What cross-validation shows of one corpus."""

    predictions: dict[Candidate, Array] = field(default_factory=dict)  # at the k chosen
    firsts: dict[Candidate, Candidate] = field(default_factory=dict)  # the first that is alike
    rows: dict[Candidate, list[Row]] = field(default_factory=lambda: defaultdict(list))
    refused: dict[Candidate, str] = field(default_factory=dict)


def classify(corpora: Sequence[Labelled], plan: Plan) -> Study:
    plan = with_defaults(
        replace(plan, classifiers=plan.classifiers or ["knn"], weights=plan.weights or "rank"),
        METRICS,
    )
    kinds = [f"kNN with {plan.weights} votes" if c == "knn" else c for c in plan.classifiers]
    study = Study(
        f"Classification ({'; '.join(kinds)}) by stratified cross-validation. Terms, weights and k "
        "are learnt from each training part alone. Scores are over all the held-out predictions; "
        "k is the median choice, and seconds the total. Candidates are paired text by text, and "
        "those that could be the best are tied with the leader.",
        str(plan.metric),
    )
    splits = [split(corpus, plan) for corpus in corpora]
    n_runs = len(candidates(plan)) + (plan.reference is not False)
    with progress_bar(
        plan.progress, n_runs * sum(len(f.splits) for f in splits), "runs"
    ) as advance:
        for corpus, folds in zip(corpora, splits, strict=True):
            study.notes += folds.notes
            trial, sizes = Trial(), []
            for terms, counts in counted(corpus, plan):
                sizes.append(corpus.sizes(counts))
                cross_validate(trial, corpus, terms, counts, folds, plan, advance)
            study.corpora.append(sizes[0] | {"copies": folds.n_copies, "folds": len(folds.splits)})
            _set_aside_refused(study, trial, plan)
            if plan.reference is not False:
                _add_reference(study, corpus, folds, plan)
                advance(len(folds.splits))
            _judge(study, trial, corpus, folds, plan)
    conclude(study, plan)
    return study


def cross_validate(
    trial: Trial,
    corpus: Labelled,
    terms: str,
    counts: Matrix,
    folds: Folds,
    plan: Plan,
    advance: Advance,
) -> None:
    """Adds to the trial every candidate with these counts."""
    knn_ks = plan.k or [k for k in USUAL_KS if k == 1 or 4 * k <= len(corpus.labels)]
    alike = {key: Alike(plan.measures) for key in product(plan.weightings, plan.features)}
    for fold, (train, test) in enumerate(folds.splits):
        parts, labels = [counts.take(train), counts.take(test)], corpus.labels[train]
        for weighting, features, rows in vectorized(corpus, plan, parts, labels):
            for classifier in plan.classifiers:
                tried = {
                    one: Candidate(str(one), weighting, features, terms, classifier)
                    for one in plan.measures
                }
                ks: Sequence[int | None] = knn_ks if classifier == "knn" else [None]
                if classifier == "knn":
                    kin, groups = alike[weighting, features], folds.groups[train]
                    results = list(vote(rows[0], rows[1], labels, groups, knn_ks, fold, kin, plan))
                    trial.firsts |= {tried[one]: tried[first] for one, first in kin.firsts.items()}
                else:
                    results = list(_fit(trial, tried, rows[0], rows[1], labels, plan))
                for measure, lines, best, seconds in results:
                    candidate = tried[measure]
                    scores = score_predictions(corpus.labels[test], lines, len(corpus.classes))
                    scores["chosen"] = np.arange(len(ks)) == best
                    trial.rows[candidate] += [
                        candidate.scored(corpus.name, row)
                        for row in classification_rows({}, ks, fold, scores, seconds)
                    ]
                    blank = np.empty_like(corpus.labels)
                    trial.predictions.setdefault(candidate, blank)[test] = lines[best]
                advance(len(tried))


def _fit(
    trial: Trial,
    tried: dict[Measure, Candidate],
    train: Matrix,
    test: Matrix,
    labels: Array,
    plan: Plan,
) -> Iterator[tuple[Measure, Array, int, float]]:
    """As `vote`, for the classifiers that have no k."""
    for measure, candidate in tried.items():
        if candidate in trial.refused:
            continue
        started = perf_counter()
        model = getattr(simext, ESTIMATORS[candidate.classifier])(measure, n_jobs=plan.n_jobs)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The number of unique classes")
                model.fit(train.to_scipy(), labels)
        except ValueError as error:  # not every measure is a kernel
            trial.refused[candidate] = str(error)
        else:
            yield measure, model.predict(test.to_scipy())[None], 0, perf_counter() - started


def _set_aside_refused(study: Study, trial: Trial, plan: Plan) -> None:
    for candidate, reason in trial.refused.items():
        trial.predictions.pop(candidate, None)
        trial.rows.pop(candidate, None)
        if candidate.name(plan) == plan.baseline:
            raise ValueError(f"the baseline, {plan.baseline}, cannot be used: {reason}")
    if not trial.predictions:
        raise ValueError(next(iter(trial.refused.values())))
    for classifier in plan.classifiers:
        reasons = {c.measure: why for c, why in trial.refused.items() if c.classifier == classifier}
        if reasons:
            note = (
                f"Left out of the {classifier} classifier: {', '.join(reasons)}. "
                f"{next(iter(reasons.values()))}."
            )
            study.notes += [note] * (note not in study.notes)


def _shown_scores(corpus: Labelled, predicted: Array, metric: str) -> dict[str, float]:
    scores = score_predictions(corpus.labels, predicted[None], len(corpus.classes))
    return {name: float(scores[name][0]) for name in (metric, "accuracy", "f1")}


def _add_reference(study: Study, corpus: Labelled, folds: Folds, plan: Plan) -> None:
    """What TextClassifier reaches in the same folds."""
    reason = None
    if len(corpus.classes) > MOST_REFERENCE_CLASSES and not plan.reference:
        reason = f"it has over {MOST_REFERENCE_CLASSES} classes"
    else:
        started, tests = perf_counter(), [test for _, test in folds.splits]
        try:
            found = cross_predict(corpus.texts, corpus.labels, tests, {}, plan.n_jobs)
        except ValueError as error:  # kNN can do with less, such as one class in a training part
            reason = str(error)
    if reason:
        study.notes.append(f"For {corpus.name} there is no row for TextClassifier: {reason}.")
        return
    predicted = np.empty_like(corpus.labels)
    predicted[np.concatenate(tests)] = np.concatenate(found)
    scores = _shown_scores(corpus, predicted, study.metric)
    study.reference.append(
        {
            "name": "TextClassifier",
            "corpus": corpus.name,
            **scores,
            "seconds": perf_counter() - started,
        }
    )


def _judge(study: Study, trial: Trial, corpus: Labelled, folds: Folds, plan: Plan) -> None:
    fitted = {c: lines.tobytes() for c, lines in trial.predictions.items() if c not in trial.firsts}
    firsts, entries = trial.firsts | first_alike(fitted), {}
    study.scores += [row for rows in trial.rows.values() for row in rows]
    for candidate, predicted in trial.predictions.items():
        if firsts[candidate] == candidate:
            chosen = [row for row in trial.rows[candidate] if row["chosen"]]
            entries[candidate] = Entry(
                _shown_scores(corpus, predicted, study.metric),
                median_low(row["k"] for row in chosen) if chosen[0]["k"] else None,
                sum(row["seconds"] for row in chosen),
                paired_scores(corpus, folds.groups, predicted, study.metric),
            )
    groups = folds.groups if study.metric == "accuracy" else None
    title = f"{corpus.description}, {len(folds.splits)} folds"
    factor = inflation(corpus.labels, max(entry.scores["accuracy"] for entry in entries.values()))
    best = rank(study, corpus.name, title, entries, firsts, plan, groups, factor)
    guessing = _guessing(corpus.labels)
    if best["accuracy"] < guessing + LEAST_GAIN:
        study.notes.append(
            f"In {corpus.name}, always naming the commonest class is about as accurate as the "
            f"leader, or more: {guessing:.3f}."
        )
    predicted = trial.predictions[Candidate.of(best)]
    study.confusions.append(
        Confusion.of(f"{corpus.name}: {best['name']}", corpus.classes, corpus.labels, predicted)
    )


def _guessing(labels: Array) -> float:
    return float(np.bincount(labels).max() / len(labels))


def inflation(labels: Array, accuracy: float) -> float:
    """What to multiply the variance by, where the leader has this accuracy."""
    return float(np.interp((1 - accuracy) / (1 - _guessing(labels)), ERRORS_LEFT, INFLATIONS))


def paired_scores(corpus: Labelled, groups: Array, predicted: Array, metric: str) -> Array:
    """Scores whose mean is the metric: each text's, or else a jackknife's pseudo-values."""
    right = predicted == corpus.labels
    if metric == "accuracy":
        return right
    blocks = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % BLOCKS
    shape = blocks.max() + 1, len(corpus.classes)
    counts = [
        count_classes(blocks, corpus.labels, shape),
        count_classes(blocks, predicted, shape),
        count_classes(blocks[right], predicted[right], shape),
    ]
    whole = score_counts(*(one.sum(axis=0)[None] for one in counts))[metric]
    without = score_counts(*(one.sum(axis=0) - one for one in counts))[metric]
    return whole + (shape[0] - 1) * (without.mean() - without)
