"""Saved files: an uncompressed zip of one JSON header and .npy arrays, with no pickle."""

from __future__ import annotations

import json
import math
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from simext._base.files import Path, replacing
from simext._matrix import Array

HEADER = "header.json"
FIRST_NAME_AT = 30  # in any zip file


def write_archive(path: Path, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """The header needs a "format" and a "version". An earlier file stays until this is whole."""
    text = json.dumps(header, default=_plain)
    with replacing(path, "b") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(HEADER, text)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    kind = "a Python function" if callable(value) else "not plain data"
    raise ValueError(f"cannot save {value!r:.80}: it is {kind}, and saved files hold no code")


def is_archive(path: Path) -> bool:
    """By its start, so that one that was cut short is still known. A pipe is left unread."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        start = file.read(FIRST_NAME_AT + len(HEADER))
    return start.startswith(b"PK\3\4") and start[FIRST_NAME_AT:] == HEADER.encode()


class Archive:
    """An open file. No length in it is believed before it is held against the file's own."""

    def __init__(self, members: zipfile.ZipFile, size: int) -> None:
        for member in members.infolist():
            if member.compress_type or max(member.file_size, member.compress_size) > size:
                raise ValueError(f"{member.filename} is compressed, or has a false length")
        self._members = members
        self.header: dict[str, Any] = json.loads(members.read(HEADER))

    def array(self, name: str, *types: type, shape: tuple[int | None, ...] = (None,)) -> Array:
        """The array, which must have one of these types. None in `shape` is any length."""
        info = self._members.getinfo(f"{name}.npy")
        with self._members.open(info) as member:
            np.lib.format.read_magic(member)
            sides, _, dtype = np.lib.format.read_array_header_1_0(member)
            if member.tell() + math.prod(sides) * dtype.itemsize != info.file_size:
                raise ValueError(f"{name} has a false length")
            fits = len(sides) == len(shape) and all(
                wanted in (None, side) for wanted, side in zip(shape, sides, strict=True)
            )
            if not fits or not any(np.issubdtype(dtype, kind) for kind in types):
                raise ValueError(f"{name} has the wrong type or shape")
            member.seek(0)
            array = np.lib.format.read_array(member, allow_pickle=False)  # checks the CRC too
        return array.astype(dtype.newbyteorder("="), "C", copy=False)


@contextmanager
def reading_archive(path: Path, format: str, version: int, kind: str) -> Iterator[Archive]:
    """Opens a file of this format, in any version up to this one. `kind` names it in messages.

    Any failure inside, also while the caller rebuilds its object, is blamed on the file.
    """
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as members:
                archive = Archive(members, os.fstat(file.fileno()).st_size)
                found = archive.header["version"]
                if archive.header["format"] != format:
                    raise ValueError(f"it holds a {archive.header['format']}")
                if found not in range(1, version + 1):
                    raise ValueError(f"its format version is {found}, which needs a newer simext")
                yield archive
        except MemoryError:
            raise
        except Exception as error:
            raise ValueError(
                f"cannot load {os.fspath(path)}, which is damaged or not a saved {kind}: {error}"
            ) from error
