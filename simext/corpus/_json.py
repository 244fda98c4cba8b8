"""Documents from JSON Lines, or one JSON array."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from simext.corpus._columns import Chosen, find_fields, with_text_chosen
from simext.corpus._records import Record, at, numbered_lines

# Numbers keep their spelling.
decode = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).decode
# Few, since each may bring its own keys.
SAMPLE_ITEMS = 20
AS_RECORDS = "save an object for each document, as pandas does with orient='records'"


def read_json(content: str, chosen: Chosen) -> Iterator[Record]:
    items = _items(content)
    first = list(islice(items, SAMPLE_ITEMS))
    objects = [item for _, item in first if isinstance(item, dict)]
    names = list(dict.fromkeys(chain(*objects)))
    cells = [
        [text if isinstance(text := one.get(name), str) else "" for name in names]
        for one in objects
    ]
    chosen = with_text_chosen(chosen, names, cells)
    known: dict[tuple[str, ...], list[int | None]] = {}
    for place, item in chain(first, items):
        try:
            yield _record(item, chosen, known)
        except ValueError as error:
            raise at(place, error) from None


def _items(content: str) -> Iterator[tuple[str, Any]]:
    """Each item, after where it stands."""
    whole = content.lstrip().startswith("[")
    for number, line in [(1, content)] if whole else numbered_lines(content):
        try:
            parsed = decode(line)
        except json.JSONDecodeError as error:
            with suppress(json.JSONDecodeError):
                decode(content)
                raise ValueError(f"it is one JSON object; {AS_RECORDS}") from None
            raise ValueError(
                f"line {number + error.lineno - 1} is not valid JSON ({error.msg})"
            ) from None
        if whole:
            yield from ((f"item {position}", item) for position, item in enumerate(parsed))
        else:
            yield f"line {number}", parsed


def _record(item: Any, chosen: Chosen, known: dict[tuple[str, ...], list[int | None]]) -> Record:
    if isinstance(item, str):
        return Record(item)
    if not isinstance(item, dict):
        raise ValueError("it is not an object or a string")
    names, values = tuple(item), list(item.values())
    if names not in known:
        known[names] = find_fields(names, chosen)
    cells = []
    for role, place in zip(Record._fields, known[names], strict=True):
        value = None if place is None else values[place]
        if isinstance(value, bool):
            value = json.dumps(value)
        if not isinstance(value, str) and (value is not None or role == "text"):
            advice = f"; {AS_RECORDS}" * (role == "text" and value is not None)
            raise ValueError(f"its {role} is {json.dumps(value):.40}, not a string{advice}")
        cells.append(value or "")
    return Record(*cells)
