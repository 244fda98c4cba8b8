"""Sentences that do not flatter the winner."""

from __future__ import annotations

from collections.abc import Sequence

from simext.stats import Contrast
from simext.study._record import Row

# Where names take more letters than this, a sentence counts them and leaves them to the table.
MOST_LETTERS = 110


def listed(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def _named(names: Sequence[str], otherwise: str) -> str:
    return listed(names) if len(names) == 1 or len(listed(names)) <= MOST_LETTERS else otherwise


def of_leader(corpus: str, metric: str, ranking: Sequence[Row], alpha: float) -> str:
    leader, *others = ranking
    start, score = f"On {corpus}, {leader['name']}", f"{metric} {leader[metric]:.3f}"
    if not others:
        return f"{start} has {score}; nothing that ranks differently was tried."
    start, level = f"{start} leads with {score}", f"at the {alpha:.3g} level"
    tied, behind = ([row["name"] for row in others if row["tied"] is one] for one in (True, False))
    if not tied:
        return f"{start}, and is better than every other {level}."
    if not behind and len(tied) > 3:
        return f"{start}, but cannot be told from any of the other {len(tied)} {level}."
    close = _named(tied, f"{len(tied)} others")
    sentence = f"{start}, but cannot be told from {close} {level}."
    if not behind:
        return sentence
    worse = _named(behind, f"the other {len(behind)}")
    return f"{sentence} It is better than {worse}."


def of_contrast(row: Row, baseline: str, found: Contrast, metric: str) -> list[str]:
    """The sentence for a row of the ranking. The baseline's own has one if any is alike."""
    start, alike = f"On {row['corpus']},", row["alike"]
    if row["name"] == baseline:
        verb = "ranks" if len(alike) == 1 else "rank"
        return [f"{start} {listed(alike)} {verb} as {baseline} does."] if alike else []
    name = f"{row['name']} (like {listed(alike)})" if alike else row["name"]
    side = "is better than" if found.difference > 0 else "is worse than"
    low, high = found.interval
    return [
        f"{start} {name} {'cannot be told from' if found.tied else side} {baseline}: {metric} "
        f"{found.difference:+.3f} ({low:+.3f} to {high:+.3f}, p = {found.p_value:.2g})."
    ]


def of_corpora(n_corpora: int, across: Row, alpha: float) -> str:
    (leader, mean_rank), *_ = across["mean_ranks"].items()
    real = "more than" if across["p"] < alpha else "no more than"
    sentence = (
        f"Across the {n_corpora} corpora, {leader} has the best mean rank, {mean_rank:.1f}. "
        f"The rankings agree {real} chance explains (Friedman's p = {across['p']:.2g})."
    )
    if across["p"] >= alpha:
        return sentence
    behind = [name for name in across["mean_ranks"] if name not in across["tied"]]
    worse = _named(behind, f"{len(behind)} others") if behind else "no other"
    return (
        f"{sentence} By Nemenyi's test, whose critical difference is "
        f"{across['critical_difference']:.1f} ranks, it is better than {worse}."
    )
