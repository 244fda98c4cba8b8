"""The measures' definitions, descriptions and properties."""

import pickle

import known_scores
import numpy as np
import pytest
from brute_force import random_rows
from measure_properties import PROPERTIES
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance
from scipy.stats import entropy

import simext


@pytest.mark.parametrize("name", known_scores.SCORES)
def test_known_scores(name, isa):
    X, Y, expected = (
        np.array(known_scores.X),
        np.array(known_scores.Y),
        np.array(known_scores.SCORES[name]),
    )
    assert_allclose(simext.pairwise(X, Y, name), expected, rtol=0, atol=1e-11)
    assert_allclose(
        simext.paired(X, Y[:4], simext.measure(name, reference=Y)),
        expected.diagonal(),
        rtol=0,
        atol=1e-11,
    )
    indices, scores = simext.top_k(X, Y, 5, name)
    assert_allclose(scores, np.take_along_axis(expected, indices, 1), rtol=0, atol=1e-11)
    pairs = simext.join(X, Y, name, threshold=-np.inf * simext.measure(name).sign)
    assert_allclose(pairs.to_sparse().toarray(), expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize(
    ("name", "x", "y", "score"),
    [
        ("blab", [3, 1, 1], [6, 2, 0], 0.7333),
        ("blab", [3, 0, 1], [0, 2, 0], 0),
        ("stb", [3, 0, 1], [0, 2, 0], 0),
        ("stb", [2, 5, 7, 8, 0, 9], [9, 0, 0, 6, 5, 1], 0.4239),
        ("stb", [0, 2, 1, 1, 0, 1], [3, 1, 1, 1, 1, 0], 0.3037),
        ("stb", [1, 1, 3], [1, 0, 2], 0.8),
    ],
)
def test_the_papers_worked_examples(name, x, y, score):
    assert simext.paired([x], [y], name)[0] == pytest.approx(score, abs=5e-5)


def test_against_scipy():
    X = np.random.default_rng(0).random((20, 9))
    for name, theirs in {
        "jensen_shannon": "jensenshannon",
        "manhattan": "cityblock",
        "kl(smoothing=0)": entropy,
    }.items():
        assert_allclose(simext.pairwise(X, measure=name), distance.cdist(X, X, theirs), atol=1e-12)


@pytest.mark.parametrize("measure", simext.measures(), ids=str)
def test_identical_rows_score_exactly(measure):
    X = random_rows(200, 500, 40, 0)
    X = X[np.diff(X.indptr) > 0]
    scores = simext.paired(X, X, measure)
    if measure.name in ("dot", "cross_entropy", "shared_surprisal"):
        assert np.isfinite(scores).all()
    else:
        assert_array_equal(scores, float(measure.higher_is_closer))
        assert_array_equal(measure.to_distance(scores), 0)


def test_descriptions():
    assert {m.name for m in simext.measures()} >= {
        name.split("(")[0] for name in known_scores.SCORES
    }
    assert (simext.measure("cover").direction, simext.measure("cover").range) == ("lower", (0, 1))
    assert simext.measure("blab", alpha=2).range == (0, 2.5)
    assert (
        simext.measure("blab(alpha=.3)")
        == simext.measure("blab", alpha=0.3)
        != simext.measure("blab")
    )
    with pytest.raises(ValueError, match="dot has no highest score"):
        simext.measure("dot").to_distance([1.0])


@pytest.mark.parametrize("name", ["smtp", "it_sim"])
def test_reference_fixes_the_statistics(name):
    X, Y = random_rows(5, 50, 10, 1), random_rows(60, 50, 10, 2)
    fixed = pickle.loads(pickle.dumps(simext.measure(name, reference=Y)))
    assert_array_equal(simext.pairwise(X, Y[:7], fixed), simext.pairwise(X, Y, name)[:, :7])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cosin", "the measures are dot, cosine"),
        ("smtp(lamda=1)", "its parameters are penalty"),
        ("cosine(alpha=1)", "takes none"),
        ("kl(smoothing=2)", "from 0 to 1"),
        ("blab(.3)", "write it like"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        simext.pairwise([[1]], measure=text)


def test_property_checks_agree_with_the_formulas():
    def held(name):
        return [number for number, check in enumerate(PROPERTIES, 1) if check(simext.measure(name))]

    assert held("smtp") == [1, 2, 3, 4, 5, 6]  # its paper proves all six
    assert held("jaccard") == [1, 3, 4, 5]  # it never reads a value
    assert 5 not in held("kl") and 3 not in held("dot") and 1 not in held("euclidean")
