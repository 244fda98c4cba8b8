"""Which term each column is. Word n-grams are kept as numbers, and named only when asked for."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import count, repeat
from typing import Any

import numpy as np

from simext import _core
from simext._base.threads import run_blocks
from simext._matrix import Array

# Roughly, in seconds; it only decides how look-ups are spread over threads.
PER_LOOK_UP = 3e-8


def look_up(columns: Mapping[str, int], names: list[str]) -> Array:
    """Each name's column, or -1."""
    return np.fromiter(map(columns.get, names, repeat(-1)), np.int32, len(names))


class Grams:
    """Distinct n-grams in sorted order: lines of places in `words`, filled out with -1."""

    def __init__(self, words: list[str], table: Array) -> None:
        self.words, self.table = words, table
        self._places: dict[str, int] | None = None

    def __len__(self) -> int:
        return len(self.table)

    def names(self, lines: Array | slice = slice(None)) -> list[str]:
        table = self.table[lines]
        if table.size < len(self.words):
            return [" ".join(self.words[w] for w in line if w >= 0) for line in table.tolist()]
        words = np.array([*self.words, ""], object)
        later_words = np.append(" " + words[:-1], words[-1:])
        columns = [words[table[:, 0]], *(later_words[column] for column in table.T[1:])]
        return list(map("".join, zip(*(column.tolist() for column in columns), strict=True)))

    def find(self, wanted: Grams, n_jobs: int | None) -> Array:
        """Each wanted n-gram's line here, or -1."""
        if self._places is None:
            self._places = dict(zip(self.words, count()))
        words, lines = look_up(self._places, wanted.words), np.empty(len(wanted), np.int32)

        def find(begin: int, end: int, _: object) -> None:
            _core.find_grams(self.table, wanted.table[begin:end], words, lines[begin:end])

        run_blocks(find, len(lines), PER_LOOK_UP * len(lines), n_jobs, block=1 << 16)
        return lines

    def take(self, lines: Array) -> Grams:
        """These lines, which must rise, and only their words."""
        table, used = self.table[lines], np.zeros(len(self.words) + 1, bool)
        used[table] = True
        places = np.cumsum(used, dtype=np.int32) - 1
        places[-1] = -1
        return Grams([self.words[i] for i in np.flatnonzero(used[:-1]).tolist()], places[table])


NO_GRAMS = Grams([], np.empty((0, 1), np.int32))


class Vocabulary:
    """Unchanging terms by column: first the `grams`, then the `names`."""

    def __init__(self, names: Iterable[str] = (), grams: Grams = NO_GRAMS) -> None:
        self._grams = grams
        # These two are shared with the vocabularies that `plus` makes, which lengthen them.
        self._names = list(names)
        self._columns: dict[str, int] | None = None
        self._n_names = len(self._names)

    def __len__(self) -> int:
        return len(self._grams) + self._n_names

    def __sizeof__(self) -> int:
        """Roughly, for Dask to weigh the cost of moving it."""
        return self._grams.table.nbytes + sys.getsizeof("") * (
            len(self._grams.words) + self._n_names
        )

    def names(self, columns: Any = None) -> list[str]:
        if columns is None:
            return self._grams.names() + self._names[: self._n_names]
        columns, n_grams = np.asarray(columns, np.int64), len(self._grams)
        grams = iter(self._grams.names(columns[columns < n_grams]))
        return [next(grams) if i < 0 else self._names[i] for i in (columns - n_grams).tolist()]

    def sizes(self) -> Array:
        """The number of words in each term."""
        spaces = map(str.count, self._names[: self._n_names], repeat(" "))
        in_grams = sum(column >= 0 for column in self._grams.table.T)
        return np.append(in_grams, np.fromiter(spaces, np.int64) + 1)

    def find(self, terms: list[str] | Grams, n_jobs: int | None) -> Array:
        """Each term's column, or -1."""
        if not isinstance(terms, Grams):
            return (Vocabulary(self.names()) if self._grams else self)._find_names(terms)
        columns = self._grams.find(terms, n_jobs)
        if self._n_names:
            others = np.flatnonzero(columns < 0)
            columns[others] = self._find_names(terms.names(others))
        return columns

    def find_all(self, other: Vocabulary, n_jobs: int | None) -> Array:
        """The column here of each of the other's, or -1."""
        parts = (other._grams, other._names[: other._n_names])
        found = (self.find(terms, n_jobs) for terms in parts if terms)
        return np.concatenate([np.empty(0, np.int32), *found])

    def plus(self, names: list[str]) -> Vocabulary:
        """With these new terms after the others, in time that does not grow with the others."""
        if len(self._names) > self._n_names:
            return Vocabulary(self._names[: self._n_names] + names, self._grams)
        grown = Vocabulary((), self._grams)
        grown._names, grown._columns = self._names, self._columns_by_name()
        # The list first, so that if this is interrupted the next call sees it and copies.
        grown._names += names
        grown._columns.update(zip(names, count(len(self))))
        grown._n_names = len(grown._names)
        return grown

    def take(self, columns: Array) -> Vocabulary:
        """Only these columns, which must rise, numbered from 0."""
        in_grams = columns < len(self._grams)
        return Vocabulary(self.names(columns[~in_grams]), self._grams.take(columns[in_grams]))

    def to_arrays(self) -> dict[str, Array]:
        """The lists of strings are the bytes of their JSON."""
        lists = {"names": self._names[: self._n_names], "words": self._grams.words}
        texts = {key: json.dumps(value, separators=(",", ":")) for key, value in lists.items()}
        arrays = {key: np.frombuffer(text.encode(), np.uint8) for key, text in texts.items()}
        return arrays | {"grams": self._grams.table}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Vocabulary:
        names, words = (json.loads(arrays[key].tobytes()) for key in ("names", "words"))
        table = np.ascontiguousarray(arrays["grams"], np.int32)
        if not (
            all(type(one) is list and set(map(type, one)) <= {str} for one in (names, words))
            and table.ndim == 2
            and 1 <= table.shape[1] <= _core.GRAM_LIMIT
            and -1 <= table.min(initial=-1) <= table.max(initial=-1) < len(words)
        ):
            raise ValueError("the vocabulary is damaged")
        return cls(names, Grams(words, table))

    @classmethod
    def read(cls, array: Callable[..., Array], name: str) -> Vocabulary:
        """From `to_arrays`' parts, saved under this name. `array` is as Archive's."""
        parts = {part: array(f"{name}_{part}", np.uint8) for part in ("names", "words")}
        grams = array(f"{name}_grams", np.int32, shape=(None, None))
        return cls.from_arrays(parts | {"grams": grams})

    def _columns_by_name(self) -> dict[str, int]:
        if self._columns is None:
            self._columns = dict(zip(self._names, count(len(self._grams))))
        return self._columns

    def _find_names(self, names: list[str]) -> Array:
        columns = look_up(self._columns_by_name(), names)
        columns[columns >= len(self)] = -1
        return columns
