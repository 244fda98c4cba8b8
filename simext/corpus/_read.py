"""Choosing the reader for a path."""

from __future__ import annotations

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import chardet

from simext.corpus._columns import Chosen
from simext.corpus._json import read_json
from simext.corpus._pages import is_page, page_text
from simext.corpus._records import Corpus, Record, at, gather
from simext.corpus._tables import read_csv, read_lines
from simext.text._lexicon import needing_nltk_data

ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "latin-1",
]
HIDDEN = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE)
NOTICES = re.compile(r"(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)
SPLIT_FOLDER = re.compile(r"(?:.*[-_])?(train|test|dev|val|valid|validation)(?:ing)?", re.I)
JSON_START = re.compile(r'\{"[^"]*" *:')
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
R8 = {"acq", "crude", "earn", "grain", "interest", "money-fx", "ship", "trade"}


def read_corpus(
    path: str | os.PathLike[str],
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    encoding: str | None = None,
    html: bool = True,
) -> Corpus:
    """Reads documents from a file or folder.

    Parameters
    ----------
    path : path
        A folder of class folders or of plain files; a .csv, .tsv, .jsonl or .json file; a file of
        label-tab-text lines or of one text a line; any file gzipped; or "nltk:r8".
    text_column, label_column, id_column : str, optional
        Needed only where the columns lack a usual name such as "text" or "label".
    encoding : str, optional
        By default UTF-8, UTF-16 and Windows-1252 are told apart.
    html : bool
        Replace HTML pages by their text.
    """
    chosen = {"text": text_column, "label": label_column, "id": id_column}
    if path == "nltk:r8":
        corpus = gather(_read_r8())
    elif Path(path).is_dir():
        corpus = gather(_read_folder(Path(path), encoding))
    else:
        corpus = gather(_read_file(Path(path), chosen, encoding))
    if not corpus.texts:
        raise ValueError(f"{path} holds no documents")
    if html:
        corpus.texts = [page_text(text) if is_page(text) else text for text in corpus.texts]
    return corpus


def _decode(path: Path, encoding: str | None) -> str:
    data = path.read_bytes()
    try:
        if path.suffix.lower() == ".gz":
            data = gzip.decompress(data)
        encoding = (
            encoding
            or chardet.detect(
                data, include_encodings=ENCODINGS, prefer_superset=True, max_bytes=len(data) + 1
            )["encoding"]
        )
        if encoding is None:
            raise ValueError("it is not a text file; save it as CSV or plain text")
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise ValueError(
            f"cannot read {path} as {encoding} (byte {error.start}); name its encoding with "
            "encoding= or --encoding"
        ) from None
    except (ValueError, LookupError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_file(path: Path, chosen: Chosen, encoding: str | None) -> Iterator[Record]:
    content, suffix = _decode(path, encoding), _suffix(path)
    try:
        if not content or content.isspace():
            return
        if suffix in (".html", ".htm"):
            yield Record(content, id=path.name)
        elif suffix == ".csv":
            yield from read_csv(content, chosen)
        elif suffix in JSON_SUFFIXES or JSON_START.match(content):
            yield from read_json(content, chosen)
        else:
            yield from read_lines(content, chosen, suffix == ".tsv")
    except ValueError as error:
        raise at(path, error) from None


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


def _read_folder(root: Path, encoding: str | None) -> Iterator[Record]:
    """A file's label is its top folder, or the next where the top ones are train and test."""
    tops = [entry for entry in _entries(root) if entry.is_dir()]
    # Flat folders such as "dev" and "test" may well be classes.
    has_splits = all(SPLIT_FOLDER.fullmatch(top.name) for top in tops) and any(
        top.name.lower().endswith("train") or any(map(Path.is_dir, _entries(top))) for top in tops
    )
    files = list(_files(root))
    if files and all(_suffix(file) in (".csv", ".tsv", ".jsonl", ".ndjson") for file in files):
        raise ValueError(
            f"{root} holds tables, but a folder is read as one text a file; give one of them, or "
            "join them into one file"
        )
    for file in files:
        inner = file.relative_to(root)
        folders = list(inner.parts[:-1])
        named = SPLIT_FOLDER.fullmatch(folders.pop(0)) if has_splits and folders else None
        split = named[1].lower() if named else ""
        yield Record(
            _decode(file, encoding), folders[0] if folders else "", inner.as_posix(), split
        )


def _read_r8() -> Iterator[Record]:
    from nltk.corpus import reuters

    with needing_nltk_data("reuters"):
        names = reuters.fileids()
    for name in names:
        labels = reuters.categories(name)
        if len(labels) == 1 and labels[0] in R8:
            yield Record(
                reuters.raw(name), labels[0], name, "test" if name.startswith("test") else "train"
            )
