"""From texts to counts. C cuts and counts raw tokens; word rules run once per distinct one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import chain, islice, pairwise, repeat
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from simext import _core
from simext._base.threads import count_threads, in_threads, progress_bar
from simext._matrix import Array, Matrix
from simext.text._characters import character_classes, fold
from simext.text._lexicon import Normalizer, StopWords, language_stop_words, word_normalizer

Item = TypeVar("Item")
Result = TypeVar("Result")
Tokens = str | Callable[[str], Iterable[str]]
CUTS = {
    "words": "words",
    "letters": "words",
    "letter_runs": "words",
    "chars": "chars",
    "word_chars": "word_chars",
}
BATCH_BYTES = 1 << 20


def check_texts(texts: Any) -> Iterable[str]:
    """A string is an iterable too, as is a table or a dict, of its keys."""
    if (
        isinstance(texts, str | bytes | os.PathLike | Mapping)
        or not isinstance(texts, Iterable)
        or getattr(texts, "ndim", 1) != 1
    ):
        raise TypeError(
            f"texts must be a list or other iterable of strings, not one {type(texts).__name__}"
        )
    return texts


def map_batches(
    task: Callable[[Item, Array | None], Result], batches: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """In threads, unless there is only one batch."""
    threads, batches = count_threads(n_jobs), iter(batches)
    first = list(islice(batches, 2))
    if len(first) < 2:
        return (task(batch, None) for batch in first)
    return in_threads(task, chain(first, batches), threads, ahead=2)


@dataclass
class Counted:
    """Batches of texts as counts of raw tokens, and the term that each token becomes."""

    batches: list[tuple[_core.TokenCounts, Array]]  # with the number of each of the batch's tokens
    terms: list[str]  # by token number; "" where the token is dropped
    heads: Array  # by token number; sorting by these nearly sorts the terms
    n_jobs: int | None

    def sorted_counts(self) -> tuple[list[str], list[Matrix]]:
        """The distinct terms in order, and each batch's counts with those as columns."""
        # Python's sort is several times faster on what is nearly in order.
        order, terms = np.argsort(self.heads), np.array(self.terms, object)
        order = order[sorted(range(len(order)), key=terms[order].tolist().__getitem__)]
        terms = terms[order]
        is_new = terms != np.append(np.array("", object), terms[:-1])
        columns = np.empty(len(order), np.int32)
        columns[order] = np.cumsum(is_new) - 1
        return terms[is_new].tolist(), self.to_matrices(columns, int(is_new.sum()))

    def columns_in(self, vocabulary: Mapping[str, int]) -> Array:
        return np.fromiter(map(vocabulary.get, self.terms, repeat(-1)), np.int32, len(self.terms))

    def to_matrices(
        self, columns: Array, width: int, then: Callable[[Matrix], Matrix] = lambda counts: counts
    ) -> list[Matrix]:
        """Each batch's counts, with token t in columns[t] or dropped at -1. Uses up the batches."""

        def convert(batch: tuple[_core.TokenCounts, Array], _: object) -> Matrix:
            counts, numbers = batch
            return then(Matrix(*counts.terms(columns[numbers], width), (counts.n_texts, width)))

        return list(map_batches(convert, drain(self.batches), self.n_jobs))


def drain(items: list[Item]) -> Iterator[Item]:
    """Empties a list as it goes, so that each item's memory is freed once it is used."""
    items.reverse()
    while items:
        yield items.pop()


@dataclass
class Analyzer:
    """The settings that decide a text's terms. TextVectorizer documents them."""

    tokens: Tokens = "words"
    ngram_range: tuple[int, int] | None = None
    lowercase: bool = True
    min_length: int = 2
    stop_words: StopWords = "english"
    normalize_words: Normalizer = None
    language: str | None = None
    strip_accents: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Analyzer:
        names = [field.name for field in fields(cls)]
        for name in options:
            if name not in names:
                raise TypeError(
                    f"{name!r} is not an argument here, nor one of the options for terms: "
                    f"{', '.join(names)}"
                )
        return cls(**options)

    def __post_init__(self) -> None:
        if not callable(self.tokens) and self.tokens not in CUTS:
            raise ValueError(
                f"tokens must be a callable or one of {', '.join(CUTS)}, not {self.tokens!r}"
            )
        match self.sizes:
            case (Integral() as low, Integral() as high) if 1 <= int(low) <= int(high) <= 100:
                self.ngram_range = self.ngram_range and (int(low), int(high))
            case _:
                raise ValueError(
                    "ngram_range must be (shortest, longest) within 1 to 100, not "
                    f"{self.ngram_range!r}"
                )
        if self.by_characters and self.normalize_words is not None:
            raise ValueError("normalize_words works on words, so not with character n-grams")
        # Copies, since later changes by the caller would give queries other terms than the corpus.
        if isinstance(self.stop_words, Iterator):
            raise TypeError("stop_words must be a collection of words, not an iterator; use list()")
        if not isinstance(self.stop_words, str | None):
            self.stop_words = tuple(sorted(self.stop_words))
        if isinstance(self.normalize_words, Mapping):
            self.normalize_words = dict(self.normalize_words)

    @property
    def by_characters(self) -> bool:
        return self.tokens in ("chars", "word_chars")

    @property
    def sizes(self) -> Any:
        return self.ngram_range or ((3, 3) if self.by_characters else (1, 1))

    def count(self, texts: Iterable[str], n_jobs: int | None, progress: bool = False) -> Counted:
        check_texts(texts)
        cut = "given" if callable(self.tokens) else CUTS[self.tokens]
        if self.by_characters:
            return self._cut(self._prepared(texts), cut, self.sizes, False, n_jobs, progress)
        to_terms = self._word_rules()
        in_sequence = self.sizes[1] > 1
        words = self._cut(self._prepared(texts), cut, (1, 1), in_sequence, n_jobs, progress)
        words.terms = to_terms(words.terms)
        return (
            self._cut(_rewritten(words), "given", self.sizes, False, n_jobs, progress)
            if in_sequence
            else words
        )

    def _prepared(self, texts: Iterable[str]) -> Iterator[str]:
        tokenize = self.tokens if callable(self.tokens) else None
        for position, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(f"texts[{position}] is {text!r:.40}, not a string")
            if tokenize or not text.isascii():
                text = fold(text, self.lowercase, self.strip_accents)
            # UTF-8 takes up to 4 bytes a character.
            if len(text) > _core.TEXT_LIMIT // 4:
                raise ValueError(
                    f"texts[{position}] has {len(text):,} characters; the limit is "
                    f"{_core.TEXT_LIMIT // 4:,}"
                )
            yield "\0".join(tokenize(text)) if tokenize else text

    def _cut(
        self,
        texts: Iterable[str],
        cut: str,
        sizes: tuple[int, int],
        in_sequence: bool,
        n_jobs: int | None,
        progress: bool,
    ) -> Counted:
        rule = self.tokens if isinstance(self.tokens, str) else "words"
        lowercase = self.lowercase and cut != "given"

        def count(batch: list[str], cancel: Array | None) -> _core.TokenCounts:
            joined = "".join(batch)
            ascii_only = joined.isascii()
            pieces = batch if ascii_only else [text.encode(errors="replace") for text in batch]
            offsets = np.fromiter(chain([0], map(len, pieces)), np.int64, len(batch) + 1).cumsum()
            classes = character_classes(rule, ascii_only)
            return _core.TokenCounts(
                joined.encode(errors="replace"),
                offsets,
                _core.CUTS[cut],
                classes,
                sizes,
                lowercase,
                in_sequence,
                cancel,
            )

        known, batches = _core.Dictionary(), []
        with progress_bar(progress, None, "texts") as advance:
            for counts in map_batches(count, _in_batches(texts), n_jobs):
                batches.append((counts, known.take_tokens(counts)))
                advance(counts.n_texts)
        return Counted(batches, known.tokens(), known.heads(), n_jobs)

    def _word_rules(self) -> Callable[[list[str]], list[str]]:
        named = self.stop_words.lower() if isinstance(self.stop_words, str) else None
        listed = language_stop_words(named) if named else tuple(self.stop_words or ())
        stop_words, shortest = _folded(listed, self.lowercase, self.strip_accents), self.min_length
        normalize = word_normalizer(self.normalize_words, self.language or named or "english")

        def to_terms(words: list[str]) -> list[str]:
            words = [
                ""
                if word in stop_words or (len(word) < shortest and not _is_unspaced(word))
                else word
                for word in words
            ]
            if normalize is None:
                return words
            kept = list(filter(None, words))
            normal = iter(normalize(kept))
            return [word and (next(normal) or "") for word in words]

        return to_terms


@lru_cache(maxsize=16)
def _folded(words: tuple[str, ...], lowercase: bool, strip_accents: bool) -> frozenset[str]:
    return frozenset(fold(word, lowercase, strip_accents) for word in words)


def _is_unspaced(word: str) -> bool:
    """Such tokens are one or two characters by design, so no minimum length applies."""
    if word.isascii():
        return False
    classes = character_classes("words", False)
    return ord(word[0]) < len(classes) and classes[ord(word[0])] == _core.CLASSES["unspaced"]


def _in_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """At least one, even of no texts."""
    batch: list[str] = []
    size = 0
    for text in texts:
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(text) + 16
    yield batch


def _rewritten(words: Counted) -> Iterator[str]:
    """Each text as its terms in order, ready to be cut into n-grams."""
    terms = np.array(words.terms, object)
    for counts, numbers in drain(words.batches):
        indptr, ids = counts.sequences()
        sequence = terms[numbers[ids]].tolist()
        for begin, end in pairwise(indptr.tolist()):
            yield "\0".join(sequence[begin:end])
