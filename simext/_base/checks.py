"""Checks of arguments that many functions take."""

from __future__ import annotations

import operator
import sys
from typing import Any

import numpy as np

from simext._matrix import Array


def check_k(k: Any, name: str = "k") -> int:
    if isinstance(k, bool) or not hasattr(k, "__index__") or k < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {k!r}")
    return min(operator.index(k), sys.maxsize)


def check_row_weights(given: Any, n: int) -> Array:
    weights = np.asarray(1.0 if given is None else given, np.float64)
    weights = np.full(n, weights) if weights.ndim == 0 else weights
    if (
        weights.shape != (n,)
        or not (np.isfinite(weights) & (weights >= 0)).all()
        or not weights.any()
    ):
        raise ValueError(f"sample_weight must be {n} weights, none negative and not all zero")
    return weights
