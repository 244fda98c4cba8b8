"""A corpus in memory, and the rules for its labels and ids."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import cast

from simext._base.public import public


@public
@dataclass
class Corpus:
    """Documents in file order.

    Attributes
    ----------
    texts : list of str
    labels : list of str, or None
        None if no document has one. An unlabelled document among labelled ones has None.
    ids : list of str
        The file's own, a path within the folder, or the row's number from 0.
    splits : list of str, or None
        Such as "train" or "test", where the corpus says.
    origin : str
        The file, and the columns that were read.
    label_problem : str
        Why there are no labels, if the file has columns that could be.
    """

    texts: list[str]
    labels: list[str | None] | None
    ids: list[str]
    splits: list[str | None] | None = None
    origin: str = field(default="", compare=False)
    label_problem: str = field(default="", compare=False)

    @property
    def n_blank(self) -> int:
        return count_blank(self.texts)

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        classes = f"{len(set(self.labels) - {None})} classes" if self.labels else "no labels"
        return f"<Corpus of {len(self):,} texts, {classes}>"

    def required_labels(self, name: str) -> list[str]:
        """The labels, or an error about the corpus of this name if any is missing."""
        if self.labels is None and self.label_problem:
            raise ValueError(f"{name}: {self.label_problem}")
        if self.labels is None:
            raise ValueError(
                f"{name} has no labels; if they are in a column with no usual name, give "
                "label_column= or --label-column"
            )
        if len(self.labels) != len(self.texts):
            raise ValueError(f"{name} has {len(self.texts)} texts but {len(self.labels)} labels")
        for identifier, label in zip(self.ids, self.labels, strict=True):
            # pandas' NA cannot even be compared with itself.
            if label is None or repr(label) == "<NA>" or label != label:
                raise ValueError(f"document {identifier} of {name} has no label")
        return cast("list[str]", self.labels)


def count_blank(texts: list[str]) -> int:
    return len(texts) - len(list(filter(str.strip, texts)))


def label_key(label: str) -> str:
    """Labels with the same key are one class."""
    return unicodedata.normalize("NFKC", label.strip()).casefold()


def tidy_labels(cells: list[str]) -> list[str | None] | None:
    """Each in the commonest of its spellings. None if all are blank."""
    counts = Counter(cells)
    usual: dict[str, str] = {}
    for cell, _ in counts.most_common():
        usual.setdefault(label_key(cell), unicodedata.normalize("NFC", cell.strip()))
    spelling = {cell: usual[label_key(cell)] or None for cell in counts}
    return list(map(spelling.__getitem__, cells)) if any(usual) else None


def tidy_ids(
    candidates: list[list[str]], named: bool, numbers: Iterable[int]
) -> tuple[int | None, list[str]]:
    """Which candidate tells the rows apart, and the ids. With none, they are the rows' numbers."""
    for place, cells in enumerate(candidates):
        ids = list(map(str.strip, cells))
        filled = list(filter(None, ids))
        if named or len(set(filled)) == len(filled) >= len(ids) / 2:
            if len(filled) < len(ids):
                ids = [own or f"#{number}" for own, number in zip(ids, numbers, strict=True)]
            return place, ids
    # Beside a file's own numbers, a bare position would be taken for one of them.
    if any(cells[0].isdecimal() for cells in candidates):
        return None, [f"#{number}" for number in numbers]
    return None, list(map(str, numbers))
