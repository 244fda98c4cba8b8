"""A labelled corpus, and the rows of scores that each cell of a study adds."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

import simext
from simext import metrics
from simext._base.labels import encode_labels
from simext._matrix import Array, Matrix
from simext._measures import Measure
from simext._search.votes import has_terms
from simext.corpus import Corpus
from simext.study._record import Row


class Labelled(NamedTuple):
    name: str
    texts: list[str]
    classes: list[str]
    labels: Array  # places in `classes`

    @classmethod
    def of(cls, name: str, corpus: Corpus) -> Labelled:
        classes, labels = encode_labels(corpus.required_labels(name))
        if len(classes) < 2:
            raise ValueError(f"{name} needs at least 2 classes, and has {len(classes)}")
        return cls(name, corpus.texts, list(map(str, classes)), labels)

    @property
    def description(self) -> str:
        return f"{self.name}: {len(self.texts):,} texts, {len(self.classes):,} classes"

    def sizes(self, rows: Matrix | None = None) -> Row:
        """Its line of Study.corpora."""
        return {
            "corpus": self.name,
            "texts": len(self.texts),
            "classes": len(self.classes),
            "without terms": None if rows is None else int((~has_terms(rows)).sum()),
        }


def classification_rows(
    cell: Row, ks: Sequence[int | None], fold: int, scores: dict[str, Array], seconds: float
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


def clustering_row(
    rows: Matrix, labels: Array, k: int, measure: Measure, seed: int, internal: bool, **options: Any
) -> Row:
    """The scores of one k-means start. `options` are KMeans's."""
    model = simext.KMeans(k, measure, n_init=1, random_state=seed, **options)
    started, X = perf_counter(), rows.to_scipy()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "found only .* distinct clusters")  # the scores show it
        clusters = model.fit_predict(X)
    seconds, scores = perf_counter() - started, metrics.clustering_scores(labels, clusters)
    for index in (metrics.calinski_harabasz, metrics.davies_bouldin) if internal else ():
        scores[index.__name__] = (
            index(X, clusters) if 1 < len(set(clusters)) < len(clusters) else np.nan
        )
    return {"k": k, "seed": seed, **scores, "seconds": seconds}
