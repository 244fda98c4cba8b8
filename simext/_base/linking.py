"""Where the C library and its header are installed."""

from __future__ import annotations

from pathlib import Path

from simext import _core


def _folder(name: str) -> str:
    return str(Path(_core.__file__).resolve().parent / name)


def get_include() -> str:
    """The folder that holds simext.h."""
    return _folder("include")


def get_library_dirs() -> list[str]:
    """The folders that hold libsimext, as a list for setuptools' `library_dirs`."""
    return [_folder("lib")]
