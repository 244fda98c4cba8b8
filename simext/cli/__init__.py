"""The command line. Each command imports what it needs when it runs, so that all start quickly."""

from __future__ import annotations

import argparse
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import NoReturn

import simext

NAMES = (
    "compare",
    "dedupe",
    "match",
    "search",
    "similar",
    "classify",
    "cluster",
    "measures",
    "config",
)
COMMANDS = {
    name: import_module(f"simext.cli._{name}") for name in NAMES if find_spec(f"simext.cli._{name}")
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"simext: {message}; see {self.prog} --help\n")


def _say(message: object, *_: object, **__: object) -> None:
    print("simext:", " ".join(str(message).split()), file=sys.stderr)


def entry() -> int:
    """The installed command. Collecting garbage while libraries load and at exit wastes 0.2 s."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="simext", description=simext.__doc__)
    parser.add_argument("--version", action="version", version=f"simext {simext.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    options = parser.parse_args(arguments)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _say
            COMMANDS[options.command].run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except (ValueError, TypeError, LookupError, OSError, MemoryError, ImportError) as error:
        named = isinstance(error, OSError) and error.filename
        _say(
            f"{named}: {error.strerror}"
            if isinstance(error, OSError) and named
            else str(error) or "out of memory"
        )
        return 1
    return 0
