"""From texts to counts. C cuts and counts raw tokens; word rules run once per distinct one."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from simext import _core
from simext._base.threads import progress_bar
from simext._matrix import Array
from simext.text._characters import Folding, character_classes
from simext.text._counted import Batch, Counted, map_batches
from simext.text._lexicon import Normalizer, StopWords, language_stop_words
from simext.text._words import WordRules

Tokens = str | Callable[[str], Iterable[str]]
CUTS = {
    "words": "words",
    "letters": "words",
    "letter_runs": "words",
    "chars": "chars",
    "word_chars": "word_chars",
}
# Of the rules for folding, stop words, stems and lemmas. What is saved keeps its own, so that its
# queries get the terms that its texts got. Version 1 is simext 0.1.0's.
VERSION = 2
DOTLESS_I = ("turkish", "azerbaijani")
# A batch's dictionary then fits the second cache, and Python's work on it is small beside C's.
BATCH_BYTES = 1 << 20
# What a text costs beyond its characters, so that a batch of empty texts ends too.
TEXT_BYTES = 16
# Texts are drawn from their iterable up to so many at a time.
MOST_DRAWN = 1024


def check_texts(texts: Any, name: str = "texts") -> Iterable[str]:
    """A string is an iterable too, as is a table or a dict, of its columns or keys."""
    if (
        isinstance(texts, str | bytes | os.PathLike | Mapping)
        or not isinstance(texts, Iterable)
        or len(getattr(texts, "shape", [0])) != 1
    ):
        raise TypeError(
            f"{name} must be a list or other iterable of strings, not one {type(texts).__name__}"
        )
    # Arrow's columns yield their own scalars, and pandas' yield slowly.
    return np.asarray(texts, object) if hasattr(texts, "__array__") else texts


@dataclass
class Analyzer:
    """The settings that decide a text's terms. TextVectorizer documents those in OPTIONS."""

    tokens: Tokens = "words"
    ngram_range: tuple[int, int] | None = None
    lowercase: bool = True
    min_length: int = 2
    stop_words: StopWords = "english"
    normalize_words: Normalizer = None
    language: str | None = None
    strip_accents: bool = False
    # For finding texts rather than topics: one that is not blank, but too short or too bare for any
    # term, is one term itself; "c++" and "c#" are not "c"; and emoji are words.
    matching: bool = False
    version: int = VERSION

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Analyzer:
        """From a user's options."""
        for name in options:
            if name not in OPTIONS:
                raise TypeError(
                    f"{name!r} is not an argument here, nor one of the options for terms: "
                    f"{', '.join(OPTIONS)}"
                )
        return cls(**options)

    def settings(self) -> dict[str, Any]:
        """What to save."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restored(cls, settings: Mapping[str, Any]) -> Analyzer:
        return cls(**{"version": 1, **settings})

    def __setstate__(self, settings: dict[str, Any]) -> None:
        self.__dict__.update({"version": 1, **settings})

    def __post_init__(self) -> None:
        if self.version not in range(1, VERSION + 1):
            raise ValueError(f"its rules for words, version {self.version}, need a later simext")
        if not callable(self.tokens) and self.tokens not in CUTS:
            raise ValueError(
                f"tokens must be a callable or one of {', '.join(CUTS)}, not {self.tokens!r}"
            )
        match self.sizes:
            case (Integral() as low, Integral() as high) if (
                1 <= int(low) <= int(high) <= _core.GRAM_LIMIT
            ):
                self.ngram_range = self.ngram_range and (int(low), int(high))
            case _:
                raise ValueError(
                    f"ngram_range must be (shortest, longest) within 1 to {_core.GRAM_LIMIT}, not "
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

    def count(
        self, texts: Iterable[str], n_jobs: int | None, progress: bool = False, named: bool = True
    ) -> Counted:
        """Reads the texts once. Unless `named`, n-grams get columns that can never be named."""
        rules = self._word_rules()
        by_words = isinstance(self.tokens, str) and not self.by_characters
        phrases = rules.stop_phrases(str(self.tokens)) if by_words else None
        packed = (
            (batch, *self._packed(batch, first, rules.fold_text, phrases))
            for first, batch in in_batches(texts)
        )
        known, batches, terms = _core.Dictionary(), [], list[str]()
        bare = _BareTexts(rules.fold_text)
        with progress_bar(progress, None, "texts") as advance:
            for originals, tokens, indptr, ids, counts in map_batches(self._cut, packed, n_jobs):
                batch = Batch(indptr, ids, counts, known.merge(tokens))
                new = known.tokens(len(terms))
                new = new if self.by_characters else rules(new)
                terms += new
                batches.append(bare.given_terms(batch, originals, new) if self.matching else batch)
                advance(len(originals))
        counted = Counted(batches, terms + bare.terms[::-1], n_jobs)
        return counted.to_grams(self.sizes, self.matching, named) if self._in_sequence else counted

    @property
    def _in_sequence(self) -> bool:
        return not self.by_characters and self.sizes[1] > 1

    def _word_rules(self) -> WordRules:
        named = self.stop_words.lower() if isinstance(self.stop_words, str) else None
        language = (self.language or named or "english").lower()
        folding = Folding(
            self.lowercase,
            self.strip_accents,
            language in DOTLESS_I and self.version > 1,
            self.version,
        )
        if self.by_characters:
            return WordRules(folding, 1, (), None, language)
        listed = language_stop_words(named, self.version) if named else tuple(self.stop_words or ())
        return WordRules(folding, self.min_length, listed, self.normalize_words, language)

    def _packed(
        self, texts: list[str], first: int, fold: Folding, phrases: re.Pattern[str] | None
    ) -> tuple[bytearray, Array]:
        """The folded texts' UTF-8, and where each starts. C lowers the case of plain ASCII."""
        if callable(self.tokens):
            data, offsets = _core.pack(["\0".join(self.tokens(fold(text))) for text in texts], str)
        elif phrases:
            data, offsets = _core.pack([phrases.sub(" ", fold(text)) for text in texts], str)
        elif fold.dotless_i:
            data, offsets = _core.pack(list(map(fold, texts)), str)
        else:
            data, offsets = _core.pack(texts, fold)
        lengths = np.diff(offsets)
        if lengths.max(initial=0) > _core.TEXT_LIMIT:
            raise ValueError(
                f"texts[{first + lengths.argmax()}] has {lengths.max():,} bytes; the limit is "
                f"{_core.TEXT_LIMIT:,}"
            )
        return data, offsets

    def _cut(
        self, packed: tuple[list[str], bytearray, Array], cancel: Array | None
    ) -> tuple[Any, ...]:
        texts, data, offsets = packed
        rule = self.tokens if isinstance(self.tokens, str) else None
        signs = self.matching and rule == "words"
        return texts, *_core.cut(
            data,
            offsets,
            _core.CUTS[CUTS[rule] if rule else "given"],
            character_classes(rule or "words", data.isascii(), self.version, signs),
            self.sizes,
            self.lowercase and bool(rule),
            self._in_sequence,
            signs,
            cancel,
        )


OPTIONS = tuple(
    field.name for field in fields(Analyzer) if field.name not in ("matching", "version")
)


class _BareTexts:
    """Makes a term of each text that has none. Their numbers are -1, -2, ..., from the end."""

    def __init__(self, fold: Folding) -> None:
        self.terms: list[str] = []
        self._fold = fold
        self._is_kept = bytearray()  # by token number

    def given_terms(self, batch: Batch, texts: list[str], new_terms: list[str]) -> Batch:
        self._is_kept.extend(map(bool, new_terms))
        indptr, ids, counts, numbers = batch
        assert numbers is not None
        is_kept = np.frombuffer(self._is_kept, bool)[numbers]
        starts = indptr if is_kept.all() else np.flatnonzero(is_kept.take(ids)).searchsorted(indptr)
        rows = np.flatnonzero(starts[1:] == starts[:-1])
        if not len(rows):
            return batch
        names = [self._name(texts[i]) for i in rows.tolist()]
        own = np.arange(len(rows), dtype=np.int32)
        numbers = np.append(numbers, -1 - len(self.terms) - own)
        self.terms += names
        return Batch(
            indptr + rows.searchsorted(np.arange(len(indptr))),
            np.insert(ids, indptr[rows], len(is_kept) + own),
            None if counts is None else np.insert(counts, indptr[rows], 1),
            numbers,
        )

    def _name(self, text: str) -> str:
        """No folded text has a no-break space, so it cannot pass for an n-gram. Blank gives ""."""
        folded = self._fold(text).encode("utf-8", "replace").decode()
        return "\xa0".join(folded.replace("\0", " ").split())


def in_batches(texts: Iterable[str], name: str = "texts") -> Iterator[tuple[int, list[str]]]:
    """Each with its first text's position. The last is never full, and may be empty.

    So one huge text is two batches, and is cut in a thread, where Ctrl-C can stop it.
    """
    texts, first, size, step = iter(check_texts(texts, name)), 0, 0, 8
    batch: list[str] = []
    while drawn := list(islice(texts, step)):
        try:
            added = len("".join(drawn)) + TEXT_BYTES * len(drawn)
        except TypeError:
            place = [isinstance(text, str) for text in drawn].index(False)
            raise TypeError(
                f"{name}[{first + len(batch) + place}] is {drawn[place]!r:.40}, not a string"
            ) from None
        batch += drawn
        size += added
        if size >= BATCH_BYTES:
            yield first, batch
            first, batch, size = first + len(batch), [], 0
        # About a quarter of a batch, if the next texts are as long as these.
        step = min(2 * step, MOST_DRAWN, BATCH_BYTES * len(drawn) // (4 * added) + 1)
    yield first, batch
