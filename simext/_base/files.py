"""Writing files without losing the earlier one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

Path = str | os.PathLike[str]


@contextmanager
def replacing(path: Path, kind: str = "t") -> Iterator[IO[Any]]:
    """A text ("t") or binary ("b") file that takes the place of `path` once it is whole."""
    options: dict[str, Any] = (
        {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""} if kind == "t" else {}
    )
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
