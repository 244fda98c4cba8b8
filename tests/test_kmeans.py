"""k-means and the centroid classifier."""

import numpy as np
import pytest
from brute_force import random_rows
from numpy.testing import assert_allclose, assert_array_equal
from reproduce_papers import kmeans_nmi
from scipy import sparse
from sklearn import cluster, neighbors
from sklearn.exceptions import ConvergenceWarning

import simext

X = random_rows(900, 300, 25, 0)
X = sparse.csr_matrix(X[np.unique(X.sum(axis=1), return_index=True)[1][1:]])  # distinct rows
X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
PAPER_MEASURES = [
    "euclidean",
    "cosine",
    "jaccard",
    "tanimoto",
    "manhattan",
    "kl",
    "smtp",
    "blab",
    "bhattacharyya",
    "pdsm",
    "stb",
]
LABELS = np.arange(X.shape[0]) % 2


@pytest.mark.filterwarnings("ignore:self.within_class_std_dev_")
def test_centroids_equal_scikit_learn():
    theirs = neighbors.NearestCentroid().fit(X, LABELS)
    ours = simext.CentroidClassifier("euclidean").fit(X, LABELS)
    assert_allclose(ours.centres_.toarray(), theirs.centroids_)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_centre_rules():
    rows = np.random.default_rng(0).random((30, 700))
    rows[rows < 0.9] = 0

    def centre(measure):
        return simext.CentroidClassifier(measure).fit(rows, [0] * 29 + [1]).centres_.toarray()[0]

    norms, mean = np.linalg.norm(rows, axis=1), rows[:29].mean(axis=0)
    direction = (rows / norms[:, None])[:29].sum(axis=0)
    assert_allclose(centre("cosine"), direction / np.linalg.norm(direction))
    assert_allclose(centre("tanimoto"), direction / np.linalg.norm(direction) * norms.mean())
    roots = np.sqrt(rows / rows.sum(axis=1, keepdims=True))[:29].sum(axis=0) ** 2
    assert_allclose(centre("hellinger"), roots / roots.sum())
    cut = mean * (mean >= np.sort(mean)[-round(3 * np.count_nonzero(rows) / 30)])
    assert_allclose(centre("manhattan"), cut / cut.sum() * rows.sum(axis=1).mean())


def test_statistics_come_from_the_training_rows():
    model = simext.CentroidClassifier("it_sim").fit(X, LABELS)
    scores = simext.pairwise(X, model.centres_, simext.measure("it_sim", reference=X))
    assert_array_equal(model.predict(X), scores.argmax(axis=1))


@pytest.mark.parametrize(("k", "max_iter"), [(5, 3), (5, 100), (40, 100), (70, 100)])
@pytest.mark.parametrize("weighted", [False, True])
def test_euclidean_k_means_equals_scikit_learn(k, max_iter, weighted, isa):
    weights = np.random.default_rng(0).random(X.shape[0]) if weighted else None
    options = {
        "init": X[200 : 200 + 5 * k : 5].toarray(),
        "n_init": 1,
        "max_iter": max_iter,
        "tol": 0,
    }
    ours = simext.KMeans(k, "euclidean", **options).fit(X, sample_weight=weights)
    theirs = cluster.KMeans(k, **options).fit(X, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert_allclose([ours.inertia_, ours.score(X)], [theirs.inertia_, theirs.score(X)])
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-5)


@pytest.mark.parametrize("measure", simext.measures(), ids=str)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_k_means_under_every_measure(measure):
    rows = random_rows(5000, 900, 30, 3)
    one, three = (
        simext.KMeans(6, measure, n_init=1, max_iter=6, random_state=0, n_jobs=n).fit(rows)
        for n in (1, 3)
    )
    assert_array_equal(one.cluster_centers_, three.cluster_centers_)
    assert_array_equal(one.labels_, three.predict(rows))
    assert np.isfinite(one.cluster_centers_).all() and one.score(rows) == -one.inertia_


@pytest.mark.parametrize("measure", ["dot", "cosine", "tanimoto", "hellinger", "bhattacharyya"])
def test_running_sums_change_no_label(measure, monkeypatch):
    quick = simext.KMeans(7, measure, random_state=0).fit_predict(X)
    monkeypatch.setattr("simext._kmeans.lloyd.Shortcut.MAX_CLUSTERS", 0)
    assert_array_equal(simext.KMeans(7, measure, random_state=0).fit_predict(X), quick)


@pytest.mark.parametrize("measure", ["cosine", "euclidean", "jaccard", "kl"])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_more_clusters_than_distinct_rows(measure, init):
    with pytest.warns(ConvergenceWarning, match="only 2 distinct clusters"):
        model = simext.KMeans(3, measure, init=init, random_state=0).fit(np.eye(2)[[0, 1] * 5])
    assert np.isfinite(model.cluster_centers_).all() and model.n_iter_ < 5


def test_empty_clusters_are_refilled():
    model = simext.KMeans(3, "euclidean", init=[[0], [100], [200]]).fit([[0], [1], [5], [6], [20]])
    assert sorted(np.bincount(model.labels_)) == [1, 2, 2]


def test_centres_of_full_rows_keep_their_size():
    X = [[1], [2], [10], [11]]
    model = simext.CentroidClassifier("manhattan").fit(X, list("aabb"))
    assert model.centres_.toarray().tolist() == [[1.5], [10.5]]


def test_an_unreachable_row_is_the_worst_score():
    model = simext.KMeans(1, "kl(smoothing=0)").fit([[1, 0], [2, 0]])
    assert model.score([[0, 1]]) == -np.inf


@pytest.mark.parametrize(("name", "least"), [("r8", 0.40), ("webkb", 0.28), ("bbc", 0.65)])
def test_clustering_quality(large, name, least):
    corpus = large(name)
    X = simext.TextVectorizer().fit_transform(corpus.texts)
    scores = {measure: kmeans_nmi(corpus, X, simext.KMeans, measure) for measure in PAPER_MEASURES}
    assert min(scores.values()) >= least, scores
    assert scores["cosine"] >= kmeans_nmi(corpus, X, cluster.KMeans)
