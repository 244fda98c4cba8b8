"""Matching the rows of two tables, or grouping those of one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from simext._base.checks import check_k
from simext._base.public import public
from simext._measures import MeasureLike, as_measure
from simext.tables._matcher import Job, Matcher
from simext.tables._records import Cells, Records
from simext.tables._tables import Table, as_table


@public
def match(
    left: Any,
    right: Any = None,
    on: Any = None,
    *,
    left_on: Any = None,
    right_on: Any = None,
    weights: Sequence[float] | Mapping[Any, float] | None = None,
    equal: Any = None,
    k: int | None = 1,
    threshold: float | None = None,
    one_to_one: bool = False,
    measure: MeasureLike | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **analysis: Any,
) -> Any:
    """Joins each left row to the right rows most like it, or groups the rows of one table.

    Parameters
    ----------
    left, right : table or list
        A pandas, polars or Arrow table or column, a dict of lists, a list of dicts, or a list of
        values. Without `right`, the rows of `left` are grouped by average linkage.
    on, left_on, right_on : name or list of names
        The columns to compare, in both tables or in each. A single column needs no name.
    weights : list or dict of numbers, optional
        Of those columns, whose scores are averaged. By default a column weighs more the better
        it tells rows apart. A null scores as a value with nothing in common.
    equal : name, list of names, or dict from left names to right names
        Columns in which two rows must be equal, and not null, to be compared at all.
    k : int or None
        The most matches for a left row. None is all that reach the threshold.
    threshold : float, optional
        The least score, or greatest distance. By default 0.55, and a match below 0.8 must also
        stand out from the other rows; or 0.5 for one column taken one to one. A named measure
        takes what it gives to texts that share that much of their n-grams.
    one_to_one : bool
        Take the best pairs first, and use no row twice.
    measure : str or Measure, optional
        By default, the higher of the n-grams' cosine and edit similarity, from 0 to 1.
    n_jobs : int, optional
    progress : bool
    **analysis
        TextVectorizer's options for terms, such as ``tokens="words"``.

    Returns
    -------
    A table of the kind of `left`, in its order. It has the left columns, the right columns, with
    "_right" added where a name clashes, and "score". A row with no match has nulls there. With one
    table it has "group" and, for each compared column, "group_" and its name: the value in the
    group's most central row. Lists give a list of dicts.

    Examples
    --------
    >>> table = match({"name": ["ACME Ltd.", "Zenith"]}, {"name": ["Bolt", "Acme ltd"]})
    >>> table
    {'name': ['ACME Ltd.', 'Zenith'], 'name_right': ['Acme ltd', None], 'score': [1.0, None]}
    >>> [row["group"] for row in match(["Jon Smith", "Ann Lee", "John Smith"])]
    [0, 1, 0]
    """
    chosen = None if measure is None else as_measure(measure)
    _check_threshold(threshold, chosen or as_measure("cosine"))
    if on is not None and not (left_on is None and right_on is None):
        raise ValueError("give either on, or left_on and right_on")
    if right is None and (right_on is not None or k != 1 or one_to_one):
        raise ValueError("right_on, k and one_to_one need a right table; one table is grouped")
    if one_to_one and k != 1:
        raise ValueError(f"one_to_one gives a row one match, so k cannot be {k}")
    most = None if k is None else check_k(k)

    tables = {"left": as_table(left, "left")}
    if right is not None:
        tables["right"] = as_table(right, "right")
    given = {"left": left_on, "right": right_on}
    names = [_compared(table, side, on, given[side]) for side, table in tables.items()]
    if len(names[0]) != len(names[-1]):
        raise ValueError(f"cannot compare the columns {names[0]} with {names[1]}, one for one")
    same = [[*equal], [*equal.values()]] if isinstance(equal, Mapping) else [_names(equal)] * 2
    shares = _weights(weights, names[0])
    first = tables["left"]
    records = Records(
        _cells(tables, names), _cells(tables, same), first.length, shares, chosen, analysis, n_jobs
    )
    job: Job = "groups" if right is None else "one_to_one" if one_to_one else "best"
    matcher = Matcher(records, threshold, job, progress)
    own, taken = {name: name for name in first.names}, set(first.names)

    if right is None:
        groups, central = matcher.groups()
        group = free_name("group", "_match", taken)
        values = {name: free_name(f"{group}_{name}", "_match", taken) for name in names[0]}
        everyone = np.arange(first.length)
        return first.assemble([(first, everyone, own), (group, groups), (first, central, values)])

    second = tables["right"]
    found = matcher.one_to_one() if one_to_one else matcher.best(most or max(second.length, 1))
    unmatched = np.flatnonzero(np.bincount(found.a, minlength=first.length) == 0)
    rows = np.append(found.a, unmatched)
    order = np.argsort(rows, kind="stable")
    others = np.append(found.b - first.length, np.full(len(unmatched), -1))[order]
    scores = np.append(found.scores, np.full(len(unmatched), np.nan))[order]
    score = free_name("score", "_match", taken)
    clashing = taken.intersection(second.names)
    taken.update(second.names)
    renamed = {n: free_name(n, "_right", taken) if n in clashing else n for n in second.names}
    return first.assemble([(first, rows[order], own), (second, others, renamed), (score, scores)])


def _check_threshold(threshold: Any, measure: Any) -> None:
    if threshold is None:
        return
    if not isinstance(threshold, Real) or math.isnan(threshold):
        raise ValueError(f"threshold must be a number, not {threshold!r}")
    if measure.higher_is_closer and threshold > measure.range[1]:
        raise ValueError(f"threshold is {threshold}, but no score is above {measure.range[1]:g}")


def _names(given: Any) -> list[Any]:
    if given is None:
        return []
    return [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _compared(table: Table, side: str, on: Any, own: Any) -> list[Any]:
    """`on` names the other table's column if this one is a bare column."""
    if own is None and table.is_series and len(_names(on)) <= 1:
        return table.names[-1:]
    names = _names(on if own is None else own) or table.names[: len(table.names) == 1]
    if not names:
        raise ValueError(f"name the columns to compare; the {side} table has {_listing(table)}")
    return names


def _cells(tables: dict[str, Table], names: list[list[Any]]) -> list[Cells]:
    columns: list[list[Any]] = [[] for _ in names[0]]
    for (side, table), own in zip(tables.items(), names, strict=False):
        for cells, name in zip(columns, own, strict=True):
            if name in table.names:
                cells += table.cells(name)
            elif table.length or not table.is_series:  # an empty list could have had any columns
                raise ValueError(
                    f"the {side} table has no column {name!r}; it has {_listing(table)}"
                )
    return list(zip(names[0], columns, strict=True))


def _listing(table: Table) -> str:
    return ", ".join(map(repr, table.names)) or "none"


def _weights(given: Any, names: list[Any]) -> list[float] | None:
    if given is None:
        return None
    weights: Any = (
        [given.get(name) for name in names] if isinstance(given, Mapping) else _names(given)
    )
    if (
        len(_names(given)) != len(names)
        or not all(isinstance(weight, Real) and 0 <= float(weight) < math.inf for weight in weights)
        or not any(weights)
    ):
        raise ValueError(
            f"weights must have a number of 0 or more for each of {names}, and not all 0, but is "
            f"{given!r}"
        )
    return weights


def free_name(name: Any, suffix: str, taken: set[Any]) -> Any:
    """A name that no other column has, which is then taken."""
    while name in taken:
        name = f"{name}{suffix}"
    taken.add(name)
    return name
