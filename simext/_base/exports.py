"""Records as JSON, and as CSV that stays text in a spreadsheet.

Both are made a column at a time, so that a column of plain cells takes no Python step for each.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from json.encoder import encode_basestring
from typing import IO, Any

FORMULA = re.compile(r"[\t\r]|\s*+[=@+-]")
NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d++)([eE][+-]?\d++)?")
# In cells that are joined by NULs.
ANY_FORMULA = re.compile(r"\0[\s=@+-]")
# Enough to spread the cost of a batch, and few enough to stay in the cache.
BATCH = 4096
DELIMITERS = {"csv": ",", "tsv": "\t"}
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def as_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    runs = isinstance(value, str) and FORMULA.match(value) and not NUMBER.fullmatch(value)
    return f"'{value}" if runs else value


def as_json(value: Any) -> Any:
    """JSON has no infinity or NaN, so they become strings."""
    if isinstance(value, dict):
        return {key: as_json(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [as_json(inner) for inner in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _csv_cells(values: Sequence[Any], delimiter: str) -> Iterable[str]:
    kinds = set(map(type, values))
    if kinds <= {int, float}:
        return map(repr, values)
    if kinds != {str}:
        values = ["" if value is None else str(value) for value in values]
    joined = "\0" + "\0".join(values)
    if ANY_FORMULA.search(joined):
        values = list(map(as_cell, values))
    # Where the usual delimiter is a semicolon or tab, a formula could start after one.
    marks = [mark for mark in f'{delimiter}"\n\r;\t' if mark in joined]
    if not marks:
        return values
    needs_quotes = re.compile(f"[{''.join(marks)}]").search
    return ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in values]


def _json_cells(values: Sequence[Any]) -> Iterable[str]:
    kinds = set(map(type, values))
    if kinds == {str}:
        return map(encode_basestring, values)
    if kinds == {int} or (kinds == {float} and math.isfinite(sum(values))):
        return map(repr, values)
    return (json.dumps(as_json(value), ensure_ascii=False) for value in values)


def _lines(header: Sequence[str], columns: Sequence[Sequence[Any]], style: str) -> str:
    if style == "jsonl":
        parts: list[Iterable[str]] = []
        for name, column in zip(header, columns, strict=True):
            key = f"{', ' if parts else '{'}{encode_basestring(name)}: "
            parts += repeat(key), _json_cells(column)
        return "}\n".join(map("".join, zip(*parts, strict=False))) + "}\n"
    delimiter = DELIMITERS[style]
    cells = [_csv_cells(column, delimiter) for column in columns]
    if len(cells) == 1:  # readers pass over a blank line
        cells = [[cell or '""' for cell in cells[0]]]
    return "\n".join(map(delimiter.join, zip(*cells, strict=True))) + "\n"


def _as_columns(rows: Iterator[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    while batch := list(islice(rows, BATCH)):
        yield list(zip(*batch, strict=True))


@dataclass
class Writer:
    """Writes one table in the style "csv", "tsv" or "jsonl"."""

    file: IO[str]
    style: str

    def __call__(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        self.columns(header, _as_columns(iter(rows)))

    def columns(self, header: Sequence[str], batches: Iterable[Sequence[Any]]) -> None:
        """Each batch has a list or array for each name in the header."""
        if self.style != "jsonl":
            self.file.write(_lines(header, [[name] for name in header], self.style))
        for batch in batches:
            for begin in range(0, len(batch[0]), BATCH):
                parts = [column[begin : begin + BATCH] for column in batch]
                parts = [part.tolist() if hasattr(part, "tolist") else part for part in parts]
                self.file.write(_lines(header, parts, self.style))


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    Writer(file, "csv")(header, rows)
