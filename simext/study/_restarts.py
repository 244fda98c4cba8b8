"""The default clustering study: k-means from several starts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from statistics import median_low

import numpy as np

from simext._base.threads import progress_bar
from simext.study._cells import Labelled, clustering_row
from simext.study._grid import Candidate, candidates, counted, vectorized, with_defaults
from simext.study._plan import Plan
from simext.study._ranking import Entry, conclude, first_alike, rank
from simext.study._record import Row, averaged
from simext.study._result import Study

METRICS = ("nmi", "purity", "completeness", "rand_index", "adjusted_rand_index")


def cluster(corpora: Sequence[Labelled], plan: Plan) -> Study:
    plan.refuse("clustering", "weights", "classifiers", "reference")
    plan = with_defaults(plan, METRICS)
    if "entropy" in plan.weightings:
        raise ValueError(
            "entropy weighting reads the labels, so it cannot be used to judge a clustering"
        )
    seeds = range(plan.random_state or 0, (plan.random_state or 0) + (plan.folds or 0))
    study = Study(
        f"k-means from {len(seeds)} k-means++ starts, scored against the labels. Scores are means "
        f"over the starts{' and the values of k, whose median is shown' * (len(plan.k) > 1)}, and "
        "seconds the total. Candidates are paired start by start, and those that could be the "
        "best on this very corpus are tied with the leader.",
        str(plan.metric),
    )
    n_runs = len(corpora) * len(candidates(plan)) * len(seeds) * (len(plan.k) or 1)
    with progress_bar(plan.progress, n_runs, "runs") as advance:
        for corpus in corpora:
            rows: dict[Candidate, list[Row]] = {}
            sizes, labels, ks = [], corpus.labels, plan.k or [len(corpus.classes)]
            for terms, counts in counted(corpus, plan):
                sizes.append(corpus.sizes(counts))
                for weighting, features, (X,) in vectorized(corpus, plan, [counts], labels):
                    for measure, k, seed in product(plan.measures, ks, seeds):
                        one = Candidate(str(measure), weighting, features, terms, "")
                        scores = clustering_row(
                            X, labels, k, measure, seed, False, init="k-means++", n_jobs=plan.n_jobs
                        )
                        rows.setdefault(one, []).append(one.scored(corpus.name, scores))
                        advance(1)
            study.corpora.append(sizes[0])
            study.scores += [row for group in rows.values() for row in group]
            firsts = first_alike({one: tuple(row["nmi"] for row in rows[one]) for one in rows})
            entries = {one: _entry(rows[one], study.metric) for one in firsts.values()}
            rank(study, corpus.name, corpus.description, entries, firsts, plan)
    conclude(study, plan)
    return study


def _entry(rows: list[Row], metric: str) -> Entry:
    return Entry(
        averaged(rows, [], [metric, "nmi", "purity"])[0],
        median_low(row["k"] for row in rows),
        sum(row["seconds"] for row in rows),
        np.array([row[metric] for row in averaged(rows, ["seed"], [metric])]),
    )
