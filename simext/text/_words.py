"""What becomes of each word: dropped as short or as a stop word, or normalised."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache

from simext import _core
from simext.text._characters import Folding, character_classes
from simext.text._lexicon import Normalizer, word_normalizer

# One Korean syllable is two or three letters.
HANGUL_SYLLABLES = ("\uac00", "\ud7a3")


class WordRules:
    """For one pass over texts. Each distinct word goes through it once."""

    def __init__(
        self,
        folding: Folding,
        min_length: int,
        stop_words: tuple[str, ...],
        normalize_words: Normalizer,
        language: str,
    ) -> None:
        self._min_length, self._version = min_length, folding.version
        self._normalize = word_normalizer(normalize_words, language, folding.version)
        # Stemmers read accents. The English ones would only tell "résumés" from "resumes".
        strip_last = (
            folding.strip_accents
            and folding.version > 1
            and normalize_words == "stem"
            and language not in ("english", "porter")
        )
        # Stemmers' rules are written for lower case.
        self._lower_first = normalize_words == "stem" and not folding.lowercase
        self._fold_stem = folding if strip_last else None
        self.fold_text = replace(folding, strip_accents=False) if strip_last else folding
        self._fold_stop_word = replace(folding, lowercase=folding.lowercase or folding.version > 1)
        self._listed, self._stop_words = stop_words, _folded(stop_words, self._fold_stop_word)

    def __call__(self, words: list[str]) -> list[str]:
        """Each word's term, or "" where it is dropped."""
        if self._stop_words or self._min_length > 1:
            stop_words, shortest = self._stop_words, self._min_length
            folded = self._fold_stop_word == self.fold_text
            words = [
                "" if key in stop_words or (len(word) < shortest and self._is_short(word)) else word
                for word, key in zip(
                    words, words if folded else map(self._fold_stop_word, words), strict=True
                )
            ]
        if self._normalize is None:
            return words
        kept = filter(None, words)
        terms = self._normalize(list(map(str.lower, kept) if self._lower_first else kept))
        normal = map(self._fold_stem, terms) if self._fold_stem else iter(terms)
        return [word and (next(normal) or "") for word in words]

    def _is_short(self, word: str) -> bool:
        if word.isascii():
            return True
        if self._version > 1 and HANGUL_SYLLABLES[0] <= word <= HANGUL_SYLLABLES[1]:
            return max(len(word), 2) < self._min_length
        # Tokens of scripts without spaces are one or two characters by design.
        classes = character_classes("words", False, self._version)
        return ord(word[0]) >= len(classes) or classes[ord(word[0])] != _core.CLASSES["unspaced"]

    def stop_phrases(self, rule: str) -> re.Pattern[str] | None:
        """Finds, in folded text, the stop words such as "isn't" whose pieces would be left."""
        if self._version == 1 or not self._listed:
            return None
        return _stop_phrases(self._listed, self.fold_text, rule)


@lru_cache(maxsize=16)
def _folded(words: tuple[str, ...], fold: Folding) -> frozenset[str]:
    return frozenset(map(fold, words))


@lru_cache(maxsize=16)
def _stop_phrases(listed: tuple[str, ...], fold: Folding, rule: str) -> re.Pattern[str] | None:
    folded = _folded(listed, fold)
    words: list[str] = []  # the patterns that start with a word
    others: list[str] = []
    for phrase in sorted(map(str.strip, folded), key=lambda word: (-len(word), word)):
        classes = character_classes(rule, phrase.isascii(), fold.version)
        # The odd classes make up words.
        spaced = "".join(
            c if ord(c) < len(classes) and classes[ord(c)] % 2 else " " for c in phrase
        )
        if not folded.issuperset(spaced.split()):
            pattern = r"\s+".join(map(re.escape, phrase.split())) + r"(?!\w)" * (spaced[-1] != " ")
            (others if spaced[0] == " " else words).append(pattern)
    # Most places are within a word, and one test then passes over all those patterns.
    patterns = others + [rf"(?<!\w)(?:{'|'.join(words)})"] * bool(words)
    flags = re.NOFLAG if fold.lowercase else re.IGNORECASE
    return re.compile("|".join(patterns), flags) if patterns else None
