"""What a study returns."""

from __future__ import annotations

import json
import os
import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any

from scipy import sparse
from tabulate import tabulate

from simext._base.exports import as_json, write_csv
from simext._base.files import Path, writing
from simext._base.pages import printable
from simext._base.public import public
from simext.study import _report
from simext.study._code import usage
from simext.study._record import Confusion, Record, Table

JSON_PARTS = "verdict method notes settings corpora ranking reference across scores".split()  # noqa: SIM905


@public
class Study(Record):
    """The outcome of `compare`. Print it, or show it in a notebook.

    Attributes
    ----------
    verdict : str
        The finding in plain words, then the Python and the command that use the winner.
    ranking : list of dict
        One for each corpus and candidate, best first. Outside the papers' protocols each has its
        `difference` from the leader, with `interval`, `p` and `tied`; and if a baseline was named,
        `baseline_difference`, `baseline_interval` and `baseline_p`.
    scores : list of dict
        One for each cell of the study; `pandas.DataFrame(study.scores)` takes them.
    reference : list of dict
        TextClassifier's scores on each corpus, in the same folds.
    across : dict
        For several corpora: Friedman's `p`, the `mean_ranks` and the `critical_difference`.
    corpora : list of dict
        Each one's numbers of texts, classes, copies, and texts with no terms.
    settings : dict
        simext's version and compare's arguments.
    tables : list of Table
    notes : list of str
    method : str
    """

    @property
    def verdict(self) -> str:
        return "\n".join([*self.findings, *self.baseline_findings, *usage(self)])

    def __repr__(self) -> str:
        def wrapped(texts: Sequence[str]) -> list[str]:
            return [textwrap.fill(text, 100, break_on_hyphens=False) for text in texts]

        parts = [
            *wrapped([self.method, *self.notes]),
            *map(_as_text, self.tables),
            *wrapped(self.findings),
            "\n".join(wrapped(self.baseline_findings)),
            "\n".join(usage(self)),
        ]
        return printable("\n\n".join(filter(None, parts)))

    def _repr_html_(self) -> str:
        return _report.summary(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {
            name: list(map(tuple, getattr(self, name))) for name in ("tables", "confusions")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Record(**state)))
        self.tables = [Table(*table) for table in self.tables]
        self.confusions = [
            Confusion(title, classes, sparse.csr_array(counts))
            for title, classes, counts in self.confusions
        ]

    def write_csv(self, file: Path | IO[str]) -> None:
        """Writes `scores` to a path or an open text file."""
        with _opened(file) as out:
            write_csv(out, list(self.scores[0]), (list(row.values()) for row in self.scores))

    def write_json(self, file: Path | IO[str]) -> None:
        """Writes all the attributes to a path or an open text file."""
        parts = {name: getattr(self, name) for name in JSON_PARTS}
        parts["tables"] = [table._asdict() for table in self.tables]
        with _opened(file) as out:
            out.write(json.dumps(as_json(parts), ensure_ascii=False) + "\n")

    def write_report(self, file: Path | IO[str]) -> None:
        """Writes one self-contained HTML page to a path or an open UTF-8 file.

        Needs the extra [report].
        """
        with _opened(file) as out:
            out.write(_report.page(self))


def _as_text(table: Table) -> str:
    header, cells, numbers = table.shown()
    sides = ["right" if number else "left" for number in numbers]
    return f"{table.title}\n{tabulate(cells, header, disable_numparse=True, colalign=sides)}"


def _opened(file: Path | IO[str]) -> AbstractContextManager[IO[str]]:
    return writing(file) if isinstance(file, str | os.PathLike) else nullcontext(file)
