"""What the estimators that take matrices have in common."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from simext._matrix import Array, Matrix, MatrixLike, as_matrix
from simext._measures import MeasureLike, as_measure

# The core finds NaN and infinity as it copies the rows, so scikit-learn need not look.
CHECKS = {"accept_sparse": ["csr", "csc", "coo"], "ensure_all_finite": False}
# scikit-learn refuses infinite distances, and squares finite ones in float32.
FARTHEST = 1e15


class MeasureEstimator(BaseEstimator):
    measure: MeasureLike

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        with suppress(ValueError, TypeError):  # a bad measure is for fit to report
            tags.input_tags.positive_only = not as_measure(self.measure).allows_negative
        return tags

    def _training_rows(self, X: MatrixLike) -> Matrix:
        return as_matrix(validate_data(self, _not_texts(X), **CHECKS))

    def _labelled_rows(self, X: MatrixLike, y: Any) -> tuple[Matrix, Array]:
        """Sets classes_, and gives each row's class as its place there."""
        X, y = validate_data(self, _not_texts(X), y, **CHECKS)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return as_matrix(X), labels

    def _new_rows(self, X: MatrixLike) -> Matrix:
        check_is_fitted(self)
        return as_matrix(validate_data(self, _not_texts(X), reset=False, **CHECKS))


def _not_texts(X: MatrixLike) -> MatrixLike:
    """scikit-learn would advise reshaping them."""
    if isinstance(X, list | tuple) and X and isinstance(X[0], str):
        raise ValueError("X must be a matrix, not texts; put a TextVectorizer first")
    return X
