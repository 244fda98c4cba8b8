"""What every reader produces."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, cast


@dataclass
class Corpus:
    """Documents in file order.

    Attributes
    ----------
    texts : list of str
    labels : list of str, or None
        None if no document has one. An unlabelled document among labelled ones has None.
    ids : list of str
        The file's own, a path within the folder, or the document's position from 0.
    splits : list of str, or None
        Such as "train" or "test", where the corpus says.
    """

    texts: list[str]
    labels: list[str | None] | None
    ids: list[str]
    splits: list[str | None] | None = None
    origin: str = ""

    @property
    def n_blank(self) -> int:
        return self.texts.count("") + sum(map(str.isspace, self.texts))

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        classes = f"{len(set(self.labels) - {None})} classes" if self.labels else "no labels"
        return f"<Corpus of {len(self):,} texts, {classes}>"

    def required_labels(self, name: str) -> list[str]:
        """The labels, or an error about the corpus of this name if any is missing."""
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


def numbered_lines(content: str) -> list[tuple[int, str]]:
    """The lines that are not blank."""
    return [(number, line) for number, line in enumerate(content.split("\n"), 1) if line.strip()]


def at(place: object, error: ValueError) -> ValueError:
    """The same error, with where it happened."""
    error.args = (f"{place}: {error}",)
    return error


class Record(NamedTuple):
    text: str
    label: str = ""
    id: str = ""
    split: str = ""


def gather(records: Iterable[Record]) -> Corpus:
    rows = list(records)
    labels = [unicodedata.normalize("NFC", row.label.strip()) or None for row in rows]
    splits = [row.split.strip() or None for row in rows]
    # Among a file's own ids, a bare position could be another document's.
    mark = "#" * any(row.id.strip() for row in rows)
    ids = [row.id.strip() or f"{mark}{position}" for position, row in enumerate(rows)]
    return Corpus(
        [row.text for row in rows],
        labels if any(labels) else None,
        ids,
        splits if any(splits) else None,
    )
