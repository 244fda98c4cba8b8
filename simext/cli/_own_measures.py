"""A user's own measure, named on the command line as FILE.py:NAME."""

from __future__ import annotations

import runpy
from argparse import ArgumentTypeError

from simext._measures import Measure, MeasureLike


def load_measure(text: str) -> MeasureLike:
    """An argparse type. Any other text is left to be read as a built-in measure."""
    file, _, name = text.rpartition(":")
    if text.endswith(".py"):
        raise ArgumentTypeError(f"name the measure too, as in {text}:NAME")
    if not file.endswith(".py"):
        return text
    try:
        names = runpy.run_path(file)
    except Exception as error:  # the file is the user's program, and may fail in any way
        raise ArgumentTypeError(f"cannot run {file}: {type(error).__name__}: {error}") from error
    if not isinstance(names.get(name), Measure):
        found = ", ".join(key for key, value in names.items() if isinstance(value, Measure))
        hint = f"it has {found}" if found else f"write {name} = simext.define_measure(...) there"
        raise ArgumentTypeError(f"{file} has no measure {name!r}; {hint}")
    return names[name]
