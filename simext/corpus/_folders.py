"""Documents that are whole files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter

from simext._base.files import suffix
from simext.corpus._files import File, naming
from simext.corpus._format import BATCH_ROWS, Batch, Format

HIDDEN = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE)
NOTICES = re.compile(r"(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)
SPLIT_FOLDER = re.compile(r"(?:.*[-_])?(train|test|dev|val|valid|validation)(?:ing)?", re.I)
TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx")
R8 = {"acq", "crude", "earn", "grain", "interest", "money-fx", "ship", "trade"}


class Documents(Format):
    """`listing` has the id, label and split of each, and `text_of` fetches a text by its id."""

    layout = "a text a file"

    def __init__(self, listing: list[tuple[str, str, str]], text_of: Callable[[str], str]) -> None:
        columns = zip(("id", "label", "split"), zip(*listing, strict=True), strict=False)
        self.known = {name: list(cells) for name, cells in columns if any(cells)}
        self.names, self.text_of, self.size = [*self.known, "text"], text_of, len(listing)

    def _column(self, rows: slice, place: int) -> list[str]:
        if self.names[place] == "text":
            return list(map(self.text_of, self.known["id"][rows]))
        return self.known[self.names[place]][rows]

    def batches(self) -> Iterator[Batch]:
        for begin in range(0, self.size, BATCH_ROWS):
            rows = slice(begin, begin + BATCH_ROWS)
            yield Batch(range(self.size)[rows], partial(self._column, rows))


def _files(folder: str, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The parts of each file's path."""
    for entry in sorted(os.scandir(folder), key=attrgetter("name")):
        if HIDDEN.fullmatch(entry.name):
            continue
        if entry.is_dir():
            yield from _files(entry.path, (*above, entry.name))
        elif not NOTICES.fullmatch(entry.name):
            yield (*above, entry.name)


def open_folder(root: str, encoding: str | None) -> Documents:
    """A file's label is its top folder, or the next where the top ones are train and test."""
    files = list(_files(root))
    if files and all(suffix(parts[-1]) in TABLE_SUFFIXES for parts in files):
        raise ValueError(
            "it holds tables, but a folder is read as one text a file; give one of them, or join "
            "them into one file"
        )
    tops = {parts[0] for parts in files if len(parts) > 1}
    splits = {top: named[1].lower() for top in tops if (named := SPLIT_FOLDER.fullmatch(top))}
    # Flat folders such as "dev" and "test" may well be classes.
    has_splits = len(splits) == len(tops) and (
        any(top.lower().endswith("train") for top in tops) or any(len(one) > 2 for one in files)
    )
    listing = []
    for *folders, name in files:
        path = "/".join([*folders, name])
        split = splits[folders.pop(0)] if has_splits and folders else ""
        listing.append((path, folders[0] if folders else "", split))

    def text_of(name: str) -> str:
        with naming(name), File(os.path.join(root, name), encoding).text() as text:
            return text.read()

    return Documents(listing, text_of)


def open_r8() -> Documents:
    from nltk.corpus import reuters

    try:
        labels = {name: reuters.categories(name) for name in reuters.fileids()}
    except LookupError:
        raise LookupError(
            "nltk:r8 needs NLTK's reuters data; run: python -m nltk.downloader reuters"
        ) from None
    listing = [
        (name, own[0], "test" if name.startswith("test") else "train")
        for name, own in labels.items()
        if len(own) == 1 and own[0] in R8
    ]
    return Documents(listing, reuters.raw)
