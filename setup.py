"""Builds the Python module and libsimext. The rest of the configuration is in pyproject.toml."""

import os
import shutil
import sys
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

LIBRARY = {"win32": "simext.dll", "darwin": "libsimext.dylib"}.get(sys.platform, "libsimext.so")
PACKAGING = Path("csrc/packaging")
# The other folders serve the Python module alone.
LAYERS = ("base", "measures", "kernels", "rows", "index", "search", "join", "kmeans")
CORE = [file for layer in LAYERS for file in sorted(glob(f"csrc/{layer}/*.c"))]
HEADERS = sorted(glob("csrc/**/*.h", recursive=True))

module = Extension(
    "simext._core",
    ["simext/_core.pyx", *sorted(glob("csrc/*/*.c"))],
    include_dirs=["csrc/include", "csrc"],
    depends=HEADERS,
    define_macros=[("Py_LIMITED_API", "0x030B0000"), ("SIMEXT_STATIC", None)],
    py_limited_api=True,
)
library = Extension(
    "simext.lib.libsimext",
    CORE,
    include_dirs=["csrc/include", "csrc"],
    depends=HEADERS,
    define_macros=[("SIMEXT_BUILDING", None)],
)


def is_library(name):
    return name.endswith("libsimext")


class Build(build_ext):
    def get_ext_filename(self, name):
        return (
            os.path.join(*name.split(".")[:-1], LIBRARY)
            if is_library(name)
            else super().get_ext_filename(name)
        )

    def get_export_symbols(self, extension):
        return [] if is_library(extension.name) else super().get_export_symbols(extension)

    def get_libraries(self, extension):
        return (
            extension.libraries if is_library(extension.name) else super().get_libraries(extension)
        )

    def build_extensions(self):
        temporary = self.build_temp
        for extension in self.extensions:
            # Both compile the same sources, so each needs its own folder of objects.
            self.build_temp = os.path.join(temporary, extension.name)
            if self.compiler.compiler_type == "msvc":
                self.set_up_msvc(extension)
            else:
                self.set_up_gcc(extension)
            self.build_extension(extension)
        self.build_temp = temporary

    def set_up_msvc(self, extension):
        extension.extra_compile_args = ["/std:c11", "/utf-8", "/fp:precise"]
        if is_library(extension.name):
            folder = Path(self.get_ext_fullpath(extension.name)).parent
            extension.extra_link_args = [f"/IMPLIB:{folder / 'simext.lib'}"]

    def set_up_gcc(self, extension):
        # Python's own -fwrapv keeps some loops from vectorizing.
        extension.extra_compile_args = [
            *(PACKAGING / "gcc-flags.txt").read_text().split(),
            "-O3",
            "-fno-wrapv",
        ]
        extension.libraries = ["m"]
        # Python's own linker flags may name folders of the machine that built it.
        linker = [flag for flag in self.compiler.linker_so if "-rpath" not in flag]
        if is_library(extension.name) and sys.platform == "darwin":
            linker = ["-dynamiclib" if flag == "-bundle" else flag for flag in linker]
            extension.extra_link_args = [f"-Wl,-install_name,@rpath/{LIBRARY}"]
        elif is_library(extension.name):
            extension.extra_link_args = [f"-Wl,-soname,{LIBRARY}"]
        self.compiler.linker_so = linker

    def run(self):
        if self.inplace or self.editable_mode:
            os.makedirs("simext/lib", exist_ok=True)
        super().run()
        self.add_files_for_c(Path(self.get_ext_fullpath(library.name)).parent)

    def add_files_for_c(self, lib):
        shutil.copytree("csrc/include", lib.parent / "include", dirs_exist_ok=True)
        rpath = "" if sys.platform == "win32" else "-Wl,-rpath,${libdir}"
        values = {"VERSION": self.distribution.get_version(), "LIBRARY": LIBRARY, "RPATH": rpath}
        for template in PACKAGING.glob("*.in"):
            text = template.read_text()
            for name, value in values.items():
                text = text.replace(f"@{name}@", value)
            folder = lib / ("pkgconfig" if template.stem.endswith(".pc") else "cmake/simext")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / template.stem).write_text(text)


setup(
    ext_modules=[*cythonize([module], build_dir="build"), library],
    cmdclass={"build_ext": Build},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
