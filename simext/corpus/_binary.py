"""Parquet files and workbooks, through libraries that are extras."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import islice
from typing import IO, Any

from simext.corpus._columns import SAMPLE_SIZE, Asked
from simext.corpus._delimited import Grid
from simext.corpus._files import BLOCK, File, check_expansion
from simext.corpus._format import BATCH_ROWS, Batch, Format, as_cells
from simext.corpus._header import Rows, headers

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Each batch that is written is a row group, and small ones pack badly.
GROUP_ROWS = 65_536


def _library(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ImportError(f"to read {extra} files, pip install 'simext[{extra}]'") from None


def _arrow_column(batch: Any, place: int) -> list[str]:
    return as_cells(batch.column(place).to_pylist())


class Parquet(Format):
    suffixes = (".parquet",)

    def __init__(self, file: File) -> None:
        self.file, self.library = file, _library("pyarrow.parquet", "parquet")
        with self._opened() as table:
            self.names, about = table.schema_arrow.names, table.metadata
            sizes = (about.row_group(n).total_byte_size for n in range(about.num_row_groups))
            check_expansion(os.path.getsize(file.path), sum(sizes))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        with self.file.binary() as file:
            try:
                yield self.library.ParquetFile(file, buffer_size=BLOCK)
            except (OSError, NotImplementedError) as error:
                if getattr(error, "errno", None):  # the system's fault, and not the data's
                    raise
                raise ValueError(f"it cannot be read as Parquet ({error})") from None

    def batches(self) -> Iterator[Batch]:
        count = 0
        with self._opened() as table:
            for batch in table.iter_batches(BATCH_ROWS, use_threads=False):
                yield Batch(range(count, count + len(batch)), partial(_arrow_column, batch))
                count += len(batch)

    def copy(self, keep: Iterator[bool], target: IO[bytes]) -> None:
        with (
            self._opened() as table,
            self.library.ParquetWriter(target, table.schema_arrow) as copy,
        ):
            for batch in table.iter_batches(GROUP_ROWS):
                copy.write_batch(batch.filter(list(islice(keep, len(batch)))))


def _sheets(file: File, name: str | None) -> dict[str, Rows]:
    """The sheet of this name, or else all that are shown and filled."""
    import zipfile

    library = _library("python_calamine", "excel")
    try:
        with file.binary() as data:
            if zipfile.is_zipfile(data):
                unpacked = sum(part.file_size for part in zipfile.ZipFile(data).infolist())
                check_expansion(os.path.getsize(file.path), unpacked)
            data.seek(0)
            book = library.CalamineWorkbook.from_filelike(data)
        if name is None:
            shown = library.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
        else:
            names = [other for other in book.sheet_names if other.casefold() == name.casefold()]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except (library.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"it cannot be read as a workbook ({error})") from None
    if not sheets:
        raise _which_sheet(book.sheet_names)
    return {
        sheet.name: list(map(as_cells, sheet.to_python(skip_empty_area=False)))
        for sheet in sheets
        if sheet.height
    }


def _which_sheet(names: Iterable[str]) -> ValueError:
    return ValueError(f"its sheets are {', '.join(names)}; choose one with sheet= or --sheet")


def _find_header(rows: Rows, asked: Asked) -> int | None:
    places = list(islice((n for n, cells in enumerate(rows) if any(cells)), SAMPLE_SIZE))
    header = max(headers([rows[place] for place in places], asked), default=None)
    return places[-header.height] if header else None


class Workbook(Grid):
    """Of several sheets, the longest is taken if the others have no header, as notes have none."""

    def __init__(self, file: File, asked: Asked, sheet: str | None) -> None:
        if not (sheets := _sheets(file, sheet)):
            raise ValueError("it holds no documents")
        headed = [rows for rows in sheets.values() if _find_header(rows, asked) is not None]
        longest = max(sheets.values(), key=len)
        if len(sheets) > 1 and headed != [longest]:
            raise _which_sheet(sheets)
        self.rows = longest
        first = _find_header(self.rows, asked)
        if first is None:
            first = next((n for n, cells in enumerate(self.rows) if any(cells)), 0)
            self.take_first_row(self.rows[first], asked)
        else:
            self.names = self.rows[first]
        self.rows_above = first + self.has_header

    def chunks(self) -> Iterator[tuple[int, Rows]]:
        for begin in range(self.rows_above, len(self.rows), BATCH_ROWS):
            yield begin + 1, self.rows[begin : begin + BATCH_ROWS]
