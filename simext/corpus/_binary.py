"""Parquet files and workbooks, through libraries that are extras."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import islice
from typing import IO, Any

from simext.corpus._files import BLOCK, File, check_expansion
from simext.corpus._format import BATCH_ROWS, Batch, Format, as_cells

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
        with open(self.file.path, "rb") as file:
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


def _sheet_rows(file: File, name: str | None) -> list[list[Any]]:
    """Of the sheet with this name, or else the only one that is shown and filled."""
    import zipfile

    library = _library("python_calamine", "excel")
    try:
        if zipfile.is_zipfile(file.path):
            with zipfile.ZipFile(file.path) as archive:
                unpacked = sum(part.file_size for part in archive.infolist())
            check_expansion(os.path.getsize(file.path), unpacked)
        with open(file.path, "rb") as data:
            book = library.CalamineWorkbook.from_filelike(data)
        if name is None:
            shown = library.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
        else:
            names = [other for other in book.sheet_names if other.casefold() == name.casefold()]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except (library.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"it cannot be read as a workbook ({error})") from None
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) > 1 or not sheets:
        choice = ", ".join([sheet.name for sheet in filled] or book.sheet_names)
        raise ValueError(f"its sheets are {choice}; choose one with sheet= or --sheet")
    return filled[0].to_python(skip_empty_area=False) if filled else []


def turn_into_csv(workbook: File, sheet: str | None) -> None:
    """So that a sheet is read by the rules of any other table."""
    rows = _sheet_rows(workbook, sheet)
    workbook.suffix, workbook.encoding = ".csv", "utf-8"
    with io.TextIOWrapper(workbook.anew(), "utf-8", newline="") as text:
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(as_cells, rows))
