"""A file as bytes or text that can be read again and again, be it gzipped or a pipe."""

from __future__ import annotations

import codecs
import io
import os
import shutil
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import zip_longest
from typing import IO, Any

from simext._base.files import suffix

# Bytes or characters read at a time, and looked at to tell a file's encoding and layout.
BLOCK = 1 << 18
# Text packs to about a third of its size and logs to a twentieth. A bomb packs to a thousandth.
MAX_EXPANSION = 100
ALWAYS_UNPACKED = 200_000_000
# What people save in. Offered rarer ones too, chardet finds them in short English files.
ENCODINGS = [
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (850, 866, 874, 932, 949, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (1, 2, 5, 6, 7, 8, 9, 13, 15)),
    *("koi8-r", "koi8-u", "mac-roman", "gb18030", "big5", "euc-jp", "iso-2022-jp"),
]
# A few accents among English fit many code pages about equally, and this is much the commonest.
ODDS = {"cp1252": 1.5}
# Exports leave a few. UTF-16 that could pass for UTF-8 has many more.
STRAY_NULS = 0.05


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


class File:
    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.path, self.suffix, self._encoding = path, suffix(path), encoding
        if path == "-" and sys.stdin is None:
            raise ValueError("it is closed")
        if path == "-" or not os.path.isfile(path):
            self._keep_a_copy()
        self._stamp = self._current_stamp()
        with open(self.path, "rb") as file:
            self._start = file.read(BLOCK)
        self._gzipped = self._start.startswith(b"\x1f\x8b")
        self._is_utf8 = self._survey()

    def _keep_a_copy(self) -> None:
        """A pipe can be read only once."""
        import tempfile

        with sys.stdin.buffer if self.path == "-" else open(self.path, "rb") as pipe:
            handle, self.path = tempfile.mkstemp(prefix="simext-")
            weakref.finalize(self, os.remove, self.path)
            with open(handle, "wb") as copy:
                shutil.copyfileobj(pipe, copy)

    def _survey(self) -> bool:
        """Whether it is all UTF-8. Nothing is held, so a bomb is refused before it takes memory."""
        decoder, valid, size = codecs.getincrementaldecoder("utf-8")(), True, 0
        with self.binary() as file:
            while (valid or self._gzipped) and (block := file.read(BLOCK)):
                if self._gzipped:
                    size += len(block)
                    check_expansion(file.fileobj.tell(), size)
                try:
                    decoder.decode(block * valid)
                except UnicodeDecodeError:
                    valid = False
        return valid and not decoder.getstate()[0]

    def _current_stamp(self) -> tuple[int, int]:
        status = os.stat(self.path)
        return status.st_size, status.st_mtime_ns

    def check_unchanged(self) -> None:
        if self._current_stamp() != self._stamp:
            raise ValueError("it changed while it was being read")

    @contextmanager
    def binary(self) -> Iterator[Any]:
        if not self._gzipped:
            is_whole = len(self._start) < BLOCK
            with io.BytesIO(self._start) if is_whole else open(self.path, "rb") as file:
                yield file
            return
        from isal import igzip, isal_zlib

        faults: Any = (EOFError, igzip.BadGzipFile, isal_zlib.error)
        try:
            with igzip.open(self.path) as unpacked:
                yield unpacked
        except faults as error:
            raise ValueError(f"its gzip data is cut short or damaged ({error})") from None

    @cached_property
    def encoding(self) -> str:
        if self._encoding:
            return self._encoding
        with self.binary() as file:
            sample = file.read(BLOCK) + file.readline(BLOCK)
            # ISO-2022, which ESC $ opens, is valid UTF-8. So is much UTF-16, but for its NULs.
            n_nuls, has_shifts = sample.count(b"\0"), b"\x1b$" in sample
            if self._is_utf8 and n_nuls <= STRAY_NULS * len(sample) and not has_shifts:
                return "utf-8"
            if not n_nuls and not has_shifts:
                sample = _telling_lines(sample, file)
                if _is_mostly_utf8(sample):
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
        if best["encoding"] is None:
            raise ValueError("it is not a text file; save it as CSV or plain text")
        return best["encoding"]

    @contextmanager
    def _decoded(self, newline: str | None = None, errors: str = "strict") -> Iterator[IO[str]]:
        with self.binary() as file:
            try:
                text = io.TextIOWrapper(file, self.encoding, errors, newline)
            except LookupError:
                raise ValueError(f"there is no encoding named {self.encoding!r}") from None
            with text:
                yield text

    @cached_property
    def _has_mark(self) -> bool:
        with self._decoded(errors="replace") as text:
            return text.read(1) == "\ufeff"

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """With `newline=""`, line endings stay as they are."""
        try:
            with self._decoded(newline) as text:
                text.read(self._has_mark)
                yield text
        except UnicodeDecodeError:
            with self._decoded(errors="ignore") as one, self._decoded(errors="replace") as other:
                pairs = enumerate(zip_longest(one, other), 1)
                line = next(number for number, (a, b) in pairs if a != b)
            raise ValueError(
                f"line {line} is not valid {self.encoding}; mend it, or name the encoding with "
                "encoding= or --encoding"
            ) from None

    def blocks(self) -> Iterator[str]:
        """The text, in pieces of whole lines."""
        with self.text() as text:
            while block := text.read(BLOCK):
                yield block + text.readline()

    @contextmanager
    def copying(self, target: IO[Any]) -> Iterator[tuple[IO[str], IO[str]]]:
        """This file's text as it is, and `target` as text in the same encoding."""
        copy = io.TextIOWrapper(target, self.encoding, newline="")
        try:
            copy.write("\ufeff" * self._has_mark)
            with self.text(newline="") as text:
                yield text, copy
        finally:
            copy.detach()


def _telling_lines(block: bytes, rest: IO[bytes]) -> bytes:
    """The first lines that are not ASCII, however late, after any that declare an encoding."""
    sample = bytearray()
    opening = block[: block.rfind(b"\n", 0, 4096) + 1] if b"<" in block[:4096] else b""
    while block and len(sample) < BLOCK:
        if not block.isascii():
            sample += b"".join([line for line in block.splitlines(True) if not line.isascii()])
        block = rest.read(BLOCK) + rest.readline(BLOCK)
    return b"".join(line for line in opening.splitlines(True) if line.isascii()) + sample


def _is_mostly_utf8(sample: bytes) -> bool:
    """Then a stray byte is an error to report, and no reason to garble all the rest."""
    valid = sample.decode("utf-8", "ignore")
    n_faults = len(sample.decode("utf-8", "replace")) - len(valid)
    return len(valid) - len(valid.encode("ascii", "ignore")) >= n_faults
