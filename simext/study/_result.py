"""What a study returns."""

from __future__ import annotations

import html
import json
import os
import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from tabulate import tabulate

from simext._base.exports import as_json, write_csv
from simext._base.files import Path, replacing
from simext._matrix import Array

Row = dict[str, Any]
FORMATS = {"p": ".2g", "seconds": ".2f", "mse": ".5f", "standard error": ".5f", "mean rank": ".1f"}


class Table(NamedTuple):
    title: str
    rows: list[Row]

    def render(self, style: str) -> str:
        """In one of tabulate's styles. Its "html" escapes the cells."""
        header = list(self.rows[0])
        cells = [[_shown(name, row[name]) for name in header] for row in self.rows]
        sides = ["left" if isinstance(value, str) else "right" for value in self.rows[0].values()]
        return tabulate(cells, header, style, disable_numparse=True, colalign=sides)


def _shown(name: str, value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return format(value, FORMATS.get(name.split(" (")[0], ".3f"))


class Confusion(NamedTuple):
    title: str
    classes: list[str]
    counts: Array  # true class x predicted class


@dataclass(repr=False)
class Study:
    """The outcome of `compare`. Print it, or show it in a notebook.

    Attributes
    ----------
    verdict : str
        The finding, in plain words.
    scores : list of dict
        One for each cell of the study; `pandas.DataFrame(study.scores)` takes them.
    ranking : list of dict
        One for each corpus and candidate, best first.
    tables : list of Table
    method : str
    """

    method: str
    metric: str
    scores: list[Row] = field(default_factory=list)
    ranking: list[Row] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    confusions: list[Confusion] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return "\n".join(self.findings)

    def __repr__(self) -> str:
        def wrapped(texts: Sequence[str]) -> list[str]:
            return [textwrap.fill(text, 100, break_on_hyphens=False) for text in texts]

        tables = [f"{table.title}\n{table.render('simple')}" for table in self.tables]
        return "\n\n".join([*wrapped([self.method, *self.notes]), *tables, *wrapped(self.findings)])

    def _repr_html_(self) -> str:
        return self._html()

    def _html(self, figures: str = "") -> str:
        tables = [
            f"<h3>{html.escape(table.title)}</h3>\n{table.render('html')}" for table in self.tables
        ]
        place = len(tables) if len(tables) < 4 else 0  # figures go before a long run of tables
        return "\n".join([
            *(f"<p><strong>{html.escape(text)}</strong></p>" for text in self.findings),
            *(f"<p>{html.escape(text)}</p>" for text in (self.method, *self.notes)),
            *tables[:place], figures, *tables[place:],
        ])  # fmt: skip

    def write_csv(self, file: Path | IO[str]) -> None:
        """Writes `scores` to a path or an open text file."""
        with _opened(file) as out:
            write_csv(out, list(self.scores[0]), (list(row.values()) for row in self.scores))

    def write_json(self, file: Path | IO[str]) -> None:
        """Writes the verdict, ranking, tables and scores to a path or an open text file."""
        parts = {
            name: getattr(self, name)
            for name in ("verdict", "method", "notes", "ranking", "scores")
        }
        parts["tables"] = [table._asdict() for table in self.tables]
        with _opened(file) as out:
            out.write(json.dumps(as_json(parts), ensure_ascii=False) + "\n")

    def write_report(self, file: Path | IO[str]) -> None:
        """Writes one self-contained HTML page to a path or an open UTF-8 file.

        Needs the extra [report].
        """
        from simext.study._report import page

        with _opened(file) as out:
            out.write(page(self))


def _opened(file: Path | IO[str]) -> AbstractContextManager[IO[str]]:
    return replacing(file) if isinstance(file, str | os.PathLike) else nullcontext(file)
