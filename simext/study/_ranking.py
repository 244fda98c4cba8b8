"""Ranking a default study's candidates, within each corpus and across them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from simext import stats
from simext.study._cells import (
    Labelled,
    averaged,
    grouped,
)
from simext.study._plan import Plan
from simext.study._result import Row, Study, Table
from simext.study._verdict import Test, p_values_against_leader, sentence

CHOICES = ("measure", "weighting", "features")
Candidate = tuple[object, ...]  # its CHOICES


def _name(candidate: Candidate, plan: Plan) -> str:
    measure, weighting, features = candidate
    details = [str(weighting)] * (len(plan.weightings) > 1) + [f"{features} terms"] * (
        len(plan.features) > 1
    )
    return f"{measure} [{', '.join(details)}]" if details else str(measure)


def rank(
    study: Study,
    title: str,
    rows: list[Row],
    repeat: str,
    firsts: dict[Candidate, Candidate],
    test: Test,
    shown: list[str],
    plan: Plan,
) -> Row:
    """Adds one corpus's ranking, table and sentence to the study, and returns the leader's row."""
    metric, groups = study.metric, grouped(rows, *CHOICES)
    shown = list(dict.fromkeys([metric, *shown]))
    named = {_name(candidate, plan): candidate for candidate in dict.fromkeys(firsts.values())}
    repeats = {
        name: np.array([row[metric] for row in averaged(groups[one], [repeat], [metric])])
        for name, one in named.items()
    }
    p_values, ranking, table = p_values_against_leader(repeats, test), [], []
    for name, p_value in p_values.items():
        group = groups[named[name]]
        (means,) = averaged(group, ["corpus", *CHOICES], shown)
        alike = [str(other[0]) for other, first in firsts.items() if first == named[name] != other]
        rest = {
            "k": median_low(row["k"] for row in group),
            "seconds": sum(row["seconds"] for row in group),
            "p": p_value,
        }
        ranking.append({"name": name, **means, **rest, "alike": alike})
        table.append(
            {
                "measure": name,
                **{key: means[key] for key in shown},
                **rest,
                "alike": ", ".join(alike),
            }
        )
    study.ranking += ranking
    study.tables.append(Table(title, table))
    study.findings.append(
        sentence(rows[0]["corpus"], metric, ranking[0][metric], p_values, plan.alpha)
    )
    return ranking[0]


def rank_across(study: Study, corpora: Sequence[Labelled], plan: Plan) -> None:
    """Friedman's test over the corpora, for candidates that differ on at least one."""
    scores = defaultdict(list)
    for row in study.ranking:
        for measure in (row["measure"], *row["alike"]):
            scores[measure, row["weighting"], row["features"]].append(
                (row["name"], row[study.metric])
            )
    firsts = {tuple(found): candidate for candidate, found in reversed(scores.items())}
    if len(corpora) < 2 or len(firsts) < 3:
        return
    result = stats.friedman(
        {
            _name(candidate, plan): [score for _, score in found]
            for found, candidate in firsts.items()
        }
    )
    ranks = sorted(result.mean_ranks.items(), key=lambda pair: pair[1])
    study.tables.append(
        Table("Across the corpora", [{"measure": name, "mean rank": rank} for name, rank in ranks])
    )
    real = "more than" if result.p_value < plan.alpha else "no more than"
    study.findings.append(
        f"Across the {len(corpora)} corpora, {ranks[0][0]} has the best mean rank, "
        f"{ranks[0][1]:.1f}. "
        f"The rankings agree {real} chance explains (Friedman's p = {result.p_value:.2g})."
    )
