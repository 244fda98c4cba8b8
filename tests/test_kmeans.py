"""k-means and the centroid classifier."""

import pickle
import warnings
from dataclasses import replace

import numpy as np
import pytest
from brute_force import random_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import xlogy
from sklearn import cluster, neighbors
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from test_pickles import private_paths

import simext
from simext import _core
from simext._kmeans.centres import choose_rule
from simext._kmeans.lloyd import Block, Shortcut
from simext._matrix import as_matrix
from simext.metrics import nmi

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


def topics(sizes, length=12, noise=0.5, seed=0):
    """Rows of counts, each topic with 60 terms of its own and all with 300 more; and the topics."""
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    shape = len(labels), length
    own = 300 + 60 * labels[:, None] + random.integers(60, size=shape)
    columns = np.where(random.random(shape) < noise, random.integers(300, size=shape), own)
    rows = np.repeat(np.arange(len(labels)), length)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns.ravel()))), labels


def block_of(rows, measure, weights=None):
    measure, weights = (
        simext.measure(measure),
        np.ones(rows.shape[0]) if weights is None else weights,
    )
    return Block(as_matrix(rows), weights, measure, choose_rule("auto", measure), 1)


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


@pytest.mark.parametrize(
    "measure", ["dot", "cosine", "euclidean", "tanimoto", "isc", "hellinger", "bhattacharyya"]
)
def test_running_sums_change_no_label(measure, monkeypatch):
    model = simext.KMeans(7, measure, init="k-means++", random_state=0)
    quick = model.fit_predict(X)
    monkeypatch.setattr(Shortcut, "MAX_CELLS", 0)
    assert_array_equal(model.fit_predict(X), quick)


@pytest.mark.parametrize("measure", ["cosine", "euclidean", "isc"])
@pytest.mark.parametrize("kind", ["text", "signed", "huge", "tiny", "mixed", "close"])
def test_skipping_rows_changes_no_pass(measure, kind, isa):
    random = np.random.default_rng(1)
    rows = topics([150] * 8, noise=0.8)[0] if kind == "text" else random.random((1200, 6))
    if kind == "signed" and measure != "isc":
        rows -= 0.5
    scale = {"huge": 1e60, "tiny": 1e-60, "mixed": np.geomspace(1e-3, 1e3, 1200)[:, None]}
    rows = rows + 300 if kind == "close" else rows * scale.get(kind, 1)
    block = block_of(rows, measure, random.random(1200) + 0.1)
    quick, plain, labels = Shortcut(block, 35), Shortcut(block, 35), np.arange(1200) % 35
    assert quick.bounded
    plain.bounded = None
    for _ in range(25):
        found, expected = quick.step(labels), plain.step(labels)
        if expected is None:  # too close to call, which must not pass unnoticed
            assert found is None
            break
        assert_array_equal(found.labels, expected.labels)
        labels = expected.labels
        labels[:35] = np.arange(35)  # as refilling does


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


def test_a_measure_is_not_known_by_its_name():
    def distance(s):
        return s.x_terms + s.y_terms - 2 * s.shared

    one, other = (
        simext.KMeans(5, simext.define_measure(name, distance, False), random_state=0).fit(X)
        for name in ("euclidean", "mine")
    )
    assert_array_equal(one.labels_, other.labels_)
    assert one.inertia_ == other.inertia_


@pytest.mark.parametrize("centre", ["mean", "direction", "roots"])
def test_parameters_are_kept_under_every_centre_rule(centre):
    measure = replace(simext.measure("kl", smoothing=0.7), centre=centre)
    model = simext.KMeans(4, measure, random_state=0).fit(X)
    scores = simext.pairwise(X, model.centres_, "kl(smoothing=.7)")
    assert_array_equal(model.labels_, scores.argmin(axis=1))
    assert_allclose(model.inertia_, scores.min(axis=1).sum())


def test_centres_suit_scikit_learn_and_pickles_name_public_paths():
    for model in (simext.KMeans(2, "smtp").fit(X), simext.CentroidClassifier("kl").fit(X, LABELS)):
        assert model.centres_.indices.dtype == model.centres_.indptr.dtype == np.int32
        assert LinearSVC().fit(model.centres_, [0, 1]).coef_.shape == (1, 300)
        assert not private_paths(model)
        assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


@pytest.mark.parametrize("measure", ["cosine", "manhattan", "bhattacharyya"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_centroids_can_be_calibrated(measure, n_classes):
    rows, labels = topics([60] * n_classes)
    model = simext.CentroidClassifier(measure)
    shares = CalibratedClassifierCV(model).fit(rows, labels).predict_proba(rows)
    assert np.mean(shares.argmax(axis=1) == labels) > 0.9
    scores = model.fit(rows, labels).measure_.sign * simext.pairwise(rows, model.centres_, measure)
    found, expected = (
        model.decision_function(rows),
        np.diff(scores)[:, 0] if n_classes == 2 else scores,
    )
    assert_allclose(found[np.isfinite(expected)], expected[np.isfinite(expected)])
    assert abs(found).max() < 100


@pytest.mark.parametrize("measure", ["cosine", "euclidean", "manhattan", "kl", "bhattacharyya"])
def test_centroids_and_rows_with_no_terms(measure):
    rows = sparse.csr_array([[0, 0, 0], [1, 0, 0], [0, 9, 0], [0, 8, 0]])
    model = simext.CentroidClassifier(measure).fit(rows, ["blank", "few", "most", "most"])
    queries = sparse.csr_array([[0, 0, 0], [0, 0, 1], [0.1, 0, 0]])
    assert model.predict(queries).tolist() == ["most", "most", "few"]
    scores = model.decision_function(queries)
    assert np.isfinite(scores).all() and scores.argmax(axis=1).tolist() == [2, 2, 1]


# ---- The graph ----


@pytest.mark.parametrize("measure", ["cosine", "hellinger", "manhattan"])
def test_the_graph_finds_what_single_rows_miss(measure):
    rows, labels = topics([100] * 20)
    graph, spread = (
        nmi(labels, simext.KMeans(20, measure, init=init, random_state=0).fit_predict(rows))
        for init in ("auto", "k-means++")
    )
    assert graph > max(spread, 0.95)


def test_a_graph_of_hubs_is_not_used():
    rows, labels = topics([200] * 5, length=40, noise=0.7)
    short = sparse.eye_array(40, rows.shape[1])  # closer to every row than its own topic is
    found = simext.KMeans(5, "manhattan", max_iter=1, random_state=0)
    assert nmi(labels, found.fit_predict(sparse.vstack([rows, short]))[:1000]) > 0.95


def test_a_large_input_is_sampled(monkeypatch):
    monkeypatch.setattr("simext._kmeans.graph.GRAPH_ROWS", 500)
    monkeypatch.setattr("simext._kmeans.fit.SETTLING_PER_CLUSTER", 100)
    monkeypatch.setattr("simext._kmeans.fit.FEWEST_SETTLING", 1000)
    rows, labels = topics([1000] * 6)
    assert nmi(labels, simext.KMeans(6, bottleneck=True, random_state=0).fit_predict(rows)) > 0.97


@pytest.mark.parametrize("sizes", [[30] * 2, [100] * 5, [50] * 30, [1000, 100, 100]], ids=len)
def test_the_number_of_clusters_is_found(sizes):
    rows, labels = topics(sizes, length=20, noise=0.3)
    model = simext.KMeans("auto", random_state=0).fit(rows)
    assert model.n_clusters_ == len(sizes) and nmi(labels, model.labels_) > 0.95
    assert model.transform(rows).shape[1] == len(model.get_feature_names_out()) == len(sizes)


def test_points_do_not_start_from_the_graph():
    points, labels = make_blobs(3000, centers=[[x, y] for x in (0, 20, 40) for y in (0, 20)])
    assert nmi(labels, simext.KMeans(6, "euclidean", random_state=0).fit_predict(points)) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("k", ["auto", 1, 3])
@pytest.mark.parametrize("measure", ["cosine", "euclidean", "kl"])
def test_odd_graphs(k, measure):
    copies, eye = np.eye(9)[np.arange(300) % 3], sparse.eye_array(40).tocsr()
    hashed = sparse.csr_array((X.data, X.indices * 7_000_000, X.indptr), (X.shape[0], 2**31 - 1))
    for rows in (eye, 0 * eye, eye[:3], sparse.csr_array((5, 9)), copies[::3], hashed, copies):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model = simext.KMeans(k, measure, bottleneck=True, random_state=0).fit(rows)
        assert np.isfinite(model.centres_.data).all() and model.labels_.max() < model.n_clusters_
    assert k == 1 or nmi(np.arange(300) % 3, model.labels_) == pytest.approx(1)


def test_rows_of_no_weight_do_not_count():
    rows, labels = topics([100] * 4, noise=0.3)
    model = simext.KMeans("auto", bottleneck=True, random_state=0)
    model.fit(rows, sample_weight=np.repeat(labels < 3, 2).astype(float)[::2])
    assert model.n_clusters_ == 3 and nmi(labels[:300], model.labels_[:300]) > 0.97


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": "many"}, '"auto"'),
        ({"init": "spectral"}, "graph, k-means"),
        ({"n_init": 0}, "n_init"),
        ({"n_clusters": "auto", "init": np.ones((2, 5))}, r"\(2, 300\)"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        simext.KMeans(**options).fit(X)


# ---- The bottleneck ----


def test_each_bottleneck_move_keeps_the_most_information(isa):
    rows, _ = topics([12] * 19, noise=0.6)
    rows = rows[:, np.flatnonzero((rows > 0).sum(axis=0) > 1)]
    n, weights = rows.shape[0], np.random.default_rng(0).uniform(0.5, 1.5, 228)
    joint = (rows > 0).toarray() / (rows > 0).sum(axis=1)[:, None] * weights[:, None]

    def information(labels):
        table = np.eye(19)[labels].T @ joint
        return xlogy(table, table).sum() - xlogy(table.sum(axis=1), table.sum(axis=1)).sum()

    labels, no_graph = np.arange(n) % 19, (np.zeros(n + 1, np.int64), None, None)
    held = block_of(rows, "cosine").members.adder.rows
    moves, first = _core.Bottleneck(held, 19, labels, weights, no_graph, 0), information(labels)
    for i in range(0, n, 4):
        best = max(information(np.where(np.arange(n) == i, to, labels)) for to in range(19))
        moves.move(i, i + 1)
        assert information(labels) > best - 0.005
    assert information(labels) > first + 5


def test_the_bottleneck_frees_rows_that_k_means_holds():
    rows, labels = topics([25] * 4, noise=0.3)
    first = simext.CentroidClassifier().fit(rows, np.arange(100) % 4).centres_
    plain, moved = (simext.KMeans(4, init=first, bottleneck=b).fit(rows) for b in (False, True))
    assert nmi(labels, moved.labels_) > nmi(labels, plain.labels_) + 0.3
    centres = simext.CentroidClassifier().fit(rows, moved.labels_).centres_
    assert_allclose(moved.cluster_centers_, centres.toarray())
    assert_allclose(moved.inertia_, (1 - simext.paired(rows, centres[moved.labels_])).sum())


def test_one_result_on_any_threads_and_instruction_set(isa, monkeypatch):
    rows = topics([150] * 12, noise=0.8)[0]
    found = simext.KMeans("auto", bottleneck=True, random_state=0, n_jobs=3).fit(rows)
    monkeypatch.setenv("SIMEXT_ISA", "portable")
    expected = simext.KMeans("auto", bottleneck=True, random_state=0, n_jobs=1).fit(rows)
    assert_array_equal(found.cluster_centers_, expected.cluster_centers_)


@pytest.mark.parametrize(("name", "least"), [("r8", 0.40), ("webkb", 0.25), ("bbc", 0.70)])
def test_clustering_quality(large, name, least):
    corpus = large(name)
    X, k = simext.TextVectorizer().fit_transform(corpus.texts), len(set(corpus.labels))
    scores = {
        measure: nmi(corpus.labels, simext.KMeans(k, measure, random_state=0).fit_predict(X))
        for measure in PAPER_MEASURES
    }
    assert min(scores.values()) >= least, scores
    ours, theirs = (
        sum(nmi(corpus.labels, model(k, random_state=seed).fit_predict(X)) for seed in range(5))
        for model in (simext.KMeans, cluster.KMeans)
    )
    assert ours >= theirs
