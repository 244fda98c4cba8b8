"""Documents from delimited tables, JSON and lines."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from simext.corpus._records import Record, at, find_field, find_fields

Chosen = dict[str, str | None]
Rows = Iterator[tuple[int, list[str]]]
DELIMITERS = ",;\t|"
# A header may stand below this many rows of titles and notes.
MAX_TITLE_ROWS = 20


def _numbered_lines(content: str) -> list[tuple[int, str]]:
    return [(number, line) for number, line in enumerate(content.split("\n"), 1) if line.strip()]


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


def _find_header(content: str, delimiters: str, chosen: Chosen) -> tuple[str, int] | None:
    """The delimiter and line of the first row that best names the columns."""
    found = []
    for delimiter in delimiters:
        with suppress(ValueError):
            widest = 0
            for line, cells in islice(_rows(content[:200_000], delimiter), MAX_TITLE_ROWS):
                known = [
                    find_field(role, cells, chosen.get(role)) is not None for role in Record._fields
                ]
                # One word that happens to be a usual name counts only below narrower rows.
                if known[0] and (sum(known) > 1 or len(cells) > widest):
                    found.append((-sum(known), line, -len(cells), delimiter))
                widest = max(widest, sum(map(bool, cells)))
    best = min(found, key=lambda one: one[:3], default=None)
    return best and (best[3], best[1])


def read_table(content: str, delimiters: str, chosen: Chosen) -> Iterator[Record] | None:
    """None if no row looks like a header."""
    header = _find_header(content, delimiters, chosen)
    if header is None:
        return None
    delimiter, first = header
    body = "\n" * (first - 1) + content.split("\n", first - 1)[-1]
    return _table_records(
        _tab_rows(body) if delimiter == "\t" else _rows(body, delimiter), delimiter, chosen
    )


def _table_records(rows: Rows, delimiter: str, chosen: Chosen) -> Iterator[Record]:
    names = next(rows)[1]
    places = find_fields(names, chosen)
    needed = max(place for place in places[:2] if place is not None) + 1
    for line, cells in rows:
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
    records = read_table(content, DELIMITERS, chosen)
    if records is None:
        first_rows = (
            next(_rows(content, delimiter, csv.QUOTE_NONE))[1] for delimiter in DELIMITERS
        )
        find_fields([name.strip('"') for name in max(first_rows, key=len)], chosen)
        raise ValueError("its header row cannot be read; check its quotes")
    return records


def _names_columns(line: str) -> bool:
    """Whether a line, split at any delimiter, has two usual names or more."""
    cells = [cell.strip(' "') for cell in re.split(f"[{DELIMITERS}]", line[:2000])]
    return sum(find_field(role, cells, None) is not None for role in Record._fields) > 1


def read_lines(content: str, chosen: Chosen) -> Iterator[Record]:
    """A table, label-tab-text lines, or a text a line."""
    lines = _numbered_lines(content)
    if any(chosen.values()) or _names_columns(lines[0][1]):
        return read_csv(content, chosen)
    if any("\t" in line for _, line in lines[:MAX_TITLE_ROWS]) and (
        records := read_table(content, "\t", chosen)
    ):
        return records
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


def read_json(content: str, chosen: Chosen) -> Iterator[Record]:
    """JSON Lines, or one array. Numbers keep their spelling."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    whole = content.lstrip().startswith("[")
    known: dict[tuple[str, ...], list[int | None]] = {}
    for number, line in [(1, content)] if whole else _numbered_lines(content):
        try:
            parsed = decoder.decode(line)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"line {number + error.lineno - 1} is not valid JSON ({error.msg})"
            ) from None
        for position, item in enumerate(parsed if whole else [parsed]):
            try:
                yield _json_record(item, chosen, known)
            except ValueError as error:
                raise at(f"item {position}" if whole else f"line {number}", error) from None


def _json_record(
    item: Any, chosen: Chosen, known: dict[tuple[str, ...], list[int | None]]
) -> Record:
    if isinstance(item, str):
        return Record(item)
    if not isinstance(item, dict):
        raise ValueError("it is not an object or a string")
    names, values = tuple(item), list(item.values())
    if names not in known:
        known[names] = find_fields(names, chosen)
        # A record without "text" must not quietly give its "title" in place of it.
        if len({keys[places[0] or 0].strip().casefold() for keys, places in known.items()}) > 1:
            raise ValueError(
                "its text is not in the field that earlier records use; name one with "
                "text_column= or --text-column"
            )
    cells = []
    for role, place in zip(Record._fields, known[names], strict=True):
        value = None if place is None else values[place]
        if isinstance(value, bool):
            value = json.dumps(value)
        if not isinstance(value, str) and (value is not None or role == "text"):
            raise ValueError(f"its {role} is {json.dumps(value):.40}, not a string")
        cells.append(value or "")
    return Record(*cells)
