"""Records as JSON, and as CSV that stays text in a spreadsheet."""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

FORMULA = re.compile(r"[\t\r]|\s*[=@+-]")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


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


def write_csv(
    file: IO[str], header: Sequence[str], rows: Iterable[Sequence[Any]], delimiter: str = ","
) -> None:
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(as_cell, row) for row in rows)


def write_json_lines(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for row in rows:
        file.write(
            json.dumps(as_json(dict(zip(header, row, strict=True))), ensure_ascii=False) + "\n"
        )
