"""Finding a table's delimiter and header among its first rows, or that it has no header."""

from __future__ import annotations

import csv
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from simext.corpus._columns import SAMPLE_SIZE, Asked, is_number, plain, role_of

Rows = list[list[str]]
# A header may stand below this many rows of titles and notes.
MAX_TITLE_ROWS = 20
# A cell with more words than this is rarely a column's name.
NAME_WORDS = 3
# Nearly all of a table's rows are as wide as its header, and few lines of prose are.
REGULAR = 0.9
_limit_lock = threading.RLock()


@contextmanager
def long_cells() -> Iterator[None]:
    """The csv module has one limit for the whole process."""
    with _limit_lock:
        before = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(before)


class Opening:
    """A file's first rows that are not blank, as a delimiter splits them."""

    def __init__(self, head: str, delimiter: str) -> None:
        self.delimiter, self.lines = delimiter, io.StringIO(head).readlines()
        self.rows: Rows = []
        self.spans: list[range] = []  # of each row, among the lines
        reader = csv.reader(self.lines, delimiter=delimiter, skipinitialspace=True)
        begin = 0
        with long_cells():
            for cells in reader:
                if "".join(cells).strip():
                    self.rows.append(cells)
                    self.spans.append(range(begin, reader.line_num))
                if len(self.rows) == SAMPLE_SIZE:
                    break
                begin = reader.line_num

    def regularity(self, first: int = 0) -> float:
        """The share of rows, from this one on, that are as wide as it. 0 for one column."""
        widths = list(map(len, self.rows[first:]))
        if not widths or widths[0] == 1 or 2 * widths.count(1) > len(widths):
            return 0
        return widths.count(widths[0]) / len(widths)


def is_numbered(asked: Asked, width: int) -> bool:
    return bool(asked.all()) and all(is_number(name, width) for name in asked.all())


def _is_record(cells: list[str], below: Rows, asked: Asked) -> bool:
    """Whether a row's one usual name is just a label, as in `review,The shears are sharp`."""
    if is_numbered(asked, len(cells)) and not any(role_of(cells[int(n) - 1]) for n in asked.text):
        return True
    place = next(place for place, cell in enumerate(cells) if role_of(cell))
    below = [row for row in below if len(row) >= len(cells) > 1 and row != cells]
    if any(row[place] == cells[place] for row in below):  # labels recur, and names do not
        return True
    lengths = [sum(len(row[n]) for row in below) for n in range(len(cells))]
    return lengths[place] < max(lengths) and any(len(cell.split()) > NAME_WORDS for cell in cells)


def headers(opening: Opening, asked: Asked, suffix: str) -> Iterator[tuple[tuple[float, ...], int]]:
    """The place of each row that could be the header, after a rank that is higher if likelier."""
    widest = header_width = 0
    for place, cells in enumerate(opening.rows[:MAX_TITLE_ROWS]):
        filled = list(filter(None, cells))
        width, n_roles = len(filled), len(set(map(role_of, cells)) - {None})
        named = {plain(name) for name in asked.all() if not is_number(name, len(cells))}
        n_asked = len(named.intersection(map(plain, cells)))
        # pandas writes 0, 1 and so on above columns with no names.
        n_asked += not place and len(cells) > 1 and filled == list(map(str, range(width)))
        if n_asked:
            fits = width > min(widest, 1)
        elif n_roles > 1:
            fits = width > widest or not is_numbered(asked, len(cells))
        else:  # one word that happens to be a usual name counts only below narrower rows
            fits = n_roles > 0 and width > widest and not _is_record(cells, opening.rows, asked)
        # A file that is not named as a table could be a text a line, and needs more evidence.
        is_sure = n_asked or suffix == ".csv" or (not place and (n_roles > 1 or suffix == ".tsv"))
        is_likely = not place or n_roles > 1 or opening.delimiter == "\t"
        if fits:
            header_width = width
            if is_sure or (is_likely and opening.regularity(place) > REGULAR):
                rank = n_asked, n_roles, width, -place, len(cells), opening.regularity(place + 1)
                yield rank, place
        elif width >= header_width > 2:
            return  # wider than notes such as "Title,Survey": the data, which may hold any words
        widest = max(widest, width)
