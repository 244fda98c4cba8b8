"""Nearest-neighbour classification and graphs."""

from __future__ import annotations

from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from simext._base.checks import check_k
from simext._base.public import public
from simext._matrix import Array, MatrixLike
from simext._measures import MeasureLike, as_measure
from simext._search.votes import Voters, check_weights, choose_k, elect, vote_shares
from simext.estimators._base import FARTHEST, MeasureEstimator, are_points


@public
class KNeighborsClassifier(ClassifierMixin, MeasureEstimator):
    """Classifies a row by a vote of its closest training rows, under any measure.

    An empty training row is nobody's neighbour, and a neighbour at the measure's no-overlap score
    does not vote. A row that shares no term with any training row gets the most common class. A
    tie goes to the class of the nearest tied neighbour. In a dense array that is at least a tenth
    filled, euclidean and manhattan take a row of zeros for the origin, a point like any other.

    `y` may be a table of 0 and 1 with a column for each label. A row then gets each label that
    has most of its votes.

    Parameters
    ----------
    n_neighbors : int or "auto"
        "auto" is the square root of the number of training rows, up to 30.
    measure : str or Measure
    weights : "rank" or "uniform"
        "rank" gives the i-th neighbour a vote of 1 / √i.
    n_jobs : int, optional
    progress : bool

    Attributes
    ----------
    classes_ : array
    n_neighbors_ : int
    index_ : Index
        The training rows that can be neighbours, with their row numbers as ids.

    Examples
    --------
    >>> model = KNeighborsClassifier(1, "jaccard").fit([[1, 1, 0], [0, 0, 1]], ["a", "b"])
    >>> model.predict([[0, 5, 0]]).tolist()
    ['a']
    """

    _terms: tuple[Array, Array] | None = None  # pickles made by 0.1.0 have none

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        measure: MeasureLike = "cosine",
        weights: str = "rank",
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.measure = measure
        self.weights = weights
        self.n_jobs = n_jobs
        self.progress = progress

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: MatrixLike, y: Any) -> Self:
        check_weights(self.weights)
        choose_k(self.n_neighbors, 1, "n_neighbors")
        rows, self._labels = self._labelled_rows(X, y, multi_label=True)
        self.index_, self._terms = Voters.of(rows, self.measure, self.n_jobs, are_points(X, rows))
        return self

    @property
    def n_neighbors_(self) -> int:
        return choose_k(self.n_neighbors, len(self.index_), "n_neighbors")

    def kneighbors(
        self, X: MatrixLike = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Array, Array] | Array:
        """(distances, indices) of each row's neighbours, closest first.

        A measure with no distance, such as dot, gives its negated scores. X=None gives each
        training row's neighbours among the others.
        """
        check_is_fitted(self)
        k = self.n_neighbors_ if n_neighbors is None else check_k(n_neighbors, "n_neighbors")
        search = partial(self.index_.top_k, n_jobs=self.n_jobs, progress=self.progress)
        indices, scores = search(None if X is None else self._new_rows(X), k)
        if X is None and len(indices) < len(self._labels):
            # The empty rows are not in the index, and all have the same neighbours.
            lines = np.full(len(self._labels), len(indices))
            lines[self.index_.ids] = np.arange(len(indices))
            empty = search(sparse.csr_array((1, self.n_features_in_)), k)
            indices, scores = (
                np.vstack([found, more[:, : found.shape[1]]])[lines]
                for found, more in zip((indices, scores), empty, strict=True)
            )
        return (self.index_.measure.to_loss(scores), indices) if return_distance else indices

    def _voters_of(self, X: MatrixLike) -> Array:
        rows = self._new_rows(X)
        return (
            Voters(self.index_, self._terms)
            .search(rows, self.n_neighbors_, n_jobs=self.n_jobs, progress=self.progress)
            .indices
        )

    def predict(self, X: MatrixLike) -> Array:
        neighbors = self._voters_of(X)
        if self._labels.ndim == 2:
            return (vote_shares(neighbors, self._labels, self.weights) > 0.5).astype(int)
        return self.classes_[elect(neighbors, self._labels, self.weights)[0]]

    def predict_proba(self, X: MatrixLike) -> Array | list[Array]:
        """Each class's share of the votes; with no voter, its share of the training rows.

        For multi-label `y`, a list with each label's shares against and for, as in scikit-learn.
        """
        shares = vote_shares(self._voters_of(X), self._labels, self.weights)
        return shares if self._labels.ndim == 1 else [np.c_[1 - one, one] for one in shares.T]


@public
class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MeasureEstimator):
    """Turns rows into a sparse graph of distances, for estimators with metric="precomputed".

    As in scikit-learn, a row of the graph has n_neighbors + 1 entries, since a training row is
    its own neighbour. Distances come from the measure's `to_distance`, with infinity stored as
    1e15. An empty training row is nobody's neighbour, as in `KNeighborsClassifier`.

    Parameters
    ----------
    n_neighbors : int
    measure : str or Measure
        One without a distance, such as dot, is refused.
    n_jobs : int, optional
    progress : bool

    Examples
    --------
    >>> graph = KNeighborsTransformer(1, "manhattan").fit_transform([[0], [2], [7]])
    >>> graph.toarray().tolist()
    [[0.0, 2.0, 0.0], [2.0, 0.0, 0.0], [0.0, 5.0, 0.0]]
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        measure: MeasureLike = "cosine",
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.measure = measure
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        check_k(self.n_neighbors, "n_neighbors")
        as_measure(self.measure).to_distance([])
        rows = self._training_rows(X)
        self.index_ = Voters.of(rows, self.measure, self.n_jobs, are_points(X, rows)).rows
        self.n_samples_fit_ = self._n_features_out = rows.shape[0]
        return self

    def transform(self, X: MatrixLike) -> sparse.csr_matrix:
        rows = self._new_rows(X)
        indices, scores = self.index_.top_k(
            rows, self.n_neighbors + 1, n_jobs=self.n_jobs, progress=self.progress
        )
        distances = np.minimum(self.index_.measure.to_distance(scores), FARTHEST)
        indptr = np.arange(len(indices) + 1) * indices.shape[1]
        return sparse.csr_matrix(
            (distances.ravel(), indices.ravel(), indptr), shape=(len(indices), self.n_samples_fit_)
        )
