"""The BLAB-SM and STB-SM papers' k-means experiment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from simext._base.threads import progress_bar
from simext._measures import measure
from simext.study._cells import Labelled, clustering_row
from simext.study._papers import FIXED, Paper, conclude, paper_rows, placed, points
from simext.study._plan import Plan
from simext.study._record import Table, averaged, grouped
from simext.study._result import Study


def cluster(corpora: Sequence[Labelled], plan: Plan, paper: Paper) -> Study:
    plan.refuse(f"the {paper.name} clustering protocol", *FIXED, "features")
    measures = plan.measures or [
        measure(name, **({"penalty": 0.01} if name == "smtp" else {})) for name in paper.measures
    ]
    seeds = range(plan.random_state or 0, (plan.random_state or 0) + (plan.folds or 5))
    study = Study(
        f"The {paper.name} paper's clustering: k-means from random documents, for at most 50 "
        f'passes, averaged over {len(seeds)} seeds. Centre "mean" is the paper\'s plain mean, and '
        '"ours" the measure\'s own rule; for euclidean, whose own is that mean, it is "direction".',
        "purity",
    )
    counts = [
        plan.k or sorted({k or len(corpus.classes) for k in paper.cluster_counts})
        for corpus in corpora
    ]
    with progress_bar(
        plan.progress, 2 * len(measures) * len(seeds) * sum(map(len, counts)), "runs"
    ) as advance:
        for corpus, ks in zip(corpora, counts, strict=True):
            rows = paper_rows(corpus.texts, paper, plan.n_jobs)
            study.corpora.append(corpus.sizes(rows))
            for k, one, centre, seed in product(ks, measures, ("mean", "ours"), seeds):
                cell = {
                    "corpus": corpus.name,
                    "measure": str(one),
                    "weighting": paper.weighting,
                    "features": "all",
                    "centre": centre,
                }
                ours = "direction" if one.centre == "mean" else "auto"
                scores = clustering_row(
                    rows,
                    corpus.labels,
                    k,
                    one,
                    seed,
                    "davies_bouldin" in paper.cluster_metrics,
                    init="random",
                    max_iter=50,
                    centre=ours if centre == "ours" else centre,
                    n_jobs=plan.n_jobs,
                )
                study.scores.append(cell | scores)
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
        "purity with our centres, averaged over the seeds and values of k",
        replace(plan, measures=measures, folds=len(seeds), random_state=seeds[0]),
    )
    return study
