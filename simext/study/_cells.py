"""The work of one cell of a study: a search and its votes, or one k-means run."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from simext import metrics
from simext._matrix import Array, Matrix
from simext._measures import Measure
from simext._search.functions import top_k
from simext._search.votes import commonest, count_votes
from simext.corpus import Corpus
from simext.estimators._centroids import KMeans
from simext.study._result import Row


class Labelled(NamedTuple):
    name: str
    texts: list[str]
    classes: list[str]
    labels: Array  # places in `classes`

    @classmethod
    def of(cls, name: str, corpus: Corpus) -> Labelled:
        classes, labels = np.unique(np.array(corpus.required_labels(name)), return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"{name} needs at least 2 classes, and has {len(classes)}")
        return cls(name, corpus.texts, list(map(str, classes)), labels)

    @property
    def description(self) -> str:
        return f"{self.name}: {len(self.texts):,} texts, {len(self.classes)} classes"


class Voters:
    """Training rows. One without terms is nobody's neighbour."""

    def __init__(self, rows: Matrix, labels: Array, n_classes: int, n_jobs: int | None) -> None:
        filled = np.flatnonzero(np.diff(rows.indptr))
        if not len(filled):
            raise ValueError(
                "no training text has any term left; there may be only stop words or short words"
            )
        self.rows, self.labels = rows.take(filled), labels[filled]
        self.default, self.n_classes, self.n_jobs = commonest(labels), n_classes, n_jobs

    def search(
        self, queries: Matrix, measure: Measure, k: int, fillers_vote: bool = False
    ) -> Array:
        """Each query's neighbours, with -1 for those that do not vote."""
        indices, scores = top_k(queries, self.rows, k, measure, n_jobs=self.n_jobs)
        voting = fillers_vote | measure.is_evidence(scores, self.rows.shape[1])
        return np.where(voting & (np.diff(queries.indptr) > 0)[:, None], indices, -1)

    def predict(self, neighbors: Array, ks: Sequence[int], weights: str) -> Array:
        """A line of predictions for each k, from the one search."""
        predictions = np.full((len(ks), len(neighbors)), self.default)
        lines = np.minimum(ks, neighbors.shape[1])
        votes = count_votes(
            self.labels[neighbors], neighbors >= 0, weights, self.n_classes, self.default
        )
        for k, (winners, _) in enumerate(votes, 1):
            predictions[lines == k] = winners
        return predictions


def classification_rows(
    cell: Row, ks: Sequence[int], fold: int, scores: dict[str, Array], seconds: float
) -> list[Row]:
    """`seconds` is the time of the search and votes that these k share."""
    columns = {name: values.tolist() for name, values in scores.items()}
    return [
        {
            **cell,
            "k": k,
            "fold": fold,
            **{name: values[i] for name, values in columns.items()},
            "seconds": seconds,
        }
        for i, k in enumerate(ks)
    ]


def clustering_row(cell: Row, rows: Matrix, labels: Array, model: KMeans, internal: bool) -> Row:
    started, X = perf_counter(), rows.to_scipy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the scores show a collapse
        clusters = model.fit_predict(X)
    seconds, scores = perf_counter() - started, metrics.clustering_scores(labels, clusters)
    for index in (metrics.calinski_harabasz, metrics.davies_bouldin) if internal else ():
        scores[index.__name__] = (
            index(X, clusters) if 1 < len(set(clusters)) < len(clusters) else np.nan
        )
    return {**cell, "k": model.n_clusters, "seed": model.random_state, **scores, "seconds": seconds}


def grouped(rows: Iterable[Row], *keys: str) -> dict[tuple[Any, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def averaged(rows: Iterable[Row], keys: Sequence[str], values: Sequence[str]) -> list[Row]:
    """One row for each combination of the keys, with the means of the values."""
    return [
        {
            **dict(zip(keys, key, strict=True)),
            **{name: float(np.mean([row[name] for row in group])) for name in values},
        }
        for key, group in grouped(rows, *keys).items()
    ]
