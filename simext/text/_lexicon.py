"""Stop words, lemmas, stems and synonyms. scripts/make_text_tables.py writes the shipped ones."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files

StopWords = str | Collection[str] | None
Normalizer = str | Mapping[str, str] | Callable[[str], str] | None


def shipped(name: str) -> zipfile.ZipFile:
    return zipfile.ZipFile(
        io.BytesIO(files("simext.text").joinpath(f"data/{name}.zip").read_bytes())
    )


@cache
def english_table(name: str) -> dict[str, str]:
    """ "lemma" or "synonym". Each line is a target, then the words that become it."""
    lines = shipped("english").read(f"{name}.txt").decode().splitlines()
    return {word: line[0] for line in map(str.split, lines) for word in line[1:]}


@cache
def _lemmas() -> dict[str, str]:
    """WordNet's rules take the "s" off any word that is then a noun, plural or not."""
    table = english_table("lemma")
    return {word: table[word] for word in table if not word.endswith("ss") and word != "alas"}


@cache
def language_stop_words(language: str, version: int = 2) -> tuple[str, ...]:
    lists = shipped("stopwords")
    is_shipped = language in lists.namelist()
    # Version 1 read the user's own copy of all but English, which may be older or newer than ours.
    if not is_shipped or (version == 1 and language != "english"):
        from nltk.corpus import stopwords

        with suppress(LookupError):
            if language in stopwords.fileids():
                return tuple(stopwords.words(language))
    if not is_shipped:
        raise ValueError(
            "stop_words must be a collection of words, None, or one of "
            f"{', '.join(lists.namelist())}; not {language!r}. For NLTK's other languages, run: "
            "python -m nltk.downloader stopwords"
        )
    return tuple(lists.read(language).decode().splitlines())


def word_normalizer(
    how: Normalizer, language: str, version: int
) -> Callable[[list[str]], list[str]] | None:
    """A function from words to what each becomes, for one thread."""
    if how is None:
        return None
    if how == "stem":
        return _stemmer(language, version)
    if how == "lemma" and version > 1:
        how = _lemmas()
    elif how in ("lemma", "synonym"):
        how = english_table(str(how))
    if isinstance(how, Mapping):
        return lambda words: list(map(how.get, words, words))
    if callable(how):
        return lambda words: list(map(how, words))
    raise ValueError(
        f"normalize_words must be None, lemma, stem, synonym, a mapping or a callable, not {how!r}"
    )


def _stemmer(language: str, version: int) -> Callable[[list[str]], list[str]]:
    if version == 1:
        from nltk.stem.snowball import SnowballStemmer

        stem = SnowballStemmer(language).stem
        return lambda words: list(map(stem, words))
    import Stemmer

    if language not in Stemmer.algorithms():
        raise ValueError(
            f"there is no stemmer for {language!r}; there are {', '.join(Stemmer.algorithms())}"
        )
    return Stemmer.Stemmer(language, 0).stemWords  # with no cache, since each word comes once
