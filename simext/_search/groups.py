"""Groups of near-duplicates."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from simext._matrix import Array
from simext._search.results import Pairs


def duplicate_groups(pairs: Pairs | list[Pairs]) -> list[Array]:
    """The connected groups in a self-join's pairs, each rising, in order of their first rows.

    A row that is in no pair is in no group. Two rows of a group may be linked only by a chain.
    The pairs may come in a list of parts, as they do from `simext.dask.join`.

    >>> from simext import join
    >>> pairs = join([[1, 0], [0, 1], [2, 0], [5, 5]], threshold=0.99)
    >>> [group.tolist() for group in duplicate_groups(pairs)]
    [[0, 2]]
    """
    from scipy.sparse.csgraph import connected_components

    if isinstance(pairs, list):
        pairs = Pairs.stack(pairs)
    if not pairs.self_join:
        raise ValueError(
            "groups need the pairs of a self-join, but these join two lists of rows; to group "
            "both, put them in one list and join that with itself"
        )
    links = sparse.coo_array((np.ones(len(pairs.rows), bool), pairs[:2]), shape=pairs.shape)
    labels = connected_components(links, directed=False)[1]
    members = np.flatnonzero(np.bincount(labels)[labels] > 1)
    members = members[np.argsort(labels[members], kind="stable")]
    groups = np.split(members, np.flatnonzero(np.diff(labels[members])) + 1) if len(members) else []
    return sorted(groups, key=lambda group: group[0])
