"""pandas, polars and Arrow tables, through narwhals."""

from __future__ import annotations

from typing import Any

import narwhals as nw
import numpy as np

from simext._matrix import Array
from simext.tables._tables import Part, Table


class Frame:
    def __init__(self, given: nw.DataFrame[Any] | nw.Series[Any]) -> None:
        self.is_series = isinstance(given, nw.Series)
        if isinstance(given, nw.Series):
            given = given.alias("value" if given.name in (None, "") else given.name).to_frame()
        self.frame, self.names, self.length = given, list(given.columns), len(given)
        self.backend: Any = given.implementation

    def cells(self, name: Any) -> list[Any]:
        return self.frame.get_column(name).to_list()

    def assemble(self, parts: list[Part]) -> Any:
        """A table of this one's kind. The first part is of its own rows, and gives the index."""
        pieces = [self._new(*part) if len(part) == 2 else self._take(*part) for part in parts]
        if not self.backend.is_pandas_like():
            return nw.concat(pieces, how="horizontal").to_native()
        natives = [piece.to_native() for piece in pieces]
        whole = nw.get_native_namespace(self.frame).concat(
            [native.reset_index(drop=True) for native in natives], axis=1
        )
        return whole.set_axis(natives[0].index)

    def _new(self, name: str, numbers: Array) -> nw.DataFrame[Any]:
        column = nw.new_series(name, numbers, backend=self.backend)
        if numbers.dtype.kind == "f" and not self.backend.is_pandas_like():
            column = column.fill_nan(None)
        return column.to_frame()

    def _take(self, table: Table, rows: Array, names: dict[Any, Any]) -> nw.DataFrame[Any]:
        if isinstance(table, Frame) and table.backend == self.backend:
            return table._rows(rows, names)
        if isinstance(table, Frame):
            return nw.from_arrow(table._rows(rows, names, index=False), backend=self.backend)
        columns = {name: table.cells(name) for name in names}
        return Frame(nw.from_dict(columns, backend=self.backend))._rows(rows, names)

    def _rows(self, rows: Array, names: dict[Any, Any], index: bool = True) -> nw.DataFrame[Any]:
        if self.backend.is_pandas_like():
            native = self.frame.to_native()
            native = native.iloc[:, [self.names.index(name) for name in names]]
            if (rows < 0).any():
                native = _nullable(native).reset_index(drop=True).reindex(rows)
            else:
                native = native.take(rows)
            native = native.set_axis(list(names.values()), axis=1)
            return nw.from_native(native if index else native.reset_index(drop=True))
        if self.backend.is_polars() and not self.length:
            # polars gives no rows of a table that has none, even for nulls.
            return nw.from_native(self.frame.to_native().clear(len(rows))).rename(names)
        places = self._new("row", np.where(rows < 0, np.nan, rows))["row"].cast(nw.UInt32)
        return self.frame[places, [self.names.index(name) for name in names]].rename(names)


def _nullable(native: Any) -> Any:
    """pandas would make room for nulls by turning integers to floats and booleans to objects."""
    types = {
        name: "boolean" if kind.kind == "b" else kind.name.replace("u", "U").replace("i", "I")
        for name, kind in native.dtypes.items()
        if isinstance(kind, np.dtype) and kind.kind in "biu"
    }
    return native.astype(types)
