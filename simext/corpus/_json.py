"""JSON Lines, and one JSON array. Their items are objects or strings."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain, compress, repeat
from typing import IO, Any

from simext._base.exports import JSON_SUFFIXES
from simext.corpus._files import File
from simext.corpus._format import BATCH_ROWS, Batch, Format, as_cells
from simext.corpus._lines import Lines

# Numbers keep their spelling.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
AS_RECORDS = "save an object for each document, as pandas does with orient='records'"
TOO_DEEP = "lists or objects are nested too deeply"


class Json(Format):
    """The columns are the fields of all the objects read so far."""

    grows = True

    def __init__(self, file: File) -> None:
        self.file, self.names = file, []
        self.text_fields: frozenset[str] = frozenset()

    def _column(self, items: list[dict[str, Any]], place: int) -> list[str]:
        return as_cells(list(map(dict.get, items, repeat(self.names[place]))))

    def batch(self, items: list[Any], count: int) -> Batch:
        if set(map(type, items)) != {dict}:
            items = [{"text": item} if isinstance(item, str) else item for item in items]
            for number, item in enumerate(items, count + 1):
                if not isinstance(item, dict):
                    raise ValueError(f"record {number} is not an object or a string; {AS_RECORDS}")
        if new := set(chain.from_iterable(items)).difference(self.names):
            self.names += filter(new.__contains__, dict.fromkeys(chain.from_iterable(items)))
        if self.text_fields and any(lacks := list(map(self.text_fields.isdisjoint, items))):
            wanted = " or ".join(map(repr, sorted(self.text_fields)))
            raise ValueError(f"record {count + lacks.index(True) + 1} has no field {wanted}")
        return Batch(range(count, count + len(items)), partial(self._column, items))

    def require(self, text: list[int], label: int | None) -> None:
        self.text_fields = frozenset(self.names[place] for place in text)


class JsonLines(Json):
    suffixes = JSON_SUFFIXES

    def batches(self) -> Iterator[Batch]:
        count = 0
        for block in self.file.blocks():
            lines = list(filter(str.strip, block.split("\n")))
            try:
                # One call for many lines takes a third of the time.
                items = DECODER.decode(f"[{','.join(lines)}]")
            except (json.JSONDecodeError, RecursionError):
                items = []
            if len(items) != len(lines):
                raise ValueError(self._first_fault())
            if items:
                yield self.batch(items, count)
                count += len(items)

    def _first_fault(self) -> str:
        with self.file.text() as text:
            for number, line in enumerate(text, 1):
                try:
                    if line.strip():
                        DECODER.decode(line)
                except RecursionError:
                    return f"line {number}: {TOO_DEEP}"
                except json.JSONDecodeError as error:
                    if line.strip() == "{":
                        return f"line {number} opens one JSON object of many lines; {AS_RECORDS}"
                    return f"line {number} is not valid JSON ({error.msg})"
        return TOO_DEEP

    def copy(self, keep: Iterator[bool], target: IO[bytes]) -> None:
        Lines(self.file).copy(keep, target)


class JsonArray(Json):
    """Unlike the other formats, it is held whole."""

    suffixes = (".json",)

    def __init__(self, file: File) -> None:
        super().__init__(file)
        try:
            self.items = DECODER.decode("".join(file.blocks()))
        except RecursionError:
            raise ValueError(TOO_DEEP) from None
        except json.JSONDecodeError as error:
            raise ValueError(f"line {error.lineno} is not valid JSON ({error.msg})") from None

    def batches(self) -> Iterator[Batch]:
        for begin in range(0, len(self.items), BATCH_ROWS):
            yield self.batch(self.items[begin : begin + BATCH_ROWS], begin)

    def copy(self, keep: Iterator[bool], target: IO[bytes]) -> None:
        with self.file.text() as text:  # again, for numbers as numbers
            kept = compress(json.load(text, strict=False), keep)
        written = ",\n".join(json.dumps(item, ensure_ascii=False) for item in kept)
        target.write(f"[\n{written}\n]\n".encode(errors="backslashreplace"))
