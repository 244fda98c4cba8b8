"""Is a lead real? The papers' tests, and those that hold when scores are not independent.

All tests are two-sided, and identical scores give p = 1.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special, stats

from simext._matrix import Array

__all__ = [
    "Contrast",
    "Difference",
    "PostHoc",
    "Ranking",
    "Summary",
    "against_baseline",
    "against_best",
    "corrected_t",
    "friedman",
    "holm",
    "mcnemar",
    "nemenyi",
    "paired_t",
    "summary",
    "wilcoxon",
]

# Draws of the largest statistic under no difference. A p near 0.05 is then good to about 0.002.
DRAWS = 20_000
# The draws take the variances as known. Below this many degrees of freedom, Bonferroni serves.
FEWEST_FOR_DRAWS = 50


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


class PostHoc(NamedTuple):
    mean_ranks: dict[str, float]  # 1 is best
    critical_difference: float  # mean ranks farther apart than this differ
    p_values: dict[str, float]  # against the best mean rank


class Contrast(NamedTuple):
    """One of several candidates, against the leader or a baseline."""

    difference: float  # its mean score minus the other's
    interval: tuple[float, float]
    p_value: float  # corrected for the number of candidates
    tied: bool  # p is at least alpha, and the interval holds 0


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


def nemenyi(scores: Mapping[str, ArrayLike], alpha: float = 0.05) -> PostHoc:
    """Which methods differ, after `friedman` on the same scores has found that some do."""
    _check_alpha(alpha)
    ranks = friedman(scores).mean_ranks
    k, n = len(ranks), len(_scores(scores[next(iter(ranks))]))
    error, ranges = math.sqrt(k * (k + 1) / (12 * n)), stats.studentized_range(k, np.inf)
    p_values = ranges.sf((np.array(list(ranks.values())) - min(ranks.values())) / error)
    return PostHoc(
        ranks, float(ranges.isf(alpha) * error), dict(zip(ranks, p_values.tolist(), strict=True))
    )


def against_best(
    scores: Mapping[str, ArrayLike],
    alpha: float = 0.05,
    *,
    groups: ArrayLike | None = None,
    inflation: float = 1.0,
) -> dict[str, Contrast]:
    """Which candidates could be the best, given each one's score on the same items. Best first.

    The candidate that another beats most clearly is put out, and then the next, for as long as
    chance would seldom give so clear a win among those left (a model confidence set). So the
    chance that any truly best candidate is not `tied` is about `alpha`, however many there are.

    The difference is from the leader. Its interval also allows for a rival being the true best.

    Parameters
    ----------
    scores : mapping from names to lists
        Higher is better. For classifiers, whether each text's held-out prediction was right.
    groups : list, optional
        Items of one group, such as copies of a text, count as one piece of evidence.
    inflation : float
        How many times the variance exceeds that of independent items.

    Examples
    --------
    >>> right = {"a": [1] * 90 + [0] * 10, "b": [0] * 5 + [1] * 88 + [0] * 7, "c": [1, 0] * 50}
    >>> {name: row.tied for name, row in against_best(right).items()}
    {'a': True, 'b': True, 'c': False}
    """
    pairs = _Pairs(scores, alpha, groups, inflation)
    leader, *left = np.argsort(-pairs.means, kind="stable").tolist()
    order = []
    while left:
        worst = pairs.z[np.ix_(left, [leader, *left])].min(axis=1).argmin()
        order.append(left.pop(worst))
    # Backwards, so that each step adds one candidate's pairs to the largest statistic.
    rivals, largest, steps = [leader], np.zeros(DRAWS), []
    for one in reversed(order):
        largest = np.maximum(largest, pairs.largest_by_chance(one, rivals))
        n_pairs = len(rivals) * (len(rivals) + 1) // 2
        p_value = _corrected(-pairs.z[one, rivals].min(), largest, n_pairs)
        steps.append((one, rivals, p_value, pairs.critical(largest, n_pairs)))
        rivals = [*rivals, one]
    found, p_so_far, stopped = {leader: Contrast(0.0, (0.0, 0.0), 1.0, True)}, 0.0, False
    for one, rivals, p_value, its_critical in reversed(steps):
        if not stopped:
            field, critical = [one, *rivals], its_critical
        p_so_far = max(p_so_far, p_value)
        stopped = p_so_far >= alpha
        others = [other for other in field if other != one]
        found[one] = pairs.contrast(one, leader, others, critical, p_so_far)
    return {pairs.names[i]: found[i] for i in sorted(found, key=lambda i: (-pairs.means[i], i))}


def against_baseline(
    scores: Mapping[str, ArrayLike],
    baseline: str,
    alpha: float = 0.05,
    *,
    groups: ArrayLike | None = None,
    inflation: float = 1.0,
) -> dict[str, Contrast]:
    """Each other candidate against one that was named beforehand, as in Dunnett's test.

    All the intervals hold together with a chance of 1 - alpha. The arguments are `against_best`'s.

    >>> against_baseline({"old": [0, 1] * 20, "new": [1] * 40}, "old")["new"].difference
    0.5
    """
    pairs = _Pairs(scores, alpha, groups, inflation)
    if baseline not in pairs.names:
        raise ValueError(f"baseline must be one of {pairs.names}, not {baseline!r}")
    base = pairs.names.index(baseline)
    if not (others := [i for i in range(len(pairs.names)) if i != base]):
        return {}
    largest = pairs.largest_by_chance(base, others)
    critical = pairs.critical(largest, len(others))
    return {
        pairs.names[i]: pairs.contrast(
            i, base, [base], critical, _corrected(abs(pairs.z[i, base]), largest, len(others))
        )
        for i in others
    }


def _check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha!r}")


def _corrected(z: float, largest: Array, n_pairs: int) -> float:
    """The chance that any pair reaches z. Bonferroni's bound serves where the draws run out."""
    bound = 2 * n_pairs * special.ndtr(-z)
    drawn = (np.count_nonzero(largest >= z) + 1) / (DRAWS + 1) if n_pairs > 1 else 1
    return float(min(drawn, bound))


class _Pairs:
    """The paired difference of every two candidates, and what chance alone would make of them."""

    def __init__(
        self,
        scores: Mapping[str, ArrayLike],
        alpha: float,
        groups: ArrayLike | None,
        inflation: float,
    ) -> None:
        _check_alpha(alpha)
        if not 0 < inflation < math.inf:
            raise ValueError(f"inflation must be a positive number, not {inflation!r}")
        self.names = [name for name, _ in scores.items()]
        columns = [_scores(values) for _, values in scores.items()]
        if len(set(map(len, columns))) != 1:
            raise ValueError("scores must hold at least one candidate, each on the same items")
        table = np.column_stack(columns)
        n, right_or_wrong = len(table), bool(((table == 0) | (table == 1)).all())
        members = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
        if members.shape != (n,) or not members.any():
            raise ValueError(f"groups must put the {n} items in at least 2 groups")
        rounding = 1e-13 * abs(table).max()
        table -= table[:, :1].copy()  # what all share would only cost precision
        self.alpha, self.means, n_groups = alpha, table.mean(axis=0), members.max() + 1
        if right_or_wrong:
            # McNemar's variance, about 0: a few wins and no loss must not look certain.
            self.freedom = math.inf
        else:
            table -= self.means
            self.freedom, inflation = n_groups - 1, inflation * n_groups / (n_groups - 1)
        totals = sparse.csr_array((np.ones(n), (members, np.arange(n)))) @ table
        covariance = totals.T @ totals / n**2
        variances = np.diag(covariance)
        squares = variances[:, None] + variances - 2 * covariance
        # Candidates that are equal on paper must tie, whatever subtraction rounded them to.
        self.spreads = np.sqrt(np.where(squares > 1e-12 * variances.max(), squares, 0))
        self.errors = self.spreads * math.sqrt(inflation)
        self.gaps = self.means[:, None] - self.means
        self.gaps[abs(self.gaps) <= rounding] = 0
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where(self.gaps == 0, 0, self.gaps / self.errors)
        self.z = np.sign(t) * stats.norm.isf(stats.t.sf(abs(t), self.freedom))
        # The symmetric root is unique, so the draws do not depend on the linear algebra library.
        values, vectors = np.linalg.eigh(covariance)
        root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        self.draws = root @ np.random.default_rng(0).standard_normal((len(root), DRAWS))

    def largest_by_chance(self, one: int, others: list[int]) -> Array:
        """Draws of the largest |z| between one candidate and others that are as good."""
        if self.freedom < FEWEST_FOR_DRAWS:
            return np.full(DRAWS, np.inf)
        spreads = self.spreads[one, others, None]
        gaps = abs(self.draws[others] - self.draws[one])
        return (gaps / np.where(spreads > 0, spreads, np.inf)).max(axis=0)

    def critical(self, largest: Array, n_pairs: int) -> float:
        """The standard errors past which `_corrected` falls below alpha."""
        z, allowed = -special.ndtri(self.alpha / 2 / n_pairs), self.alpha * (DRAWS + 1) - 1
        if n_pairs > 1 and allowed > 0:
            z = min(z, np.partition(largest, -math.ceil(allowed))[-math.ceil(allowed)])
        return float(stats.t.isf(special.ndtr(-z), self.freedom))

    def contrast(
        self, one: int, other: int, rivals: list[int], critical: float, p_value: float
    ) -> Contrast:
        """The interval is for one's mean minus the highest of the rivals'."""
        gaps, reaches = self.gaps[one, rivals], critical * self.errors[one, rivals]
        interval = float((gaps - reaches).min()), float((gaps + reaches).min())
        return Contrast(float(self.gaps[one, other]), interval, p_value, p_value >= self.alpha)
