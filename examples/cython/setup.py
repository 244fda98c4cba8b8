"""Build with: python setup.py build_ext --inplace"""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import simext

extension = Extension(
    "nearest",
    ["nearest.pyx"],
    include_dirs=[simext.get_include()],
    library_dirs=simext.get_library_dirs(),
    runtime_library_dirs=simext.get_library_dirs(),
    libraries=["simext"],
)
# Cython finds simext/c_api.pxd on sys.path, except where simext is an editable install.
setup(ext_modules=cythonize([extension], include_path=[str(Path(simext.__file__).parents[1])]))
