"""Prints the instruction set and a digest of each measure's results, to compare between systems."""

import ctypes
import hashlib
from pathlib import Path

import numpy as np
from scipy import sparse

import simext

# Enough rows for searches to prune, as they do on a real corpus.
ROWS, QUERIES, COLUMNS, TERMS = 5000, 40, 2000, 20


def random_rows():
    """Made with exact operations only, so that every system starts from the same bits."""
    draw = np.random.default_rng(0).integers
    columns = draw(COLUMNS, size=ROWS * TERMS) ** 2 // COLUMNS
    counts = sparse.csr_array(
        (draw(1, 1000, ROWS * TERMS), (np.repeat(np.arange(ROWS), TERMS), columns))
    )
    return counts / 7


def digest(*arrays):
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def library_isa():
    (path,) = (
        path
        for path in Path(*simext.get_library_dirs()).iterdir()
        if path.suffix in (".so", ".dll", ".dylib")
    )
    isa = ctypes.CDLL(str(path)).simext_isa
    isa.restype = ctypes.c_char_p
    return isa().decode()


print(f"isa {simext.isa()} in the module and {library_isa()} in the library")
X = random_rows()
for measure in simext.measures():
    every = simext.pairwise(X[:QUERIES], X, measure=measure)
    best = simext.top_k(X[:QUERIES], X, k=10, measure=measure)
    close = simext.join(X[:QUERIES], X, measure=measure, threshold=best.scores[0, -1])
    print(measure.name, digest(every), digest(*best), digest(close.scores))
