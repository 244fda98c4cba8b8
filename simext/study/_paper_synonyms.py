"""The synonym paper's leave-one-out experiment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from time import perf_counter

import numpy as np

import simext
from simext._base.threads import progress_bar
from simext._measures import measure
from simext.metrics import score_predictions
from simext.study._cells import Labelled, classification_rows
from simext.study._papers import FIXED, METRICS, conclude
from simext.study._plan import Plan
from simext.study._record import Confusion, Table, averaged, grouped
from simext.study._result import Study

TEXTS_PER_CLASS = 100
SYNONYM_MEASURES = ("cover", "jaccard", "tanimoto", "cosine", "shared_surprisal")


def synonym(corpora: Sequence[Labelled], plan: Plan) -> Study:
    plan.refuse("the synonym protocol", *FIXED, "features", "k", "folds")
    measures = plan.measures or [measure(name) for name in SYNONYM_MEASURES]
    study = Study(
        f"The synonym paper's experiment: each of a class's first {TEXTS_PER_CLASS} texts gets "
        "the class of its nearest other text, with nothing learnt from it. T trims short words, "
        "M drops non-characterising terms, and A emphasises discriminating ones.",
        "accuracy",
    )
    with progress_bar(plan.progress, 8 * len(corpora) * len(measures), "runs") as advance:
        for corpus in corpora:
            n_classes, best = len(corpus.classes), -1.0
            kept = np.sort(
                np.concatenate(
                    [
                        np.flatnonzero(corpus.labels == label)[:TEXTS_PER_CLASS]
                        for label in range(n_classes)
                    ]
                )
            )
            texts, labels = [corpus.texts[i] for i in kept], corpus.labels[kept]
            for one, (a, m, t) in product(measures, product((False, True), repeat=3)):
                started, steps = perf_counter(), "T" * t + "M" * m + "A" * a or "no steps"
                weighting = "binary" if one.name == "tanimoto" else "count"
                model = simext.SynonymClassifier(
                    one, trim=t, drop_common=m, emphasize=a, weighting=weighting, n_jobs=plan.n_jobs
                )
                predicted = model.fit(texts, labels).leave_one_out()
                scores = score_predictions(labels, predicted[None], n_classes)
                cell = {
                    "corpus": corpus.name,
                    "measure": str(one),
                    "weighting": weighting,
                    "features": "all",
                    "steps": steps,
                }
                study.scores += classification_rows(cell, [1], 0, scores, perf_counter() - started)
                if scores["accuracy"][0] > best:
                    best = scores["accuracy"][0]
                    confusion = Confusion.of(
                        f"{corpus.name}: {one}, {steps}",
                        corpus.classes,
                        labels,
                        predicted,
                    )
                advance(1)
            study.confusions.append(confusion)
            study.corpora.append(corpus.sizes())
    for (name,), rows in grouped(study.scores, "corpus").items():
        lines = [
            {
                "measure": one,
                **{row["steps"]: row["accuracy"] for row in group},
                "seconds": sum(row["seconds"] for row in group),
            }
            for (one,), group in grouped(rows, "measure").items()
        ]
        study.tables.append(Table(f"{name}: accuracy", lines))
    conclude(
        study,
        averaged(study.scores, ["corpus", "measure", "steps"], [*METRICS, "seconds"]),
        "accuracy",
        replace(plan, measures=measures),
    )
    return study
