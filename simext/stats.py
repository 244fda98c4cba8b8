"""Is a lead real? The papers' tests, and those that hold when scores are not independent.

All tests are two-sided, and identical scores give p = 1.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from simext._matrix import Array

__all__ = [
    "Difference",
    "Ranking",
    "Summary",
    "corrected_t",
    "friedman",
    "holm",
    "mcnemar",
    "paired_t",
    "summary",
    "wilcoxon",
]


class Summary(NamedTuple):
    mean: float
    mae: float
    mse: float
    standard_error: float
    interval: tuple[float, float]


class Difference(NamedTuple):
    """The outcome of a test of a against b."""

    statistic: float
    p_value: float
    direction: int  # 1 if a is higher, -1 if b is, 0 if neither
    effect_size: float  # each test says which; it has the sign of `direction`
    mean_difference: float  # a - b


class Ranking(NamedTuple):
    statistic: float
    p_value: float
    mean_ranks: dict[str, float]  # 1 is best
    effect_size: float  # Kendall's W: 0 if the corpora do not agree at all, 1 if fully


def _scores(values: ArrayLike, fewest: int = 2) -> Array:
    scores = np.asarray(values, float)
    if scores.ndim != 1 or len(scores) < fewest or not np.isfinite(scores).all():
        raise ValueError(f"scores must be a list of at least {fewest} finite numbers")
    return scores


def _gaps(a: ArrayLike, b: ArrayLike, fewest: int = 2) -> Array:
    first, second = _scores(a, fewest), _scores(b, fewest)
    if len(first) != len(second):
        raise ValueError(f"scores must be paired, but there are {len(first)} and {len(second)}")
    # Differences that are equal on paper must tie, whatever subtraction rounded them to.
    scale = max(abs(first).max(), abs(second).max()) or 1.0
    return np.round((first - second) / scale, 13) * scale


def _outcome(statistic: float, p_value: float, effect: float, gaps: Array) -> Difference:
    return Difference(
        float(statistic), float(p_value), int(np.sign(effect)), float(effect), float(gaps.mean())
    )


def summary(accuracies: ArrayLike, confidence: float = 0.95) -> Summary:
    """The papers' summary: errors against a perfect score, and Student's interval for the mean."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence!r}")
    scores = _scores(accuracies)
    mean, error = float(scores.mean()), float(scores.std(ddof=1) / math.sqrt(len(scores)))
    reach = error * float(stats.t.ppf((1 + confidence) / 2, len(scores) - 1))
    return Summary(
        mean, 1 - mean, float(((1 - scores) ** 2).mean()), error, (mean - reach, mean + reach)
    )


def wilcoxon(a: ArrayLike, b: ArrayLike, method: str = "auto") -> Difference:
    """The signed-rank test, for independent pairs.

    `method` is SciPy's: by default p is exact for few pairs, and "asymptotic" is the papers' normal
    approximation. The statistic is z, which is never positive. The effect size is the
    rank-biserial correlation.
    """
    gaps = _gaps(a, b)
    changed = gaps[gaps != 0]
    if not len(changed):
        return _outcome(0, 1, 0, gaps)
    z, ranks = stats.wilcoxon(changed, method="asymptotic").zstatistic, stats.rankdata(abs(changed))
    p_value = stats.wilcoxon(changed, method=method).pvalue
    return _outcome(-abs(z), p_value, (ranks * np.sign(changed)).sum() / ranks.sum(), gaps)


def paired_t(a: ArrayLike, b: ArrayLike) -> Difference:
    """The paired t-test, for independent pairs. The effect size is Cohen's d of the differences."""
    return corrected_t(a, b, test_share=0)


def corrected_t(
    a: ArrayLike, b: ArrayLike, test_share: float | None = None, step: float = 0
) -> Difference:
    """Nadeau and Bengio's t-test for resampled scores, whose training sets overlap.

    `test_share` is the share of the data tested in each run: by default 1 / len(a), as in one
    round of cross-validation. `step` is the least by which a score can move, such as 1 / the size
    of a test set. A few such scores often differ by the same amount, which without it gives p = 0.
    The effect size is Cohen's d of the differences.
    """
    gaps = _gaps(a, b)
    share = 1 / len(gaps) if test_share is None else test_share
    if not 0 <= share < 1:
        raise ValueError(f"test_share must be at least 0 and below 1, not {share!r}")
    # No less spread than rounding two scores to that step would give.
    mean, spread = gaps.mean(), max(gaps.std(ddof=1), step / math.sqrt(6))
    effect = mean / spread if spread else math.copysign(math.inf, mean) if mean else 0
    t = effect / math.sqrt(1 / len(gaps) + share / (1 - share))
    return _outcome(t, 2 * stats.t.sf(abs(t), len(gaps) - 1), effect, gaps)


def mcnemar(a_right: ArrayLike, b_right: ArrayLike) -> Difference:
    """The exact test for two classifiers on one test set, from whether each got each item right.

    The statistic is the number that only a got right. The effect size is Cohen's g.

    >>> round(mcnemar([True] * 6, [False] * 6).p_value, 5)
    0.03125
    """
    if not (np.isin(a_right, (0, 1)).all() and np.isin(b_right, (0, 1)).all()):
        raise ValueError("mcnemar takes booleans: whether each prediction was right")
    gaps = _gaps(a_right, b_right, 1)
    wins, n = int((gaps > 0).sum()), int(np.count_nonzero(gaps))
    return (
        _outcome(wins, stats.binomtest(wins, n).pvalue, wins / n - 0.5, gaps)
        if n
        else _outcome(0, 1, 0, gaps)
    )


def holm(p_values: ArrayLike) -> Array:
    """p-values raised so that the chance of any false finding among them keeps to the level.

    >>> holm([0.01, 0.04, 0.03]).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    given = _scores(p_values, 0)
    if ((given < 0) | (given > 1)).any():
        raise ValueError("p-values must be from 0 to 1")
    order, adjusted = np.argsort(given), np.empty(len(given))
    adjusted[order] = np.minimum(
        np.maximum.accumulate(given[order] * np.arange(len(given), 0, -1)), 1
    )
    return adjusted


def friedman(scores: Mapping[str, ArrayLike]) -> Ranking:
    """Whether three or more methods rank alike, given each one's score on several corpora."""
    columns = [_scores(values) for _, values in scores.items()]
    if len(columns) < 3 or len(set(map(len, columns))) > 1:
        raise ValueError("friedman needs at least 3 methods, each scored on the same corpora")
    table = np.array(columns)
    ranks = dict(zip(scores, stats.rankdata(-table, axis=0).mean(axis=1).tolist(), strict=True))
    statistic, p_value = (0, 1) if (table == table[0]).all() else stats.friedmanchisquare(*table)
    return Ranking(
        float(statistic), float(p_value), ranks, float(statistic / (table.size - table.shape[1]))
    )
