"""What each cluster of texts is about."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simext._base.checks import check_k
from simext._base.labels import encode_labels
from simext._kmeans.centres import RULES, Members, by_group, choose_rule, own_scores
from simext._matrix import Array, Matrix
from simext._measures import Measure, MeasureLike, as_measure
from simext.text._analyzer import Analyzer, check_texts
from simext.text._topics import find_languages, stop_words_for, topic_rows
from simext.text._vocabulary import Vocabulary
from simext.text._weighting import column_totals

TELLING_TERMS = 10


class Summary(NamedTuple):
    terms: list[str]
    members: Array  # the most central first


def summarize(
    rows: Matrix,
    vocabulary: Vocabulary,
    labels: Array,
    measure: Measure,
    n_jobs: int | None,
    n_terms: int = TELLING_TERMS,
) -> Iterator[Summary]:
    """Of each cluster in turn. Every label up to the highest is in use."""
    k, ones = labels.max() + 1, np.ones(len(labels))
    means = Members(rows, ones, RULES["mean"], n_jobs).centres(labels, k)
    everywhere = column_totals([rows], of_values=True) / len(labels)
    centres = Members(rows, ones, choose_rule("auto", measure), n_jobs).centres(labels, k)
    gaps = -measure.sign * own_scores(rows, labels, centres, measure, n_jobs)
    gaps[np.diff(rows.indptr) == 0] = np.nan  # which sorts last
    members, starts = by_group(labels, k)
    for cluster, some in enumerate(np.split(members, starts[1:-1])):
        _, columns, weights, _ = means.slice(cluster, cluster + 1)
        # A lone cluster is the corpus.
        lift = weights - everywhere[columns] * (k > 1)
        best = np.argsort(-lift, kind="stable")[: min(n_terms, np.count_nonzero(lift > 0))]
        yield Summary(vocabulary.names(columns[best]), some[np.argsort(gaps[some], kind="stable")])


def describe_clusters(
    texts: Iterable[str],
    clusters: ArrayLike,
    n_terms: int = TELLING_TERMS,
    *,
    measure: MeasureLike = "cosine",
    weighting: str = "sublinear",
    n_jobs: int | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """The size, telling terms and central text of each cluster.

    Parameters
    ----------
    texts : iterable of str
    clusters : array
        Each text's cluster: numbers or names, from any method.
    n_terms : int
        The most terms to give for each.
    measure, weighting
        How the central text is chosen.
    **options
        TextVectorizer's options for terms. The default stop words are those of the texts' own
        languages.

    Returns
    -------
    A dict for each cluster, in sorted order, which `pandas.DataFrame` takes: "cluster", "size",
    "terms" (those whose mean weight is furthest above the corpus's), "central" (the position of
    the text closest to the centre) and "text" (that text).

    Examples
    --------
    >>> texts = ["red fox", "fox cub", "red fox cub", "deep sea"]
    >>> describe_clusters(texts, [0, 0, 0, 1], n_terms=1)[0]
    {'cluster': 0, 'size': 3, 'terms': ['fox'], 'central': 2, 'text': 'red fox cub'}
    """
    texts, chosen = list(check_texts(texts)), as_measure(measure)
    n_terms = check_k(n_terms, "n_terms")
    names, labels = encode_labels(clusters)
    if len(labels) != len(texts):
        raise ValueError(f"there are {len(texts)} texts, but clusters for {len(labels)}")
    if not texts:
        return []
    if "stop_words" not in options:
        options = stop_words_for(find_languages(texts)) | options
    rows, vocabulary = topic_rows(texts, Analyzer.of(options), weighting, n_jobs)
    summaries = summarize(rows, vocabulary, labels, chosen.fitted(rows), n_jobs, n_terms)
    return [
        {
            "cluster": name,
            "size": len(members),
            "terms": terms,
            "central": int(members[0]),
            "text": texts[members[0]],
        }
        for name, (terms, members) in zip(names.tolist(), summaries, strict=True)
    ]
