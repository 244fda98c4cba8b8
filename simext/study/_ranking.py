"""Ranking a default study's candidates, within each corpus and across them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from simext import stats
from simext._matrix import Array
from simext.study import _verdict
from simext.study._code import describe_winner, record_settings
from simext.study._grid import Candidate, term_settings
from simext.study._plan import Plan
from simext.study._record import Record, Row, Table


class Entry(NamedTuple):
    """How one candidate did on one corpus."""

    scores: dict[str, float]  # the study's metric comes first
    k: int | None
    seconds: float
    paired: Array  # its score on each of the items that the test pairs


def first_alike(results: Mapping[Candidate, Hashable]) -> dict[Candidate, Candidate]:
    """For each candidate, the first that differs only in measure and has the same results."""
    firsts: dict[Hashable, Candidate] = {}
    return {one: firsts.setdefault((one[1:], result), one) for one, result in results.items()}


def rank(
    study: Record,
    corpus: str,
    title: str,
    entries: Mapping[Candidate, Entry],
    firsts: Mapping[Candidate, Candidate],
    plan: Plan,
    groups: Array | None = None,
    inflation: float = 1.0,
) -> Row:
    """Adds one corpus's ranking, tables and sentences to the study. Returns the leader's row."""
    named = {candidate.name(plan): candidate for candidate in entries}
    paired = {name: entries[candidate].paired for name, candidate in named.items()}
    options: dict[str, Any] = {"alpha": plan.alpha, "groups": groups, "inflation": inflation}
    ranking: list[Row] = []
    interval, lines = f"{100 * (1 - plan.alpha):.6g}% interval", []
    for name, found in stats.against_best(paired, **options).items():
        candidate, (scores, k, seconds, _) = named[name], entries[named[name]]
        alike = [other.measure for other, first in firsts.items() if first == candidate != other]
        row = {"name": name, **candidate.scored(corpus, scores), "k": k, "seconds": seconds}
        row |= {"difference": found.difference, "interval": list(found.interval)}
        row |= {"p": found.p_value if ranking else None, "tied": found.tied, "alike": alike}
        lines.append(
            {
                "measure": name,
                **scores,
                "difference": row["difference"] if ranking else None,
                interval: row["interval"] if ranking else None,
                **{key: row[key] for key in ("p", "tied", "k", "seconds")},
                "alike": ", ".join(alike),
            }
        )
        ranking.append(row)
    sentence = _verdict.of_leader(corpus, study.metric, ranking, plan.alpha)
    for row in study.reference:
        if row["corpus"] == corpus:
            lines.append(
                {key: row.get(key) for key in lines[0]} | {"measure": f"{row['name']} (reference)"}
            )
            sentence += f" Outside the test, {row['name']} reaches {row[study.metric]:.3f}."
    study.ranking += ranking
    study.tables.append(Table(title, lines))
    study.findings.append(sentence)
    if plan.baseline is not None:
        baseline, lines = str(plan.baseline), []
        itself = stats.Contrast(0.0, (0.0, 0.0), 1.0, True)
        contrasts = stats.against_baseline(paired, baseline, **options)
        for row in ranking:
            found = contrasts.get(row["name"], itself)
            row["baseline_difference"] = found.difference
            row["baseline_interval"] = list(found.interval)
            row["baseline_p"] = None if found is itself else found.p_value
            study.baseline_findings += _verdict.of_contrast(row, baseline, found, study.metric)
            if found is not itself:
                line = {"measure": row["name"], "difference": found.difference}
                lines.append(line | {interval: list(found.interval), "p": found.p_value})
        study.tables += [Table(f"{corpus}: {study.metric} against {baseline}", lines)] * bool(lines)
    return ranking[0]


def conclude(study: Record, plan: Plan) -> None:
    """Compares the corpora if there are several, and records the winner and the settings."""
    rows: dict[Candidate, list[Row]] = defaultdict(list)
    for row in study.ranking:
        for measure in (row["measure"], *row["alike"]):
            rows[Candidate.of(row | {"measure": measure})].append(row)
    # Those that were tried on every corpus, and differ on at least one.
    firsts = first_alike({one: tuple(row["name"] for row in its) for one, its in rows.items()})
    field = [one for one, first in firsts.items() if one == first]
    field = [one for one in field if len(rows[one]) == len(study.corpora)] or field[:1]
    scores = np.array([[row[study.metric] for row in rows[one]] for one in field])
    mean_ranks = rankdata(-scores, axis=0).mean(axis=1)
    order = np.lexsort((-scores.mean(axis=1), mean_ranks))
    if len(study.corpora) > 1 and len(field) > 2:
        _across(study, {field[i].name(plan): scores[i] for i in order}, plan.alpha)
    best = field[order[0]]
    winner = {"name": best.name(plan), "corpus": rows[best][0]["corpus"], **best._asdict()}
    winner["k"] = rows[best][0]["k"] and median_low(row["k"] for row in rows[best])
    study.winner = describe_winner(winner, plan, term_settings(plan.analysis)[best.terms])
    record_settings(study, plan)


def _across(study: Record, scores: dict[str, Array], alpha: float) -> None:
    """Friedman's test, and Nemenyi's after it. The scores are in order of mean rank."""
    p_value, post_hoc = stats.friedman(scores).p_value, stats.nemenyi(scores, alpha)
    lines = [
        {"measure": name, "mean rank": post_hoc.mean_ranks[name], "p": p if place else None}
        | {"tied": max(p, p_value) >= alpha}
        for place, (name, p) in enumerate(post_hoc.p_values.items())
    ]
    study.across = {
        "p": p_value,
        "mean_ranks": post_hoc.mean_ranks,
        "critical_difference": post_hoc.critical_difference,
        "tied": [line["measure"] for line in lines if line["tied"]],
    }
    study.tables.append(Table("Across the corpora", lines))
    study.findings.append(_verdict.of_corpora(len(study.corpora), study.across, alpha))
