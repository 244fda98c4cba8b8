"""The stretch of a text that shows why a query found it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import chain, pairwise

import numpy as np

from simext._matrix import Array, Matrix
from simext.text._characters import TERMINAL_CODES
from simext.text._term_weights import TermWeights

# A snippet is two pieces in a row, about two lines of a terminal. Most pieces end at a space.
PIECE = re.compile(r".{1,80}(?: |$)|.{80}")
CUT = "…"


def snippets(
    weights: TermWeights,
    queries: Matrix,
    rows: Array,
    ids: Array,
    texts: Mapping[int, str],
    n_jobs: int | None,
) -> list[str]:
    """For query rows[i], the first stretch of texts[ids[i]] that has the most of its rare terms."""
    stretches = {number: _stretches(text) for number, text in texts.items()}
    long = {number: some for number, some in stretches.items() if len(some) > 1}
    ends = np.cumsum([0, *map(len, long.values())]).tolist()
    spans = dict(zip(long, pairwise(ends), strict=True))
    counts = weights.count(chain.from_iterable(long.values()), n_jobs)[0]
    owners = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    queries = queries.keep(queries.indices < len(weights.vocabulary))
    rarities, worth = weights.weighting.rarities(queries), np.zeros(counts.shape[1])

    def best(row: int, number: int) -> str:
        if number not in spans:
            return stretches[number][0]
        (first, last), terms = spans[number], slice(*queries.indptr[row : row + 2])
        values = slice(counts.indptr[first], counts.indptr[last])
        worth[queries.indices[terms]] = rarities[terms]
        totals = np.bincount(owners[values] - first, worth[counts.indices[values]], minlength=1)
        worth[queries.indices[terms]] = 0
        place = int(totals.argmax())
        return CUT * (place > 0) + long[number][place] + CUT * (place < last - first - 1)

    return list(map(best, rows.tolist(), ids.tolist()))


def _stretches(text: str) -> list[str]:
    pieces = PIECE.findall(" ".join(TERMINAL_CODES.sub("", text).split()))
    return [(one + other).rstrip() for one, other in pairwise(pieces)] or ["".join(pieces)]
