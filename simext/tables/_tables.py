"""The kinds of table that are taken and given back: data frames, and plain lists and dicts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Set
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from simext._matrix import Array

if TYPE_CHECKING:
    from simext.tables._frames import Frame

Table: TypeAlias = "Plain | Frame"
# Columns of a result: some rows of a table, where -1 is a row of nulls, with a new name for each
# column that is wanted; or one new column, where NaN is null.
Part: TypeAlias = "tuple[Table, Array, dict[Any, Any]] | tuple[str, Array]"


def as_table(given: Any, side: str) -> Table:
    if not isinstance(given, list | tuple | dict | np.ndarray):
        import narwhals

        from simext.tables._frames import Frame

        frame = narwhals.from_native(given, allow_series=True, pass_through=True)
        if isinstance(frame, narwhals.LazyFrame):
            raise TypeError(f"{side} is a lazy table; collect it first")
        if isinstance(frame, narwhals.DataFrame | narwhals.Series):
            return Frame(frame)
    return Plain(given, side)


class Plain:
    """Columns as lists. A list of single values has the columns "row" and "value"."""

    def __init__(self, given: Any, side: str) -> None:
        self.by_rows, self.is_series = not isinstance(given, Mapping), False
        if isinstance(given, Mapping):
            self.columns = {name: _listed(given[name], f"{side}[{name!r}]") for name in given}
        elif (rows := _listed(given, side)) and all(isinstance(row, Mapping) for row in rows):
            names = dict.fromkeys(chain.from_iterable(rows))
            self.columns = {name: [row.get(name) for row in rows] for name in names}
        else:
            self.columns, self.is_series = {"row": list(range(len(rows))), "value": rows}, True
        self.names = list(self.columns)
        lengths = set(map(len, self.columns.values()))
        if len(lengths) > 1:
            raise ValueError(f"the columns of {side} differ in length: {sorted(lengths)}")
        self.length = max(lengths, default=0)

    def cells(self, name: Any) -> list[Any]:
        return self.columns[name] if self.length else []

    def assemble(self, parts: list[Part]) -> Any:
        """A table of the kind that this one was given as."""
        columns = {}
        for part in parts:
            if len(part) == 2:
                columns[part[0]] = np.where(np.isnan(part[1]), np.array(None), part[1]).tolist()
            else:
                table, places, names = part[0], part[1].tolist(), part[2]
                for name, new in names.items():
                    columns[new] = list(map([*table.cells(name), None].__getitem__, places))
        if not self.by_rows:
            return columns
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _listed(given: Any, name: str) -> list[Any]:
    if (
        isinstance(given, str | bytes | os.PathLike | Set)
        or not isinstance(given, Iterable)
        or getattr(given, "ndim", 1) != 1
    ):
        raise TypeError(f"{name} must be a table or a list, not one {type(given).__name__}")
    if isinstance(given, np.ndarray) and given.dtype.kind == "M":
        given = given.astype("M8[us]")  # finer times would be listed as integers
    return given.tolist() if hasattr(given, "tolist") else list(given)
