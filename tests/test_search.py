"""The four functions against brute force, and against each other to the bit."""

import os
from unittest import mock

import brute_force
import numpy as np
import pytest
from brute_force import random_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import simext

VARIANTS = [
    "blab(alpha=.3, beta=.7)",
    "tversky(alpha=1, beta=0)",
    "tversky(alpha=.2, beta=3)",
    "smtp(penalty=0.01)",
    "kl(smoothing=0)",
    "kl(smoothing=1)",
    "cross_entropy(smoothing=0)",
]
MEASURES = simext.measures() + [simext.measure(text) for text in VARIANTS]
every_measure = pytest.mark.parametrize("measure", MEASURES, ids=str)


def check_searches(X, Y, measure, scores, ks=(1, 10, 200), **options):
    """top_k and join must give what choosing from `scores` does."""
    for k in ks:
        indices, best = brute_force.best(scores, k, measure.higher_is_closer, Y is None)
        for method in ("pruned", "scan")[: 1 if Y is None else 2]:
            with mock.patch.dict(os.environ, SIMEXT_METHOD=method):
                found = simext.top_k(X, Y, k, measure, **options)
            assert_array_equal(found.indices, indices)
            assert_array_equal(found.scores, best)
    ranked = measure.sign * np.sort(measure.sign * scores, axis=None)[::-1]
    for threshold in ranked[[len(scores) // 2, 3 * len(scores), scores.size // 20]]:
        wanted = brute_force.passing(scores, threshold, measure.higher_is_closer)
        if Y is None:
            np.fill_diagonal(wanted, False)
            wanted = np.triu(wanted) if measure.symmetric else wanted
        rows, columns = np.nonzero(wanted)
        order = np.lexsort((-measure.sign * scores[wanted], rows))
        for method in ("prefix", "pruned"):
            with mock.patch.dict(os.environ, SIMEXT_METHOD=method):
                pairs = simext.join(X, Y, measure, threshold=threshold, **options)
            assert_array_equal(pairs.rows, rows[order])
            assert_array_equal(pairs.columns, columns[order])
            assert_array_equal(pairs.scores, scores[wanted][order])


@every_measure
@pytest.mark.parametrize("values", ["real", "counts", "binary", "signed"])
def test_all_functions_match_brute_force(measure, values, isa):
    X, Y = random_rows(30, 150, 12, 1, values), random_rows(1100, 150, 12, 2, values)
    X = sparse.vstack([X, Y[:5], 3 * Y[5:7]], format="csr")
    if values == "signed" and not measure.allows_negative:
        with pytest.raises(ValueError, match=measure.name):
            simext.pairwise(X, Y, measure)
        return
    scores = simext.pairwise(X, Y, measure)
    expected = brute_force.pairwise(X, Y, measure.name, **measure.parameters)
    # The brute force itself cancels before its square root.
    slack = 1e-7 if measure.name == "jensen_shannon" else 1e-11
    assert_allclose(scores, expected, rtol=1e-11, atol=slack, equal_nan=False)
    assert measure.range[0] - 1e-15 <= scores.min() and scores.max() <= measure.range[1]

    rows = np.arange(Y.shape[0]) % X.shape[0]
    assert_array_equal(simext.paired(X[rows], Y, measure), scores[rows, np.arange(len(rows))])
    check_searches(X, Y, measure, scores)


@every_measure
@pytest.mark.parametrize(("width", "terms", "values"), [(60, 6, "counts"), (10**8, 4, "real")])
def test_several_segments_any_threads_any_instruction_set(
    measure, width, terms, values, monkeypatch
):
    X, Y = random_rows(13, width, terms, 3, values), random_rows(70_000, width, terms, 4, values)
    scores = simext.pairwise(X, Y, measure, n_jobs=1)
    if width < 100:
        expected = brute_force.pairwise(X[:2], Y, measure.name, **measure.parameters)
        assert_allclose(scores[:2], expected, rtol=1e-9, atol=1e-7)
    usable = ["portable", "avx2", "avx512"]
    for n_jobs, name in enumerate(usable[: usable.index(simext.isa()) + 1], start=1):
        monkeypatch.setenv("SIMEXT_ISA", name)
        assert_array_equal(simext.pairwise(X, Y, measure, n_jobs=n_jobs), scores)
        check_searches(X, Y, measure, scores, ks=(10, 1000), n_jobs=n_jobs)


@every_measure
def test_self_search(measure):
    X = random_rows(1100, 3000, 25, 5, "counts")
    scores = simext.pairwise(X, measure=measure)
    if measure.symmetric:
        assert_array_equal(scores, scores.T)
    check_searches(X, None, measure, scores)


@every_measure
def test_thousands_of_ties(measure):
    n = 3000
    one_shared_term = sparse.hstack([np.full((n, 1), 0.3), sparse.eye(n)], format="csr")
    copies = random_rows(5, n + 1, 20, 6)[np.arange(n) % 5]
    Y = sparse.vstack([one_shared_term, copies], format="csr")
    check_searches(Y[::301], Y, measure, simext.pairwise(Y[::301], Y, measure), ks=(10,))


@pytest.mark.parametrize("name", ["manhattan", "weighted_jaccard", "pdsm"])
@pytest.mark.parametrize("column", [0, 250], ids=["common", "rare"])
def test_a_few_huge_counts(name, column):
    Y = random_rows(3000, 300, 12, 9, "counts").tolil()
    Y[:20, column] = np.random.default_rng(0).integers(100, 20_000, (20, 1))
    X, Y = Y[:60].tocsr(), Y.tocsr()
    check_searches(X, Y, simext.measure(name), simext.pairwise(X, Y, name), ks=(3, 10))


@pytest.mark.parametrize("name", ["cosine", "manhattan", "jaccard", "stb", "jensen_shannon"])
def test_long_rows_and_wild_scales(name):
    rng = np.random.default_rng(7)
    Y = sparse.vstack([random_rows(900, 90_000, 30, 8), rng.random((3, 90_000))], format="csr")
    Y = sparse.diags(10.0 ** rng.integers(-30, 30, Y.shape[0])) @ Y
    X = sparse.vstack([Y[-12:], rng.random((1, 90_000)) < 0.08], format="csr")
    check_searches(X, Y, simext.measure(name), simext.pairwise(X, Y, name), ks=(5,))


@every_measure
def test_batch_size_changes_nothing(measure):
    X, Y = random_rows(15, 500, 20, 9), random_rows(4000, 500, 20, 10)
    batches = [simext.top_k(X[i : i + 7], Y, measure=measure) for i in (0, 7, 14)]
    assert_array_equal(np.concatenate(batches, axis=1), simext.top_k(X, Y, measure=measure))


@every_measure
def test_short_rows_that_touch_few(measure):
    rng = np.random.default_rng(11)
    columns = (20 * 200 ** rng.random(24_000)).astype(int)
    Y = sparse.csr_array((1 + rng.random(24_000), (rng.integers(0, 6000, 24_000), columns)))
    check_searches(Y[:150], Y, measure, simext.pairwise(Y[:150], Y, measure), ks=(1, 10, 40))


def test_surprisal_of_products_that_would_underflow(isa):
    rng = np.random.default_rng(12)
    X = 10 ** rng.uniform(-200, 0, (40, 900)) * (rng.random((40, 900)) < np.linspace(0, 1, 900))
    p, both = X / X.sum(axis=1, keepdims=True), (X[:, None] > 0) & (X > 0)
    expected = -np.log(np.where(both, p[:, None] + p, 1)).sum(axis=2) / both.sum(axis=2)
    scores = simext.pairwise(X, measure="shared_surprisal")
    assert_allclose(scores, expected, rtol=1e-13)
    assert_array_equal(simext.paired(X, X[::-1], "shared_surprisal"), scores[:, ::-1].diagonal())


def test_rows_of_every_length_are_sorted(isa):
    rng, lengths = np.random.default_rng(13), np.arange(300)
    columns = np.concatenate([rng.permutation(400)[:n] for n in lengths])
    X = sparse.csr_array((rng.random(len(columns)), columns, np.append(0, lengths.cumsum())))
    assert_array_equal(simext.pairwise(X), simext.pairwise(X.sorted_indices()))


@pytest.mark.parametrize("name", ["cosine", "euclidean", "hellinger", "jensen_shannon", "kl"])
def test_common_terms_merged_into_one_bound(name):
    """Later segments are searched with a threshold, and so with the commonest terms merged."""
    rng, n = np.random.default_rng(14), 140_000
    common = sparse.csr_array(0.1 * rng.random((n, 8)) * (rng.random((n, 8)) < 0.3))
    Y = sparse.hstack([common, random_rows(n, 30_000, 5, 15)[:, 30:]], format="csr")
    X = Y[::2500]
    check_searches(X, Y, simext.measure(name), simext.pairwise(X, Y, name), ks=(5,))


@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "NaN"), (-1, "Negative"), (1e150, "1e140"), (1e-150, "1e-140")]
)
def test_a_scan_checks_rows_that_share_no_term(value, message, monkeypatch):
    monkeypatch.setenv("SIMEXT_METHOD", "scan")
    Y = sparse.eye(30_000, format="csr")
    Y.data[20_000] = value
    with pytest.raises(ValueError, match=message):
        simext.top_k(Y[:2], Y, 1, "weighted_jaccard")
