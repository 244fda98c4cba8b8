"""Estimators that keep one centre for each cluster or class."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import (
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from simext._base.checks import check_row_weights
from simext._base.memory import allocate
from simext._base.public import public
from simext._index import Index
from simext._kmeans.centres import Members, choose_rule
from simext._kmeans.fit import Settings, fit, warn_of_empty_clusters
from simext._kmeans.lloyd import total_loss
from simext._matrix import Array, Matrix, MatrixLike
from simext._measures import MeasureLike, as_measure
from simext._search.functions import pairwise, top_k
from simext._search.votes import NOBODY, Voters, commonest
from simext.estimators._base import MeasureEstimator, are_points


@public
class CentroidClassifier(ClassifierMixin, MeasureEstimator):
    """Gives a row the class with the closest centre.

    A row that shares no term with any centre gets the most common class, and an empty centre is
    nobody's closest, as in `KNeighborsClassifier`.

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

    _voters: tuple[Any, ...] | None = None  # pickles made by 0.1.0 have none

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
        centres = members.centres(labels, len(self.classes_))
        self.centres_, self._default = centres.to_scipy(), commonest(labels)
        self._voters = tuple(Voters.of(centres, self.measure_, self.n_jobs, are_points(X, rows)))
        return self

    def _winners(self, rows: Matrix) -> Array:
        voters = Voters(*self._voters or [Index(self.centres_, self.measure_)])
        closest = voters.search(rows, 1, n_jobs=self.n_jobs).indices[:, 0]
        return np.where(closest == NOBODY, self._default, closest)

    def predict(self, X: MatrixLike) -> Array:
        winners = self._winners(self._new_rows(X))
        return self.classes_[winners]

    def decision_function(self, X: MatrixLike) -> Array:
        """Each row's score with each centre, negated for a distance. The predicted one is highest.

        With two classes it is one number a row: the second's lead over the first.
        """
        rows = self._new_rows(X)
        scores = pairwise(rows, self.centres_, self.measure_, n_jobs=self.n_jobs)
        # Infinity counts as twice the row's largest score, since a huge one defeats calibration.
        limits = 2 * np.max(
            abs(scores), axis=1, where=np.isfinite(scores), initial=1, keepdims=True
        )
        scores = np.clip(self.measure_.sign * scores, -limits, limits)
        # Ties, and rows with no terms, are settled by one ulp.
        winners = np.arange(len(scores)), self._winners(rows)
        won = scores[winners]
        np.minimum(scores, np.nextafter(won, -np.inf)[:, None], out=scores)
        scores[winners] = won
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores


@public
class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, MeasureEstimator):
    """k-means under any measure. One seed gives one result at any number of threads.

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" counts the communities in the rows' neighbour graph, up to 100.
    measure : str or Measure
    init : "auto", "graph", "k-means++", "random" or a matrix of centres
        "graph" starts from a spectral clustering of the neighbour graph. "auto" is that, or
        "k-means++" for rows that are at least half filled, which are not text.
    n_init : int or "auto"
        Starts, of which the one with the least inertia is kept. "auto" is 1 from the graph or
        from given centres, and otherwise 3.
    max_iter : int
        The most passes in a start. The best pass is kept, which need not be the last.
    tol : float
        A start ends when no more than this share of the rows' weight changes cluster.
    random_state : int, RandomState or None
    centre : str
        "auto" is the rule that suits the measure, and "mean" the plain mean.
    bottleneck : bool
        Ends by moving rows one at a time under the information bottleneck, which reads only which
        terms a row has. A row's centre need not then be its closest, so `predict` may differ from
        `labels_`.
    n_jobs : int, optional
    progress : bool

    Attributes
    ----------
    labels_ : array
    n_clusters_ : int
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

    bottleneck = False  # for pickles made by 0.1.0

    def __init__(
        self,
        n_clusters: int | str = 8,
        measure: MeasureLike = "cosine",
        *,
        init: str | MatrixLike = "auto",
        n_init: int | str = "auto",
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: Any = None,
        centre: str = "auto",
        bottleneck: bool = False,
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
        self.bottleneck = bottleneck
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: MatrixLike, y: object = None, sample_weight: Any = None) -> Self:
        rows = self._training_rows(X)
        settings = Settings(**{name: getattr(self, name) for name in Settings._fields})
        measure = as_measure(self.measure).fitted(rows)
        weights = check_row_weights(sample_weight, rows.shape[0])
        found = fit(rows, measure, settings, check_random_state(self.random_state), weights)
        warn_of_empty_clusters(found.sizes, measure, ConvergenceWarning)
        self.measure_, self.centres_ = measure, found.centres.to_scipy()
        self.labels_, self.inertia_, self.n_iter_ = found.labels, found.inertia, found.n_iter
        self._n_features_out = len(found.sizes)
        return self

    @property
    def n_clusters_(self) -> int:
        return self.centres_.shape[0]

    def _closest(self, rows: Matrix) -> tuple[Array, Array]:
        labels, scores = top_k(rows, self.centres_, 1, self.measure_, n_jobs=self.n_jobs)
        return labels[:, 0], scores[:, 0]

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
        scores, weights = self._closest(rows)[1], check_row_weights(sample_weight, rows.shape[0])
        lost = np.isinf(scores) & (weights > 0) & (np.diff(rows.indptr) > 0)
        return -np.inf if lost.any() else -total_loss(self.measure_, scores, weights)[1]
