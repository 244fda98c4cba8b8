"""Choosing the reader for a path."""

from __future__ import annotations

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import chardet

from simext.corpus._pages import is_page, page_text
from simext.corpus._records import Corpus, Record, at, gather
from simext.corpus._tables import Chosen, read_csv, read_json, read_lines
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
NOT_DOCUMENTS = re.compile(
    r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE
)
SPLIT_FOLDER = re.compile(r"(?:.*[-_])?(train|test)", re.IGNORECASE)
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
            or chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)[
                "encoding"
            ]
        )
        if encoding is None:
            raise ValueError("it is not a text file; save it as CSV or plain text")
        text = data.decode(encoding)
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
        elif suffix in (".jsonl", ".ndjson", ".json") or (not suffix and content.startswith('{"')):
            yield from read_json(content, chosen)
        else:
            yield from (read_csv if suffix == ".csv" else read_lines)(content, chosen)
    except ValueError as error:
        raise at(path, error) from None


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not NOT_DOCUMENTS.fullmatch(entry.name))


def _files(entry: Path) -> Iterator[Path]:
    if entry.is_dir():
        for inner in _entries(entry):
            yield from _files(inner)
    else:
        yield entry


def _read_folder(root: Path, encoding: str | None) -> Iterator[Record]:
    """A file's label is its top folder, or the next where the top ones are train and test."""
    has_splits = all(
        entry.is_dir() and SPLIT_FOLDER.fullmatch(entry.name) for entry in _entries(root)
    )
    for file in _files(root):
        inner = file.relative_to(root)
        folders = list(inner.parts[:-1])
        split = SPLIT_FOLDER.sub(r"\1", folders.pop(0)).lower() if has_splits else ""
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
