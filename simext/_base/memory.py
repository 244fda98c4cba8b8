"""Refusing results that cannot fit, before the system runs out of memory."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import DTypeLike

from simext._base.limits import allowed_bytes
from simext._matrix import Array

# Below this many bytes, asking the system would cost more than it could save.
SMALL = 1 << 26


def free_bytes() -> int:
    import psutil

    free = min(psutil.virtual_memory().available, allowed_bytes())
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            free = min(free, limit - process.memory_info().vms)
    return max(int(free), 0)


def allocate(shape: tuple[int, ...], dtypes: list[DTypeLike], advice: str) -> list[Array]:
    """One empty array for each type."""
    needed = math.prod(shape) * sum(np.dtype(dtype).itemsize for dtype in dtypes)
    if needed > SMALL and needed > free_bytes():
        size = " x ".join(f"{side:,}" for side in shape)
        raise MemoryError(
            f"a result of {size} needs {needed / 1e9:,.1f} GB, and "
            f"{free_bytes() / 1e9:,.1f} GB are free; {advice}"
        )
    return [np.empty(shape, dtype) for dtype in dtypes]
