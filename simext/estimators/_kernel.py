"""A support vector machine whose kernel is a similarity."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from simext._base.checks import check_k, check_row_weights
from simext._base.public import public
from simext._matrix import Array, MatrixLike, as_matrix
from simext._measures import MeasureLike, as_measure
from simext._search.functions import paired
from simext._svm.blocks import BLOCK, check_kernel, decide_by_scores, solve_in_blocks
from simext._svm.costs import ClassWeight, Costs, check_positive
from simext._svm.embedding import embed, used_columns
from simext._svm.linear import Problem, Weights, solve
from simext.estimators._base import MeasureEstimator

# Rows that fit in one block are solved this finely, in double precision, which costs them little.
SMALL_TOLERANCE = 1e-11


@public
class KernelClassifier(ClassifierMixin, MeasureEstimator):
    """Classifies a row by its similarity to the training rows, each with a weight that is learnt.

    It is a support vector machine for each class against the rest, with the squared hinge loss and
    the measure plus 1 as its kernel. Under "dot" that is scikit-learn's LinearSVC. `y` may be a
    table of 0 and 1 with a column for each label.

    Parameters
    ----------
    measure : str or Measure
        A symmetric similarity. Cosine, dot and isc train in time linear in the data. The others
        take time quadratic in the rows, of which there may be 50,000, and cache up to 0.5 GB.
    C : float
        What a mistake on a training row costs. Lower values give a smoother model.
    class_weight : dict or "balanced", optional
        Multiplies C for each class's rows, as in LinearSVC.
    tol : float
        Training stops when no training row's decision is further than this from its optimum.
    max_iter : int
        The most passes over the rows.
    n_jobs : int, optional
    progress : bool

    Attributes
    ----------
    classes_ : array
    measure_ : Measure
    support_ : array
        The training rows that have a weight.
    support_vectors_ : sparse matrix
        Those rows.
    dual_coef_ : sparse matrix
        Their weights, with a line for each class, or one line for the second of two classes.
    intercept_ : array
    n_iter_ : int

    Examples
    --------
    >>> model = KernelClassifier("jaccard").fit([[1, 1, 0], [0, 0, 1]], ["a", "b"])
    >>> model.predict([[0, 5, 0]]).tolist()
    ['a']
    """

    _weights: Weights | None = None  # made when first needed, and never pickled

    def __init__(
        self,
        measure: MeasureLike = "cosine",
        C: float = 1.0,
        *,
        class_weight: ClassWeight = None,
        tol: float = 1e-3,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.measure = measure
        self.C = C
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.progress = progress

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_weights"}

    def fit(self, X: MatrixLike, y: Any, sample_weight: Any = None) -> Self:
        measure = as_measure(self.measure)
        check_kernel(measure)
        tolerance, max_passes = check_positive(self.tol, "tol"), check_k(self.max_iter, "max_iter")
        rows, labels = self._labelled_rows(X, y, multi_label=True)
        self.measure_ = measure.fitted(rows)
        paired(rows, rows, self.measure_, n_jobs=self.n_jobs)  # the core checks the rows
        weights = check_row_weights(sample_weight, rows.shape[0])
        costs = Costs.of(labels, self.classes_, self.C, self.class_weight, weights)
        small = rows.shape[0] <= BLOCK
        self._multi_label, self._weights, self._columns = labels.ndim == 2, None, None
        if measure.embedding and not small:
            self._columns = used_columns(rows)
            problem = Problem(embed(rows, measure, self._columns), costs, 1, tolerance, max_passes)
            (solution,) = solve([problem], self.n_jobs, self.progress)
        else:
            aim = min(tolerance, SMALL_TOLERANCE) if small else tolerance
            solution = solve_in_blocks(
                rows, self.measure_, costs, aim, max_passes, self.n_jobs, self.progress
            )
        if solution.violation > tolerance:
            warnings.warn(
                f"training did not converge in {max_passes:,} passes; scale the rows, lower C, or "
                "raise max_iter",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.support_, self.n_iter_ = np.unique(solution.duals.indices), solution.n_passes
        self.support_vectors_ = rows.to_scipy()[self.support_]
        self.dual_coef_ = sparse.csr_array(solution.duals.T, dtype=np.float64)[:, self.support_]
        self.intercept_ = self.dual_coef_.sum(axis=1)
        return self

    def decision_function(self, X: MatrixLike) -> Array:
        """A column for each class, or for two classes one number, above 0 for the second."""
        rows, support = self._new_rows(X), as_matrix(self.support_vectors_)
        duals = self.dual_coef_.T
        if self._columns is None:
            decisions = decide_by_scores(rows, support, self.measure_, duals, self.n_jobs)
        else:
            paired(rows, rows, self.measure_, n_jobs=self.n_jobs)
            if self._weights is None:
                self._weights = Weights(
                    embed(support, self.measure_, self._columns), duals, 1, self.n_jobs
                )
            decisions = self._weights.decide(embed(rows, self.measure_, self._columns), self.n_jobs)
        return decisions[:, 0] if decisions.shape[1] == 1 else decisions

    def predict(self, X: MatrixLike) -> Array:
        decisions = self.decision_function(X)
        if self._multi_label:
            return (decisions > 0).astype(int)
        return self.classes_[
            decisions.argmax(axis=1) if decisions.ndim == 2 else 1 * (decisions > 0)
        ]
