"""The default clustering study: k-means from several starts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from simext import stats
from simext._base.threads import progress_bar
from simext.estimators._centroids import KMeans
from simext.study._cells import (
    Labelled,
    clustering_row,
    grouped,
)
from simext.study._grid import count_terms, vectorized, with_defaults
from simext.study._plan import Plan
from simext.study._ranking import CHOICES, rank, rank_across
from simext.study._result import Study


def cluster(corpora: Sequence[Labelled], plan: Plan) -> Study:
    plan.refuse("clustering", "weights")
    plan = with_defaults(
        plan, "nmi", ["nmi", "purity", "completeness", "rand_index", "adjusted_rand_index"]
    )
    if "entropy" in plan.weightings:
        raise ValueError(
            "entropy weighting reads the labels, so it cannot be used to judge a clustering"
        )
    seeds = range(plan.seed or 0, (plan.seed or 0) + (plan.folds or 0))
    study = Study(
        f"k-means from {len(seeds)} k-means++ starts, scored against the labels. p is against the "
        "leader on this very corpus: the paired t-test over the starts, with Holm's correction "
        "for all pairs.",
        str(plan.metric),
    )
    n_runs = (
        len(plan.measures)
        * len(plan.weightings)
        * len(plan.features)
        * len(seeds)
        * (len(plan.ks) or 1)
    )
    with progress_bar(plan.progress, n_runs * len(corpora), "runs") as advance:
        for corpus in corpora:
            rows = []
            for (matrix,), cells in vectorized(
                corpus, plan, [count_terms(corpus, plan)], corpus.labels
            ):
                for (measure, cell), k, seed in product(
                    cells, plan.ks or [len(corpus.classes)], seeds
                ):
                    model = KMeans(k, measure, n_init=1, random_state=seed, n_jobs=plan.n_jobs)
                    rows.append(clustering_row(cell, matrix, corpus.labels, model, internal=False))
                    advance(1)
            study.scores += rows
            results = {
                candidate: tuple(row["nmi"] for row in group)
                for candidate, group in grouped(rows, *CHOICES).items()
            }
            firsts = {
                one: next(
                    other
                    for other in results
                    if (other[1:], results[other]) == (one[1:], results[one])
                )
                for one in results
            }
            rank(
                study,
                corpus.description,
                rows,
                "seed",
                firsts,
                stats.paired_t,
                ["nmi", "purity"],
                plan,
            )
    rank_across(study, corpora, plan)
    return study
