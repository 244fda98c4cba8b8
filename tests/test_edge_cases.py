"""Numbers and matrices that have broken similar libraries."""

import pickle
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import psutil
import pytest
from brute_force import best, random_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import simext
from simext._matrix import as_matrix, from_frame


def everywhere(X, Y, measure):
    """The score of X's first row with Y's first, by each path."""
    found, anything = simext.top_k(X, Y, 1, measure), -np.inf * simext.measure(measure).sign
    return [
        simext.pairwise(X, Y, measure)[0, 0],
        simext.paired(X, Y, measure)[0],
        found.scores[0, 0],
        simext.join(X, Y, measure, threshold=anything).scores[0],
        simext.Index(Y, measure).top_k(X).scores[0, 0],
    ]


@pytest.mark.parametrize("measure", ["euclidean", "manhattan"])
@pytest.mark.parametrize(
    ("dtype", "large"), [(np.float32, 4096), (np.float64, 1e8), (np.float64, 1e17)]
)
def test_close_rows_keep_their_distance(measure, dtype, large):
    x, Y = np.array([[large, 1]], dtype), np.array([[large, i] for i in range(2, 900)], dtype)
    assert everywhere(x, Y[:1], measure) == [1] * 5
    found = simext.top_k(x, Y[::-1], 3, measure)
    assert (found.indices.tolist(), found.scores.tolist()) == ([[897, 896, 895]], [[1, 2, 3]])
    model = simext.KMeans(
        2, measure, init=Y[[0, -1]], centre="auto" if measure == "euclidean" else "mean"
    ).fit(Y)
    assert_array_equal(model.labels_, np.arange(898) >= 449)


@pytest.mark.parametrize("measure", ["hellinger", "jensen_shannon", "bhattacharyya", "kl"])
def test_a_multiple_of_a_row(measure):
    X = np.random.default_rng(0).random((200, 30))
    scores = simext.paired(X, 3 * X, measure)
    assert scores.min() >= 0 and scores.max() < 1e-15
    near = everywhere([[1, 1]], [[1, 1 + 1e-6]], measure)
    assert_allclose(
        near,
        {
            "hellinger": 1.7678e-7,
            "jensen_shannon": 1.7678e-7,
            "bhattacharyya": 3.125e-14,
            "kl": 1.0125e-13,
        }[measure],
        rtol=1e-4,
    )


def test_thresholds_are_inclusive():
    assert simext.join([[1, 1, 1], [1, 1, 1]], threshold=1).scores.tolist() == [1]
    assert len(simext.join([[1, 2], [2, 1]], threshold=0.8).rows) == 1
    assert len(simext.join([[1, 2], [2, 1]], threshold=0.8 + 1e-14).rows) == 0
    pairs = pickle.loads(
        pickle.dumps(simext.join([[1, 2], [1, 2]], measure="euclidean", threshold=0))
    )
    assert (pairs.to_sparse().nnz, pairs.to_sparse().shape) == (1, (2, 2))


def test_unsmoothed_kl():
    scores = simext.pairwise([[0, 1, 1], [2, 1, 1]], measure="kl(smoothing=0)")
    assert_allclose(scores, [[0, np.log(2)], [np.inf, 0]])


def test_rows_without_a_shared_term_are_candidates():
    found = simext.top_k([[1, 0]], [[-1, 0], [1, 1], [0, 1]])
    assert_array_equal(found.indices, [[1, 2, 0]])
    assert_allclose(found.scores, [[0.5**0.5, 0, -1]])
    assert simext.top_k([[1, 0, 0]], [[1, 10, 0], [0, 0, 1]], 1, "manhattan").indices.item() == 1


def test_a_row_is_never_its_own_neighbour():
    assert simext.top_k(np.ones((3, 2)), k=1).indices.ravel().tolist() == [1, 0, 0]
    assert simext.top_k(np.ones((3, 2)), k=10**30).indices.shape == (3, 2)


@pytest.mark.parametrize("length", [4, 150, 3000])
def test_untidy_rows_are_as_clean_ones_and_left_alone(length):
    rng = np.random.default_rng(length)
    indices, values = rng.integers(0, 5 * length, 6 * length), rng.integers(-1, 3, 6 * length)
    indices[:length], values[:length] = rng.permutation(length), 1
    X = sparse.csr_array(
        (values.astype(float), indices.copy(), np.arange(7) * length), shape=(6, 5 * length)
    )
    for measure in ("jaccard", "manhattan", "cosine"):
        assert_array_equal(
            simext.pairwise(X, measure=measure), simext.pairwise(X.toarray(), measure=measure)
        )
    assert_array_equal(X.indices, indices)
    assert_array_equal(X.data, values)


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia", "dense"])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, np.longdouble])
def test_formats(kind, dtype):
    X = np.array([[200, 10], [10, 200]], dtype)
    assert (
        simext.pairwise(
            X if kind == "dense" else sparse.csr_matrix(X).asformat(kind), measure="dot"
        )[0, 1]
        == 4000
    )


def test_other_inputs(tmp_path):
    assert simext.pairwise(np.array([[True, True], [True, False]]), measure="dot")[0, 0] == 2
    assert (
        simext.pairwise(
            sparse.coo_array((np.uint8([200, 200]), ([0, 0], [0, 0]))), measure="dot"
        ).item()
        == 160_000
    )
    X, mapped = random_rows(50, 40, 5, 0), sparse.csr_array((50, 40))
    for name, dtype in (("data", ">f8"), ("indices", np.int64), ("indptr", np.int64)):
        np.save(tmp_path / name, getattr(X, name).astype(dtype))
        setattr(mapped, name, np.load(tmp_path / f"{name}.npy", mmap_mode="r"))
    assert_array_equal(simext.top_k(mapped).scores, simext.top_k(X).scores)


@pytest.mark.parametrize(
    ("dtype", "scale"), [(np.float32, 1e30), (np.float32, 1e-30), (float, 1e300), (float, 1e-310)]
)
def test_extreme_scales(dtype, scale):
    x, y = np.array([[1, 2]], dtype) * dtype(scale), np.array([[2, 1]], dtype) * dtype(scale)
    assert_allclose(everywhere(x, y, "cosine"), 0.8, rtol=1e-6)
    assert_allclose(everywhere(x, y, "isc"), 8**0.5 / 3, rtol=1e-6)


def broken(kind=sparse.csr_array, **arrays):
    X = kind(np.eye(3))
    for name, values in arrays.items():
        setattr(X, name, np.array(values))
    return X


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[np.nan, 1, 1]], "NaN"),
        ([[np.inf, 1, 1]], "infinity"),
        ([[1e200, 1, 1]], "1e140"),
        (broken(indices=[0, 3, 1]), "column index is out of range"),
        (broken(indices=[0, -1, 1]), "column index is out of range"),
        (broken(indices=[0, 2**32, 1]), "column index is out of range"),
        (broken(indptr=[0, 2, 1, 3]), "indptr falls"),
        (broken(indptr=[0, 1, 2, 9]), "indptr"),
        (broken(indptr=[0, 3]), "indptr"),
        (broken(sparse.csc_array, indices=[0, 77, 1]), "not a valid sparse matrix"),
        (np.ones((2, 4)), "widths differ"),
        ([1, 2, 3], "2 dimensions"),
        ([["a", "b", "c"]], "TextVectorizer"),
        (np.ones((1, 3), complex), "real numbers"),
        (sparse.csr_array((1, 2**31)), "limit is 2147483647"),
    ],
)
def test_bad_matrices_are_named(X, message):
    Y = np.eye(3)
    for call in (
        simext.pairwise,
        simext.top_k,
        lambda X, Y, measure: simext.Index(Y, measure).add(X),
    ):
        with pytest.raises(ValueError, match=message):
            call(X, Y, measure="euclidean")
    with pytest.raises(ValueError, match=message):
        simext.top_k(Y, X, measure="euclidean")


@contextmanager
def address_space(n_bytes):
    """Lets the process map only this much more memory, on Linux."""
    if sys.platform != "linux":
        yield
        return
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + n_bytes, before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)


@pytest.mark.parametrize("measure", simext.measures(), ids=str)
def test_hashed_columns(measure):
    X = sparse.csr_array(
        ([1.0, 2, 1, 3], [5, 2**31 - 2, 2**31 - 2, 7], [0, 2, 3, 4]), shape=(3, 2**31 - 1)
    )
    tall, model = X[np.arange(3000) % 3], simext.CentroidClassifier(measure, n_jobs=1)
    # A table with a place for each column would not fit, whether C or NumPy took it.
    with address_space(1 << 28):
        assert simext.top_k(X, k=1, measure=measure, n_jobs=1).indices.shape == (3, 1)
        assert simext.top_k(tall, k=1, measure=measure, n_jobs=1).indices.shape == (3000, 1)
        assert model.fit(X, [0, 0, 1]).centres_.nnz == 3


def test_nothing_to_find():
    assert len(simext.join(sparse.eye(50_000, format="csr"), threshold=0.5).rows) == 0


def test_results_too_large_for_memory():
    X = sparse.csr_array(np.ones((3_000_000, 1)))
    with pytest.raises(MemoryError, match="use top_k or join"):
        simext.pairwise(X)
    with pytest.raises(MemoryError, match="lower k"):
        simext.top_k(X, k=10**10)
    with pytest.raises(MemoryError, match="stricter threshold"):
        simext.join(X[:500_000], threshold=0.5)


@pytest.mark.parametrize("measure", simext.measures(), ids=str)
def test_no_rows_one_row_and_empty_rows(measure):
    none, one, blank = np.zeros((0, 3)), np.ones((1, 3)), np.zeros((300, 3))
    assert simext.pairwise(none, one, measure).shape == (0, 1)
    assert simext.paired(none, none, measure).shape == (0,)
    assert simext.top_k(one, none, measure=measure).indices.shape == (1, 0)
    assert simext.top_k(one, measure=measure).indices.shape == (1, 0)
    assert len(simext.join(none, measure=measure, threshold=0).rows) == 0
    assert simext.top_k(blank, k=2, measure=measure).indices[:2].tolist() == [[1, 2], [0, 2]]
    assert not np.isnan(simext.pairwise(np.zeros((2, 0)), measure=measure)).any()


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 1.5}, {"n_jobs": 0}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        simext.top_k(np.eye(3), **options)


@pytest.mark.parametrize("smoothing", [0.9, 0.999, 1 - 1e-9, 1 - 1e-16, 1])
@pytest.mark.parametrize("width", [20, 300, 5000])
def test_kl_with_nearly_all_smoothing(smoothing, width):
    rng, measure = np.random.default_rng(width), simext.measure("kl", smoothing=smoothing)
    X = np.zeros((1500, width))
    X[np.repeat(np.arange(1500), 4), rng.integers(width, size=6000)] = rng.random(6000) < 0.6
    X = sparse.csr_array(X[X.any(axis=1)])
    expected = best(simext.pairwise(X[:80], X, measure), 5, higher_is_closer=False)
    for found, wanted in zip(simext.Index(X, measure).top_k(X[:80], 5), expected, strict=True):
        assert_array_equal(found, wanted)


def test_smtp_on_values_an_ulp_apart():
    assert round(simext.pairwise([[1], [1 + 2**-52]], measure="smtp")[0, 1], 4) == 0.7546
    # smtp does not change when a column is shifted and scaled.
    steps = np.random.default_rng(0).integers(1, 5, (40, 3))
    close = 1 + steps * 2.0**-52
    expected = simext.pairwise(steps, measure="smtp")
    assert_allclose(simext.pairwise(close, measure="smtp"), expected, rtol=1e-9)
    in_two = simext.measure("smtp", reference=close[:17])
    in_two = pickle.loads(pickle.dumps(in_two)).observing(as_matrix(close[17:]))
    assert_array_equal(simext.pairwise(close, measure=in_two), simext.pairwise(close, None, "smtp"))


def test_measures_cannot_be_changed():
    with pytest.raises(TypeError, match="cannot be changed"):
        simext.Index([[1]], "blab").measure.parameters["alpha"] = 9
    with pytest.raises(ValueError, match="read-only"):
        simext.measure("smtp", reference=[[1], [2]]).statistics.means[0] = 9
    assert simext.measure("blab").parameters == {"alpha": 0.5, "beta": 0.5}


def test_other_names_of_measures():
    assert simext.measure("containment") == simext.measure("tversky(alpha=1, beta=0)")
    assert simext.pairwise([[1, 2]], [[2, 1]], "ruzicka").tolist() == [[0.5]]
    assert simext.measure("BLAB-SM", alpha=1) == simext.measure("blab", alpha=1)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
def test_a_repeated_boolean_counts_once(kind):
    X = kind(([True, True, True], [0, 0, 1], [0, 2, 3]), shape=(2, 2))
    assert_array_equal(simext.pairwise(X, measure="dot"), np.eye(2))
    assert X.nnz == 3


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "float64[pyarrow]", "Sparse[int]"])
def test_pandas_frames(dtype):
    values = np.array([[1, 0, 2], [0, 0, 3]])
    frame = pd.DataFrame(values).astype(dtype)
    assert_array_equal(simext.pairwise(frame, measure="dot"), values @ values.T)
    assert sparse.issparse(from_frame(frame)) == dtype.startswith("Sparse")


def test_a_missing_value_in_a_frame_is_named():
    with pytest.raises(ValueError, match="NaN"):
        simext.pairwise(pd.DataFrame([[1, None]], dtype="Int64"))
