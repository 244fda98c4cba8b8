"""From scores to a ranking and a sentence that does not flatter the winner."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np

from simext import stats
from simext._matrix import Array

Test = Callable[[Array, Array], stats.Difference]


def p_values_against_leader(scores: Mapping[str, Array], test: Test) -> dict[str, float | None]:
    """Candidates by falling mean, each with its p-value against the first.

    The leader is picked after seeing the scores, so the correction is for all pairs.
    """
    names = sorted(scores, key=lambda name: -np.mean(scores[name]))
    adjusted = stats.holm([test(scores[a], scores[b]).p_value for a, b in combinations(names, 2)])
    return dict(zip(names, [None, *adjusted.tolist()], strict=False))


def listed(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def sentence(
    corpus: str, metric: str, best: float, p_values: Mapping[str, float | None], alpha: float
) -> str:
    leader, *others = p_values
    start = f"On {corpus}, {leader} leads with {metric} {best:.3f}"
    if not others:
        return (
            f"On {corpus}, {leader} has {metric} {best:.3f}; nothing that ranks differently was "
            "tried."
        )
    level = f"at the {alpha:.3g} level"
    close = [name for name in others if (p_values[name] or 0) >= alpha]
    if not close:
        return f"{start}, and is better than every other {level}."
    if len(close) == len(others) > 3:
        return f"{start}, but cannot be told from any of the other {len(others)} {level}."
    rest = (
        f" It is better than the other {n}."
        if (n := len(others) - len(close)) > 1
        else " It is better than the remaining one." * n
    )
    return f"{start}, but cannot be told from {listed(close)} {level}.{rest}"
