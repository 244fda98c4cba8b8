"""Files of one record a line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import IO

from simext.corpus._files import File
from simext.corpus._format import Batch, Format, as_cells

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


class Lines(Format):
    """A text a line. Blank lines are passed over."""

    layout = "a text a line"

    def __init__(self, file: File) -> None:
        self.file, self.names, self.suffixes = file, ["text"], (file.suffix,)

    def columns(self, lines: list[str]) -> list[list[str]]:
        return [lines]

    def batches(self) -> Iterator[Batch]:
        count = 0
        for block in self.file.blocks():
            if lines := list(filter(str.strip, block.split("\n"))):
                yield Batch(range(count, count + len(lines)), self.columns(lines).__getitem__)
                count += len(lines)

    def copy(self, keep: Iterator[bool], target: IO[bytes]) -> None:
        with self.file.copying(target) as (text, copy):
            copy.writelines(line for line in text if line.isspace() or next(keep))


class FastTextLines(Lines):
    layout = "lines of __label__ and text"

    def __init__(self, file: File) -> None:
        super().__init__(file)
        self.names = ["label", "text"]

    def columns(self, lines: list[str]) -> list[list[str]]:
        parts = list(map(FASTTEXT_LABEL.split, lines))
        labels = [part[1] if len(part) == 3 else part[1::2] or None for part in parts]
        return [as_cells(labels), ["".join(part[::2]) for part in parts]]
