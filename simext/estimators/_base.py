"""What the estimators that take matrices have in common."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from simext._base.labels import encode_labels, encode_targets
from simext._matrix import Array, Matrix, MatrixLike, as_matrix, from_frame
from simext._measures import MeasureLike, as_measure

# The core finds NaN and infinity as it copies the rows, so scikit-learn need not look.
CHECKS = {"accept_sparse": ["csr", "csc", "coo"], "ensure_all_finite": False}
# scikit-learn refuses infinite distances, and squares finite ones in float32.
FARTHEST = 1e15
# A dense array with fewer of its cells filled than this share is taken for rows of terms.
FILLED_BY_POINTS = 0.1


class MeasureEstimator(BaseEstimator):
    measure: MeasureLike

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        with suppress(ValueError, TypeError):  # a bad measure is for fit to report
            tags.input_tags.positive_only = not as_measure(self.measure).allows_negative
        return tags

    def _training_rows(self, X: MatrixLike) -> Matrix:
        return self._checked(X, reset=True)

    def _labelled_rows(
        self, X: MatrixLike, y: Any, multi_label: bool = False
    ) -> tuple[Matrix, Array]:
        """Sets classes_, and gives each row's class as its place there, or a table of booleans."""
        rows = self._training_rows(X)
        encode = encode_targets if multi_label else encode_labels
        self.classes_, labels = encode(y, rows.shape[0])
        if labels.ndim == 1 and len(getattr(y, "shape", ())) == 2:
            column_or_1d(labels[:, None], warn=True)  # as scikit-learn's rules demand
        return rows, labels

    def _new_rows(self, X: MatrixLike) -> Matrix:
        check_is_fitted(self)
        return self._checked(X, reset=False)

    def _checked(self, X: MatrixLike, reset: bool) -> Matrix:
        if isinstance(X, list | tuple) and X and isinstance(X[0], str):
            # scikit-learn would advise reshaping them.
            raise ValueError("X must be a matrix, not texts; put a TextVectorizer first")
        values = check_array(from_frame(X), estimator=self, input_name="X", **CHECKS)
        validate_data(self, X, reset=reset, skip_check_array=True)  # its width and column names
        return as_matrix(values)


def are_points(X: MatrixLike, rows: Matrix) -> bool:
    """Whether X holds coordinates, where a row of zeros is the origin and not an empty text."""
    filled = len(rows.values) / (rows.shape[0] * rows.shape[1])
    return filled >= FILLED_BY_POINTS and not sparse.issparse(from_frame(X))
