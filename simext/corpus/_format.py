"""What every kind of file is to the rest: named columns of strings, a batch of rows at a time."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, NamedTuple

# Few enough that long texts take little memory, and enough to spread the cost of a batch.
BATCH_ROWS = 512


class Batch(NamedTuple):
    numbers: Sequence[int]  # of the rows in the file, from 0
    column: Callable[[int], list[str]]


class Format(ABC):
    names: list[str]
    # Where the layout and no header tells what each column is: the layout, in words.
    layout = ""
    has_header = True
    # Whether the names may be a first record.
    in_doubt = False
    # Whether reading on may add names.
    grows = False
    # What a copy may be named. With none, there is no `copy`.
    suffixes: Sequence[str] = ()

    @abstractmethod
    def batches(self) -> Iterator[Batch]: ...

    def require(self, text: list[int], label: int | None) -> None:  # noqa: B027
        """From now on, a record so broken that it lacks these columns is an error."""

    def copy(self, keep: Iterator[bool], target: IO[bytes]) -> None:
        """Writes the file again, without the records for which `keep` gives False."""
        raise NotImplementedError


class Nested(str):
    """A list or an object, as JSON."""


def _as_cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, dict) and list(value) == ["$oid"]:  # an id from MongoDB
        return str(value["$oid"])
    if isinstance(value, list | dict):
        return Nested(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    # Excel has no integers, nor has pandas in a column with gaps.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def as_cells(values: list[Any]) -> list[str]:
    return values if set(map(type, values)) <= {str} else list(map(_as_cell, values))


def first_nested(cells: list[str]) -> int | None:
    kinds = list(map(type, cells))
    return kinds.index(Nested) if Nested in kinds else None
