"""Groups of near-duplicates."""

import numpy as np

import simext


def test_duplicate_groups():
    X = np.eye(6)[[0, 1, 0, 2, 1, 0]]
    assert [g.tolist() for g in simext.duplicate_groups(simext.join(X, threshold=1))] == [
        [0, 2, 5],
        [1, 4],
    ]
    assert simext.duplicate_groups(simext.join(np.eye(3), threshold=1)) == []
