"""The papers' scores for classifications and clusterings. True labels come first."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from sklearn import metrics
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import gen_batches

from simext._kmeans.centres import RULES, Members, make_centres
from simext._matrix import Array, Matrix, MatrixLike, as_matrix
from simext._search.functions import pairwise


def _checked(labels: ArrayLike, other: ArrayLike) -> tuple[Array, Array]:
    labels, other = np.asarray(labels), np.asarray(other)
    if labels.ndim != 1 or labels.shape != other.shape or not len(labels):
        raise ValueError(
            "the two lists of labels must be equally long and not empty; their shapes are "
            f"{labels.shape} and {other.shape}"
        )
    return labels, other


# ---- Classification ----


def score_predictions(truth: Array, predictions: Array, n_classes: int) -> dict[str, Array]:
    """Each metric for every line of predictions at once. Classes are numbers from 0."""
    n_lines, n = predictions.shape
    cells = predictions + n_classes * np.arange(n_lines)[:, None]
    predicted, right = (
        np.bincount(some, minlength=n_lines * n_classes).reshape(n_lines, -1)
        for some in (cells.ravel(), cells[predictions == truth])
    )
    actual = np.bincount(truth, minlength=n_classes)
    used = (actual + predicted) > 0

    def macro(values: Array) -> Array:
        return (values * used).sum(axis=1) / used.sum(axis=1)

    precisions, recalls = right / np.maximum(predicted, 1), right / np.maximum(actual, 1)
    specificities = 1 - (predicted - right) / np.maximum(n - actual, 1)
    return {
        "accuracy": right.sum(axis=1) / n,
        "precision": macro(precisions),
        "recall": macro(recalls),
        "f1": macro(2 * right / np.maximum(actual + predicted, 1)),
        "g_mean": np.sqrt(macro(recalls) * macro(specificities)),
        "g_measure": macro(np.sqrt(precisions * recalls)),
        # A yes-or-no prediction has two points on its precision-recall curve.
        "amp": macro(recalls * precisions + (1 - recalls) * actual / n),
    }


def classification_scores(y_true: ArrayLike, y_pred: ArrayLike) -> dict[str, float]:
    """All seven metrics. Macro averages are over the classes that occur in either list.

    >>> classification_scores(["a", "a", "b", "b"], ["a", "b", "b", "b"])["recall"]
    0.75
    """
    classes, codes = np.unique(np.concatenate(_checked(y_true, y_pred)), return_inverse=True)
    truth, predicted = codes.reshape(2, -1)
    return {
        name: float(values[0])
        for name, values in score_predictions(truth, predicted[None], len(classes)).items()
    }


def accuracy(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The share of right predictions."""
    return classification_scores(y_true, y_pred)["accuracy"]


def precision(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Macro precision; 0 for a class that is never predicted."""
    return classification_scores(y_true, y_pred)["precision"]


def recall(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Macro recall."""
    return classification_scores(y_true, y_pred)["recall"]


def f1(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Macro F1."""
    return classification_scores(y_true, y_pred)["f1"]


def g_mean(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """√(macro recall × macro specificity): the "GM" of the papers' tables."""
    return classification_scores(y_true, y_pred)["g_mean"]


def g_measure(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The macro average of √(precision × recall): the formula that the papers print."""
    return classification_scores(y_true, y_pred)["g_measure"]


def amp(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Macro average precision of the one-hot predictions."""
    return classification_scores(y_true, y_pred)["amp"]


# ---- Clustering ----

completeness = metrics.completeness_score
rand_index = metrics.rand_score
adjusted_rand_index = metrics.adjusted_rand_score
nmi = metrics.normalized_mutual_info_score


def purity(labels: ArrayLike, clusters: ArrayLike) -> float:
    """The share of rows that are of their cluster's most common class."""
    table = contingency_matrix(*_checked(labels, clusters), sparse=True)
    return float(table.max(axis=0).sum() / table.sum())


def entropy(labels: ArrayLike, clusters: ArrayLike) -> float:
    """The entropy of the classes in a cluster, weighted by size, over ln(classes). 0 is best."""
    table = contingency_matrix(*_checked(labels, clusters), sparse=True).tocoo()
    total = (table.data * np.log(np.bincount(table.col, table.data)[table.col] / table.data)).sum()
    return float(total / table.sum() / np.log(max(table.shape[0], 2)))


def clustering_scores(labels: ArrayLike, clusters: ArrayLike) -> dict[str, float]:
    """The six metrics that need true labels."""
    scorers = {
        "nmi": nmi,
        "purity": purity,
        "entropy": entropy,
        "completeness": completeness,
        "rand_index": rand_index,
        "adjusted_rand_index": adjusted_rand_index,
    }
    return {name: float(scorer(labels, clusters)) for name, scorer in scorers.items()}


def _means(rows: Matrix, groups: Array) -> Matrix:
    rule = RULES["mean"]
    return make_centres(
        Members(rows, np.ones(len(groups)), rule, None).totals(groups, groups.max() + 1, rule.cut),
        rule,
    )


def _spread(X: MatrixLike, clusters: ArrayLike) -> tuple[Matrix, Array, Matrix, Array]:
    """The rows, their cluster numbers, the clusters' means, and each row's distance to its own."""
    rows, groups = as_matrix(X), np.unique(clusters, return_inverse=True)[1]
    if groups.shape != rows.shape[:1] or not 1 < groups.max(initial=0) + 1 < len(groups):
        raise ValueError("this index needs a cluster for each row, and from 2 to rows - 1 clusters")
    means, distances = _means(rows, groups), np.empty(len(groups))
    for batch in gen_batches(len(groups), (1 << 23) // means.shape[0] + 1):
        table = pairwise(rows.slice(batch.start, batch.stop), means, "euclidean")
        distances[batch] = np.take_along_axis(table, groups[batch, None], 1)[:, 0]
    return rows, groups, means, distances


def calinski_harabasz(X: MatrixLike, clusters: ArrayLike) -> float:
    """scikit-learn's index, for sparse X too. Higher is better."""
    rows, groups, means, distances = _spread(X, clusters)
    gaps = pairwise(_means(rows, np.zeros_like(groups)), means, "euclidean")[0]
    between, within, k = (np.bincount(groups) * gaps**2).sum(), (distances**2).sum(), len(gaps)
    return float(between * (len(groups) - k) / (within * (k - 1))) if within else 1.0


def davies_bouldin(X: MatrixLike, clusters: ArrayLike) -> float:
    """scikit-learn's index, for sparse X too. Lower is better."""
    _, groups, means, distances = _spread(X, clusters)
    radii, gaps = (
        np.bincount(groups, distances) / np.bincount(groups),
        pairwise(means, measure="euclidean"),
    )
    return float(((radii[:, None] + radii) / np.where(gaps > 0, gaps, np.inf)).max(axis=1).mean())
