"""Nearest-neighbour classification and graphs."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from simext._base.checks import check_k
from simext._index import Index
from simext._matrix import Array, Matrix, MatrixLike
from simext._measures import MeasureLike, as_measure
from simext._search.results import Neighbors
from simext._search.votes import WEIGHTS, choose_k, final_votes, vote_shares
from simext.estimators._base import FARTHEST, MeasureEstimator


class KNeighborsClassifier(ClassifierMixin, MeasureEstimator):
    """Classifies a row by a vote of its closest training rows, under any measure.

    A neighbour at the measure's no-overlap score does not vote, and a row with no voter gets the
    most common class. A tie goes to the class of the nearest tied neighbour.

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
        The training rows.

    Examples
    --------
    >>> model = KNeighborsClassifier(1, "jaccard").fit([[1, 1, 0], [0, 0, 1]], ["a", "b"])
    >>> model.predict([[0, 5, 0]]).tolist()
    ['a']
    """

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

    def fit(self, X: MatrixLike, y: Any) -> Self:
        if self.weights not in WEIGHTS:
            raise ValueError(f"weights must be one of {', '.join(WEIGHTS)}, not {self.weights!r}")
        rows, self._labels = self._labelled_rows(X, y)
        self.n_neighbors_ = choose_k(self.n_neighbors, rows.shape[0], "n_neighbors")
        self.index_ = Index(rows, self.measure, n_jobs=self.n_jobs)
        n_empty, measure = np.count_nonzero(np.diff(rows.indptr) == 0), self.index_.measure
        if n_empty and sparse.issparse(X) and measure.no_overlap_score(rows.shape[1]) is None:
            warnings.warn(
                f"{n_empty} training rows are empty, and under {measure} an empty row can be "
                "close to every other; if they are texts with no terms, leave them out",
                stacklevel=2,
            )
        return self

    def kneighbors(
        self, X: MatrixLike = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Array, Array] | Array:
        """(distances, indices) of each row's neighbours, closest first.

        A measure with no distance, such as dot, gives its negated scores. X=None gives each
        training row's neighbours among the others.
        """
        check_is_fitted(self)
        indices, scores = self._search(
            None if X is None else self._new_rows(X),
            self.n_neighbors_ if n_neighbors is None else n_neighbors,
        )
        return (self.index_.measure.to_loss(scores), indices) if return_distance else indices

    def _search(self, rows: Matrix | None, k: int) -> Neighbors:
        return self.index_.top_k(rows, k, n_jobs=self.n_jobs, progress=self.progress)

    def _votes(self, X: MatrixLike) -> Iterator[tuple[Array, Array]]:
        found = self._search(self._new_rows(X), self.n_neighbors_)
        return final_votes(self.index_, self._labels, found, self.weights)

    def predict(self, X: MatrixLike) -> Array:
        winners = np.concatenate([winners for winners, _ in self._votes(X)])
        return self.classes_[winners]

    def predict_proba(self, X: MatrixLike) -> Array:
        """Each class's share of the votes; with no voter, its share of the training rows."""
        return np.concatenate([vote_shares(*batch, self._labels) for batch in self._votes(X)])


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MeasureEstimator):
    """Turns rows into a sparse graph of distances, for estimators with metric="precomputed".

    As in scikit-learn, a row of the graph has n_neighbors + 1 entries, since a training row is
    its own neighbour. Distances come from the measure's `to_distance`, with infinity stored as
    1e15.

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
        self.index_ = Index(self._training_rows(X), self.measure, n_jobs=self.n_jobs)
        self.n_samples_fit_ = self._n_features_out = len(self.index_)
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
