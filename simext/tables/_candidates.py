"""Finding the pairs of records that are worth scoring, within the blocks that `equal` makes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simext import _core
from simext._base.threads import progress_bar
from simext._matrix import Array
from simext._measures import as_measure
from simext._search.functions import pairwise, top_k
from simext.tables._records import Records

# Blocks of up to this many records are packed together, about this many records to a pack, and all
# of a pack's pairs are scored at once. That costs about as much as setting up one search.
PACK = 256


class Links(NamedTuple):
    """Pairs of records, or of rows, with their scores."""

    a: Array
    b: Array
    scores: Array

    def take(self, wanted: Array) -> Links:
        return Links(self.a[wanted], self.b[wanted], self.scores[wanted])

    @staticmethod
    def stack(parts: list[Links]) -> Links:
        none = Links(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        return Links(*map(np.concatenate, zip(none, *parts, strict=True)))


def nearest(records: Records, queries: Array, targets: Array, n: int, progress: bool) -> Links:
    """Each query's n nearest targets in its block by n-grams: together, and best first."""
    measure, parts = as_measure(records.searched_by), []
    packs = list(_packs(records.block, queries, targets))
    with progress_bar(progress and len(packs) > 1, len(queries), "rows") as advance:
        for asked, searched in packs:
            X, Y = records.matrix[asked], records.matrix[searched]
            own, other = records.block[asked], records.block[searched]
            if own[0] == own[-1]:
                shown = progress and len(packs) == 1
                places, scores = top_k(X, Y, n, measure, n_jobs=records.n_jobs, progress=shown)
            else:
                scores = pairwise(X, Y, measure, n_jobs=1)
                places = np.empty((len(asked), min(n, len(searched))), np.int64)
                closeness = np.where(own[:, None] == other, measure.sign * scores, -np.inf)
                _core.select(closeness, places.shape[1], places)
                scores = np.take_along_axis(scores, places, 1)
            found = Links(asked.repeat(places.shape[1]), searched[places].ravel(), scores.ravel())
            parts.append(found.take((own[:, None] == other[places]).ravel()))
            advance(len(asked))
    return Links.stack(parts)


def _packs(block: Array, queries: Array, targets: Array) -> Iterator[tuple[Array, Array]]:
    """The queries and targets of one large block or of several small ones, in order of block."""
    asked, searched = (np.bincount(block[x], minlength=len(block)) for x in (queries, targets))
    sizes = np.where((asked > 0) & (searched > 0), asked + searched, 0)
    # A large block starts a pack, and is so large that the next block starts another.
    before = np.cumsum(sizes) - sizes
    starts = (np.diff(before // PACK, prepend=-1) > 0) | (sizes > PACK)
    pack = np.cumsum(starts)

    def split(members: Array) -> list[Array]:
        members = members[sizes[block[members]] > 0]
        members = members[np.argsort(block[members], kind="stable")]
        return np.split(members, np.flatnonzero(np.diff(pack[block[members]])) + 1)

    if sizes.any():
        yield from zip(split(queries), split(targets), strict=True)
