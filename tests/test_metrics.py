"""simext.metrics and simext.stats, against scikit-learn, SciPy and worked figures."""

import numpy as np
import pytest
from brute_force import random_rows
from scipy import stats as scipy_stats
from sklearn import metrics as theirs

from simext import metrics, stats

RNG = np.random.default_rng(0)
TRUE = RNG.integers(0, 5, 300)
GUESS = np.where(RNG.random(300) < 0.6, TRUE, RNG.integers(0, 4, 300)) % 4
A, B = RNG.normal(0.9, 0.01, (2, 20))


def test_classification():
    precision, recall, f1, _ = theirs.precision_recall_fscore_support(
        TRUE, GUESS, average=None, zero_division=0
    )
    negatives = theirs.multilabel_confusion_matrix(TRUE, GUESS)[:, 0]
    expected = {
        "accuracy": theirs.accuracy_score(TRUE, GUESS),
        "precision": precision.mean(),
        "recall": recall.mean(),
        "f1": f1.mean(),
        "g_mean": np.sqrt(recall.mean() * (negatives[:, 0] / negatives.sum(1)).mean()),
        "g_measure": np.sqrt(precision * recall).mean(),
        "amp": theirs.average_precision_score(np.eye(5)[TRUE], np.eye(5)[GUESS]),
    }
    assert {
        name: getattr(metrics, name)(TRUE.astype(str), GUESS.astype(str)) for name in expected
    } == pytest.approx(expected)
    with pytest.raises(ValueError, match="equally long"):
        metrics.f1(TRUE, GUESS[1:])


def test_clustering():
    assert metrics.purity(list("aabbb"), [0, 0, 0, 1, 1]) == 0.8
    assert metrics.entropy(list("aabbb"), [0, 0, 0, 1, 1]) == pytest.approx(
        0.6 * scipy_stats.entropy([2, 1], base=2)
    )
    X = random_rows(300, 200, 20, 0)
    assert metrics.calinski_harabasz(X, TRUE) == pytest.approx(
        theirs.calinski_harabasz_score(X.toarray(), TRUE), rel=1e-10
    )
    assert metrics.davies_bouldin(X, TRUE) == pytest.approx(
        theirs.davies_bouldin_score(X.toarray(), TRUE), rel=1e-10
    )


def test_the_papers_tests():
    summary = stats.summary(A)
    assert summary.interval == pytest.approx(
        scipy_stats.t.interval(0.95, 19, A.mean(), scipy_stats.sem(A))
    )
    assert (summary.mae, summary.mse) == pytest.approx(((1 - A).mean(), ((1 - A) ** 2).mean()))
    assert stats.paired_t(A, B)[:2] == pytest.approx(scipy_stats.ttest_rel(A, B)[:2])
    assert stats.wilcoxon(A, B, "asymptotic").p_value == pytest.approx(
        scipy_stats.wilcoxon(A, B, method="asymptotic").pvalue
    )
    behind = stats.wilcoxon(np.zeros(60), np.arange(1, 61))
    assert (round(behind.statistic, 3), behind.direction, behind.effect_size) == (-6.736, -1, -1)


def test_few_scores_prove_little():
    assert stats.wilcoxon([91, 82, 73, 94, 85], [90, 80, 70, 90, 80]).p_value == 2 / 2**5
    assert stats.corrected_t([0.9, 0.8], [0.89, 0.79], step=0.01).p_value > 0.2
    assert stats.corrected_t([0.9] * 5, [0.5] * 5, step=0.01).p_value < 1e-6


def test_the_tests_that_hold():
    t = (A - B).mean() / np.sqrt((1 / 20 + 1 / 19) * (A - B).var(ddof=1))
    assert stats.corrected_t(A, B)[:2] == pytest.approx((t, 2 * scipy_stats.t.sf(abs(t), 19)))
    result = stats.mcnemar([1] * 9 + [0] + [1] * 50, [0] * 9 + [1] + [1] * 50)
    assert (result.p_value, result.direction) == (pytest.approx(22 / 1024), 1)
    ranking = stats.friedman({"a": [3, 3, 3, 3], "b": [2, 2, 2, 2], "c": [1, 1, 1, 1]})
    assert ranking == (8, pytest.approx(np.exp(-4)), {"a": 1, "b": 2, "c": 3}, 1)


@pytest.mark.parametrize("test", [stats.wilcoxon, stats.paired_t, stats.corrected_t, stats.mcnemar])
def test_identical_scores(test):
    assert test([1, 0, 1], [1, 0, 1])[1:] == (1, 0, 0, 0)
    assert stats.friedman(dict.fromkeys("abc", [1, 2])).p_value == 1


@pytest.mark.parametrize(
    ("labels", "clusters"),
    [
        (TRUE, GUESS),
        (TRUE, TRUE),
        ([0], [0]),
        ([0, 0, 0], [0, 1, 2]),
        ([0, 1, 2], [0, 0, 0]),
        ([0, 1, 2], [2, 0, 1]),
        (np.arange(200_000) % 2, np.arange(200_000) // 3 % 3),
    ],
)
def test_clustering_scores_are_scikit_learns(labels, clusters):
    for ours, other in (
        (metrics.nmi, theirs.normalized_mutual_info_score),
        (metrics.completeness, theirs.completeness_score),
        (metrics.rand_index, theirs.rand_score),
        (metrics.adjusted_rand_index, theirs.adjusted_rand_score),
    ):
        assert ours(labels, clusters) == pytest.approx(other(labels, clusters), abs=1e-12)


def test_two_candidates_get_the_usual_tests():
    for found in (
        stats.against_baseline({"a": A, "b": B + 0.01}, "b")["a"],
        stats.against_best({"a": A, "b": B + 0.01})["a"],
    ):
        expected = scipy_stats.ttest_rel(A, B + 0.01)
        assert found.p_value == pytest.approx(expected.pvalue)
        assert found.interval == pytest.approx(expected.confidence_interval())
    found = stats.against_best({"a": [1] * 30 + [0] * 10, "b": [0] * 30 + [1] * 10})["b"]
    assert found.p_value == pytest.approx(scipy_stats.chi2.sf((30 - 10) ** 2 / 40, 1))


def test_independent_candidates_get_tukeys_and_dunnetts_tests():
    table = np.random.default_rng(1).normal(size=(5, 20_000))
    table = (table - table.mean(axis=1, keepdims=True)) / table.std(axis=1, keepdims=True)
    table[4] -= 0.026
    scores = dict(zip("abcde", table, strict=True))
    tukey = scipy_stats.studentized_range.sf(0.026 * 20_000**0.5, 5, np.inf)
    assert stats.against_best(scores)["e"].p_value == pytest.approx(tukey, abs=0.008)
    dunnett = scipy_stats.dunnett(*table[1:], control=table[0], rng=0).pvalue[-1]
    assert stats.against_baseline(scores, "a")["e"].p_value == pytest.approx(dunnett, abs=0.005)


def test_the_best_are_seldom_put_out_and_intervals_agree():
    random, wrong = np.random.default_rng(2), 0
    for _ in range(150):
        chances = np.array([0.8, 0.8, 0.8, 0.8, 0.74, 0.5])[:, None]
        draws = np.where(random.random((6, 400)) < 0.5, random.random(400), random.random((6, 400)))
        scores = dict(zip("abcdef", draws < chances, strict=True))
        found = stats.against_best(scores)
        wrong += not all(found[name].tied for name in "abcd")
        assert not found["f"].tied
        for row in (*found.values(), *stats.against_baseline(scores, "a").values()):
            low, high = row.interval
            assert low <= row.difference <= high and row.tied == (low <= 0 <= high)
    assert wrong <= 13


def test_a_few_items_prove_little():
    tables = np.random.default_rng(3).normal(size=(100, 6, 3))
    found = [stats.against_best(dict(enumerate(table))).values() for table in tables]
    assert sum(not all(row.tied for row in rows) for rows in found) <= 10


def test_copies_add_no_evidence():
    once = {"a": TRUE == GUESS, "b": TRUE < 3, "c": TRUE > 1}
    thrice = {name: np.repeat(right, 3) for name, right in once.items()}
    found = stats.against_best(thrice, groups=np.arange(900) // 3)
    for name, row in stats.against_best(once).items():
        assert (*found[name].interval, found[name].p_value) == pytest.approx(
            (*row.interval, row.p_value), abs=1e-4
        )


def test_identical_and_lone_candidates():
    assert set(stats.against_best(dict.fromkeys("abc", A)).values()) == {(0, (0, 0), 1, True)}
    assert stats.against_best({"a": A})["a"].tied and stats.against_baseline({"a": A}, "a") == {}
    assert stats.against_best({"a": [1, 1, 1], "b": [0, 0, 0]})["b"].tied
    with pytest.raises(ValueError, match="same items"):
        stats.against_best({"a": A, "b": B[1:]})


def test_nemenyi():
    found = stats.nemenyi({name: np.full(14, -place) for place, name in enumerate("abcd")})
    # The tabled q for 4 methods at 0.05 is 2.569.
    assert found.critical_difference == pytest.approx(2.569 * (4 * 5 / 6 / 14) ** 0.5, abs=1e-3)
    assert [p < 0.05 for p in found.p_values.values()] == [False, False, True, True]
