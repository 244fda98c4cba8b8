"""Tables of delimited cells, and lines of a label, a tab and a text."""

from __future__ import annotations

import csv
import io
import re
import threading
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import IO, Any

from simext.corpus._columns import SAMPLE_SIZE, Asked
from simext.corpus._files import File
from simext.corpus._format import BATCH_ROWS, Batch, Format
from simext.corpus._header import Header, Rows, headers, is_numbered

# The rarer in prose, the earlier.
DELIMITERS = "\t|;,"
# The delimiter of a table with one column: a noncharacter, which no text holds.
NO_DELIMITER = "\uffff"
# Fewer distinct numbers than this before tabs could as well be labels as ids.
FEWEST_IDS = 3
_limit_lock = threading.RLock()


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module has one limit for the whole process."""
    with _limit_lock:
        before = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _noting(lines: Iterable[str], noted: list[str]) -> Iterator[str]:
    for line in lines:
        noted.append(line)
        yield line


def _column(rows: Rows, place: int) -> list[str]:
    return list(map(itemgetter(place), rows))


class Grid(Format):
    """Rows of cells. Empty rows and repeats of the header are passed over, but have numbers."""

    needed = 0

    @abstractmethod
    def chunks(self) -> Iterator[tuple[int, Rows]]:
        """The rows below the header, some at a time, each lot after the number of its line."""

    def take_first_row(self, cells: list[str], asked: Asked) -> None:
        """Where no row is clearly a header."""
        self.has_header = not is_numbered(asked, len(cells))
        self.in_doubt = self.has_header
        self.names = cells if self.has_header else [str(n + 1) for n in range(len(cells))]

    def require(self, text: list[int], label: int | None) -> None:
        self.needed = max(*text, label or 0) + 1

    def is_record(self, cells: list[str]) -> bool:
        if len(self.names) == 1:
            return bool(cells)
        return bool("".join(cells).strip()) and not (self.has_header and cells == self.names)

    def fitted(self, cells: list[str], line: int) -> list[str]:
        width = len(self.names)
        if len(cells) < self.needed or "".join(cells[width:]).strip():
            raise ValueError(
                f"line {line} has {len(cells)} cells where the table has {width}; a text that "
                "holds the delimiter or a line break must be in quotes"
            )
        return cells + [""] * (width - len(cells))

    def batches(self) -> Iterator[Batch]:
        count = 0
        for line, rows in self.chunks():
            if (
                set(map(len, rows)) == {len(self.names)}
                and self.names not in rows
                and all(map(str.strip, map("".join, rows)))
            ):
                yield Batch(range(count, count + len(rows)), partial(_column, rows))
                count += len(rows)
                continue
            numbers, records = [], []
            for cells in rows:
                if is_record := self.is_record(cells):
                    numbers.append(count)
                    records.append(self.fitted(cells, line))
                count += is_record or len(cells) > 1
                line += 1 + "".join(cells).count("\n")
            if records:
                yield Batch(numbers, partial(_column, records))


class Opening:
    """A file's first rows that are not blank, as a delimiter splits them."""

    def __init__(self, head: str, delimiter: str) -> None:
        self.delimiter, self.lines = delimiter, io.StringIO(head).readlines()
        self.rows: Rows = []
        self.spans: list[slice] = []  # of each row, among the lines
        reader = csv.reader(self.lines, delimiter=delimiter, skipinitialspace=True)
        begin = 0
        with _long_cells():
            for cells in reader:
                if "".join(cells).strip():
                    self.rows.append(cells)
                    self.spans.append(slice(begin, reader.line_num))
                if len(self.rows) == SAMPLE_SIZE:
                    break
                begin = reader.line_num

    def regularity(self, first: int = 0) -> float:
        """The share of rows, from this one on, that are as wide as it. 0 for one column."""
        widths = list(map(len, self.rows[first:]))
        if not widths or widths[0] == 1 or 2 * widths.count(1) > len(widths):
            return 0
        return widths.count(widths[0]) / len(widths)


class Delimited(Grid):
    def __init__(
        self, file: File, opening: Opening, first: int, asked: Asked | None = None
    ) -> None:
        """`first` is the header's place in the opening. With `asked`, it may not be a header."""
        self.file, self.names = file, opening.rows[first]
        if asked is not None:
            self.take_first_row(self.names, asked)
        span = opening.spans[first]
        self.lines_above = span.stop if self.has_header else span.start
        self.newline: str | None = None
        delimiter = opening.delimiter if len(self.names) > 1 else NO_DELIMITER
        self.suffixes = (".tsv" if delimiter == "\t" else ".csv", file.suffix)
        self.dialect: dict[str, Any] = {
            "delimiter": delimiter,
            "skipinitialspace": f"{delimiter} " in opening.lines[span.start]
            or bool(re.search(rf'[{delimiter}] +"\w', "".join(opening.lines[:SAMPLE_SIZE]))),
            "strict": True,
        }
        # R numbers its rows, in quotes, in a column that it leaves out of the header.
        below = "".join(opening.lines[span.stop : span.stop + 1])
        if re.match(rf'"\d+"{re.escape(opening.delimiter)}', below) and all(
            len(cells) == len(self.names) + 1 and cells[-1]
            for cells in opening.rows[first + 1 :][:2]
        ):
            self.names, self.dialect["delimiter"] = ["", *self.names], opening.delimiter
        if self.dialect["delimiter"] in ("\t", NO_DELIMITER) and self._quotes_are_text():
            self.dialect["quoting"] = csv.QUOTE_NONE

    def _with_lines(self, text: IO[str]) -> Iterator[tuple[list[str], list[str]]]:
        lines: list[str] = []
        for cells in csv.reader(_noting(text, lines), **self.dialect):
            yield cells, lines
            lines.clear()

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether the lines that a pair of quotes spans look like rows of their own."""
        if len(self.names) == 1:
            return self.file.suffix != ".csv" and '""' not in "".join(lines) and "\n" not in lines
        tabs = [line.count("\t") for line in lines]
        return min(tabs[0], tabs[-1]) >= len(self.names) - 1 or (len(lines) > 2 and all(tabs))

    def _quotes_are_text(self) -> bool:
        """Spreadsheets quote tab-separated cells and single columns. Most programs do not."""
        if not any('"' in block for block in self.file.blocks()):
            return False
        swallows = False
        with self.file.text() as text, _long_cells():
            for _ in islice(text, self.lines_above):
                pass
            try:
                for _, lines in self._with_lines(text):
                    if len(lines) > 1 and not (swallows := self._are_rows(lines)):
                        return False
            except csv.Error:
                return True
        return swallows

    def chunks(self) -> Iterator[tuple[int, Rows]]:
        with self.file.text(self.newline) as text:
            reader = csv.reader(islice(text, self.lines_above, None), **self.dialect)
            while True:
                line = self.lines_above + reader.line_num + 1
                rows: Rows = []
                try:
                    with _long_cells():
                        rows.extend(islice(reader, BATCH_ROWS))
                except csv.Error as error:
                    line += sum(1 + "".join(cells).count("\n") for cells in rows)
                    raise ValueError(
                        f"line {line}: a quoted cell is not closed properly ({error})"
                    ) from None
                if not rows:
                    return
                yield line, rows

    def copy(self, keep: Iterator[bool], target: IO[bytes]) -> None:
        with self.file.copying(target) as (text, copy), _long_cells():
            copy.writelines(islice(text, self.lines_above))
            for cells, lines in self._with_lines(text):
                if not self.is_record(cells) or next(keep):
                    copy.writelines(lines)


class TabbedLines(Delimited):
    """A label or an id, a tab, and a text, which may hold more tabs."""

    def __init__(self, file: File, opening: Opening) -> None:
        super().__init__(file, opening, 0, Asked())
        rows = [cells for _, chunk in islice(self.chunks(), 1) for cells in chunk if len(cells) > 1]
        advice = "add a header row, or give --text-column and --label-column as numbers, from 1"
        if not rows or not "".join(rows[0][1:]).strip():
            raise ValueError(
                f"line {self.lines_above + 1} may be a title, or has no text; {advice}"
            )
        firsts = [cells[0] for cells in rows if self.is_record(cells)]
        are_ids = len(set(firsts)) == len(firsts) >= FEWEST_IDS and all(
            re.search(r"\d", cell) for cell in firsts
        )
        first_is_longer = sum(len(cells[0]) - len(cells[1]) for cells in rows) > 0
        if first_is_longer or all(len(cells) > 2 and cells[2] for cells in rows):
            raise ValueError(f"its lines are not a label and then a text; {advice}")
        self.names[0] = "id" if are_ids else "label"
        self.layout = f"lines of {self.names[0]}, tab, text"

    def take_first_row(self, cells: list[str], asked: Asked) -> None:
        self.names, self.has_header = ["label", "text"], False

    def fitted(self, cells: list[str], line: int) -> list[str]:
        if len(cells) < 2:
            raise ValueError(f"line {line} has no tab, though most lines have one before the text")
        return [cells[0], "\t".join(cells[1:]).rstrip("\t")]


def _is_table(file: File, opening: Opening, header: Header) -> bool:
    """In a file that could be a text a line, one usual word does not make a header."""
    if file.suffix == ".csv" or header.n_asked:
        return True
    if not header.height and (header.n_roles > 1 or file.suffix == ".tsv"):
        return True
    evident = not header.height or header.n_roles > 1 or opening.delimiter == "\t"
    return evident and opening.regularity(-header.height) > 0.9


def open_delimited(file: File, head: str, asked: Asked) -> Format | None:
    """None for a text a line."""
    openings = {delimiter: Opening(head, delimiter) for delimiter in DELIMITERS}
    found = [
        (header, opening)
        for opening in openings.values()
        for header in headers(opening.rows, asked)
        if _is_table(file, opening, header)
    ]
    if found:
        header, opening = max(found, key=lambda one: (one[0], one[1].regularity(1 - one[0].height)))
        return Delimited(file, opening, -header.height)
    likeliest = max(openings.values(), key=Opening.regularity)
    if likeliest.regularity():
        if file.suffix == ".csv" or is_numbered(asked, len(likeliest.rows[0])):
            return Delimited(file, likeliest, 0, asked)
    elif file.suffix == ".csv" and (single := Opening(head, NO_DELIMITER)).rows:
        return Delimited(file, single, 0, asked)
    lines = list(filter(None, map(str.strip, openings["\t"].lines[: 10 * SAMPLE_SIZE])))
    tabbed = 2 * sum("\t" in line for line in lines) >= len(lines) > 0
    return TabbedLines(file, openings["\t"]) if tabbed else None
