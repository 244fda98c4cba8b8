"""A corpus on disk, which is read a batch at a time and as often as needed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice
from typing import IO

from simext._base.exports import JSON_SUFFIXES
from simext.corpus._binary import WORKBOOK_SUFFIXES, Parquet, turn_into_csv
from simext.corpus._columns import Asked, Columns
from simext.corpus._delimited import Delimited, open_delimited
from simext.corpus._files import File, naming
from simext.corpus._folders import Documents, open_folder, open_r8
from simext.corpus._format import Batch, Format, first_nested
from simext.corpus._json import AS_RECORDS, JsonArray, JsonLines
from simext.corpus._lines import FastTextLines, Lines
from simext.corpus._pages import without_markup
from simext.corpus._records import Corpus, count_blank, tidy_ids, tidy_labels

Column = str | int
JSON_START = re.compile(r'(\[\s*)?\{\s*"[^"]*"\s*:')


def _open_file(file: File, asked: Asked, sheet: str | None) -> Format:
    if file.suffix == ".parquet" or file.starts_with(b"PAR1\x15"):
        return Parquet(file)
    if file.suffix in WORKBOOK_SUFFIXES:
        turn_into_csv(file, sheet)
        table = open_delimited(file, asked, ",") or Lines(file)
        table.suffixes = ()
        return table
    if file.suffix in (".html", ".htm"):
        return Documents([(file.name, "", "")], lambda _: "".join(file.blocks()))
    start = file.head.lstrip()
    if file.suffix in JSON_SUFFIXES or (file.suffix != ".csv" and JSON_START.match(start)):
        return JsonArray(file) if start.startswith("[") else JsonLines(file)
    marked = 2 * f"\n{start}".count("\n__label__") > len(list(filter(None, start.split("\n"))))
    if marked and file.suffix != ".csv" and not asked.all():
        return FastTextLines(file)
    return open_delimited(file, asked) or Lines(file)


def joined(columns: list[list[str]]) -> list[str]:
    if len(columns) == 1:
        return columns[0]
    return [" ".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


class Source:
    """Takes the arguments of `read_corpus`.

    With `lenient`, a file that lacks a named column is still read if it has only one text.
    `len` and `n_blank` are known once the texts have been read.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        text_column: Column | Sequence[Column] | None = None,
        label_column: Column | None = None,
        id_column: Column | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        html: bool = True,
        lenient: bool = False,
    ) -> None:
        self.path, self.html = os.fspath(path), html
        self.name = "standard input" if self.path == "-" else self.path
        texts = [text_column] if isinstance(text_column, Column) else text_column or []
        label, id = (None if name is None else str(name) for name in (label_column, id_column))
        asked = Asked(list(map(str, texts)), label, id)
        self.file: File | None = None
        with naming(self.name):
            if self.path == "nltk:r8":
                self.format: Format = open_r8()
            elif os.path.isdir(self.path):
                self.format = open_folder(self.path, encoding)
            else:
                self.file = File(self.path, encoding)
                self.format = _open_file(self.file, asked, sheet)
            if not self.format.in_doubt and not next(self.format.batches(), None):
                raise ValueError("it holds no documents")
            self.columns = Columns(
                self.format, asked, lenient or isinstance(self.format, Documents)
            )
        self.format.require(self.columns.text, self.columns.label()[0])
        self.size = self.n_blank = 0
        self._taken: dict[str, int | None] = {}

    def __len__(self) -> int:
        return self.size

    def describe(self, text: Sequence[int]) -> str:
        """Its name, and what was taken from where."""
        names = [name or f"column {n}" for n, name in enumerate(self.format.names, 1)]
        parts = [f"text: {' + '.join(names[place] for place in text)}"]
        parts += [f"{role}: {names[n]}" for role, n in self._taken.items() if n is not None]
        parts += ["no header"] * (not self.format.has_header)
        parts = [self.format.layout] if self.format.layout else parts
        if self.file and not isinstance(self.format, Parquet):
            parts += {self.file.encoding} - {"utf-8"}
        return f"{self.name} ({'; '.join(parts)})"

    @property
    def origin(self) -> str:
        return self.describe(self.columns.text)

    def _texts(self, batch: Batch) -> list[str]:
        columns = list(map(batch.column, self.columns.text))
        for cells in columns:
            if (row := first_nested(cells)) is not None:
                raise ValueError(
                    f"the text of record {batch.numbers[row] + 1} is {cells[row]:.40}, not a "
                    f"string; {AS_RECORDS}"
                )
        return joined(list(map(without_markup, columns)) if self.html else columns)

    def texts(self) -> Iterator[list[str]]:
        """One pass over the texts, which holds only a batch of them."""
        size = n_blank = 0
        with naming(self.name):
            for texts in map(self._texts, self.format.batches()):
                size, n_blank = size + len(texts), n_blank + count_blank(texts)
                yield texts
        self.size, self.n_blank = size, n_blank

    def _gather(
        self, places: Iterable[int | None], with_texts: bool = False
    ) -> tuple[Iterable[int], dict[int, list[str]], list[str]]:
        """One pass, for the numbers of the rows, these columns and perhaps the texts."""
        numbers, texts = [], []
        columns: dict[int, list[str]] = {place: [] for place in places if place is not None}
        with naming(self.name):
            for batch in self.format.batches():
                numbers.append(batch.numbers)
                texts += self._texts(batch) if with_texts else []
                for place, cells in columns.items():
                    cells += batch.column(place)
        return chain.from_iterable(numbers), columns, texts

    def _ids(self, numbers: Iterable[int], columns: dict[int, list[str]]) -> list[str]:
        places, named = self.columns.ids()
        found, ids = tidy_ids([columns[place] for place in places], named, numbers)
        self._taken["id"] = None if found is None else places[found]
        return ids

    def ids(self) -> list[str]:
        """The ids, by a pass of their own."""
        return self._ids(*self._gather(self.columns.ids()[0])[:2])

    def _places(self) -> list[int | None]:
        return [self.columns.label()[0], self.columns.split(), *self.columns.ids()[0]]

    def corpus(self) -> Corpus:
        """Everything, in memory."""
        places = self._places()
        numbers, columns, texts = self._gather(places, with_texts=True)
        if self._places() != places:  # the first records lacked a field
            columns = self._gather(self._places())[1]
        (label, problem), split = self.columns.label(), self.columns.split()
        if label is not None and first_nested(columns[label]) is not None:
            name = self.format.names[label]
            label, problem = None, f"{name!r} holds lists or objects, where a text has one label"
        self._taken["label"] = label
        ids = self._ids(numbers, columns)
        labels, splits = (None if n is None else tidy_labels(columns[n]) for n in (label, split))
        return Corpus(texts, labels, ids, splits, self.origin, problem)

    def cells(self) -> list[list[str]]:
        """Every column, as it was typed."""
        if isinstance(self.format, Delimited):
            self.format.newline = ""
        if self.format.grows:
            self._gather([])
        return list(self._gather(range(len(self.format.names)))[1].values())

    def kept_cells(self, keep: Iterable[bool]) -> Iterator[list[list[str]]]:
        """The columns of the records to keep, in batches, for a format that cannot be written."""
        keep = iter(keep)
        with naming(self.name):
            for batch in self.format.batches():
                mask = list(islice(keep, len(batch.numbers)))
                yield [list(compress(batch.column(n), mask)) for n in range(len(self.format.names))]

    def copy(self, keep: Iterable[bool], target: IO[bytes]) -> None:
        """Writes the file again in its own format, with only the records to keep."""
        with naming(self.name):
            if self.file:
                self.file.check_unchanged()
            self.format.copy(iter(keep), target)
