"""From a table's cells to texts, and from texts to numbers that are equal where they are."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from simext._matrix import Array
from simext.text._analyzer import VERSION
from simext.text._characters import Folding

# Marks that can tell two values apart go only where they do not: 1.5, -5, C++ and C# keep theirs.
IDLE_MARKS = [
    (re.compile(rb"\.(?!(?<=\d\.)\d)"), b""),
    (re.compile(rb"-(?!(?<=\0-)\d)"), b""),
    (re.compile(rb"\+(?<![\w+]\+)"), b" "),
    (re.compile(rb"#(?:(?<!\w#)|(?=\w))"), b" "),
]
# These come and go inside a word, as in O'Neil and A/V. Other marks stand between words.
DROPPED = b"'`/&"
BETWEEN_WORDS = b'!"$%()*,:;<=>?@[\\]^_{|}~\t\n\v\f\r'
SPACED = bytes.maketrans(BETWEEN_WORDS, b" " * len(BETWEEN_WORDS))
SPACES = re.compile(rb"  +")
BETWEEN_INITIALS = re.compile(rb" (?<=[\0 ][A-Za-z] )(?=[A-Za-z][\0 ])")


def number(values: Sequence[Any]) -> tuple[list[Any], Array]:
    """The distinct values in order of appearance, and each value's place among them."""
    places = dict(zip(dict.fromkeys(values), count()))
    return list(places), np.fromiter(map(places.__getitem__, values), np.int64, len(values))


def number_together(*columns: Array) -> Array:
    """As `number`, for the rows of several columns of numbers from -1 up."""
    codes = columns[0]
    for column in columns[1:]:
        codes = np.unique(codes, return_inverse=True)[1] * (column.max(initial=0) + 2) + column
    _, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes]


def number_texts(texts: list[str]) -> tuple[list[str], Array]:
    """As `number`, but a blank text is -1 and is not listed."""
    distinct, codes = number(["", *texts])
    return distinct[1:], codes[1:] - 1


def as_texts(values: Sequence[Any], name: Any) -> tuple[list[str], Array]:
    """A column's distinct cells as texts, in which a null is blank, and each cell's place."""
    try:
        distinct, codes = number(values)
        return [(v if isinstance(v, str) else _as_text(v)).strip() for v in distinct], codes
    except TypeError as error:
        raise TypeError(f"column {name!r} must hold texts, numbers or dates: {error}") from None


def _as_text(value: Any) -> str:
    """The same for one number or day, whichever type its table gave it."""
    if isinstance(value, tuple):
        raise TypeError("it has a tuple")
    # NaN and NaT differ from themselves, and pandas' NA does not say.
    same = value == value
    if value is None or not isinstance(same, bool | np.bool_) or not same:
        return ""
    if isinstance(value, float | np.floating | Decimal):
        exact = float(value)
        if exact.is_integer():
            return str(int(value))
        # Tables list a 32-bit 0.1 as 0.10000000149011612.
        return str(np.float32(exact) if float(np.float32(exact)) == exact else exact)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def folded(texts: list[str], lowercase: bool = True, strip_accents: bool = True) -> list[str]:
    """Without case, accents or punctuation. A text that is nothing else stays as it is.

    >>> folded(["Café-Bar, S. A.", "C++ (v1.5)", "?!"])
    ['cafebar sa', 'c++ v1.5', '?!']
    """
    fold = Folding(lowercase, strip_accents, dotless_i=False, version=VERSION)

    def in_unicode(text: str) -> str:
        return "".join(map(_plain_mark, fold(text)))

    plain = [(text if text.isascii() else in_unicode(text)).replace("\0", " ") for text in texts]
    # All in one string, so that each rule is one call.
    joined = "\0".join(["", *plain, ""]).encode(errors="replace")
    joined = joined.lower() if lowercase else joined
    for pattern, replacement in IDLE_MARKS:
        joined = pattern.sub(replacement, joined)
    joined = SPACES.sub(b" ", joined.translate(SPACED, DROPPED))
    joined = BETWEEN_INITIALS.sub(b"", joined).replace(b" \0", b"\0").replace(b"\0 ", b"\0")
    return [new or old for new, old in zip(joined.decode().split("\0")[1:-1], texts, strict=True)]


@cache
def _plain_mark(character: str) -> str:
    kind = unicodedata.category(character)
    if character.isascii() or not (kind[0] in "PZ" or character in "®©"):
        return character
    return "-" if kind == "Pd" else " "
