"""What every reader produces, and the usual names of its fields."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

# Most specific first.
USUAL_NAMES = {
    "text": ("text", "content", "body", "document", "message", "review", "sentence", "article",
             "comment", "tweet", "abstract", "description", "doc", "title", "name"),
    "label": ("label", "class", "category", "topic", "target", "sentiment", "tag", "genre"),
    "id": ("id", "docid", "documentid", "identifier", "key", "filename", "url"),
    "split": ("split",),
}  # fmt: skip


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
        "train" or "test", where the corpus says.
    """

    texts: list[str]
    labels: list[str | None] | None
    ids: list[str]
    splits: list[str | None] | None = None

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
            if label is None or label != label:
                raise ValueError(f"document {identifier} of {name} has no label")
        return cast("list[str]", self.labels)


class MissingColumnError(ValueError):
    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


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
    labels = [row.label.strip() or None for row in rows]
    splits = [row.split.strip() or None for row in rows]
    ids = [row.id.strip() or str(position) for position, row in enumerate(rows)]
    return Corpus(
        [row.text for row in rows],
        labels if any(labels) else None,
        ids,
        splits if any(splits) else None,
    )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold().removesuffix("s") or name


def find_field(role: str, names: Sequence[str], chosen: str | None) -> int | None:
    """The place among `names` of the field that the user chose, or else of a usual name."""
    if chosen in names and names.count(chosen) == 1:
        return names.index(chosen)
    plain = [_plain(name) for name in names]
    for wanted in map(_plain, USUAL_NAMES[role] if chosen is None else [chosen]):
        if wanted in plain:
            return plain.index(wanted)
    return None


def find_fields(names: Sequence[str], chosen: dict[str, str | None]) -> list[int | None]:
    """The places of a Record's fields."""
    places = {role: find_field(role, names, chosen.get(role)) for role in Record._fields}
    for role, place in places.items():
        if place is None and (role == "text" or chosen.get(role)):
            wanted = (
                f"is named {chosen[role]!r}"
                if chosen.get(role)
                else "has a usual name for the text"
            )
            shown = ", ".join(f"{name:.30}" for name in names[:20])
            raise MissingColumnError(
                f"no column {wanted}; the columns are {shown}. Name one with {role}_column= or "
                f"--{role}-column",
                f"{role}_column",
            )
        if place is not None and [name.strip() for name in names].count(names[place].strip()) > 1:
            raise ValueError(f"two columns are named {names[place]!r}; rename one")
    return list(places.values())
