"""A file as text that can be read again and again, be it gzipped or a pipe."""

from __future__ import annotations

import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice, zip_longest
from typing import IO, Any

from simext._base.files import suffix

# Bytes or characters read at a time.
BLOCK = 1 << 18
# Text packs to about a third of its size and logs to a twentieth. A bomb packs to a thousandth.
MAX_EXPANSION = 100
ALWAYS_UNPACKED = 200_000_000
# What people save in. Offered rarer ones too, chardet finds them in English with a few symbols.
ENCODINGS = [
    *("ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (850, 866, 874, 932, 949, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (1, 2, 5, 6, 7, 8, 9, 13, 15)),
    *("koi8-r", "koi8-u", "mac-roman", "gb18030", "big5", "euc-jp", "iso-2022-jp"),
]
# A few symbols, as in "£5", fit many code pages about equally, and this is much the commonest.
ODDS = {"cp1252": 1.5}
# A megabyte has enough accents to judge by, even where they are rare.
SAMPLE_BLOCKS = 4
PLAIN_LINES = re.compile(rb"\n[^\0\x1b\x80-\xff]{100,}\n")


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MAX_EXPANSION * packed):
        raise ValueError(
            f"it unpacks to over {ALWAYS_UNPACKED // 10**6} MB and over {MAX_EXPANSION} times its "
            "size; if that is right, give the data uncompressed"
        )


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts where it happened before the message of an error in reading."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
    except MemoryError:
        raise MemoryError(f"{place}: there is not enough memory to read it") from None


def _sample(file: IO[bytes]) -> bytes:
    """chardet weighs only the start of what it is given, so plain ASCII lines are left out."""
    blocks = iter(lambda: file.read(BLOCK) + file.readline(BLOCK), b"")
    telling = (block for block in blocks if not block.isascii())
    sample = next(blocks, b"") + b"".join(islice(telling, SAMPLE_BLOCKS))
    declared = sample.find(b"charset", 0, 4096) + 1  # a page names its encoding near its top
    return sample[:declared] + PLAIN_LINES.sub(b"\n", sample[declared:])


def _encoding_of(sample: bytes) -> str:
    # For one stray byte chardet would choose a code page, and so garble all the good UTF-8.
    good = sample.decode("utf-8", "ignore")
    n_stray = len(sample.decode("utf-8", "replace")) - len(good)
    if len(good) - len(good.encode("ascii", "ignore")) >= max(n_stray, 1):
        return "utf-8"
    import chardet

    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=ENCODINGS,
        prefer_superset=True,
        compat_names=False,
        max_bytes=len(sample) + 1,
    )
    best = max(guesses, key=lambda one: one["confidence"] * ODDS.get(one["encoding"] or "", 1))
    name = best["encoding"]
    if not name and b"\0" in sample:  # without NULs, it is a log with colours
        raise ValueError("it is not a text file; save it as CSV or plain text")
    return "utf-8" if not name or (name == "cp1252" and sample.isascii()) else name


class File:
    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.path, self.name, self.suffix = path, os.path.basename(path), suffix(path)
        if encoding:
            self.encoding = encoding
        if path == "-" and sys.stdin is None:
            raise ValueError("it is closed")
        if path == "-" or not os.path.isfile(path):  # a pipe can be read only once
            with sys.stdin.buffer if path == "-" else open(path, "rb") as pipe, self.anew() as copy:
                shutil.copyfileobj(pipe, copy)
        if self.starts_with(b"\x1f\x8b"):
            self._unpack()
        self._stamp = self._current_stamp()

    def anew(self) -> IO[bytes]:
        """Opens a temporary file, which is read from now on in place of this one."""
        handle, self.path = tempfile.mkstemp(prefix="simext-")
        weakref.finalize(self, os.remove, self.path)
        return open(handle, "wb")

    def starts_with(self, mark: bytes) -> bool:
        with open(self.path, "rb") as file:
            return file.read(len(mark)) == mark

    def _unpack(self) -> None:
        try:
            with open(self.path, "rb") as packed, gzip.open(packed) as data, self.anew() as copy:
                while copy.write(data.read(BLOCK)):
                    check_expansion(packed.tell(), copy.tell())
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"its gzip data is cut short or damaged ({error})") from None

    def _current_stamp(self) -> tuple[int, int]:
        status = os.stat(self.path)
        return status.st_size, status.st_mtime_ns

    def check_unchanged(self) -> None:
        if self._current_stamp() != self._stamp:
            raise ValueError("it changed while it was being read")

    @cached_property
    def encoding(self) -> str:
        with open(self.path, "rb") as file:
            return _encoding_of(_sample(file))

    def _open(self, **options: Any) -> IO[str]:
        try:
            return open(self.path, encoding=self.encoding, **options)
        except LookupError:
            raise ValueError(f"there is no encoding named {self.encoding!r}") from None

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """With `newline=""`, line endings stay as they are."""
        try:
            with self._open(newline=newline) as text:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
        except UnicodeDecodeError:
            with self._open(errors="ignore") as one, self._open(errors="replace") as other:
                line = next(n for n, (a, b) in enumerate(zip_longest(one, other), 1) if a != b)
            raise ValueError(
                f"line {line} is not valid {self.encoding}; mend it, or name the encoding with "
                "encoding= or --encoding"
            ) from None

    def blocks(self) -> Iterator[str]:
        """The text, in pieces of whole lines."""
        with self.text() as text:
            while block := text.read(BLOCK):
                yield block + text.readline()

    @cached_property
    def head(self) -> str:
        """Enough of the text to tell its layout."""
        with self.text() as text:
            return text.read(BLOCK) + text.readline(BLOCK)

    @contextmanager
    def copying(self, target: IO[Any]) -> Iterator[tuple[IO[str], IO[str]]]:
        """This file's text as it is, and `target` as text in the same encoding."""
        copy = io.TextIOWrapper(target, self.encoding, newline="")
        try:
            with self.text(newline="") as text:
                copy.write("\ufeff" if text.tell() else "")
                yield text, copy
        finally:
            copy.detach()
