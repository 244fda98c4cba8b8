"""What a text classifier sees of a text: its words, its word pairs, and pieces of its opening.

The pieces are characters within words. They link the forms of a word in any language, and stress
the title or first sentence of a long text. The numbers here were chosen by cross-validation on the
training texts of the corpora in docs/classifying.md.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from simext import _core
from simext._matrix import Array, Matrix
from simext.text._analyzer import Analyzer, check_texts
from simext.text._vocabulary import Vocabulary
from simext.text._weighting import class_purity, column_totals, rarity

WORDS, PAIRS, PIECES = range(_core.COLUMN_KINDS)
OPENING = 200  # characters
PIECE = 4
# Each kind of term gets this length in a row, so that the many pairs do not drown the words.
KIND_LENGTH = 0.5**0.5
# Added to a term's purity, so that one spread evenly over the classes is still a known term.
LEAST_PURITY = 0.02


def as_texts(texts: Iterable[str]) -> list[str]:
    return list(check_texts(texts))


def opening_of(text: str, size: int) -> str:
    """Runs of spaces count as one, since pages and letters may begin with many."""
    if len(text) <= size:
        return text
    # A little more than the size is nearly always enough, and is quicker to split.
    opening = " ".join(text[: size + size // 4].split())
    return (opening if len(opening) >= size else " ".join(text[: 4 * size].split()))[:size]


class Reader(NamedTuple):
    """Turns texts into rows whose columns are the terms, and then the pieces."""

    analyzer: Analyzer
    opening: int
    terms: Vocabulary
    pieces: Vocabulary

    @classmethod
    def learn(
        cls,
        texts: list[str],
        options: Mapping[str, Any],
        opening: int,
        n_jobs: int | None,
        progress: bool = False,
    ) -> tuple[Reader, Matrix]:
        """The reader and the texts' rows. `options` are TextVectorizer's options for terms."""
        if not (isinstance(opening, Integral) and opening >= 0):
            raise ValueError(f"opening must be a number of characters, not {opening!r}")
        analyzer = Analyzer.of({"stop_words": None, "min_length": 1, **options})
        sizes = analyzer.ngram_range or (None if analyzer.by_characters else (1, 2))
        analyzer = replace(analyzer, ngram_range=sizes, matching=True)
        terms, counts = analyzer.count(texts, n_jobs, progress).learn()
        reader = cls(analyzer, int(opening), terms, Vocabulary())
        openings = (opening_of(text, opening) for text in texts)
        pieces, more = reader.cutter.count(openings, n_jobs).learn()
        return reader._replace(pieces=pieces), _side_by_side(counts, more)

    @property
    def cutter(self) -> Analyzer:
        return replace(
            self.analyzer,
            tokens="word_chars",
            ngram_range=(PIECE, PIECE),
            normalize_words=None,
            matching=False,
        )

    def read(self, texts: list[str], n_jobs: int | None, progress: bool = False) -> Matrix:
        counts = self.analyzer.count(texts, n_jobs, progress).counts_in(self.terms)
        return _side_by_side(counts, self.cut((opening_of(t, self.opening) for t in texts), n_jobs))

    def cut(self, texts: Iterable[str], n_jobs: int | None) -> list[Matrix]:
        """The counts of the known pieces."""
        return self.cutter.count(texts, n_jobs).counts_in(self.pieces)

    def kinds(self) -> Array:
        kinds = np.full(len(self.terms) + len(self.pieces), PIECES, np.uint8)
        longer = not self.analyzer.by_characters and self.terms.sizes() > self.analyzer.sizes[0]
        kinds[: len(self.terms)] = np.where(longer, PAIRS, WORDS)
        return kinds


def _side_by_side(*sides: list[Matrix]) -> Matrix:
    """With each count damped to √(1 + ln count)."""
    lengths = sum(np.concatenate([np.diff(part.indptr) for part in parts]) for parts in sides)
    indptr = np.append(0, np.cumsum(lengths, dtype=np.int64))
    columns, values = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
    ends, width = indptr[:-1].copy(), 0
    for parts in sides:
        first = 0
        for part in parts:
            _core.place_counts(part, width, ends[first:], columns, values)
            first += part.shape[0]
        width += parts[0].shape[1]
    return Matrix(indptr, columns, values, (len(ends), width))


class Folded(NamedTuple):
    """Training rows in which the terms that only one has take one column of each kind.

    Most word pairs are such terms, and a machine trains as it would on the whole rows.
    """

    rows: Matrix
    kinds: Array  # by folded column
    columns: Array  # by term, its folded column
    shares: Array  # by term, its part of that column

    @classmethod
    def of(cls, rows: Matrix, kinds: Array) -> Folded:
        shared = column_totals([rows]) > 1
        n_shared, shares = np.count_nonzero(shared), np.ones(len(kinds), np.float32)
        columns = np.where(shared, np.cumsum(shared, dtype=np.int32) - 1, np.int32(-1))
        arrays = _core.fold_columns(rows, kinds, int(n_shared), columns, shares)
        folded_kinds = np.empty(columns.max(initial=-1) + 1, np.uint8)
        folded_kinds[columns] = kinds
        return cls(
            Matrix(*arrays, (rows.shape[0], len(folded_kinds))), folded_kinds, columns, shares
        )


def learn_weights(rows: Matrix, labels: Array, used: Array) -> Array:
    """The geometric mean of each column's IDF and class purity, or 0 if no used row has it."""
    if not used.all():
        rows, labels = rows.take(np.flatnonzero(used)), labels[used]
    frequencies = column_totals([rows])
    purities = class_purity(rows, labels) + LEAST_PURITY
    weights = np.sqrt(rarity("sublinear", frequencies, len(labels)) * purities)
    return (weights * (frequencies > 0)).astype(np.float32)


def weighed(rows: Matrix, kinds: Array, weights: Array) -> Matrix:
    return rows._replace(values=_core.weigh_kinds(rows, kinds, weights, KIND_LENGTH))


def has_words(rows: Matrix, kinds: Array) -> Array:
    """Pieces do not count: any gibberish has some that are known."""
    is_word = np.append((kinds == WORDS).take(rows.indices) & (rows.values != 0), False)
    return np.logical_or.reduceat(is_word, rows.indptr[:-1]) & (np.diff(rows.indptr) > 0)
