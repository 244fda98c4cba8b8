"""The papers' scores for classifications and clusterings. True labels come first.

Commands print these, so nothing here imports scikit-learn, which would be most of their time.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from simext._kmeans.centres import RULES, Members, make_centres
from simext._matrix import Array, Matrix, MatrixLike, as_matrix
from simext._search.functions import pairwise

# Distances from rows to means that are held at once: 64 MB.
MAX_DISTANCES = 1 << 23


def _checked(labels: ArrayLike, other: ArrayLike) -> tuple[Array, Array]:
    labels, other = np.asarray(labels), np.asarray(other)
    if labels.ndim != 1 or labels.shape != other.shape or not len(labels):
        raise ValueError(
            "the two lists of labels must be equally long and not empty; their shapes are "
            f"{labels.shape} and {other.shape}"
        )
    return labels, other


# ---- Classification ----


def count_classes(lines: Array, classes: Array, shape: tuple[int, int]) -> Array:
    """How often each class occurs in each line."""
    return np.bincount(lines * shape[1] + classes, minlength=shape[0] * shape[1]).reshape(shape)


def score_predictions(truth: Array, predictions: Array, n_classes: int) -> dict[str, Array]:
    """Each metric for every line of predictions at once. Classes are numbers from 0."""
    shape, right = (len(predictions), n_classes), predictions == truth
    lines = np.indices(predictions.shape)[0]
    return score_counts(
        np.bincount(truth, minlength=n_classes)[None],
        count_classes(lines.ravel(), predictions.ravel(), shape),
        count_classes(lines[right], predictions[right], shape),
    )


def score_counts(actual: Array, predicted: Array, right: Array) -> dict[str, Array]:
    """Each metric for every line, from how often each class is true, predicted, and both."""
    n, used = actual.sum(axis=1, keepdims=True), (actual + predicted) > 0

    def macro(values: Array) -> Array:
        return (values * used).sum(axis=1) / used.sum(axis=1)

    precisions, recalls = right / np.maximum(predicted, 1), right / np.maximum(actual, 1)
    specificities = 1 - (predicted - right) / np.maximum(n - actual, 1)
    return {
        "accuracy": right.sum(axis=1) / n[:, 0],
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


def _entropy(sizes: Array) -> float:
    return float((sizes * np.log(sizes.sum() / sizes)).sum() / sizes.sum())


def _pairs(sizes: Array) -> int:
    return int((sizes * (sizes - 1)).sum()) // 2


def clustering_scores(labels: ArrayLike, clusters: ArrayLike) -> dict[str, float]:
    """The six metrics that need true labels.

    >>> clustering_scores(["a", "a", "b", "b"], [0, 0, 0, 1])["purity"]
    0.75
    """
    rows, columns = (np.unique(one, return_inverse=True)[1] for one in _checked(labels, clusters))
    table = sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)))
    sizes = (table.sum(axis=1), table.sum(axis=0), table.data)
    of_classes, of_clusters, of_both = map(_entropy, sizes)
    shared = min(max(of_classes + of_clusters - of_both, 0.0), of_classes, of_clusters)
    in_class, in_cluster, in_both = map(_pairs, sizes)
    pairs, apart = len(rows) * (len(rows) - 1) // 2, in_class + in_cluster - 2 * in_both
    by_chance = pairs * (in_class + in_cluster) - 2 * in_class * in_cluster
    return {
        "nmi": 2 * shared / (of_classes + of_clusters) if apart else 1.0,
        "purity": float(table.max(axis=0).sum() / len(rows)),
        "entropy": float((of_classes - shared) / np.log(max(table.shape[0], 2))),
        "completeness": shared / of_clusters if of_clusters else 1.0,
        "rand_index": 1 - apart / pairs if apart else 1.0,
        "adjusted_rand_index": 1 - apart * pairs / by_chance if apart else 1.0,
    }


def purity(labels: ArrayLike, clusters: ArrayLike) -> float:
    """The share of rows that are of their cluster's most common class."""
    return clustering_scores(labels, clusters)["purity"]


def entropy(labels: ArrayLike, clusters: ArrayLike) -> float:
    """The entropy of the classes in a cluster, weighted by size, over ln(classes). 0 is best."""
    return clustering_scores(labels, clusters)["entropy"]


def nmi(labels: ArrayLike, clusters: ArrayLike) -> float:
    """The mutual information of classes and clusters, over the mean of their entropies."""
    return clustering_scores(labels, clusters)["nmi"]


def completeness(labels: ArrayLike, clusters: ArrayLike) -> float:
    """Their mutual information over the clusters' entropy: 1 if no class is split."""
    return clustering_scores(labels, clusters)["completeness"]


def rand_index(labels: ArrayLike, clusters: ArrayLike) -> float:
    """The share of pairs of rows that are together in both lists, or apart in both."""
    return clustering_scores(labels, clusters)["rand_index"]


def adjusted_rand_index(labels: ArrayLike, clusters: ArrayLike) -> float:
    """The Rand index, scaled so that chance gives 0."""
    return clustering_scores(labels, clusters)["adjusted_rand_index"]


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
    step = MAX_DISTANCES // means.shape[0] + 1
    for begin in range(0, len(groups), step):
        batch = slice(begin, min(begin + step, len(groups)))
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
