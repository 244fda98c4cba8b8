"""define_measure."""

import numpy as np
import pytest
from brute_force import random_rows
from numpy.testing import assert_allclose, assert_array_equal
from test_search import check_searches

import simext

X, Y = random_rows(40, 200, 10, 0), random_rows(1500, 200, 10, 1)


def stb(s):
    both = s.x_sum * s.y_sum
    return (
        s.x_shared
        * s.y_shared
        / both
        * (1 - (s.x_sum - s.x_shared) * (s.y_sum - s.y_shared) / both)
    )


FORMULAS = {
    "stb": stb,
    "cosine": lambda s: s.product / (s.x_norm * s.y_norm),
    "tanimoto": lambda s: s.product / (s.x_squares + s.y_squares - s.product),
    "manhattan": lambda s: s.x_sum + s.y_sum - 2 * s.minimum,
    "tversky(alpha=1, beta=0)": lambda s: s.shared / s.x_terms + 0 * s.y_terms * s.n_columns,
}


@pytest.mark.parametrize("name", FORMULAS)
def test_formulas_equal_the_built_in_measures(name):
    built_in = simext.measure(name)
    mine = simext.define_measure("mine", FORMULAS[name], built_in.higher_is_closer)
    scores = simext.pairwise(X, Y, mine)
    assert mine.symmetric == built_in.symmetric
    assert_allclose(scores, simext.pairwise(X, Y, built_in), atol=1e-11)
    assert_array_equal(simext.paired(X, Y[:40], mine), scores.diagonal())
    check_searches(X, Y, mine, scores)
    check_searches(Y[:400], None, mine, simext.pairwise(Y[:400], measure=mine))


def test_in_estimators_and_compare(sample):
    rows, mine = (
        simext.TextVectorizer().fit_transform(sample.texts),
        simext.define_measure("mine", stb),
    )
    for make in (simext.KNeighborsClassifier, simext.CentroidClassifier):
        ours, theirs = (
            make(measure=m).fit(rows[::2], sample.labels[::2]).predict(rows[1::2])
            for m in (mine, "stb")
        )
        assert_array_equal(ours, theirs)
    assert_array_equal(
        *(simext.KMeans(5, m, init=rows[::40]).fit_predict(rows) for m in (mine, "stb"))
    )
    assert simext.compare(sample, measures=["stb", mine], folds=3).ranking[0]["alike"] == ["mine"]
    assert "mine" not in [m.name for m in simext.measures()]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda s: s.shard, "no 'shard'; a formula can read shared, product"),
        (lambda s: max(s.shared, 1), "ambiguous"),
        (lambda s: None, "failed with TypeError"),
        (lambda s: s.shared[:, :3], "broadcast"),
        (lambda s: np.sqrt(-s.shared), "gave NaN"),
    ],
)
def test_errors_name_the_measure(formula, message):
    with pytest.raises(ValueError, match=f"(?s)formula of mine.*{message}"):
        simext.top_k(X, Y, measure=simext.define_measure("mine", formula), n_jobs=2)


def test_a_distance_has_no_filler_score_if_lengths_matter():
    hamming = simext.define_measure("h", lambda s: s.x_terms + s.y_terms - 2 * s.shared, False)
    X = [[1, 1, 1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 1, 1, 1, 0]]
    model = simext.KNeighborsClassifier(1, hamming).fit(X, list("abb"))
    assert model.predict([[1, 1, 0, 1, 0, 0, 0, 0]]).tolist() == ["a"]


@pytest.mark.parametrize("length", [3, 100, 2000])
def test_asymmetry_is_found_at_any_length(length):
    assert not simext.define_measure("m", lambda s: s.shared / s.x_terms.clip(length)).symmetric
