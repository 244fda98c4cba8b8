"""The one check of class labels. It needs no scikit-learn."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from simext._matrix import Array


def encode_labels(y: Any, n_rows: int | None = None) -> tuple[Array, Array]:
    """The sorted classes, and each label's place among them. A one-column table is accepted."""
    labels = _as_array(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array of labels, not one of shape {labels.shape}")
    _check_length(labels, n_rows)
    if labels.dtype == object:
        return _encode_objects(labels, keep_objects=hasattr(y, "__array__"))
    if labels.dtype.kind in "fc":
        _refuse(labels, ~np.isfinite(labels), "y contains NaN or infinity")
        _refuse(labels, labels != labels.real.round(), "Unknown label type: continuous")
    return np.unique(labels, return_inverse=True)


def encode_targets(y: Any, n_rows: int) -> tuple[Array, Array]:
    """As `encode_labels`, but a table of 0 and 1 with several columns is multi-label.

    Its classes are the column numbers, and it comes back as a boolean table.
    """
    table = _as_array(y)
    if table.ndim != 2 or table.shape[1] < 2:
        return encode_labels(y, n_rows)
    _check_length(table, n_rows)
    if not set(table.ravel().tolist()) <= {0, 1}:
        raise ValueError(
            "y with several columns must hold only 0 and 1, a column for each label; "
            "scikit-learn's MultiLabelBinarizer makes one"
        )
    return np.arange(table.shape[1]), table.astype(bool)


def _as_array(y: Any) -> Array:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if sparse.issparse(y):
        return y.toarray()
    # As objects, since NumPy would turn a NaN among strings into the string "nan".
    return np.asarray(y) if hasattr(y, "__array__") else np.array(y, object)


def _check_length(labels: Array, n_rows: int | None) -> None:
    if n_rows is not None and len(labels) != n_rows:
        raise ValueError(f"y needs a label for each of the {n_rows} rows, and has {len(labels)}")


def _refuse(labels: Array, bad: Array, cause: str) -> None:
    if bad.any():
        place = int(bad.argmax())
        raise ValueError(f"{cause}: y[{place}] is {labels[place]!s:.40}, which is not a class")


def _encode_objects(labels: Array, keep_objects: bool) -> tuple[Array, Array]:
    items = labels.tolist()
    kinds = set(map(type, items))
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        numbers = np.array(items)
        return encode_labels(numbers.astype(float) if numbers.dtype == object else numbers)
    if not all(issubclass(kind, str) for kind in kinds):
        present = [isinstance(one, str | Real | np.bool_) and one == one for one in items]
        _refuse(labels, ~np.array(present), "Unknown label type, or a missing label (NaN)")
        raise ValueError("y mixes strings and numbers; make its labels all of one kind")
    places = {name: place for place, name in enumerate(sorted(set(items)))}
    codes = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    return np.array(list(places), object if keep_objects else str), codes
