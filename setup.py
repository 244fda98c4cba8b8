"""Builds the Python module; the rest of the configuration is in pyproject.toml."""

from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

FLAGS = [
    "-std=c11",
    "-O3",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fvisibility=hidden",
    "-fno-wrapv",
]

core = Extension(
    "simext._core",
    ["simext/_core.pyx", *sorted(glob("csrc/*.c"))],
    include_dirs=["csrc/include"],
    depends=glob("csrc/**/*.h", recursive=True),
    define_macros=[("Py_LIMITED_API", "0x030B0000"), ("SIMEXT_STATIC", None)],
    py_limited_api=True,
    extra_compile_args=FLAGS,
)
setup(
    ext_modules=cythonize([core], build_dir="build"),
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
