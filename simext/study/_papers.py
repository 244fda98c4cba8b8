"""What the papers' experiments share: their settings, vectors and points tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simext._matrix import Matrix, as_matrix
from simext._measures import Measure
from simext.study._code import record_settings
from simext.study._plan import Plan
from simext.study._record import Record, Row, Table, grouped
from simext.text._lexicon import english_table
from simext.text._vectorizer import Vectorizer

METRICS = ("accuracy", "precision", "recall", "f1", "g_mean", "amp")
LOWER_IS_BETTER = ("entropy", "davies_bouldin")
FIXED = ("weightings", "weights", "metric", "analysis", "classifiers", "baseline", "reference")


class Paper(NamedTuple):
    name: str
    weighting: str
    measures: tuple[str, ...]  # the paper's own is last
    cluster_counts: tuple[int | None, ...]  # None is the number of classes
    cluster_metrics: tuple[str, ...]


PAPERS = {
    "blab": Paper(
        "BLAB-SM",
        "tfidf",
        ("euclidean", "cosine", "jaccard", "tanimoto", "manhattan", "kl", "smtp", "blab"),
        (5, 10, None),
        ("purity", "entropy"),
    ),
    "stb": Paper(
        "STB-SM",
        "count",
        ("euclidean", "cosine", "jaccard", "manhattan", "kl", "bhattacharyya", "pdsm", "stb"),
        (4, 8),
        (
            "purity",
            "completeness",
            "rand_index",
            "adjusted_rand_index",
            "calinski_harabasz",
            "davies_bouldin",
        ),
    ),
}


def _long_lemma(word: str) -> str:
    lemma = english_table("lemma").get(word, word)
    return lemma if len(lemma) >= 4 else ""


def paper_rows(texts: list[str], paper: Paper, n_jobs: int | None = None) -> Matrix:
    return as_matrix(
        Vectorizer(
            paper.weighting, "english", _long_lemma, tokens="letters", n_jobs=n_jobs
        ).fit_transform(texts)
    )


def points(title: str, winners: list[tuple[str, str]], measures: Sequence[Measure]) -> Table:
    """From (corpus, measure) for each point won."""
    won, corpora = Counter(winners), dict.fromkeys(corpus for corpus, _ in winners)
    rows: list[Row] = [
        {
            "measure": name,
            **{f"on {corpus}": won[corpus, name] for corpus in corpora},
            "points": sum(won[corpus, name] for corpus in corpora),
        }
        for name in map(str, measures)
    ]
    return Table(title, sorted(rows, key=lambda row: -row["points"]))


def placed(rows: list[Row], metric: str, places: int) -> list[tuple[str, str]]:
    """(corpus, measure) of the rows in the top places, with any that tie."""
    keys = np.nan_to_num(
        [row[metric] * (-1 if metric in LOWER_IS_BETTER else 1) for row in rows], nan=-np.inf
    )
    return [
        (row["corpus"], row["measure"])
        for row, key in zip(rows, keys, strict=True)
        if (keys > key).sum() < places
    ]


def conclude(study: Record, means: list[Row], what: str, plan: Plan) -> None:
    record_settings(study, plan)
    for (corpus,), rows in grouped(means, "corpus").items():
        rows = sorted(rows, key=lambda row: -row[study.metric])
        study.ranking += rows
        detail = f" ({rows[0]['steps']})" if "steps" in rows[0] else ""
        study.findings.append(
            f"On {corpus}, {rows[0]['measure']}{detail} has the highest {what}, "
            f"{rows[0][study.metric]:.3f}."
        )
