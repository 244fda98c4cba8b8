"""Builds the Python module and libsimext. The rest of the configuration is in pyproject.toml."""

import os
import shutil
import sysconfig
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# The system built for, which a cross build names in _PYTHON_HOST_PLATFORM.
SYSTEM = sysconfig.get_platform().partition("-")[0]
WINDOWS, MACOS = SYSTEM.startswith(("win", "mingw")), SYSTEM == "macosx"
LIBRARY = "simext.dll" if WINDOWS else "libsimext.dylib" if MACOS else "libsimext.so"
# Free-threaded Python has no limited API.
LIMITED = not sysconfig.get_config_var("Py_GIL_DISABLED")
PACKAGING = Path("csrc/packaging")
# The other folders serve the Python module alone.
LAYERS = ("base", "measures", "kernels", "rows", "index", "search", "join", "kmeans")
# These take longest to compile and export nothing, so the module links the library's objects.
LOOPS = [f"csrc/kernels/{name}.c" for name in ("portable", "avx2", "avx512")]
SOURCES = sorted(file.as_posix() for file in Path("csrc").glob("*/*.c"))
HEADERS = sorted(glob("csrc/**/*.h", recursive=True))

module = Extension(
    "simext._core",
    ["simext/_core.pyx", *(file for file in SOURCES if file not in LOOPS)],
    include_dirs=["csrc/include", "csrc"],
    depends=HEADERS + LOOPS,
    define_macros=[("SIMEXT_STATIC", None)]
    + ([("Py_LIMITED_API", "0x030B0000")] if LIMITED else []),
    py_limited_api=LIMITED,
)
library = Extension(
    "simext.lib.libsimext",
    [file for file in SOURCES if file.split("/")[1] in LAYERS],
    include_dirs=["csrc/include", "csrc"],
    depends=HEADERS,
    define_macros=[("SIMEXT_BUILDING", None)],
)


def is_library(name):
    return name.endswith("libsimext")


class Build(build_ext):
    def get_ext_filename(self, name):
        if is_library(name):
            return os.path.join(*name.split(".")[:-1], LIBRARY)
        # setuptools gives the ending of the system that it runs on.
        filename = super().get_ext_filename(name)
        return filename.replace(".abi3.so", ".pyd") if WINDOWS else filename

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
            if not is_library(extension.name):
                extension.extra_objects = self.compiler.object_filenames(
                    LOOPS, output_dir=os.path.join(temporary, library.name)
                )
            if self.compiler.compiler_type == "msvc":
                self.set_up_msvc(extension)
            else:
                self.set_up_gcc(extension)
            self.build_extension(extension)
        self.build_temp = temporary

    def library_folder(self):
        return Path(self.get_ext_fullpath(library.name)).parent

    def set_up_msvc(self, extension):
        extension.extra_compile_args = ["/std:c11", "/utf-8", "/fp:precise"]
        if is_library(extension.name):
            extension.extra_link_args = [f"/IMPLIB:{self.library_folder() / 'simext.lib'}"]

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
        if is_library(extension.name) and MACOS:
            linker = ["-dynamiclib" if flag == "-bundle" else flag for flag in linker]
            extension.extra_link_args = [f"-Wl,-install_name,@rpath/{LIBRARY}"]
        elif is_library(extension.name) and WINDOWS:
            extension.extra_link_args = [f"-Wl,--out-implib,{self.library_folder() / 'simext.lib'}"]
        elif is_library(extension.name):
            extension.extra_link_args = [f"-Wl,-soname,{LIBRARY}"]
        self.compiler.linker_so = linker

    def run(self):
        if self.inplace or self.editable_mode:
            os.makedirs("simext/lib", exist_ok=True)
        super().run()
        self.add_files_for_c(self.library_folder())

    def add_files_for_c(self, lib):
        shutil.copytree("csrc/include", lib.parent / "include", dirs_exist_ok=True)
        rpath = "" if WINDOWS else "-Wl,-rpath,${libdir}"
        values = {"VERSION": self.distribution.get_version(), "LIBRARY": LIBRARY, "RPATH": rpath}
        for template in PACKAGING.glob("*.in"):
            text = template.read_text()
            for name, value in values.items():
                text = text.replace(f"@{name}@", value)
            folder = lib / ("pkgconfig" if template.stem.endswith(".pc") else "cmake/simext")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / template.stem).write_text(text)


# The bindings do their work with the GIL released, so they gain no safety from it.
directives = {"freethreading_compatible": True}
setup(
    ext_modules=[library, *cythonize([module], build_dir="build", compiler_directives=directives)],
    cmdclass={"build_ext": Build},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if LIMITED else {},
)
