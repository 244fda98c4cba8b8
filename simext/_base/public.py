"""Giving public classes and functions their public path."""

from __future__ import annotations

from typing import TypeVar

Named = TypeVar("Named")


def public(named: Named) -> Named:
    """Pickles then name it `simext.Name`, which stays true when its file moves.

    Its pickled state must hold only public objects and plain data.
    """
    named.__module__ = "simext"
    return named
