"""Which of a table's columns hold the text, the label and the id."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence

from simext.corpus._records import Record

Chosen = dict[str, str | None]  # by role, the names that the user gave
# These often stand beside the real text.
WEAK_NAMES = ("description", "doc", "title", "name")
# Most specific first.
USUAL_NAMES = {
    "text": ("text", "content", "body", "document", "message", "review", "sentence", "article",
             "comment", "tweet", "abstract", *WEAK_NAMES),
    "label": ("label", "class", "category", "topic", "target", "sentiment", "tag", "genre"),
    "id": ("id", "docid", "documentid", "identifier", "key", "filename", "url"),
    "split": ("split",),
}  # fmt: skip
# Such as "tweet_text" or "Review Text".
ENDS_IN_TEXT = re.compile(r"\s*[^\W_]+[ _.-](text|body|content)\s*", re.IGNORECASE)
# Rows looked at to choose the text column.
SAMPLE_ROWS = 200


class MissingColumnError(ValueError):
    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold().removesuffix("s") or name


def has_usual_name(name: str) -> bool:
    return any(_plain(name) in map(_plain, names) for names in USUAL_NAMES.values())


def _places(role: str, names: Sequence[str], chosen: str | None) -> list[int]:
    """Where the field that the user chose is, or else those with usual names, best first."""
    if chosen in names and names.count(chosen) == 1:
        return [names.index(chosen)]
    plain = [_plain(name) for name in names]
    wanted = map(_plain, USUAL_NAMES[role] if chosen is None else [chosen])
    places = [plain.index(name) for name in wanted if name in plain]
    if role == "text" and chosen is None:
        places += [place for place, name in enumerate(names) if ENDS_IN_TEXT.fullmatch(name)]
        places.sort(key=lambda place: plain[place] in WEAK_NAMES)
    return places


def find_field(role: str, names: Sequence[str], chosen: str | None) -> int | None:
    return next(iter(_places(role, names, chosen)), None)


def with_text_chosen(chosen: Chosen, names: Sequence[str], rows: Sequence[Sequence[str]]) -> Chosen:
    """Names alone mislead: "comments" may be a count, and "name" the author of the real text."""
    likely = _places("text", names, None)
    if chosen["text"] or not likely:
        return chosen
    if _plain(names[likely[0]]) == "text":
        return chosen | {"text": names[likely[0]]}
    taken = {find_field(role, names, chosen.get(role)) for role in Record._fields[1:]}
    letters = {
        place: sum(sum(map(str.isalpha, row[place][:2000])) for row in rows if place < len(row))
        for place in range(len(names))
        if place not in taken or place in likely
    }
    likely = [place for place in likely if place not in taken and letters[place]] or likely[:1]
    best = likely[0]
    much_longer = max(3 * letters[best], 15 * len(rows))
    if others := [
        repr(names[place])
        for place in letters
        if place in likely[1:] or letters[place] > much_longer
    ]:
        warnings.warn(
            f"the texts are read from column {names[best]!r}; for {' or '.join(others[:5])}, give "
            "text_column= or --text-column",
            stacklevel=2,
        )
    return chosen | {"text": names[best]}


def find_fields(names: Sequence[str], chosen: Chosen) -> list[int | None]:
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
