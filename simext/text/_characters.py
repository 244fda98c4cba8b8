"""Unicode rules: folding texts, and the class of each character for the C tokenizer."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

import numpy as np

from simext._core import CLASSES
from simext._matrix import Array

# Scripts written without spaces: Thai and Lao, Myanmar, Khmer, kana and Han.
UNSPACED = [
    (0x0E00, 0x0F00),
    (0x1000, 0x10A0),
    (0x1780, 0x1800),
    (0x3005, 0x3008),
    (0x3040, 0x3100),
    (0x31F0, 0x3200),
    (0x3400, 0xA000),
    (0xF900, 0xFB00),
]
HAN_PLANES = (0x20000, 0x40000)
JOINERS = "-./~=+"
# Curly apostrophes; invisible marks that would split a word or hide in it; and the trade mark
# sign, which NFKC would make two letters of the word before it.
REPLACED = (
    dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\xad\u200c\u200d\u2060\ufe0f\ufeff", "")
    | {"\u2122": " "}
)
# Not all combining marks: in Indic scripts, those are the vowels.
ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str, lowercase: bool, strip_accents: bool) -> str:
    """One spelling for text that reads the same."""
    for old, new in REPLACED.items():
        text = text.replace(old, new)
    if strip_accents:
        text = ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    text = unicodedata.normalize("NFKC", text)
    return unicodedata.normalize("NFKC", text.casefold()) if lowercase else text


@cache
def character_classes(rule: str, ascii_only: bool) -> Array:
    """By code point. `rule` is a TextVectorizer's `tokens`."""
    characters = list(map(chr, range(128 if ascii_only else HAN_PLANES[0])))
    kinds = np.array(list(map(unicodedata.category, characters)), "U1")
    classes = np.zeros(128 if ascii_only else HAN_PLANES[1], np.uint8)
    letters = np.flatnonzero((kinds == "L") | (kinds == "M"))
    classes[letters] = CLASSES["word"]
    for begin, end in UNSPACED:
        classes[letters[(begin <= letters) & (letters < end)]] = CLASSES["unspaced"]
    classes[HAN_PLANES[0] :] = CLASSES["unspaced"]
    digits = {"letters": "spoiler", "letter_runs": "other"}.get(rule, "word")
    classes[[*np.flatnonzero(kinds == "N"), ord("_")]] = CLASSES[digits]
    classes[[0, *(ord(c) for c in characters if c.isspace())]] = CLASSES["space"]
    if rule == "letters":
        classes[list(JOINERS.encode())] = CLASSES["joiner"]
    return classes
