"""Texts that have been cut into tokens, on their way to rows of counts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count, islice, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from simext import _core
from simext._base.threads import count_threads, in_threads
from simext._matrix import MAX_COLUMNS, Array, Matrix
from simext.text._vocabulary import Grams, Vocabulary, look_up

Item = TypeVar("Item")
Result = TypeVar("Result")

# The core holds a word's place in the corpus in 32 bits.
MAX_WORDS = 2**32 - 1
# Each range of first words costs a pass over the corpus; two a thread even out their work.
RANGES_PER_THREAD = 2
# So far below zero that it stays there when a range's offset is added.
NO_GRAM = -(2**31)


def map_batches(
    task: Callable[[Item, Array | None], Result], batches: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """In threads, unless there is only one batch."""
    threads, batches = count_threads(n_jobs), iter(batches)
    first = list(islice(batches, 2))
    if len(first) < 2:
        return (task(batch, None) for batch in first)
    return in_threads(task, chain(first, batches), threads, ahead=2)


def drain(items: list[Item]) -> Iterator[Item]:
    """Empties a list as it goes, so that each item's memory is freed once it is used."""
    items.reverse()
    while items:
        yield items.pop()


class Batch(NamedTuple):
    """Some texts as CSR rows of tokens."""

    indptr: Array
    ids: Array  # a negative one is no token
    counts: Array | None  # None where every occurrence is listed
    numbers: Array | None  # each id's number in the corpus; None where that is the id


@dataclass
class Counted:
    """Batches of texts, and the term that each of their tokens becomes. Making rows uses it up."""

    batches: list[Batch]
    terms: list[str] | Grams  # by token number; "" where the token is dropped
    n_jobs: int | None

    def learn(self) -> tuple[Vocabulary, list[Matrix]]:
        """The distinct terms in sorted order, and each batch's counts with those as columns."""
        if isinstance(self.terms, Grams):
            return Vocabulary(grams=self.terms), self.to_matrices(None, len(self.terms))
        names, columns = _sorted(self.terms)
        return Vocabulary(names), self.to_matrices(columns, len(names))

    def sorted_counts(self) -> tuple[list[str], list[Matrix]]:
        """As `learn`, with the terms by name."""
        vocabulary, parts = self.learn()
        return vocabulary.names(), parts

    def columns_in(self, vocabulary: Vocabulary | Mapping[str, int]) -> Array:
        """Each token's column, or -1."""
        if isinstance(vocabulary, Vocabulary):
            return vocabulary.find(self.terms, self.n_jobs)
        return look_up(vocabulary, self._names(np.arange(len(self.terms))))

    def columns_adding(self, vocabulary: Vocabulary) -> tuple[Array, list[str]]:
        """Each token's column, and the terms that the vocabulary lacks, which get the next ones."""
        columns = self.columns_in(vocabulary)
        unknown = np.flatnonzero(columns < 0)
        names = self._names(unknown)
        new = sorted(set(names) - {""})
        columns[unknown] = look_up(dict(zip(new, count(len(vocabulary)))), names)
        return columns, new

    def to_matrices(
        self,
        columns: Array | None,
        width: int,
        then: Callable[[Matrix], Matrix] = lambda counts: counts,
    ) -> list[Matrix]:
        """Each batch's counts, with token t in columns[t], or dropped at -1. None is column t."""

        def convert(batch: Batch, _: object) -> Matrix:
            indptr, ids, counts, numbers = batch
            own = columns if columns is None or numbers is None else columns[numbers]
            arrays = _core.count_terms(indptr, ids, counts, own, width)
            return then(Matrix(*arrays, (len(indptr) - 1, width)))

        return list(map_batches(convert, drain(self.batches), self.n_jobs))

    def counts_in(
        self,
        vocabulary: Vocabulary | Mapping[str, int],
        then: Callable[[Matrix], Matrix] = lambda counts: counts,
    ) -> list[Matrix]:
        """Each batch's counts of the terms that the vocabulary has."""
        return self.to_matrices(self.columns_in(vocabulary), len(vocabulary), then)

    def to_grams(self, sizes: tuple[int, int], keep_short: bool, named: bool) -> Counted:
        """From words in sequence to their n-grams, by the method in csrc/text/grams.h."""
        assert isinstance(self.terms, list)
        words, columns = _sorted(self.terms)
        # Texts' places in the sequence, which leaves a gap after each.
        indptrs = [batch.indptr + np.arange(len(batch.indptr)) for batch in self.batches]
        edges = np.cumsum([0, *(indptr[-1] for indptr in indptrs)]).tolist()
        spans = [slice(begin, end) for begin, end in pairwise(edges)]
        sequence, starts = self._in_sequence(spans, columns, len(words))

        # Spaces in a tokenizer's own words give n-grams of different words one name.
        by_name = _has_spaces(self.terms)
        n_ranges = 1 if len(spans) == 1 else RANGES_PER_THREAD * count_threads(self.n_jobs)
        firsts = np.searchsorted(starts, np.arange(n_ranges) * starts[-1] // n_ranges)
        firsts = np.append(firsts, len(words))
        numbers = np.empty((len(sequence), sizes[1] - sizes[0] + 1), np.int32)
        list(map_batches(lambda span, _: numbers[span].fill(NO_GRAM), spans, self.n_jobs))

        def number(ends: tuple[int, int], cancel: Array | None) -> Array:
            return _core.number_grams(
                sequence, starts, sizes, keep_short, named or by_name, *ends, numbers, cancel
            )

        tables = list(map_batches(number, pairwise(firsts.tolist()), self.n_jobs))
        offsets = np.cumsum([0, *map(len, tables)])
        if offsets[-1] > MAX_COLUMNS:
            raise ValueError(
                f"the texts have {offsets[-1]:,} n-grams; the limit is {MAX_COLUMNS:,}"
            )
        shifts = np.append(np.repeat(offsets[:-1], np.diff(firsts)), 0).astype(np.int32)

        def finish(part: tuple[Array, slice], _: object) -> Batch:
            indptr, span = part
            numbers[span] += shifts.take(sequence[span])[:, None]
            return Batch(indptr * numbers.shape[1], numbers[span].ravel(), None, None)

        batches = list(map_batches(finish, zip(indptrs, spans, strict=True), self.n_jobs))
        grams = Grams(words, np.concatenate(tables))
        return Counted(batches, grams.names() if by_name else grams, self.n_jobs)

    def _in_sequence(self, spans: list[slice], columns: Array, n_words: int) -> tuple[Array, Array]:
        """All texts' words in one array, and for each word the occurrences of those before it."""
        if spans[-1].stop > MAX_WORDS:
            raise ValueError(f"word n-grams are limited to {MAX_WORDS:,} words of text at a time")
        sequence = np.empty(spans[-1].stop, np.int32)

        def write(part: tuple[Batch, slice], _: object) -> tuple[Array, Array]:
            (indptr, ids, _, numbers), span = part
            words = columns[numbers]
            return words, _core.list_words(indptr, ids, words, sequence[span])

        totals = np.zeros(n_words + 1, np.int64)
        for found in map_batches(write, zip(drain(self.batches), spans, strict=True), self.n_jobs):
            np.add.at(totals, *found)  # dropped tokens go to the last
        return sequence, np.cumsum(totals) - totals

    def _names(self, tokens: Array) -> list[str]:
        if isinstance(self.terms, Grams):
            return self.terms.names(tokens)
        return list(map(self.terms.__getitem__, tokens.tolist()))


def _sorted(terms: list[str]) -> tuple[list[str], Array]:
    """The distinct terms in order, and each term's place among them, or -1 for ""."""
    places = _core.sort_terms(terms)
    names = np.empty(places.max(initial=-1) + 2, object)
    names[places] = terms
    return names[:-1].tolist(), places


def _has_spaces(words: list[str]) -> bool:
    """Or anything that sorts before a space."""
    letters = np.frombuffer("".join(words).encode(errors="replace"), np.uint8)
    return bool((letters <= ord(" ")).any())
