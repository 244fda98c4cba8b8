"""Print what a C build needs to use libsimext."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

import simext

FLAGS = {
    "cflags": "compiler flags",
    "libs": "linker flags",
    "pkgconfigdir": "the folder for PKG_CONFIG_PATH",
    "cmakedir": "the folder for CMake's simext_DIR",
}


def add_arguments(parser: ArgumentParser) -> None:
    for flag, meaning in FLAGS.items():
        parser.add_argument(f"--{flag}", action="store_true", help=meaning)


def run(options: Namespace) -> None:
    (library,) = simext.get_library_dirs()
    values = {
        "cflags": f"-I{simext.get_include()}",
        "libs": f"-L{library} -lsimext" + f" -Wl,-rpath,{library}" * (os.name != "nt"),
        "pkgconfigdir": os.path.join(library, "pkgconfig"),
        "cmakedir": os.path.join(library, "cmake", "simext"),
    }
    asked = [value for flag, value in values.items() if getattr(options, flag)]
    everything = {"version": simext.__version__, "isa": simext.isa(), **values}
    print("\n".join(asked or (f"{name}: {value}" for name, value in everything.items())))
