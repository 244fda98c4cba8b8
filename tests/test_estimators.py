"""The estimators that take matrices."""

import pickle

import numpy as np
import pytest
from brute_force import random_rows
from numpy.testing import assert_allclose, assert_array_equal
from reproduce_papers import knn_accuracy
from scipy import sparse
from sklearn import cluster, neighbors
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import simext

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


# ---- Centres ----


def test_empty_training_rows_are_pointed_out_where_they_mislead():
    with pytest.warns(UserWarning, match="1 training rows are empty"):
        simext.KNeighborsClassifier(1, "euclidean").fit(sparse.csr_array([[0], [1]]), [0, 1])


@pytest.mark.parametrize(
    ("name", "weighting", "least"),
    [
        ("r8", "sublinear", 0.94),
        ("20ng", "sublinear", 0.755),
        ("bbc", "sublinear", 0.965),
        ("webkb", "sublinear", 0.835),
        ("20ng", "entropy", 0.81),
    ],
)
def test_default_accuracy(large, name, weighting, least):
    assert knn_accuracy(large(name), weighting) >= least
