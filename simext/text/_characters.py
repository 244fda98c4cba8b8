"""Unicode rules: folding texts, and the class of each character for the C tokenizer.

They follow Unicode 14 under any Python, so that what one saves gives the same terms under another.
"""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np

from simext._core import CLASSES
from simext._matrix import Array
from simext.text._lexicon import shipped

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
# What Unicode adds in these blocks is symbols; elsewhere it is taken for letters.
SYMBOL_BLOCKS = [
    (0x2000, 0x2C00),
    (0x2E00, 0x3400),
    (0xFB00, 0x10000),
    (0x1CC00, 0x1D800),
    (0x1F000, 0x20000),
]
# The blocks of emoji, and of signs used like them, such as ✓ and ♯.
EMOJI_BLOCKS = [(0x2300, 0x2400), (0x2600, 0x27C0), (0x2B00, 0x2C00), (0x1F000, 0x1FB00)]
JOINERS = "-./~=+"

# What a terminal obeys and does not show: colours and moves, links and titles, and character sets.
TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|[()][0-~])")
APOSTROPHES = "\xb4\u02b9\u02bc\u2018\u2019\u201b\u2032"
# Soft hyphens, joiners, direction marks, variation selectors and the Arabic stretching stroke.
INVISIBLE = (
    "\xad\u034f\u061c\u0640\u180b-\u180f\u200c-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U000e0100-\U000e01ef"
)
# NFKC would make stray marks of these lone accents, and letters of the trade mark signs.
SPACING = "\xa8\xaf\xb8\u02d8-\u02dd\u037a\u0384\u0385\u1fbd\u1fbf-\u1fc1\u1ffd\u1ffe\u2017\u203e℠™"
# NFKC would run these into what is beside them: fractions, circled numbers and the numero sign.
APART = "¼-¾⅐-⅟↉①-⒛⓪㉑-㉟㊱-㊿№"
RAISED_OR_LOWERED = "¹²³⁰⁴-⁹₀-₉"
_KINDS = (APOSTROPHES, INVISIBLE, SPACING, APART, RAISED_OR_LOWERED)
# One class comes first because that is searched several times faster than alternatives.
RESPELT = re.compile(f"[{''.join(_KINDS)}](?:{'|'.join(f'(?<=([{k}]))' for k in _KINDS)})")
REPLACED_IN_VERSION_1 = (
    dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\xad\u200c\u200d\u2060\ufe0f\ufeff", "")
    | {"\u2122": " "}
)

# By version. Not all combining marks: in Indic scripts, those are the vowels. Hebrew's and
# Arabic's points are vowels too, but most writers leave them out.
POINTS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u065f\u0670"
ACCENTS = {1: re.compile("[\u0300-\u036f]"), 2: re.compile(f"[\u0300-\u036f{POINTS}]")}
# Letters that Unicode does not take apart into a plain one and an accent.
_PLAIN = dict(zip("łøđðħŧŋƀɨƶǥɓɗƙƴ", "loddhtnbizgbdky", strict=True))
_PLAIN |= {"æ": "ae", "œ": "oe", "þ": "th"}
PLAIN = _PLAIN | {old.upper(): new.upper() for old, new in _PLAIN.items()} | {"ı": "i"}
NOT_PLAIN = re.compile(f"[{''.join(PLAIN)}]")


@dataclass(frozen=True)
class Folding:
    """Gives one spelling to text that reads the same."""

    lowercase: bool
    strip_accents: bool
    dotless_i: bool  # "I" is the capital of "ı", as in Turkish
    version: int

    def __call__(self, text: str) -> str:
        if self.version == 1:
            for old, new in REPLACED_IN_VERSION_1.items():
                text = text.replace(old, new)
            return self._normalized(text)
        if "\x1b" in text:
            text = TERMINAL_CODES.sub("", text)
        if self.dotless_i and self.lowercase:
            text = text.replace("I\u0307", "i").replace("I", "ı")
        if text.isascii():
            return text.lower() if self.lowercase else text
        # Characters that are newer than our Unicode stay as they are.
        pieces = _newer_characters().split(RESPELT.sub(_respelt, text))
        pieces[::2] = map(self._normalized, pieces[::2])
        text = "".join(pieces)
        if self.strip_accents:
            text = NOT_PLAIN.sub(lambda found: PLAIN[found[0]], text)
        if self.lowercase:
            text = text.replace("i\u0307", "i")  # what "İ" is folded to
            # Unless the language is known, "I" may be the capital of either.
            text = text if self.dotless_i else text.replace("ı", "i")
        return text

    def _normalized(self, text: str) -> str:
        if self.strip_accents:
            text = ACCENTS[self.version].sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFKC", text)
        return unicodedata.normalize("NFKC", text.casefold()) if self.lowercase else text


def _respelt(found: re.Match[str]) -> str:
    apostrophe, invisible, spacing, apart, small_digit = found.groups()
    if small_digit:
        # "m²" is "m2", but "10²" is not 102.
        text, place = found.string, found.start()
        before, after = text[place - 1 : place].isdecimal(), text[place + 1 : place + 2].isdecimal()
        return " " * before + small_digit + " " * after
    return "'" if apostrophe else "" if invisible else " " if spacing else f" {apart} "


def kinds_in_this_python(n: int) -> bytes:
    """The first letter of each code point's general category, or "?" if it has no character."""
    categories = map(unicodedata.category, map(chr, range(n)))
    return "".join("?" if category == "Cn" else category[0] for category in categories).encode()


@cache
def _shipped_kinds() -> Array:
    return np.frombuffer(shipped("unicode").read("kinds.txt"), "S1")


@cache
def _newer_characters() -> re.Pattern[str]:
    edges = np.flatnonzero(np.diff(_shipped_kinds() == b"?", prepend=False, append=False))
    ranges = [f"{chr(begin)}-{chr(end - 1)}" for begin, end in edges.reshape(-1, 2).tolist()]
    # Ranges past U+FFFF are tried one by one, so at first they are taken as one.
    low = "".join(one for one in ranges if one[0] <= "\uffff")
    return re.compile(f"([{low}\U00010000-\U0001ffff])(?<=[{''.join(ranges)}])")


@cache
def character_classes(rule: str, ascii_only: bool, version: int, emoji: bool = False) -> Array:
    """By code point. `rule` is a TextVectorizer's `tokens`."""
    if ascii_only or version == 1:
        kinds = np.frombuffer(kinds_in_this_python(128 if ascii_only else HAN_PLANES[0]), "S1")
    else:
        kinds = _shipped_kinds().copy()
        for begin, end in SYMBOL_BLOCKS:
            kinds[begin:end][kinds[begin:end] == b"?"] = b"S"
        kinds[kinds == b"?"] = b"L"
    classes = np.zeros(128 if ascii_only else HAN_PLANES[1], np.uint8)
    letters = np.flatnonzero((kinds == b"L") | (kinds == b"M"))
    classes[letters] = CLASSES["word"]
    for begin, end in UNSPACED:
        classes[letters[(begin <= letters) & (letters < end)]] = CLASSES["unspaced"]
    classes[HAN_PLANES[0] :] = CLASSES["unspaced"]
    digits = {"letters": "spoiler", "letter_runs": "other"}.get(rule, "word")
    classes[[*np.flatnonzero(kinds == b"N"), ord("_")]] = CLASSES[digits]
    controls = [point for point in range(min(len(kinds), 256)) if chr(point).isspace()]
    classes[[0, *controls, *np.flatnonzero(kinds == b"Z")]] = CLASSES["space"]
    for begin, end in EMOJI_BLOCKS if emoji and not ascii_only else ():
        classes[begin:end][kinds[begin:end] == b"S"] = CLASSES["emoji"]
    if rule == "letters":
        classes[list(JOINERS.encode())] = CLASSES["joiner"]
    return classes
