"""Estimators that keep one centre for each cluster or class."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import (
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state

from simext._base.checks import check_k
from simext._base.memory import allocate
from simext._kmeans.centres import Members, choose_rule, make_centres
from simext._kmeans.lloyd import Block, LocalRunner, Shortcut, check_centres, run_lloyd, total_loss
from simext._kmeans.starts import Seeder
from simext._matrix import Array, Matrix, MatrixLike
from simext._measures import Measure, MeasureLike, as_measure
from simext._search.functions import pairwise, top_k
from simext._search.votes import commonest
from simext.estimators._base import MeasureEstimator


class CentreEstimator(MeasureEstimator):
    centres_: Any
    measure_: Measure
    n_jobs: int | None

    def _closest(self, rows: Matrix) -> tuple[Array, Array]:
        labels, scores = top_k(rows, self.centres_, 1, self.measure_, n_jobs=self.n_jobs)
        return labels[:, 0], scores[:, 0]


class CentroidClassifier(ClassifierMixin, CentreEstimator):
    """Gives a row the class with the closest centre; the most common class if it overlaps none.

    Parameters
    ----------
    measure : str or Measure
    centre : str
        "auto" is the rule that suits the measure, and "mean" the plain mean.
    n_jobs : int, optional

    Attributes
    ----------
    classes_ : array
    centres_ : sparse array, one row for each class

    Examples
    --------
    >>> model = CentroidClassifier().fit([[2, 0], [3, 1], [0, 1]], ["a", "a", "b"])
    >>> model.predict([[1, 9]]).tolist()
    ['b']
    """

    def __init__(
        self, measure: MeasureLike = "cosine", *, centre: str = "auto", n_jobs: int | None = None
    ) -> None:
        self.measure = measure
        self.centre = centre
        self.n_jobs = n_jobs

    def fit(self, X: MatrixLike, y: Any) -> Self:
        rows, labels = self._labelled_rows(X, y)
        self.measure_ = as_measure(self.measure).fitted(rows)
        self.measure_.scorer().rows(rows, 0, len(labels))  # refuses rows that it cannot score
        rule = choose_rule(self.centre, self.measure_)
        members = Members(rows, np.ones(len(labels)), rule, self.n_jobs)
        totals = members.totals(labels, len(self.classes_), rule.cut)
        self.centres_ = make_centres(totals, rule).to_scipy()
        self._default = commonest(labels)
        return self

    def predict(self, X: MatrixLike) -> Array:
        labels, scores = self._closest(self._new_rows(X))
        informed = self.measure_.is_evidence(scores, self.n_features_in_)
        return self.classes_[np.where(informed, labels, self._default)]


def check_settings(n_rows: int, n_clusters: int, max_iter: int, tol: float) -> int:
    """Returns the number of clusters."""
    check_k(max_iter, "max_iter")
    if (k := check_k(n_clusters, "n_clusters")) > n_rows:
        raise ValueError(f"n_samples={n_rows} is too few rows for n_clusters={k}")
    if not tol >= 0:
        raise ValueError(f"tol must be at least 0, not {tol!r}")
    return k


def warn_of_empty_clusters(sizes: Array, measure: Measure) -> None:
    if not sizes.all():
        warnings.warn(
            f"found only {np.count_nonzero(sizes)} distinct clusters of the {len(sizes)} asked "
            f"for; X may have too few rows that differ under {measure}",
            ConvergenceWarning,
            stacklevel=3,
        )


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, CentreEstimator):
    """k-means under any measure. One seed gives one result at any number of threads.

    Parameters
    ----------
    n_clusters : int
    measure : str or Measure
    init : "k-means++", "random" or a matrix of centres
    n_init : int or "auto"
        Starts, of which the one with the least inertia is kept. "auto" is 3, or 1 from given
        centres.
    max_iter : int
        The most passes in a start. The best pass is kept, which need not be the last.
    tol : float
        A start ends when no more than this share of the rows' weight changes cluster.
    random_state : int, RandomState or None
    centre : str
        "auto" is the rule that suits the measure, and "mean" the plain mean.
    n_jobs : int, optional
    progress : bool

    Attributes
    ----------
    labels_ : array
    centres_ : sparse array, one row for each cluster
    cluster_centers_ : the same, dense
    inertia_ : float
        The sum of each row's finite distance to its centre: squared for euclidean, and the
        negated score for a measure with no distance.
    n_iter_ : int

    Examples
    --------
    >>> labels = KMeans(2, random_state=0).fit_predict([[1, 0], [9, 1], [0, 1], [1, 7]])
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    """

    def __init__(
        self,
        n_clusters: int = 8,
        measure: MeasureLike = "cosine",
        *,
        init: str | MatrixLike = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: Any = None,
        centre: str = "auto",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.measure = measure
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.centre = centre
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: MatrixLike, y: object = None, sample_weight: Any = None) -> Self:
        rows = self._training_rows(X)
        k = check_settings(rows.shape[0], self.n_clusters, self.max_iter, self.tol)
        measure = as_measure(self.measure).fitted(rows)
        rule = choose_rule(self.centre, measure)
        block = Block(rows, _weights(sample_weight, rows.shape[0]), measure, rule, self.n_jobs)
        starts = self._first_centres(block, k)
        shortcut = Shortcut(block, k) if Shortcut.suits(block, k) else None
        best, centres, self.n_iter_ = min(
            (
                run_lloyd(
                    LocalRunner(block),
                    start,
                    rule,
                    self.max_iter,
                    self.tol,
                    self.progress,
                    shortcut,
                )
                for start in starts
            ),
            key=lambda outcome: outcome[0].badness,
        )
        warn_of_empty_clusters(best.sizes, measure)
        self.measure_, self.centres_, self.labels_ = (
            measure,
            centres.to_scipy(),
            best.assignments[0].labels,
        )
        self.inertia_, self._n_features_out = float(best.loss[1]), k
        return self

    def _first_centres(self, block: Block, k: int) -> list[Matrix]:
        n_init = 3 if self.n_init == "auto" else check_k(self.n_init, "n_init")
        if not isinstance(self.init, str):
            return [check_centres(self.init, k, self.n_features_in_)]
        seeder = Seeder(block, check_random_state(self.random_state))
        ways = {"k-means++": seeder.spread_rows, "random": seeder.random_rows}
        if self.init not in ways:
            raise ValueError(f"init must be k-means++, random or a matrix, not {self.init!r}")
        return [ways[self.init](k) for _ in range(n_init)]

    @property
    def cluster_centers_(self) -> Array:
        (dense,) = allocate(self.centres_.shape, [np.float64], "use centres_, which is sparse")
        return self.centres_.toarray(out=dense)

    def predict(self, X: MatrixLike) -> Array:
        return self._closest(self._new_rows(X))[0]

    def transform(self, X: MatrixLike) -> Array:
        """Each row's distance to each centre; for a measure with no distance, its negated score."""
        scores = pairwise(self._new_rows(X), self.centres_, self.measure_, n_jobs=self.n_jobs)
        return self.measure_.to_loss(scores)

    def score(self, X: MatrixLike, y: object = None, sample_weight: Any = None) -> float:
        """The negated inertia of X; -inf if a row with terms is infinitely far from all centres."""
        rows = self._new_rows(X)
        scores, weights = self._closest(rows)[1], _weights(sample_weight, rows.shape[0])
        lost = np.isinf(scores) & (weights > 0) & (np.diff(rows.indptr) > 0)
        return -np.inf if lost.any() else -total_loss(self.measure_, scores, weights)[1]


def _weights(given: Any, n: int) -> Array:
    if given is None:
        return np.ones(n)
    given = np.full(n, given) if np.isscalar(given) else given
    weights = check_array(
        given, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weights.shape != (n,) or weights.min() < 0 or not weights.any():
        raise ValueError(f"sample_weight must be {n} weights, none negative and not all zero")
    return weights
