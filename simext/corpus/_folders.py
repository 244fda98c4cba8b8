"""Documents that are whole files."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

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


def _entries(folder: Path) -> list[Path]:
    return sorted(
        entry
        for entry in folder.iterdir()
        if not HIDDEN.fullmatch(entry.name)
        and not (NOTICES.fullmatch(entry.name) and entry.is_file())
    )


def _files(entry: Path) -> Iterator[Path]:
    if entry.is_dir():
        for inner in _entries(entry):
            yield from _files(inner)
    else:
        yield entry


def open_folder(root: Path, encoding: str | None) -> Documents:
    """A file's label is its top folder, or the next where the top ones are train and test."""
    tops = [entry for entry in _entries(root) if entry.is_dir()]
    # Flat folders such as "dev" and "test" may well be classes.
    has_splits = all(SPLIT_FOLDER.fullmatch(top.name) for top in tops) and any(
        top.name.lower().endswith("train") or any(map(Path.is_dir, _entries(top))) for top in tops
    )
    files = list(_files(root))
    if files and all(suffix(file) in TABLE_SUFFIXES for file in files):
        raise ValueError(
            "it holds tables, but a folder is read as one text a file; give one of them, or join "
            "them into one file"
        )
    listing = []
    for file in files:
        inner = file.relative_to(root)
        folders = list(inner.parts[:-1])
        named = SPLIT_FOLDER.fullmatch(folders.pop(0)) if has_splits and folders else None
        split = named[1].lower() if named else ""
        listing.append((inner.as_posix(), folders[0] if folders else "", split))

    def text_of(name: str) -> str:
        with naming(name):
            return "".join(File(str(root.absolute() / name), encoding).blocks())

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
