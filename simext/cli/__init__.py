"""The command line. Each command imports what it needs when it runs, so that all start quickly."""

from __future__ import annotations

import argparse
import errno
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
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


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"simext: {message}; see {self.prog} --help\n")


def _say(message: object, *_: object, **__: object) -> None:
    """One line. It may quote a file, whose control codes must not reach the terminal."""
    line = " ".join(str(message).split())
    print("simext:", "".join(filter(str.isprintable, line)), file=sys.stderr)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG, errno.EBADF):
        return f"cannot write the output: {error.strerror}"
    return str(error) or "out of memory"


def entry() -> int:
    """The installed command. Collecting garbage while libraries load and at exit wastes 0.2 s."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="simext", description=simext.__doc__)
    parser.add_argument("--version", action="version", version=f"simext {simext.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name in [name for name in arguments[:1] if name in NAMES] or NAMES:
        module = import_module(f"simext.cli._{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    return parser.parse_args(arguments)


def _prepare_streams(options: argparse.Namespace) -> None:
    """Python makes a closed stream None."""
    if sys.stdout is None and getattr(options, "output", "-") == "-":
        raise OSError("standard output is closed")
    sys.stdout = sys.stdout or io.StringIO()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """Or else Python would try again as it exits, and complain."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: Sequence[str] | None = None) -> int:
    sys.stderr = sys.stderr or io.StringIO()
    try:
        options = _parse(sys.argv[1:] if arguments is None else arguments)
        _prepare_streams(options)
        with warnings.catch_warnings():
            warnings.showwarning = _say
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        return 141
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except (ValueError, TypeError, LookupError, OSError, MemoryError, ImportError) as error:
        _say(_explain(error))
        return 1
    finally:
        _drop_unwritable_output()
    return 0
