"""KernelClassifier, against LinearSVC and a general solver."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_pickles import private_paths

import simext
from simext._svm import blocks, linear


def topics(n, n_classes, seed=0):
    """Counts in which each class favours its own columns."""
    random = np.random.default_rng(seed)
    labels = np.minimum(random.integers(0, n_classes + 1, n), n_classes - 1)
    rates = 0.04 + 0.1 * (np.arange(200) % n_classes == labels[:, None])
    return sparse.csr_matrix(random.poisson(rates).astype(float)), labels


def exact_svc(**options):
    return LinearSVC(tol=1e-9, max_iter=100_000, dual=True, **options)


@parametrize_with_checks([simext.KernelClassifier(), simext.KernelClassifier("tanimoto")])
def test_scikit_learn_rules(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 3, 12, 40])
@pytest.mark.parametrize(
    ("measure", "mapped"),
    [("cosine", normalize), ("dot", lambda X: X), ("isc", lambda X: normalize(X, "l1").sqrt())],
)
def test_decisions_equal_linear_svc(measure, mapped, n_classes):
    X, y = topics(700, n_classes)
    ours = simext.KernelClassifier(measure, 0.3, tol=1e-4).fit(X[:600], y[:600])
    theirs = exact_svc(C=0.3).fit(mapped(X[:600]), y[:600])
    assert_allclose(ours.decision_function(X), theirs.decision_function(mapped(X)), atol=1e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)


@pytest.mark.parametrize("n", [100, 400])
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("class_weight", ["balanced", {0: 4, 1: 0.5}])
def test_weights_equal_linear_svc(n, n_classes, class_weight):
    if class_weight == "balanced":
        pytest.importorskip("sklearn", "1.7")  # earlier ones balance without the sample weights
    X, y = topics(n, n_classes)
    weights = np.arange(n) % 3 + 0.5
    ours = simext.KernelClassifier(class_weight=class_weight, tol=1e-4).fit(X, y, weights)
    theirs = LinearSVC(class_weight=class_weight, tol=1e-9, dual=False).fit(
        normalize(X), y, weights
    )
    assert_allclose(ours.decision_function(X), theirs.decision_function(normalize(X)), atol=1e-3)


def test_multi_label():
    X, y = topics(400, 6)
    table = np.c_[y < 3, y % 2, y == 5, np.zeros(400)].astype(int)
    ours = simext.KernelClassifier(tol=1e-4).fit(X, sparse.csr_array(table))
    theirs = OneVsRestClassifier(exact_svc()).fit(normalize(X), table[:, :3])
    assert_allclose(
        ours.decision_function(X)[:, :3], theirs.decision_function(normalize(X)), atol=1e-3
    )
    assert ours.predict(X).shape == (400, 4) and not ours.predict(X)[:, 3].any()


OCHIAI = simext.define_measure("ochiai", lambda s: s.shared / (s.x_terms * s.y_terms) ** 0.5)


@pytest.mark.parametrize("measure", ["weighted_jaccard", "tanimoto", "blab", "stb", "smtp", OCHIAI])
def test_other_kernels_equal_a_general_solver(measure, monkeypatch):
    monkeypatch.setattr(blocks, "CACHE_BYTES", 8 * 300 * 100)  # a third of the scores
    X, y = topics(350, 3)
    kernel = simext.pairwise(X, X[:300], measure) + 1
    found = simext.KernelClassifier(measure, tol=1e-5).fit(X[:300], y[:300]).decision_function(X)
    for label in range(3):
        sides = np.where(y[:300] == label, 1, -1)
        root = np.linalg.cholesky(kernel[:300] * np.outer(sides, sides) + np.eye(300) / 2)
        duals, _ = optimize.nnls(root.T, np.linalg.solve(root, np.ones(300)))
        assert_allclose(found[:, label], kernel @ (duals * sides), atol=1e-3)


@pytest.mark.parametrize(
    ("measure", "cause"),
    [
        ("euclidean", "is a distance"),
        ("containment", "not symmetric"),
        (simext.define_measure("apart", lambda s: 1 / (1 + s.shared)), "positive definite"),
        (simext.define_measure("negated", lambda s: -s.product), "positive definite"),
    ],
)
def test_measures_that_are_no_kernels(measure, cause):
    with pytest.raises(ValueError, match=f"cannot serve as a kernel.*{cause}"):
        simext.KernelClassifier(measure).fit(*topics(300, 2))


def test_limits():
    n = blocks.MAX_ROWS + 1
    with pytest.raises(ValueError, match="limited to 50,000 rows"):
        simext.KernelClassifier("dice").fit(sparse.eye_array(n), np.arange(n) % 2)
    with pytest.warns(ConvergenceWarning):
        simext.KernelClassifier(max_iter=1).fit(*topics(300, 2))
    X, y = topics(300, 2)
    with pytest.raises(ValueError, match="rescale"):
        simext.KernelClassifier("dot").fit(X * 1e30, y)
    with pytest.raises(ValueError, match="NaN"):
        simext.KernelClassifier().fit(X, y).predict(np.full((1, 200), np.nan))


def test_the_form_of_the_rows_does_not_matter(monkeypatch):
    X, y = topics(300, 5)
    expected = simext.KernelClassifier().fit(X, y).decision_function(X)
    hashed = sparse.csr_array((X.data, X.indices * 10**7, X.indptr), (300, 2**31 - 1))
    halves = sparse.csr_array((X.data.repeat(2) / 2, X.indices.repeat(2), X.indptr * 2), X.shape)
    for rows in (X.toarray(), hashed, halves, X * 1e200, X.astype(np.float32) * 1e-30):
        found = simext.KernelClassifier().fit(rows, y).decision_function(rows)
        assert_allclose(found, expected, atol=1e-3)
    assert len(halves.data) == 2 * X.nnz
    monkeypatch.setattr(linear, "MAX_TABLE_BYTES", 0)
    assert_allclose(simext.KernelClassifier().fit(X, y).decision_function(X), expected, atol=1e-5)


@pytest.mark.parametrize("measure", ["cosine", "stb"])
def test_pickles(measure):
    X, y = topics(300, 3)
    model = simext.KernelClassifier(measure).fit(X, y)
    expected = model.decision_function(X)
    assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(X), expected)
    assert not private_paths(model)


def fingerprint(n_jobs):
    return b"".join(
        simext.KernelClassifier(measure, n_jobs=n_jobs).fit(X, y).decision_function(X).tobytes()
        for measure, n_classes in [
            ("cosine", 2),
            ("cosine", 3),
            ("dot", 12),
            ("isc", 20),
            ("stb", 40),
        ]
        for X, y in [topics(400, n_classes)]
    )


def test_the_same_bits_with_any_threads_and_instructions():
    code = "import sys, test_kernel_classifier as t; sys.stdout.buffer.write(t.fingerprint(1))"
    settings = os.environ | {"SIMEXT_ISA": "portable", "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=settings) == fingerprint(3)
