"""The estimators that take matrices."""

import pickle
from collections import Counter

import numpy as np
import pytest
from brute_force import random_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster, neighbors
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_pickles import private_paths

import simext
from simext._base.labels import encode_labels
from simext._matrix import as_matrix
from simext._search.votes import Voters, winners_at

X = random_rows(900, 300, 25, 0)
X = sparse.csr_matrix(X[np.unique(X.sum(axis=1), return_index=True)[1][1:]])  # distinct rows
X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
LABELS = np.arange(X.shape[0]) % 2


def expected_failures(estimator):
    reason = "random first centres differ between weighted and repeated rows, as in scikit-learn"
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return (
        dict.fromkeys(names, reason)
        if isinstance(estimator, simext.KMeans) and estimator.n_clusters > 2
        else {}
    )


@parametrize_with_checks(
    [
        simext.KNeighborsClassifier(),
        simext.KNeighborsClassifier(3, "weighted_jaccard", "uniform"),
        simext.KNeighborsTransformer(),
        simext.CentroidClassifier(),
        simext.KMeans(),
        simext.KMeans(2, "euclidean"),
    ],
    expected_failed_checks=expected_failures,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_rules(estimator, check):
    check(estimator)


# ---- Neighbours ----


@pytest.mark.parametrize("measure", ["euclidean", "manhattan"])
def test_neighbours_equal_scikit_learn(measure):
    train, test = X[:600], X[600:]
    ours = simext.KNeighborsClassifier(7, measure, "uniform").fit(train, LABELS[:600])
    theirs = neighbors.KNeighborsClassifier(7, metric=measure).fit(train, LABELS[:600])
    assert_allclose(ours.predict_proba(test), theirs.predict_proba(test))
    assert_allclose(ours.kneighbors()[0], theirs.kneighbors()[0])
    graph = simext.KNeighborsTransformer(4, measure).fit(train).transform(test)
    assert_allclose(
        graph.toarray(),
        neighbors.KNeighborsTransformer(n_neighbors=4, metric=measure)
        .fit(train)
        .transform(test)
        .toarray(),
    )


def test_kneighbors_gives_distances():
    theirs = neighbors.NearestNeighbors(n_neighbors=3, metric="cosine").fit(X).kneighbors()[0]
    assert_allclose(
        simext.KNeighborsClassifier(3).fit(X, LABELS).kneighbors()[0], theirs, atol=1e-12
    )


def test_rank_votes():
    model = simext.KNeighborsClassifier(3, "euclidean").fit([[1], [2], [3]], list("abb"))
    votes = np.array([1, 2**-0.5 + 3**-0.5])
    assert_allclose(model.predict_proba([[0]]), [votes / votes.sum()])
    assert simext.KNeighborsClassifier().fit(X[:50], LABELS[:50]).n_neighbors_ == 7


@pytest.mark.parametrize("names", ["abba", "baab"])
def test_a_tie_goes_to_the_nearest(names):
    model = simext.KNeighborsClassifier(4, "euclidean", "uniform").fit(
        [[1], [2], [3], [4]], list(names)
    )
    assert (
        model.predict([[0]]).item()
        == model.classes_[model.predict_proba([[0]]).argmax()]
        == names[0]
    )


@pytest.mark.parametrize("measure", ["cosine", "hellinger", "bhattacharyya", "cross_entropy"])
def test_fillers_do_not_vote(measure):
    train, labels = np.eye(21)[:20], ["rare"] * 2 + ["usual"] * 18
    queries = np.array([[1, 1] + [0] * 19, [0] * 20 + [1], [0] * 21])
    model = simext.KNeighborsClassifier(15, measure).fit(train, labels)
    assert model.predict(queries).tolist() == ["rare", "usual", "usual"]
    assert_allclose(model.predict_proba(queries), [[1, 0], [0.1, 0.9], [0.1, 0.9]])
    assert simext.CentroidClassifier(measure).fit(train, labels).predict(queries).tolist() == [
        "rare",
        "usual",
        "usual",
    ]


def test_graphs_feed_scikit_learn():
    ours = make_pipeline(
        simext.KNeighborsTransformer(X.shape[0]), cluster.DBSCAN(0.1, metric="precomputed")
    )
    assert_array_equal(ours.fit_predict(X), cluster.DBSCAN(0.1, metric="cosine").fit_predict(X))
    layout = make_pipeline(
        simext.KNeighborsTransformer(17, "bhattacharyya"),
        TSNE(perplexity=5, metric="precomputed", init="random", max_iter=250),
    )
    assert np.isfinite(layout.fit_transform(X[:60])).all()
    with pytest.raises(ValueError, match="cannot be made a distance"):
        simext.KNeighborsTransformer(measure="dot").fit(X)


def test_grid_search_and_pickle(sample):
    grid = {
        "kneighborsclassifier__measure": ["manhattan", "stb", simext.measure("smtp", penalty=0.1)]
    }
    search = GridSearchCV(
        make_pipeline(simext.TextVectorizer(), simext.KNeighborsClassifier()),
        grid,
        error_score="raise",
    )
    assert search.fit(sample.texts, sample.labels).best_score_ > 0.6
    assert_array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(sample.texts),
        search.predict_proba(sample.texts),
    )


def test_pickles_name_only_public_paths():
    models = [
        simext.KNeighborsClassifier(measure="manhattan").fit(X, LABELS),
        simext.KNeighborsTransformer().fit(X),
        simext.SynonymClassifier().fit(["a fast automobile", "a slow movie"], [0, 1]),
    ]
    assert not private_paths(models)


# ---- Rows with no terms ----


@pytest.mark.parametrize("form", [sparse.csr_array, np.asarray])
@pytest.mark.parametrize("measure", ["euclidean", "manhattan", "kl", "smtp", "cosine"])
def test_an_empty_training_row_is_nobodys_neighbour(measure, form):
    rows = normalize(X[:300]).toarray()
    padded, labels = np.vstack([np.zeros((30, 300)), rows]), np.r_[[1] * 30, LABELS[:300]]
    model = simext.KNeighborsClassifier(5, measure).fit(form(padded), labels)
    plain = simext.KNeighborsClassifier(5, measure).fit(rows, LABELS[:300])
    queries = normalize(X[300:400])
    assert_allclose(model.predict_proba(queries), plain.predict_proba(queries))
    assert_array_equal(model.kneighbors()[1][30:], plain.kneighbors()[1] + 30)
    graph = simext.KNeighborsTransformer(4, measure).fit_transform(form(padded))
    assert graph.shape == (330, 330) and graph.indices.min() >= 30


def test_a_row_of_stored_zeros_is_empty():
    rows = sparse.csr_array(([0.0, 5, 9], [0, 0, 1], [0, 1, 2, 3]))
    assert (
        simext.KNeighborsClassifier(1, "euclidean").fit(rows, list("abc")).predict([[1, 0]]) == "b"
    )


@pytest.mark.parametrize("measure", ["manhattan", "euclidean", "kl"])
def test_a_row_that_shares_nothing_gets_the_commonest_class(measure):
    rows = sparse.csr_array([[1, 0, 0, 0], [0, 5, 0, 0], [0, 0, 5, 0]])
    model = simext.KNeighborsClassifier(1, measure).fit(rows, list("abb"))
    assert model.predict([[0, 0, 0, 1], [0, 0, 0, 0], [1, 0, 0, 1]]).tolist() == list("bba")


@pytest.mark.parametrize("measure", ["manhattan", "euclidean"])
def test_the_origin_is_a_point_among_points(measure):
    points, labels, queries = [[0], [1], [2], [3]], [0, 0, 1, 1], [[0], [0.9], [1.1]]
    ours = simext.KNeighborsClassifier(3, measure, "uniform").fit(points, labels)
    theirs = neighbors.KNeighborsClassifier(3, metric=measure).fit(points, labels)
    assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries))


# ---- The vote ----


@pytest.mark.parametrize("weights", ["rank", "uniform"])
def test_winners_equal_a_plain_count(weights):
    random = np.random.default_rng(0)
    labels, found = random.integers(0, 4, 50), random.integers(-1, 50, (300, 9))
    found[:5] = -1
    for k, winners in zip([1, 4, 20], winners_at(found, labels, [1, 4, 20], weights), strict=True):
        for line, winner in zip(found, winners, strict=True):
            votes = Counter()
            for rank, row in enumerate(line[:k], 1):
                if row >= 0:
                    votes[labels[row]] += rank**-0.5 if weights == "rank" else 1
            assert winner == (votes or Counter(labels)).most_common(1)[0][0]


@pytest.mark.parametrize("measure", ["cosine", "manhattan"])
def test_leaving_a_row_out_equals_fitting_without_it(measure):
    rows = sparse.block_diag([X[:20], [[1.0]]], "csr")
    found = Voters.of(as_matrix(rows), measure).search(as_matrix(rows), 3, np.arange(21)).indices
    for i, line in enumerate(found):
        others = np.delete(np.arange(21), i)
        voters = Voters.of(as_matrix(rows[others]), measure)
        (expected,) = voters.search(as_matrix(rows[[i]]), 3).indices
        assert_array_equal(line, np.where(expected < 0, -1, others[expected]))


def test_n_neighbors_can_change_after_fit():
    model = simext.KNeighborsClassifier(1).fit(X[:200], LABELS[:200]).set_params(n_neighbors=30)
    fresh = simext.KNeighborsClassifier(30).fit(X[:200], LABELS[:200])
    assert_array_equal(model.predict_proba(X[200:]), fresh.predict_proba(X[200:]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_multi_label_votes_equal_scikit_learn(form):
    table = np.random.default_rng(0).integers(0, 2, (600, 4))
    ours = simext.KNeighborsClassifier(7, "manhattan", "uniform").fit(X[:600], form(table))
    theirs = neighbors.KNeighborsClassifier(7, metric="manhattan").fit(X[:600], table)
    assert_array_equal(ours.predict(X[600:]), theirs.predict(X[600:]))
    assert_allclose(ours.predict_proba(X[600:]), theirs.predict_proba(X[600:]), atol=1e-12)


# ---- Labels and tables ----


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["a", np.nan, "b"], r"missing label.*y\[1\]"),
        (["a", "b", None], r"missing label.*y\[2\]"),
        ([1, np.nan, 2], "NaN"),
        ([0.5, 1, 2], "continuous"),
        (["a", 1, "b"], "mixes"),
        (["a", "b"], "each of the 3 rows"),
        ([[0, 2], [1, 0], [0, 1]], "only 0 and 1"),
    ],
)
def test_bad_labels(labels, cause):
    with pytest.raises(ValueError, match=cause):
        simext.KNeighborsClassifier().fit(np.eye(3), labels)


def test_one_column_of_labels():
    classes, codes = encode_labels([["b"], ["a"], ["b"]])
    assert (classes.tolist(), codes.tolist()) == (["a", "b"], [1, 0, 1])


@pytest.mark.parametrize("dtype", ["Float64", "float64[pyarrow]", None])
def test_data_frames(dtype):
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    dense = X[:60].toarray()
    frame = pandas.DataFrame(dense).add_prefix("term").astype(dtype or pandas.SparseDtype(float, 0))
    labels = pandas.Series(LABELS[:60]).astype("string")
    model = simext.KNeighborsClassifier(3).fit(frame, labels)
    plain = simext.KNeighborsClassifier(3).fit(dense, LABELS[:60])
    assert_array_equal(model.predict_proba(frame), plain.predict_proba(dense))
    assert model.feature_names_in_[0] == "term0"
