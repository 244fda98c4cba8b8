"""The index file, which docs/index-files.md describes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from simext._base.archive import Archive, reading_archive, write_archive
from simext._base.files import Path
from simext._index.state import State
from simext._matrix import MAX_COLUMNS, Array, Matrix
from simext._measures import Measure, Statistics, measure

FORMAT = "simext index"
# Each kind is written in the oldest version that can hold it.
VERSIONS = {"Index": 1, "TextIndex": 2}


class Saved(NamedTuple):
    matrix: Matrix
    measure: Measure
    ids: Array
    next_id: int

    @classmethod
    def of(cls, state: State[Any]) -> Saved:
        return cls(state.live_rows(), state.measure, state.live_ids, state.next_id)

    def to_plain(self) -> tuple[Any, ...]:
        """For pickles, which may name only public classes."""
        return tuple(self.matrix), *self[1:]

    @classmethod
    def from_plain(cls, matrix: tuple[Any, ...], *rest: Any) -> Saved:
        return cls(Matrix(*matrix), *rest)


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
        "format": FORMAT,
        "version": VERSIONS[kind],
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
    write_archive(path, header, arrays)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[Archive]:
    """Any failure inside, also while the caller rebuilds the index, is blamed on the file."""
    with reading_archive(path, FORMAT, max(VERSIONS.values()), kind) as archive:
        if (held := archive.header["kind"]) != kind:
            raise ValueError(f"it holds a {held}; use {held}.load")
        yield archive


def unpack(archive: Archive) -> Saved:
    """Checks all but the values, which the core checks as it indexes them."""
    header = archive.header
    width, next_id = header["n_columns"], header["next_id"]
    ids = archive.array("ids", np.int64)
    if not (type(width) is type(next_id) is int and 0 <= width <= MAX_COLUMNS):
        raise ValueError("n_columns or next_id is out of range")
    if (np.diff(ids, prepend=-1, append=next_id) <= 0).any():
        raise ValueError("ids do not rise from 0 to next_id")
    counts = (np.unsignedinteger,) if header["kind"] == "TextIndex" else ()
    values = archive.array("values", np.float32, np.float64, *counts)
    matrix = Matrix(
        archive.array("indptr", np.int32, np.int64, shape=(len(ids) + 1,)),
        archive.array("indices", np.int32, np.int64, shape=values.shape),
        values,
        (len(ids), width),
    )
    sparse.csr_array(matrix[2::-1], shape=matrix.shape).check_format(full_check=True)
    chosen = measure(header["measure"], **header["parameters"])
    if header["reference"]:
        n_rows, n_columns = header["reference"]
        columns = archive.array("reference_columns", np.int32)
        rest = (
            archive.array(f"reference_{name}", np.float64, shape=columns.shape)
            for name in Statistics._fields[3:]
        )
        chosen = chosen.with_statistics((n_rows, n_columns, columns, *rest))
    return Saved(matrix, chosen, ids, next_id)
