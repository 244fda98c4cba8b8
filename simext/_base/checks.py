"""Checks of arguments that many functions take."""

from __future__ import annotations

import operator
import sys
from typing import Any


def check_k(k: Any, name: str = "k") -> int:
    if isinstance(k, bool) or not hasattr(k, "__index__") or k < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {k!r}")
    return min(operator.index(k), sys.maxsize)
