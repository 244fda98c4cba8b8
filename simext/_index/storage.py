"""The index file: a zip of .npy arrays and one JSON header. docs/index-files.md describes it."""

from __future__ import annotations

import io
import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from simext._base.files import Path, replacing
from simext._matrix import MAX_COLUMNS, Array, Matrix
from simext._measures import Measure, Statistics, measure

VERSION = 1
HEADER = "header.json"


class Saved(NamedTuple):
    matrix: Matrix
    measure: Measure
    ids: Array
    next_id: int


def write(
    path: Path,
    kind: str,
    saved: Saved,
    more_header: Mapping[str, Any] = {},
    more_arrays: Mapping[str, Array] = {},
) -> None:
    if not saved.measure.built_in:
        raise ValueError(
            f"cannot save an index under {saved.measure}: its formula is a Python function, and "
            "index files hold no code"
        )
    matrix, statistics = saved.matrix, saved.measure.statistics
    header = {
        "format": "simext index",
        "version": VERSION,
        "kind": kind,
        "measure": saved.measure.name,
        "parameters": saved.measure.parameters,
        "reference": statistics and statistics[:2],
        "n_columns": int(matrix.shape[1]),
        "next_id": int(saved.next_id),
        **more_header,
    }
    arrays = {
        "indptr": matrix.indptr,
        "indices": matrix.indices,
        "values": matrix.values,
        "ids": saved.ids,
        **more_arrays,
    }
    if statistics:
        arrays |= {
            f"reference_{name}": getattr(statistics, name) for name in Statistics._fields[2:]
        }
    with replacing(path, "b") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(HEADER, json.dumps(header))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


class Arrays:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def read(self, name: str, *types: type, length: int | None = None) -> Array:
        # Reading a member whole checks its CRC before NumPy parses any of it.
        array = np.load(io.BytesIO(self.archive.read(f"{name}.npy")), allow_pickle=False)
        if array.ndim != 1 or array.dtype.type not in types or length not in (None, len(array)):
            raise ValueError(f"{name} has the wrong type or length")
        return array.astype(array.dtype.type, copy=False)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[tuple[Saved, dict[str, Any], Arrays]]:
    """Any failure inside, also while the caller rebuilds the index, is blamed on the file."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header, arrays = json.loads(archive.read(HEADER)), Arrays(archive)
                if header["format"] != "simext index" or header["version"] != VERSION:
                    raise ValueError(
                        f"its format version is {header['version']}, which needs a newer simext"
                    )
                if header["kind"] != kind:
                    raise ValueError(f"it holds a {header['kind']}; use {header['kind']}.load")
                yield _unpack(header, arrays), header, arrays
        except MemoryError:
            raise
        except Exception as error:
            raise ValueError(
                f"cannot load {os.fspath(path)}, which is damaged or not a saved {kind}: {error}"
            ) from error


def _unpack(header: dict[str, Any], arrays: Arrays) -> Saved:
    """Checks all but the values, which the core checks as it indexes them."""
    width, next_id = header["n_columns"], header["next_id"]
    ids = arrays.read("ids", np.int64)
    if not (type(width) is type(next_id) is int and 0 <= width <= MAX_COLUMNS):
        raise ValueError("n_columns or next_id is out of range")
    if (np.diff(ids, prepend=-1, append=next_id) <= 0).any():
        raise ValueError("ids do not rise from 0 to next_id")
    values = arrays.read("values", np.float32, np.float64)
    matrix = Matrix(
        arrays.read("indptr", np.int32, np.int64, length=len(ids) + 1),
        arrays.read("indices", np.int32, np.int64, length=len(values)),
        values,
        (len(ids), width),
    )
    sparse.csr_array(matrix[2::-1], shape=matrix.shape).check_format(full_check=True)
    chosen = measure(header["measure"], **header["parameters"])
    if header["reference"]:
        n_rows, n_columns = header["reference"]
        columns = arrays.read("reference_columns", np.int32)
        rest = (
            arrays.read(f"reference_{name}", np.float64, length=len(columns))
            for name in Statistics._fields[3:]
        )
        chosen = chosen.with_statistics((n_rows, n_columns, columns, *rest))
    return Saved(matrix, chosen, ids, next_id)
