"""Finding a table's header among its first rows, or that it has none."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from simext.corpus._columns import Asked, is_number, plain, role_of

Rows = list[list[str]]
# A header may stand below this many rows of titles and notes.
MAX_TITLE_ROWS = 20
# A cell with more words or characters than these is rarely a column's name.
NAME_WORDS, NAME_LENGTH = 3, 30


class Header(NamedTuple):
    """A row that could be the header. The greatest is the likeliest."""

    n_asked: int
    n_roles: int
    n_filled: int
    height: int  # minus its place among the rows
    n_cells: int


def is_numbered(asked: Asked, width: int) -> bool:
    return bool(asked.all()) and all(is_number(name, width) for name in asked.all())


def _is_count(cells: list[str]) -> bool:
    """Whether it is 0, 1 and so on, which pandas writes above columns with no names."""
    filled = list(filter(None, cells))
    return len(cells) > 1 and filled == list(map(str, range(len(filled))))


def _is_record(cells: list[str], below: Rows) -> bool:
    """Whether a row's one usual name is just a label, as in `review,The shears are sharp`."""
    place = next(place for place, cell in enumerate(cells) if role_of(cell))
    below = [row for row in below if len(row) >= len(cells) and row != cells]
    recurs = [
        any(row[n].lower() == cell.lower() != "" for row in below) for n, cell in enumerate(cells)
    ]
    words = cells[place].split()
    # "Review Text" and "review text" are names, but "great content" is a review.
    if len(words) > 1 and not role_of(words[0]) and (words[1].islower() or any(recurs)):
        return True
    if recurs[place] and any(map(str.isdecimal, cells)):
        return True
    lengths = [sum(len(row[n]) for row in below) for n in range(len(cells))]
    has_phrase = any(len(cell) > NAME_LENGTH or len(cell.split()) > NAME_WORDS for cell in cells)
    return lengths[place] < max(lengths) and (recurs[place] or has_phrase)


def _is_header(header: Header, cells: list[str], below: Rows, asked: Asked) -> bool:
    if header.n_asked or header.n_roles > 1:
        return True
    if is_numbered(asked, len(cells)) and not any(role_of(cells[int(n) - 1]) for n in asked.text):
        return False
    return not _is_record(cells, below)


def headers(rows: Rows, asked: Asked) -> Iterator[Header]:
    widest = header_width = 0
    for place, cells in enumerate(rows[:MAX_TITLE_ROWS]):
        named = {plain(name) for name in asked.all() if not is_number(name, len(cells))}
        n_asked = len(named.intersection(map(plain, cells))) if named else 0
        n_asked += not place and _is_count(cells)
        n_roles = len(set(map(role_of, cells)) - {None})
        width = sum(map(bool, cells))
        header = Header(n_asked, n_roles, width, -place, len(cells))
        # One word that happens to be a usual name counts only below narrower rows.
        fits = n_roles > 1 or (width > widest and n_roles + n_asked) or (width > 1 and n_asked)
        fits = fits and (width > widest or not is_numbered(asked, len(cells)))
        if fits and _is_header(header, cells, rows[place + 1 :], asked):
            header_width = width
            yield header
        elif width >= header_width > 2:
            # Wider than notes such as "Title,Survey": the data, which may hold any words.
            return
        widest = max(widest, width)
