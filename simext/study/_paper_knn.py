"""The BLAB-SM and STB-SM papers' kNN experiment, as their programs ran it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np

from simext import stats
from simext._base.threads import progress_bar
from simext._matrix import select_columns
from simext._measures import measure
from simext._search.votes import Voters, winners_at
from simext.metrics import score_predictions
from simext.study._cells import Labelled, classification_rows
from simext.study._papers import FIXED, METRICS, Paper, conclude, paper_rows, placed, points
from simext.study._plan import Plan
from simext.study._record import Confusion, Row, Table, averaged, grouped
from simext.study._result import Study
from simext.text._weighting import column_totals, heaviest

FEATURES = (10, 50, 100, 200, 350, 3000, 6000, "all")
KS = range(1, 120, 2)


def classify(corpora: Sequence[Labelled], plan: Plan, paper: Paper) -> Study:
    from sklearn.model_selection import train_test_split

    plan.refuse(f"the {paper.name} protocol", *FIXED, "folds")
    seed = 42 if plan.random_state is None else plan.random_state
    measures, features, ks = (
        plan.measures or [measure(name) for name in paper.measures],
        plan.features or FEATURES,
        plan.k or KS,
    )
    study = Study(
        f"The {paper.name} paper's experiment: majority vote of k neighbours on one stratified "
        f"70/30 split, with each metric averaged over {len(ks)} values of k. Those share one "
        "test set, so the paper's p-values, given here as it computes them, are far too small. "
        "For a test that holds, run without a protocol.",
        "accuracy",
    )
    with progress_bar(
        plan.progress, len(corpora) * len(features) * len(measures), "searches"
    ) as advance:
        for corpus in corpora:
            rows, n_classes = paper_rows(corpus.texts, paper, plan.n_jobs), len(corpus.classes)
            if (sizes := np.bincount(corpus.labels)).min() < 2:
                raise ValueError(
                    f"class {corpus.classes[sizes.argmin()]!r} has one document, and a stratified "
                    "split needs two"
                )
            train, test = train_test_split(
                np.arange(rows.shape[0]),
                test_size=0.3,
                random_state=seed,
                stratify=corpus.labels,
            )
            totals, parts, best = (
                column_totals([rows], of_values=True),
                [rows.take(train), rows.take(test)],
                -1.0,
            )
            for n_terms in features:
                train_rows, test_rows = (
                    parts
                    if n_terms == "all"
                    else select_columns(parts, heaviest(totals, int(n_terms)))
                )
                for one in measures:
                    started = perf_counter()
                    neighbors, _ = Voters.of(train_rows, one, plan.n_jobs).search(
                        test_rows, max(ks), fillers_vote=True, n_jobs=plan.n_jobs
                    )
                    predictions = winners_at(neighbors, corpus.labels[train], ks, "uniform")
                    scores = score_predictions(corpus.labels[test], predictions, n_classes)
                    cell = {
                        "corpus": corpus.name,
                        "measure": str(one),
                        "weighting": paper.weighting,
                        "features": n_terms,
                    }
                    study.scores += classification_rows(
                        cell, ks, 0, scores, perf_counter() - started
                    )
                    if scores["accuracy"].max() > best:
                        line, best = int(scores["accuracy"].argmax()), scores["accuracy"].max()
                        confusion = Confusion.of(
                            f"{corpus.name}: {one}, {n_terms} terms, k = {ks[line]}",
                            corpus.classes,
                            corpus.labels[test],
                            predictions[line],
                        )
                    advance(1)
            study.confusions.append(confusion)
            study.corpora.append(corpus.sizes(rows))
    _tabulate(study, replace(plan, measures=measures, features=features, random_state=seed))
    return study


def _tabulate(study: Study, plan: Plan) -> None:
    measures = plan.measures
    cells = averaged(study.scores, ["corpus", "features", "measure"], [*METRICS, "seconds"])
    winners = []
    for (corpus, features), rows in grouped(cells, "corpus", "features").items():
        study.tables.append(
            Table(f"{corpus}, {features} terms", averaged(rows, ["measure"], METRICS))
        )
        winners += [
            winner for metric in ("accuracy", "f1", "amp") for winner in placed(rows, metric, 3)
        ]
    means = averaged(cells, ["corpus", "measure"], METRICS)
    for row, group in zip(means, grouped(cells, "corpus", "measure").values(), strict=True):
        row["seconds"] = sum(cell["seconds"] for cell in group)
    study.tables.append(Table("Averaged over the feature counts, with the total run time", means))
    study.tables.append(
        points("Stability points: top three in accuracy, F1 and AMP", winners, measures)
    )
    last = [row for row in study.scores if row["features"] == study.scores[-1]["features"]]
    for (corpus,), rows in grouped(last, "corpus").items():
        accuracies = {
            name: [row["accuracy"] for row in group]
            for (name,), group in grouped(rows, "measure").items()
        }
        if len(rows) > len(measures):
            title = (
                f"{corpus}, {rows[0]['features']} terms: the paper's tests of {measures[-1]} "
                "against each"
            )
            study.tables.append(
                Table(
                    title,
                    [
                        _tests(name, scores, accuracies[str(measures[-1])])
                        for name, scores in accuracies.items()
                    ],
                )
            )
    conclude(study, means, "accuracy averaged over feature counts and k", plan)


def _tests(name: str, scores: list[float], own: list[float]) -> Row:
    summary, ranks, t = (
        stats.summary(scores),
        stats.wilcoxon(own, scores, "asymptotic"),
        stats.paired_t(own, scores),
    )
    return {
        "measure": name,
        "mae": summary.mae,
        "mse": summary.mse,
        "standard error": summary.standard_error,
        "95% interval": "{:.3f}-{:.3f}".format(*summary.interval),
        "outcome": ("level", "wins", "loses")[ranks.direction],
        "z": ranks.statistic,
        "p (z)": ranks.p_value,
        "t": t.statistic,
        "p (t)": t.p_value,
    }
