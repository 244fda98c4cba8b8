"""What a study found, as data. The result and its report are both built on this."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from simext._matrix import Array

Row = dict[str, Any]
FORMATS = {
    "p": ".2g",
    "seconds": ".2f",
    "mse": ".5f",
    "standard error": ".5f",
    "mean rank": ".1f",
    "difference": "+.3f",
}


class Table(NamedTuple):
    title: str
    rows: list[Row]

    def shown(self) -> tuple[list[str], list[list[str]], list[bool]]:
        """The header, the cells as text, and which columns hold numbers."""
        header = list(self.rows[0])
        cells = [[_shown(name, row.get(name)) for name in header] for row in self.rows]
        return header, cells, [not isinstance(value, str) for value in self.rows[0].values()]


def _shown(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "{:+.3f} to {:+.3f}".format(*value)
    if isinstance(value, float):
        return format(value, FORMATS.get(name.split(" (")[0], ".3f"))
    return "" if value is None else str(value)


class Confusion(NamedTuple):
    title: str
    classes: list[str]
    counts: sparse.csr_array  # true class x predicted class

    @classmethod
    def of(cls, title: str, classes: list[str], truth: Array, predicted: Array) -> Confusion:
        ones = np.ones(len(truth), np.int64)
        return cls(title, classes, sparse.csr_array((ones, (truth, predicted)), [len(classes)] * 2))


@dataclass(repr=False)
class Record:
    """Study documents the fields that are for users."""

    method: str
    metric: str
    scores: list[Row] = field(default_factory=list)
    ranking: list[Row] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    confusions: list[Confusion] = field(default_factory=list)
    reference: list[Row] = field(default_factory=list)
    across: Row = field(default_factory=dict)
    corpora: list[Row] = field(default_factory=list)
    settings: Row = field(default_factory=dict)
    baseline_findings: list[str] = field(default_factory=list)
    winner: Row = field(default_factory=dict)  # what the lines that use it are written from
    call: str = ""  # the Python that runs the study again
    # What the command line was given: each corpus's path and reading options, and FILE:NAME for
    # each of the user's own measures.
    corpus_files: dict[str, list[str]] = field(default_factory=dict)
    measure_files: dict[str, str] = field(default_factory=dict)


def grouped(rows: Iterable[Row], *keys: str) -> dict[tuple[Any, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def averaged(rows: Iterable[Row], keys: Sequence[str], values: Sequence[str]) -> list[Row]:
    """One row for each combination of the keys, with the means of the values."""
    return [
        {
            **dict(zip(keys, key, strict=True)),
            **{name: float(np.mean([row[name] for row in group])) for name in values},
        }
        for key, group in grouped(rows, *keys).items()
    ]
