"""Tables of delimited cells, and lines of a label, a tab and a text."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, tee
from operator import itemgetter
from typing import IO, Any

from simext.corpus._columns import SAMPLE_SIZE, Asked
from simext.corpus._files import File
from simext.corpus._format import BATCH_ROWS, Batch, Format
from simext.corpus._header import Opening, Rows, headers, is_numbered, long_cells

# The rarer in prose, the earlier.
DELIMITERS = "\t|;,"
# The delimiter of a table with one column: a noncharacter, which no text holds.
NO_DELIMITER = "\uffff"
# Fewer distinct numbers than this before tabs could as well be labels as ids.
FEWEST_IDS = 3


def _column(rows: Rows, place: int) -> list[str]:
    return list(map(itemgetter(place), rows))


class Delimited(Format):
    """Empty rows and repeats of the header are passed over, but have numbers."""

    needed = 0
    newline: str | None = None

    def __init__(self, file: File, opening: Opening, first: int, names: list[str] | None = None):
        """The table starts at this row of the opening: its header, unless `names` are given."""
        self.file, self.names, self.has_header = file, names or opening.rows[first], not names
        span, delimiter = opening.spans[first], opening.delimiter
        self.lines_above = span.start if names else span.stop
        # R numbers its rows, in quotes, in a column that it leaves out of the header.
        below = "".join(opening.lines[span.stop :][:1])
        if self.has_header and re.match(rf'"\d+"[{delimiter}]', below):
            extra = [any(cells[len(self.names) :]) for cells in opening.rows[first + 1 :][:2]]
            self.names = ["", *self.names] if all(extra) else self.names
        if len(self.names) == 1:
            delimiter = NO_DELIMITER
        self.suffixes = (".tsv" if delimiter == "\t" else ".csv", file.suffix)
        spaced = f"{delimiter} " in opening.lines[span.start] or bool(
            re.search(rf'[{delimiter}] +"\w', "".join(opening.lines[:SAMPLE_SIZE]))
        )
        self.dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": spaced}
        if delimiter in ("\t", NO_DELIMITER) and self._quotes_are_text():
            self.dialect["quoting"] = csv.QUOTE_NONE

    def _with_lines(self, text: Iterator[str]) -> Iterator[tuple[list[str], list[str]]]:
        """Each row, with the lines that it was read from."""
        parsed, kept = tee(text)
        reader, count = csv.reader(parsed, strict=True, **self.dialect), 0
        for cells in reader:
            yield cells, list(islice(kept, reader.line_num - count))
            count = reader.line_num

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
        with self.file.text() as text, long_cells():
            rows = self._with_lines(islice(text, self.lines_above, None))
            spans = (self._are_rows(lines) for _, lines in rows if len(lines) > 1)
            try:
                return next(spans, False) and all(spans)
            except csv.Error:
                return True

    def _chunks(self) -> Iterator[tuple[int, Rows]]:
        """The rows below the header, some at a time, each lot after the number of its line."""
        with self.file.text(self.newline) as text:
            reader = csv.reader(islice(text, self.lines_above, None), strict=True, **self.dialect)
            while True:
                line = self.lines_above + reader.line_num + 1
                rows: Rows = []
                try:
                    with long_cells():
                        rows.extend(islice(reader, BATCH_ROWS))
                except csv.Error as error:
                    line += sum(1 + "".join(cells).count("\n") for cells in rows)
                    raise ValueError(
                        f"line {line}: a quoted cell is not closed properly ({error})"
                    ) from None
                if not rows:
                    return
                yield line, rows

    def require(self, text: list[int], label: int | None) -> None:
        self.needed = max(*text, label or 0) + 1

    def _is_record(self, cells: list[str]) -> bool:
        if len(self.names) == 1:
            return bool(cells)
        return bool("".join(cells).strip()) and not (self.has_header and cells == self.names)

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        width = len(self.names)
        if len(cells) < self.needed or "".join(cells[width:]).strip():
            raise ValueError(
                f"line {line} has {len(cells)} cells where the table has {width}; a text that "
                "holds the delimiter or a line break must be in quotes"
            )
        return cells + [""] * (width - len(cells))

    def batches(self) -> Iterator[Batch]:
        count = 0
        for line, rows in self._chunks():
            is_even = set(map(len, rows)) == {len(self.names)} and self.names not in rows
            if is_even and all(map(str.strip, map("".join, rows))):  # as usual, so do it fast
                yield Batch(range(count, count + len(rows)), partial(_column, rows))
                count += len(rows)
                continue
            numbers, records = [], []
            for cells in rows:
                if is_record := self._is_record(cells):
                    numbers.append(count)
                    records.append(self._fitted(cells, line))
                count += is_record or len(cells) > 1
                line += 1 + "".join(cells).count("\n")
            if records:
                yield Batch(numbers, partial(_column, records))

    def copy(self, keep: Iterator[bool], target: IO[bytes]) -> None:
        with self.file.copying(target) as (text, copy), long_cells():
            copy.writelines(islice(text, self.lines_above))
            for cells, lines in self._with_lines(text):
                if not self._is_record(cells) or next(keep):
                    copy.writelines(lines)


class TabbedLines(Delimited):
    """A label or an id, a tab, and a text, which may hold more tabs."""

    def __init__(self, file: File, opening: Opening) -> None:
        super().__init__(file, opening, 0, ["label", "text"])
        rows = [cells for cells in next(self._chunks())[1] if len(cells) > 1]
        advice = "add a header row, or give --text-column and --label-column as numbers, from 1"
        if not rows or not "".join(rows[0][1:]).strip():
            raise ValueError(
                f"line {self.lines_above + 1} may be a title, or has no text; {advice}"
            )
        first_is_longer = sum(len(cells[0]) - len(cells[1]) for cells in rows) > 0
        if first_is_longer or all(len(cells) > 2 and cells[2] for cells in rows):
            raise ValueError(f"its lines are not a label and then a text; {advice}")
        firsts = [cells[0] for cells in rows if self._is_record(cells)]
        if len({cell for cell in firsts if re.search(r"\d", cell)}) == len(firsts) >= FEWEST_IDS:
            self.names[0] = "id"
        self.layout = f"lines of {self.names[0]}, tab, text"

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        if len(cells) < 2:
            raise ValueError(f"line {line} has no tab, though most lines have one before the text")
        return [cells[0], "\t".join(cells[1:]).rstrip("\t")]


def _headless(file: File, opening: Opening, asked: Asked) -> Delimited:
    """No row is clearly a header. Columns asked for by number say that there is none."""
    if is_numbered(asked, width := len(opening.rows[0])):
        return Delimited(file, opening, 0, [str(n + 1) for n in range(width)])
    table = Delimited(file, opening, 0)
    table.in_doubt = True
    return table


def open_delimited(file: File, asked: Asked, delimiters: str = DELIMITERS) -> Format | None:
    """None for a text a line."""
    openings = [Opening(file.head, delimiter) for delimiter in delimiters]
    if found := [(*header, one) for one in openings for header in headers(one, asked, file.suffix)]:
        _, place, opening = max(found, key=itemgetter(0))
        return Delimited(file, opening, place)
    best = max(openings, key=Opening.regularity)
    if best.regularity() and (file.suffix == ".csv" or is_numbered(asked, len(best.rows[0]))):
        return _headless(file, best, asked)
    if file.suffix == ".csv":
        single = Opening(file.head, NO_DELIMITER)
        return _headless(file, single, asked) if single.rows else None
    lines = list(filter(None, map(str.strip, best.lines[:SAMPLE_SIZE])))
    tabbed = 2 * sum("\t" in line for line in lines) >= len(lines) > 0
    return TabbedLines(file, Opening(file.head, "\t")) if tabbed else None
