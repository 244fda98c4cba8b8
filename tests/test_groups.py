"""Groups of near-duplicates, and the results that they are made from."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.cluster import SpectralClustering
from sklearn.svm import LinearSVC

import simext
from simext import duplicate_groups


def listed(groups):
    return [group.tolist() for group in groups]


def clumps(seed, n=120):
    random = np.random.default_rng(seed)
    return (random.random((8, 12))[random.integers(8, size=n)] + random.random((n, 12)) / 2) ** 4


def by_scipy(distances, cut, method="average"):
    tree = hierarchy.linkage(squareform(distances, checks=False), method)
    labels = hierarchy.fcluster(tree, cut, "distance")
    groups = (np.flatnonzero(labels == label).tolist() for label in set(labels))
    return sorted(group for group in groups if len(group) > 1)


def test_duplicate_groups():
    X = np.eye(6)[[0, 1, 0, 2, 1, 0]]
    for linkage in ("single", "average"):
        for pairs in (simext.join(X, threshold=1), simext.join(X, None, "euclidean", threshold=0)):
            assert listed(duplicate_groups(pairs, linkage)) == [[0, 2, 5], [1, 4]]
        assert duplicate_groups(simext.join(np.eye(3), threshold=1), linkage) == []


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("loose", "cut"), [(0, 0.8), (0.5, 0.5), (0.85, 0.85), (0.8, 0.4)])
def test_average_linkage_is_scipys_with_unlisted_pairs_as_zero(seed, loose, cut):
    X = clumps(seed)
    scores = simext.pairwise(X)
    expected = by_scipy(1 - scores * (scores >= loose), 1 - cut)
    options = {} if loose == cut else {"threshold": cut}
    for Y in (None, X):  # the second lists each pair both ways, and each row with itself
        found = duplicate_groups(simext.join(X, Y, threshold=loose), "average", **options)
        assert listed(found) == expected and len(expected) > 1


def test_linkage_under_a_distance():
    X = clumps(0)
    distances = simext.pairwise(X, measure="euclidean")
    expected = by_scipy(np.where(distances <= 2.5, distances, 5), 2.5)
    for pairs in (
        simext.join(X, measure="euclidean", threshold=2.5),
        [simext.join(X, X, measure="euclidean", threshold=2.5)],
        simext.Index(X, "euclidean").join(threshold=2.5),
    ):
        assert listed(duplicate_groups(pairs, "average")) == expected and len(expected) > 3
        assert listed(duplicate_groups(pairs, threshold=1.5)) == by_scipy(distances, 1.5, "single")
    every = simext.join(X, measure="euclidean", threshold=np.inf)
    assert listed(duplicate_groups(every, "average", threshold=3)) == by_scipy(distances, 3)


def test_average_linkage_with_tied_scores():
    X = np.hstack([np.ones((300, 7)), np.eye(300)])
    pairs = simext.join(X, measure="jaccard", threshold=7 / 9)
    assert listed(duplicate_groups(pairs, "average")) == [list(range(300))]
    chain = simext.join(np.eye(2000, 2001) + np.eye(2000, 2001, 1), threshold=0.5)
    assert listed(duplicate_groups(chain, "average")) == [[i, i + 1] for i in range(0, 2000, 2)]


def test_bad_arguments():
    pairs = simext.join(np.eye(3), threshold=1)
    with pytest.raises(ValueError, match="single or average"):
        duplicate_groups(pairs, "ward")
    with pytest.raises(ValueError, match="NaN"):
        duplicate_groups(pairs, threshold=np.nan)


@pytest.mark.parametrize("linkage", ["single", "average"])
def test_a_join_of_two_lists_has_no_groups(linkage):
    X, texts = np.eye(3), ["red fox", "grey owl"]
    for pairs in (
        simext.join(X, X[::-1], threshold=1),
        simext.Index(X).join(X[::-1], threshold=1),
        simext.TextIndex(texts).join(texts[::-1], threshold=1),
    ):
        for given in (pairs, [pairs], pairs._replace(), pickle.loads(pickle.dumps(pairs))):
            with pytest.raises(ValueError, match="self-join"):
                duplicate_groups(given, linkage)


def test_scikit_learn_takes_pairs_as_a_matrix():
    X, labels = clumps(0, 40), np.arange(40) % 2
    matrix = simext.join(X, X, threshold=0.1).to_sparse()
    spectral = SpectralClustering(2, affinity="precomputed", random_state=0)
    for model in (spectral, LinearSVC(random_state=0)):
        model.fit(matrix, labels)
    assert len(set(spectral.labels_)) == 2
    assert_array_equal(model.predict(matrix), model.predict(matrix.toarray()))


def test_replace_keeps_what_pairs_know():
    pairs = simext.join([[1, 0], [1, 1], [9, 9]], measure="manhattan", threshold=2)
    doubled = pairs._replace(scores=2 * pairs.scores)
    assert doubled.to_sparse().toarray().tolist() == [[0, 2, 0], [0, 0, 0], [0, 0, 0]]
    assert (doubled.threshold, doubled.higher_is_closer) == (2, False)


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_long_tables(backend):
    X, Y = [[1, 0], [0, 2]], [[3, 0], [1, 1], [0, 4]]
    pairs, nearest = simext.join(X, Y, "dot", threshold=3), simext.top_k(X, Y, 2, "dot")
    assert type(pairs.to_frame(backend)).__module__.startswith(backend)
    assert pa.table(pairs.to_frame(backend)).to_pydict() == {
        "row": [0, 1],
        "column": [0, 2],
        "score": [3, 8],
    }
    assert pa.table(nearest.to_frame(backend)).to_pydict() == {
        "row": [0, 0, 1, 1],
        "rank": [1, 2, 1, 2],
        "column": [0, 1, 2, 1],
        "score": [3, 1, 8, 2],
    }


def test_pandas_refuses_results_that_it_would_transpose():
    pairs = simext.join(np.ones((3, 2)), threshold=1)
    for result in (pairs, simext.top_k(np.ones((3, 2)), k=1)):
        with pytest.raises(ValueError):
            pd.DataFrame(result)
    rows, columns, _ = pairs
    assert (rows.tolist(), columns.tolist()) == ([0, 0, 1], [1, 2, 2])
