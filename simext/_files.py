"""Writing files without losing the earlier one, and records that stay text in a spreadsheet."""

from __future__ import annotations

import csv
import json
import math
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

Path = str | os.PathLike[str]
FORMULA = re.compile(r"[\t\r]|\s*[=@+-]")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@contextmanager
def replacing(path: Path, kind: str = "t") -> Iterator[IO[Any]]:
    """A text ("t") or binary ("b") file that takes the place of `path` once it is whole."""
    options: dict[str, Any] = (
        {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""} if kind == "t" else {}
    )
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with open(path, f"w{kind}", **options) as file:
            yield file
        return
    target = os.path.realpath(path)
    if not os.path.isdir(os.path.dirname(target)):
        raise FileNotFoundError(f"cannot write {path}: there is no such folder")
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, f"x{kind}", **options) as file:
            if os.path.exists(target):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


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


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(as_cell, row) for row in rows)


def write_json_lines(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for row in rows:
        file.write(
            json.dumps(as_json(dict(zip(header, row, strict=True))), ensure_ascii=False) + "\n"
        )
