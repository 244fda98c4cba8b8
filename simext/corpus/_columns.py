"""Which columns hold the text, the label and the id. Two sensible readings are an error."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from simext.corpus._format import Batch, Format, first_nested

TITLES = ("title", "headline")
IDS = ("id", "docid", "documentid", "identifier", "uid", "uuid")
USUAL_NAMES = {
    "text": ("text", "content", "body", "document", "doc", "message", "review", "sentence",
             "article", "comment", "tweet", "abstract", "description", *TITLES, "name"),
    "label": ("label", "class", "category", "topic", "target", "sentiment", "tag", "genre"),
    "id": (*IDS, "key", "filename", "url"),
    "split": ("split",),
}  # fmt: skip
# Such as "Review Text", "review_id" and "reviewId", but not "great content", which is a review.
ENDINGS = {
    "text": re.compile(r"([^\W_]+)(?:(?i:[_.-](?:text|body|content))| ?Text| Body| Content)"),
    "id": re.compile(r"([^\W_]+)(?:(?i:[ _.-]id)|(?<=[a-z])I[dD])"),
}
# What pandas and R call the row names that they save.
INDEX_NAMES = ("", "Unnamed: 0", "index", "__index_level_0__")
# The rows, columns and characters of a cell that are looked at.
SAMPLE_SIZE = 200
# Another column could be the text if its phrases are this many times as long as the usual one's.
RIVAL_LENGTH = 2
# Phrases shorter than this on average are places, dates and the like.
SHORTEST_RIVAL = 8


class Asked(NamedTuple):
    """The names, or numbers from 1, that the user gave."""

    text: Sequence[str] = ()
    label: str | None = None
    id: str | None = None

    def all(self) -> list[str]:
        return [name for name in (*self.text, self.label, self.id) if name]


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold().removesuffix("s") or name


ROLES = {plain(name): role for role, names in USUAL_NAMES.items() for name in names}


def role_of(name: str) -> str | None:
    if len(name) > SAMPLE_SIZE:
        return None
    for role, ending in ENDINGS.items():
        # "label_text" and "category_id" are other forms of the label.
        if (found := ending.fullmatch(name.strip())) and ROLES.get(plain(found[1])) != "label":
            return role
    return ROLES.get(plain(name))


def is_number(name: str, width: int) -> bool:
    return name.isdecimal() and 1 <= int(name) <= width


def _is_name(cell: str) -> bool:
    """As "supplier" and "Supplier Name" are, but not "Acme Ltd" or "7"."""
    words = cell.split()
    return not cell.isdecimal() and (len(words) < 2 or any(map(role_of, words)))


def _letters(cells: Iterable[str]) -> int:
    return sum(map(str.isalpha, "".join(cells)))


def _option(role: str) -> str:
    return f"{role}_column= or --{role}-column"


class Columns:
    """`lenient` is for a command's second file, which may lack the columns named for its first."""

    def __init__(self, format: Format, asked: Asked, lenient: bool) -> None:
        self.format, self.names = format, format.names
        self.text: list[int] = []
        self._given: dict[str, int] = {}
        if format.in_doubt and not (lenient and asked.text and all(map(_is_name, self.names))):
            raise self._no_text(asked.text[0] if asked.text else None)
        first = next(format.batches(), Batch([], lambda _: []))
        self._sample = cache(lambda place: first.column(place)[:SAMPLE_SIZE])
        if any(self._find(name) is None for name in asked.all()) and format.grows:
            for _ in format.batches():
                pass
        lacking = [name for name in asked.text if self._find(name) is None]
        if lacking:
            texts = self._lettered(self._free(["text", None])) if len(self.names) > 1 else [0]
            if not lenient or len(texts) != 1:
                raise self._no_text(lacking[0])
            # Numbers are places in the other file.
            asked = Asked(
                (), *(name if name and not name.isdecimal() else None for name in asked[1:])
            )
        for role, name in (("label", asked.label), ("id", asked.id)):
            if name and (place := self._find(name)) is not None:
                self._given[role] = place
            elif name and not lenient:
                raise ValueError(f"no column is named {name!r}; {self._listing(role)}")
        self.text = texts if lacking else self._places(asked.text) or self._usual_text()

    def _find(self, name: str) -> int | None:
        places = [place for place, other in enumerate(self.names) if other == name]
        if not places and is_number(name, len(self.names)):
            return int(name) - 1
        places = places or [p for p, other in enumerate(self.names) if plain(other) == plain(name)]
        if len(places) > 1:
            raise ValueError(f"two columns are named {name!r}; give the number of one")
        return places[0] if places else None

    def _places(self, names: Iterable[str]) -> list[int]:
        return [place for name in names if (place := self._find(name)) is not None]

    def _listing(self, role: str) -> str:
        shown = ", ".join(f"{name:.30}" for name in self.names[:20])
        return f"the columns are {shown}. Name one with {_option(role)}"

    def _no_text(self, name: str | None) -> ValueError:
        problem = f"no column is named {name!r}" if name else "no column is clearly the text"
        hint = ", or if there is no header row, give its number, from 1" * self.format.in_doubt
        return ValueError(f"{problem}; {self._listing('text')}{hint}")

    def _either(self, role: str, places: Iterable[int]) -> str:
        names = " or ".join(f"{self.names[place]!r:.40}" for place in sorted(places)[:10])
        return f"the {role} could be {names}; choose with {_option(role)}"

    def _free(self, roles: Sequence[str | None]) -> list[int]:
        """The columns not yet taken whose names suggest one of these roles."""
        taken = {*self.text, *self._given.values()}
        return [
            place
            for place, name in enumerate(self.names)
            if place not in taken and role_of(name) in roles
        ]

    def _cells(self, place: int) -> list[str]:
        """The start of each of the first cells, but for lists and objects."""
        return [cell[: 10 * SAMPLE_SIZE] for cell in self._sample(place) if type(cell) is str]

    def _lettered(self, places: list[int]) -> list[int]:
        return [place for place in places[:SAMPLE_SIZE] if _letters(self._cells(place))]

    def _called(self, places: list[int], *names: str) -> list[int]:
        return [place for place in places if plain(self.names[place]) in names]

    def _usual_text(self) -> list[int]:
        """Names alone mislead: "comments" may be a count, and "name" the author of the text."""
        usual, others = self._free(["text"]), self._free([None])
        titles = [place for place in self._called(usual, *TITLES) if self._cells(place)][:1]
        exact, names = self._called(usual, "text"), self._called(usual, "name")[:1]
        weak = self._called(usual, *TITLES, "name")
        bodies = exact or self._lettered([place for place in usual if place not in weak])
        if self._called(bodies, "description"):  # then the name is that of the thing described
            titles = titles or names
        if not (chosen := titles + bodies or names):
            chosen = self._lettered(others) or usual
            # In `topic,Sharp shears` the first row is likelier a record than a header.
            if len(chosen) != 1 or not (_is_name(self.names[chosen[0]]) or self._free(["id"])):
                raise self._no_text(None)
            return chosen
        rivals = [] if exact else [*self._rivals(chosen, others[:SAMPLE_SIZE], chosen == names)]
        if len(bodies) > 1 or rivals:
            self._find(self.names[chosen[-1]])  # which says if two have one name
            places = chosen + rivals
            raise ValueError(f"{self._either('text', places)}, which can also join several")
        return chosen

    def _rivals(self, chosen: list[int], others: list[int], are_names: bool) -> Iterator[int]:
        """The columns with much longer phrases, or beside mere names, with sentences."""
        bar = sum(_letters(self._cells(n)) for n in chosen) * (1 if are_names else RIVAL_LENGTH)
        for place in others:
            cells = self._cells(place)
            phrases = [cell for cell in cells if " " in cell or not cell.isascii()]
            n_sentences = sum(bool(re.search(" [a-z]", cell)) for cell in phrases)
            if _letters(phrases) > max(bar, SHORTEST_RIVAL * len(cells)) or (
                are_names and 2 * n_sentences > len(cells)
            ):
                yield place

    def label(self) -> tuple[int | None, str]:
        """The column, or why none is taken. That is an error only where labels are needed."""
        if "label" in self._given:
            return self._given["label"], ""
        usual = self._free(["label"])
        single = [place for place in usual if first_nested(self._sample(place)) is None]
        places = self._called(usual, "label") or single or usual[:1]
        if len(places) > 1:
            return None, self._either("label", places)
        return next(iter(places), None), ""

    def ids(self) -> tuple[list[int], bool]:
        """The columns that could be the id, likeliest first, and whether the user named it."""
        if "id" in self._given:
            return [self._given["id"]], True
        usual = self._free(["id"])
        own = [f"{plain(self.names[place])}id" for place in self.text]
        ranked = [self._called(usual, name) for name in (*IDS, *own)]
        index = [place for place in self._free([None]) if self.names[place] in INDEX_NAMES]
        return list(dict.fromkeys(sum(ranked, []) + usual + index[:1])), False

    def split(self) -> int | None:
        return next(iter(self._free(["split"])), None)
