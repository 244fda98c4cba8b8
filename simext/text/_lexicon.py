"""Stop words, lemmas, stems and synonyms. English ones ship with simext."""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.resources import files

StopWords = str | Collection[str] | None
Normalizer = str | Mapping[str, str] | Callable[[str], str] | None


def _lines(name: str) -> list[str]:
    with files("simext.text").joinpath("data/english.zip").open("rb") as file:
        return zipfile.ZipFile(file).read(f"{name}.txt").decode().splitlines()


@cache
def english_table(name: str) -> dict[str, str]:
    """ "lemma" or "synonym". Each line is a target, then the words that become it."""
    return {word: line[0] for line in map(str.split, _lines(name)) for word in line[1:]}


@contextmanager
def needing_nltk_data(package: str) -> Iterator[None]:
    try:
        yield
    except LookupError:
        raise LookupError(
            f"NLTK's {package} data is not installed; run: python -m nltk.downloader {package}"
        ) from None


@cache
def language_stop_words(language: str) -> tuple[str, ...]:
    if language == "english":
        return tuple(_lines("stop"))
    from nltk.corpus import stopwords

    with needing_nltk_data("stopwords"):
        languages = stopwords.fileids()
    if language not in languages:
        raise ValueError(
            f"stop_words must be a collection of words, None, or one of {', '.join(languages)}; "
            f"not {language!r}"
        )
    return tuple(stopwords.words(language))


def word_normalizer(how: Normalizer, language: str) -> Callable[[list[str]], list[str]] | None:
    """A function from words to what each becomes."""
    if how is None:
        return None
    if how == "stem":
        from nltk.stem.snowball import SnowballStemmer

        if language not in SnowballStemmer.languages:
            raise ValueError(
                f"there is no stemmer for {language!r}; there are "
                f"{', '.join(SnowballStemmer.languages)}"
            )
        how = SnowballStemmer(language).stem
    elif how in ("lemma", "synonym"):
        how = english_table(str(how))
    if isinstance(how, Mapping):
        return lambda words: list(map(how.get, words, words))
    if callable(how):
        return lambda words: list(map(how, words))
    raise ValueError(
        f"normalize_words must be None, lemma, stem, synonym, a mapping or a callable, not {how!r}"
    )
