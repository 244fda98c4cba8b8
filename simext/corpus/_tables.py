"""Documents from delimited tables and from lines."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from simext.corpus._columns import (
    SAMPLE_ROWS,
    Chosen,
    MissingColumnError,
    find_field,
    find_fields,
    has_usual_name,
    with_text_chosen,
)
from simext.corpus._records import Record, numbered_lines

Rows = Iterator[tuple[int, list[str]]]
DELIMITERS = ",;\t|"
# A header may stand below this many rows of titles and notes.
MAX_TITLE_ROWS = 20


def _rows(content: str, delimiter: str, quoting: Any = csv.QUOTE_MINIMAL) -> Rows:
    """The rows that are not blank, each with its first line's number."""
    if len(content) > csv.field_size_limit():
        csv.field_size_limit(min(len(content), 2**31 - 1))
    reader = csv.reader(
        io.StringIO(content),
        delimiter=delimiter,
        quoting=quoting,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: a quoted cell is not closed properly ({error})") from None


def _tab_rows(content: str) -> Rows:
    """Spreadsheets quote tab-separated cells. Most programs do not, and a quote is just text."""
    plain = list(_rows(content, "\t", csv.QUOTE_NONE))
    regular = len({len(cells) for _, cells in plain}) == 1
    try:
        quoted = list(_rows(content, "\t"))
    except ValueError:
        if len({len(cells) for _, cells in plain[MAX_TITLE_ROWS:] or plain}) > 1:
            raise
        return iter(plain)
    # Where every line is a whole row, a quote that runs over several must have swallowed some.
    return iter(plain if regular and len(plain[0][1]) > 1 and len(quoted) < len(plain) else quoted)


def _headers(content: str, delimiter: str, chosen: Chosen) -> Iterator[tuple[int, ...]]:
    """The rows that could be the header, each as (known names, filled cells, -line, cells)."""
    widest = header_width = 0
    with suppress(ValueError):
        for line, cells in islice(_rows(content[:200_000], delimiter), MAX_TITLE_ROWS):
            known = [
                find_field(role, cells, chosen.get(role)) is not None for role in Record._fields
            ]
            width = sum(map(bool, cells))
            # One word that happens to be a usual name counts only below narrower rows.
            if known[0] and (sum(known) > 1 or width > widest):
                header_width = width
                yield sum(known), width, -line, len(cells)
            elif width >= header_width > 2:
                # Wider than notes such as "Title,Survey": the data, which may hold any words.
                return
            widest = max(widest, width)


def _find_header(content: str, delimiters: str, chosen: Chosen) -> tuple[str, int] | None:
    """The delimiter and line of the first row that best names the columns."""
    found = [(rank, mark) for mark in delimiters for rank in _headers(content, mark, chosen)]
    best = max(found, key=lambda one: one[0], default=None)
    return best and (best[1], -best[0][2])


def _read_table(content: str, delimiter: str, first: int, chosen: Chosen) -> Iterator[Record]:
    body = "\n" * (first - 1) + content.split("\n", first - 1)[-1]
    rows = _tab_rows(body) if delimiter == "\t" else _rows(body, delimiter)
    names = next(rows)[1]
    opening = list(islice(rows, SAMPLE_ROWS))
    sample = [cells for _, cells in opening]
    # R numbers its rows, in quotes, in a column that it leaves out of the header.
    if f'"\n"1"{delimiter}' in body[:10_000] and all(
        cells[0] == str(n) and len(cells) == len(names) + 1 and cells[-1]
        for n, cells in enumerate(sample, 1)
    ):
        names = ["", *names]
    places = find_fields(names, with_text_chosen(chosen, names, sample))
    needed = max(place for place in places[:2] if place is not None) + 1
    for line, cells in chain(opening, rows):
        if cells == names:
            continue  # the header again, where files were joined
        if len(names) == 1:
            cells = [f"{delimiter} ".join(cells)]
        if any(cell.strip() for cell in cells[len(names) :]) or len(cells) < needed:
            raise ValueError(
                f"line {line} has {len(cells)} cells where the header has {len(names)}; a text "
                f"that holds {delimiter!r} or a line break must be in quotes"
            )
        yield Record(
            *("" if place is None or place >= len(cells) else cells[place] for place in places)
        )


def read_csv(content: str, chosen: Chosen) -> Iterator[Record]:
    header = _find_header(content, DELIMITERS, chosen)
    if header is None:
        first_rows = (
            next(_rows(content, delimiter, csv.QUOTE_NONE))[1] for delimiter in DELIMITERS
        )
        try:
            find_fields([name.strip('"') for name in max(first_rows, key=len)], chosen)
        except MissingColumnError as error:
            error.args = (f"{error}, or add a header row if there is none",)
            raise
        raise ValueError("its header row cannot be read; check its quotes")
    return _read_table(content, *header, chosen)


def _names_columns(line: str) -> bool:
    """Whether a line, split at any delimiter, has two usual names or more."""
    cells = [cell.strip(' "') for cell in re.split(f"[{DELIMITERS}]", line[:2000])]
    return sum(find_field(role, cells, None) is not None for role in Record._fields) > 1


def _has_usual_cell(line: str) -> bool:
    return any(map(has_usual_name, line[:2000].split("\t")))


def read_lines(content: str, chosen: Chosen, is_tsv: bool) -> Iterator[Record]:
    """A table, label-tab-text lines, or a text a line."""
    lines = numbered_lines(content)
    first = lines[0][1]
    if any(chosen.values()) or _names_columns(first):
        return read_csv(content, chosen)
    # A label may be any word, such as "review", but unlike a column's name it recurs.
    label = first.partition("\t")[0] + "\t"
    if label.isspace() or not any(line.startswith(label) and line != first for _, line in lines):
        is_header = (is_tsv or "\t" in first) and _has_usual_cell(first)
        if is_header or any("\t" in line for _, line in lines[:MAX_TITLE_ROWS]):
            header = _find_header(content, "\t", chosen)
            if header and (is_header or _has_usual_cell(dict(lines)[header[1]])):
                return _read_table(content, *header, chosen)
        if is_header:
            return read_csv(content, chosen)  # which names what is missing
    if 2 * sum("\t" in line.strip() for _, line in lines) < len(lines):
        return (Record(line) for _, line in lines)
    return _labelled_lines(list(_tab_rows(content)))


def _labelled_lines(rows: list[tuple[int, list[str]]]) -> Iterator[Record]:
    for line, cells in rows:
        if len(cells) < 2:
            raise ValueError(
                f"line {line} has no tab, though most lines are a label, a tab and a text"
            )
    advice = "add a header row that names the columns, such as label and text"
    if not "".join(rows[0][1][1:]).strip():
        raise ValueError(f"line {rows[0][0]} may be a title or a label with no text; {advice}")
    first_is_longer = sum(len(cells[0]) - len(cells[1]) for _, cells in rows) > 0
    if first_is_longer or all(len(cells) > 2 and cells[2] for _, cells in rows):
        raise ValueError(f"its lines are not a label and then a text; {advice}")
    return (Record("\t".join(cells[1:]), cells[0]) for _, cells in rows)
