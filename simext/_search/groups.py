"""Groups of near-duplicates."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from simext import _core
from simext._base.threads import run_blocks
from simext._matrix import Array
from simext._search.results import Pairs

# A mean of scores that all equal the threshold may be rounded to this much below it.
ROUNDING = 1e-12
# Stands for a strength of 0, which a sparse matrix would drop.
FAINTEST = 1e-200
# A rough cost in seconds, which only decides whether Ctrl-C is watched for.
PER_PAIR = 1e-7


def duplicate_groups(
    pairs: Pairs | list[Pairs], linkage: str = "single", *, threshold: float | None = None
) -> list[Array]:
    """The groups in a self-join's pairs, each rising, in order of their first rows.

    A row that is alone is in no group.

    Parameters
    ----------
    pairs : Pairs
        Or a list of parts, as from `simext.dask.join`.
    linkage : "single" or "average"
        "single" gives the connected groups, in which two rows may be linked only by a chain.
        "average" merges the two groups of best mean score, for as long as that reaches the
        threshold. A pair that is not listed counts as 0, or under a distance as twice the join's
        threshold.
    threshold : float, optional
        By default the join's. With a looser join and the threshold here, pairs that just miss it
        count for what they are.

    Examples
    --------
    >>> from simext import join
    >>> pairs = join([[9, 0], [9, 2], [9, 6], [0, 1]], threshold=0.9)
    >>> [group.tolist() for group in duplicate_groups(pairs)]
    [[0, 1, 2]]
    >>> [group.tolist() for group in duplicate_groups(pairs, linkage="average")]
    [[0, 1]]
    """
    if linkage not in ("single", "average"):
        raise ValueError(f"linkage must be single or average, not {linkage!r}")
    if threshold is not None and math.isnan(threshold):
        raise ValueError("threshold must be a number, not NaN")
    if isinstance(pairs, list):
        pairs = Pairs.stack(pairs)
    if not pairs.self_join:
        raise ValueError(
            "groups need the pairs of a self-join, but these join two lists of rows; to group "
            "both, put them in one list and join that with itself"
        )
    if not len(pairs.rows):
        return []
    if linkage == "single":
        labels = _connected(pairs, threshold)
    else:
        labels = average_linkage(*strengths(pairs, threshold), np.ones(pairs.shape[0]))
    members = np.flatnonzero(np.bincount(labels)[labels] > 1)
    members = members[np.argsort(labels[members], kind="stable")]
    groups = np.split(members, np.flatnonzero(np.diff(labels[members])) + 1) if len(members) else []
    return sorted(groups, key=lambda group: group[0])


def _connected(pairs: Pairs, threshold: float | None) -> Array:
    from scipy.sparse.csgraph import connected_components

    rows, columns, scores = pairs
    if threshold is not None:
        sign = 1 if pairs.higher_is_closer else -1
        close = sign * scores >= sign * threshold - ROUNDING * abs(threshold)
        rows, columns = rows[close], columns[close]
    links = sparse.coo_array((np.ones(len(rows), bool), (rows, columns)), shape=pairs.shape)
    return connected_components(links, directed=False)[1]


def strengths(pairs: Pairs, threshold: float | None) -> tuple[sparse.csr_array, float]:
    """A symmetric matrix of how much closer each pair is than an unlisted one, and the threshold
    on that scale. A pair that is listed both ways has the closer of its scores.
    """
    sign = 1 if pairs.higher_is_closer else -1
    rows, columns, scores = (array[np.isfinite(pairs.scores)] for array in pairs)
    closeness = sign * scores
    if pairs.threshold is not None and math.isfinite(pairs.threshold):
        loosest = sign * pairs.threshold
    else:
        loosest = closeness.min() if len(closeness) else 0
    # Two rows that are each within some distance of a third are within twice that of each other.
    unlisted = min(2 * loosest, 0)
    strength = np.maximum(closeness - unlisted, FAINTEST)
    listed = sparse.csr_array((strength, (rows, columns)), shape=pairs.shape)
    return listed.maximum(listed.T), (loosest if threshold is None else sign * threshold) - unlisted


def average_linkage(graph: sparse.csr_array, least: float, sizes: Array) -> Array:
    """The lowest row of each row's group, where row i stands for sizes[i] identical ones."""
    indptr, ends = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
    totals = graph.data * (np.repeat(sizes, np.diff(indptr)) * sizes[ends])

    def merge(_begin: int, _end: int, cancel: Array | None) -> Array:
        return _core.average_linkage(
            indptr, ends, totals, sizes.astype(np.float64), least - ROUNDING * abs(least), cancel
        )

    return run_blocks(merge, 1, PER_PAIR * len(ends), 1)[0]
