"""Lists of blocks on a cluster: their sizes, their statistics, and merging what they give."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from dask import delayed
from distributed import Future

from simext._matrix import MatrixLike, as_matrix
from simext._measures import Measure

FAN_IN = 8


def check_blocks(blocks: Any, name: str) -> None:
    if not (isinstance(blocks, Sequence) and blocks and all(isinstance(b, Future) for b in blocks)):
        raise TypeError(
            f"{name} must be a list of futures, as client.submit or client.scatter give"
        )


def survey(blocks: Sequence[Future], name: str) -> tuple[list[int], int]:
    """Each block's first row, then the number of rows; and the blocks' width."""
    check_blocks(blocks, name)
    client = blocks[0].client
    shapes = client.gather(client.map(np.shape, list(blocks)))
    if any(len(shape) != 2 for shape in shapes):
        raise ValueError(f"each block of {name} must be a matrix; for texts, use TextVectorizer")
    heights, widths = zip(*shapes, strict=True)
    if len(set(widths)) > 1:
        raise ValueError(f"the blocks of {name} differ in width: {sorted(set(widths))} columns")
    return np.cumsum([0, *heights]).tolist(), widths[0]


def _observe(measure: Measure, block: MatrixLike) -> Measure:
    return measure.observing(as_matrix(block))


def with_statistics(measure: Measure, blocks: Sequence[Future]) -> Any:
    """Blocks are counted one after another, which gives the bits that one machine would."""
    fitted = delayed(measure, traverse=False)
    for block in blocks if measure.needs_statistics and measure.statistics is None else ():
        fitted = delayed(_observe)(fitted, block)
    return fitted


def merge_tree(merge: Callable[[list[Any]], Any], parts: list[Any]) -> Any:
    """Merges neighbouring parts, so that their order is kept."""
    while len(parts) > 1:
        parts = [delayed(merge)(parts[i : i + FAN_IN]) for i in range(0, len(parts), FAN_IN)]
    return parts[0]
