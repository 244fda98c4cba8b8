"""The BLAB-SM and STB-SM papers' k-means experiment."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from simext._base.threads import progress_bar
from simext._measures import measure
from simext.estimators._centroids import KMeans
from simext.study._cells import (
    Labelled,
    averaged,
    clustering_row,
    grouped,
)
from simext.study._papers import FIXED, Paper, conclude, paper_rows, placed, points
from simext.study._plan import Plan
from simext.study._result import Study, Table


def cluster(corpora: Sequence[Labelled], plan: Plan, paper: Paper) -> Study:
    plan.refuse(f"the {paper.name} clustering protocol", *FIXED, "features")
    measures = plan.measures or [
        measure(name, **({"penalty": 0.01} if name == "smtp" else {})) for name in paper.measures
    ]
    seeds = range(plan.seed or 0, (plan.seed or 0) + (plan.folds or 5))
    study = Study(
        f"The {paper.name} paper's clustering: k-means from random documents, for at most 50 "
        f'passes, averaged over {len(seeds)} seeds. Centre "mean" is the paper\'s plain mean, and '
        '"ours" the measure\'s own rule; for euclidean, whose own is that mean, it is "direction".',
        "purity",
    )
    counts = [
        plan.ks or sorted({k or len(corpus.classes) for k in paper.cluster_counts})
        for corpus in corpora
    ]
    with progress_bar(
        plan.progress, 2 * len(measures) * len(seeds) * sum(map(len, counts)), "runs"
    ) as advance:
        for corpus, ks in zip(corpora, counts, strict=True):
            rows = paper_rows(corpus.texts, paper, plan.n_jobs)
            for k, one, centre, seed in product(ks, measures, ("mean", "ours"), seeds):
                cell = {
                    "corpus": corpus.name,
                    "measure": str(one),
                    "weighting": paper.weighting,
                    "features": "all",
                    "centre": centre,
                }
                model = KMeans(
                    k,
                    one,
                    init="random",
                    n_init=1,
                    max_iter=50,
                    random_state=seed,
                    centre=centre
                    if centre == "mean"
                    else "direction"
                    if one.centre == "mean"
                    else "auto",
                    n_jobs=plan.n_jobs,
                )
                study.scores.append(
                    clustering_row(
                        cell, rows, corpus.labels, model, "davies_bouldin" in paper.cluster_metrics
                    )
                )
                advance(1)
    shown = [*paper.cluster_metrics, "seconds"]
    cells = averaged(study.scores, ["corpus", "k", "measure", "centre"], shown)
    for (corpus_name, k), group in grouped(cells, "corpus", "k").items():
        study.tables.append(
            Table(f"{corpus_name}, k = {k}", averaged(group, ["measure", "centre"], shown))
        )
    for (centre,), chosen in grouped(cells, "centre").items():
        winners = [
            winner
            for group in grouped(chosen, "corpus", "k").values()
            for metric in paper.cluster_metrics
            for winner in placed(group, metric, 1)
        ]
        study.tables.append(
            points(f'Clustering points with centre "{centre}": best on a metric', winners, measures)
        )
    conclude(
        study,
        averaged(grouped(cells, "centre")["ours",], ["corpus", "measure"], shown),
        "mean purity with our centres",
    )
    return study
