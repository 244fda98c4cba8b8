"""The C and Cython examples, built against the installed package."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from brute_force import random_rows
from conftest import ROOT
from numpy.testing import assert_array_equal
from scipy import sparse

import simext

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a C compiler"
)
X = random_rows(20_000, 5000, 30, 0).astype(np.float32)
(LIBRARY,) = simext.get_library_dirs()


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def config(*flags):
    return run(sys.executable, "-m", "simext", "config", *flags).split()


@pytest.mark.parametrize(
    ("tool", "measure"), [("cc", "cosine"), ("pkg-config", "smtp"), ("cmake", "kl")]
)
def test_c_example(tool, measure, tmp_path):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    if tool == "cmake":
        run(
            "cmake",
            "-S",
            ROOT / "examples",
            "-B",
            tmp_path,
            f"-Dsimext_DIR={config('--cmakedir')[0]}",
        )
        run("cmake", "--build", tmp_path)
    else:
        flags = config("--cflags", "--libs")
        if tool == "pkg-config":
            flags = run(
                tool,
                "--cflags",
                "--libs",
                "simext",
                env=os.environ | {"PKG_CONFIG_PATH": config("--pkgconfigdir")[0]},
            ).split()
        run(
            "cc",
            "-Wall",
            "-Wextra",
            "-Werror",
            ROOT / "examples/search.c",
            "-pthread",
            *flags,
            "-o",
            tmp_path / "search",
        )
    arrays = [np.int64([*X.shape, X.nnz]), np.int64(X.indptr), np.int32(X.indices), X.data]
    (tmp_path / "matrix").write_bytes(b"".join(array.tobytes() for array in arrays))
    found = np.loadtxt(
        run(tmp_path / "search", tmp_path / "matrix", measure, 3, 3, env={}).splitlines()
    )
    indices, scores = simext.top_k(X, k=3, measure=measure)
    assert_array_equal(found[:, 1:], np.column_stack([indices.ravel(), scores.ravel()]))


def test_cython_example(tmp_path):
    shutil.copytree(ROOT / "examples/cython", tmp_path, dirs_exist_ok=True)
    run(sys.executable, "setup.py", "build_ext", "--inplace", cwd=tmp_path)
    rows = sparse.csr_array(
        (X.data.astype(float), np.int32(X.indices), np.int32(X.indptr)), shape=X.shape
    )
    sparse.save_npz(tmp_path / "X.npz", rows, compressed=False)
    code = (
        "import nearest, scipy.sparse as s; print(*nearest.nearest(s.load_npz('X.npz'), "
        "'it_sim')[0])"
    )
    assert_array_equal(
        np.array(run(sys.executable, "-c", code, cwd=tmp_path).split(), int),
        simext.top_k(rows, k=1, measure="it_sim").indices[:, 0],
    )


def test_the_library_stands_alone():
    names = [
        line.split()[-1]
        for line in run("nm", "-D", "--defined-only", f"{LIBRARY}/libsimext.so").splitlines()
    ]
    needed = run("nm", "-D", "--undefined-only", f"{LIBRARY}/libsimext.so")
    assert names and all(name.startswith("simext_") for name in names)
    assert not any(
        word in needed for word in ("Py", "printf", "puts", "abort", "exit", "pthread_create")
    )
    assert "PATH" not in run("readelf", "-d", f"{LIBRARY}/libsimext.so")
    declarations = (ROOT / "simext/c_api.pxd").read_text()
    assert all(f"{name}(" in declarations for name in names)


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_the_header_is_c_plus_plus(tmp_path):
    (tmp_path / "a.cc").write_text(
        "#include <simext.h>\nint main() { return simext_abi_version() != SIMEXT_ABI_VERSION; }\n"
    )
    run(
        "c++",
        "-Wall",
        "-Wpedantic",
        "-Werror",
        tmp_path / "a.cc",
        *config("--cflags", "--libs"),
        "-o",
        tmp_path / "a",
    )
    assert run(tmp_path / "a") == ""
