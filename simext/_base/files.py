"""Writing files without losing the earlier one."""

from __future__ import annotations

import gzip
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

Path = str | os.PathLike[str]
TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}


@contextmanager
def replacing(path: Path, kind: str = "t") -> Iterator[IO[Any]]:
    """A text ("t") or binary ("b") file that takes the place of `path` once it is whole."""
    options = TEXT if kind == "t" else {}
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with open(path, f"w{kind}", **options) as file:
            yield file
        return
    target = os.path.realpath(path)
    if not os.path.isdir(os.path.dirname(target)) or not os.path.basename(path):
        raise FileNotFoundError(f"cannot write {path}: there is no such folder")
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, f"x{kind}", **options) as file:
            if os.path.exists(target):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


@contextmanager
def writing(path: Path, kind: str = "t") -> Iterator[IO[Any]]:
    """As `replacing`, but gzipped if the name ends in .gz."""
    if not os.fspath(path).lower().endswith(".gz"):
        with replacing(path, kind) as file:
            yield file
        return
    # With no name or time in it, the same records give the same bytes. Tighter packing than
    # level 1 would take longer than most jobs do.
    with replacing(path, "b") as file:
        packed: Any = gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)
        with io.TextIOWrapper(packed, **TEXT) if kind == "t" else packed as inner:
            yield inner


def suffix(path: Path) -> str:
    """Such as ".csv", in lower case and without any ".gz"."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]
