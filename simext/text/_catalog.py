"""What `simext search` searches: a TextIndex with its texts' ids, and the texts for snippets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from simext._base.archive import Archive
from simext._base.files import Path
from simext._index import storage
from simext._index.listing import Nearest
from simext._matrix import Array, Matrix, stack
from simext.text._index import TextIndex
from simext.text._snippets import snippets
from simext.text._term_weights import TermWeights

# Gives the id or the text that goes with a number in the index.
Cells = Callable[[int], str]


@dataclass
class Catalog:
    index: TextIndex
    name: Cells
    text: Cells
    # A language whose stop words are dropped from each query that has other words. The index keeps
    # them, so that "The Who" can be found.
    query_stop_words: str | None

    def save(self, path: Path) -> None:
        n = len(self.index)
        arrays = _packed("names", self.name, n) | _packed("texts", self.text, n)
        self.index._save(path, {"query_stop_words": self.query_stop_words}, arrays)

    @classmethod
    def load(cls, path: Path, n_jobs: int | None) -> Catalog:
        index = TextIndex.load(path, n_jobs=n_jobs)
        with storage.reading(path, "TextIndex") as archive:
            if "query_stop_words" not in archive.header:  # it is from TextIndex.save
                return cls(index, str, lambda _: "", None)
            name, text = _unpacked("names", archive), _unpacked("texts", archive)
            return cls(index, name, text, archive.header["query_stop_words"])

    def finder(self, k: int) -> Callable[[Sequence[str]], list[Any]]:
        """A function from queries to the columns query, rank, id, score and snippet."""
        search = self.index._search()
        nearest, weights = Nearest(search, k), search.state.weights

        def find(queries: Sequence[str]) -> list[Any]:
            counts = self._count(weights, queries)
            rows, found, scores = nearest(counts)
            texts = {number: self.text(number) for number in np.unique(found).tolist()}
            return [
                np.array(queries, object)[rows],
                np.arange(len(rows)) - rows.searchsorted(rows) + 1,
                list(map(self.name, found.tolist())),
                scores.round(6),
                snippets(weights, counts, rows, found, texts, search.n_jobs),
            ]

        return find

    def _count(self, weights: TermWeights, queries: Sequence[str]) -> Matrix:
        def count(**changes: Any) -> Matrix:
            changed = replace(weights, analyzer=replace(weights.analyzer, **changes))
            return changed.count(queries, self.index.n_jobs)[0]

        if self.query_stop_words is None:
            return count()
        has_others = np.diff(count(stop_words=self.query_stop_words, matching=False).indptr) > 0
        both = stack([count(), count(stop_words=self.query_stop_words)])
        return both.take(np.arange(len(queries)) + len(queries) * has_others)


def _packed(kind: str, cells: Cells, n: int) -> dict[str, Array]:
    encoded = [cell.encode(errors="replace") for cell in map(cells, range(n))]
    ends = np.fromiter(chain([0], map(len, encoded)), np.int64, n + 1).cumsum()
    return {kind: np.frombuffer(b"".join(encoded), np.uint8), f"{kind}_ends": ends}


def _unpacked(kind: str, archive: Archive) -> Cells:
    data = archive.array(kind, np.uint8)
    ends = archive.array(f"{kind}_ends", np.int64, shape=(archive.header["next_id"] + 1,))
    return lambda number: data[ends[number] : ends[number + 1]].tobytes().decode(errors="replace")
