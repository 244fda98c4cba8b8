"""Rank a corpus's texts for each query, by BM25 with stems."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

import simext
from simext._base.archive import is_archive
from simext._base.checks import check_k
from simext.cli._options import (
    CORPUS_HELP,
    add_model_options,
    analysis,
    lies_in,
    read,
    records,
    running,
    tell,
    tell_read,
)

if TYPE_CHECKING:
    from simext.corpus import Corpus
    from simext.text._catalog import Catalog

HEADER = ["query", "rank", "id", "score", "snippet"]
# Queries that are waiting are answered together, about a thousand at most, to keep threads busy.
BATCH_BYTES = 1 << 15


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help=f"{CORPUS_HELP}; or a saved index")
    # With nargs="*", argparse would refuse a query that follows an option.
    parser.add_argument(
        "queries",
        nargs="+",
        default=[],
        metavar="QUERY",
        help="- reads one a line from standard input",
    ).required = False
    parser.add_argument("-k", "--k", type=int, default=10, help="texts for each query; default: 10")
    parser.add_argument("--save", metavar="INDEX", help="keep the index, with the ids and texts")
    add_model_options(parser, measure=None, weighting="bm25", normalize_words="stem")


def run(options: Namespace) -> None:
    check_k(options.k, "--k")
    if not options.queries and not options.save:
        raise ValueError("give a QUERY, or - to read queries, or --save to keep the index")
    if options.corpus == "-" and "-" in options.queries:
        raise ValueError("standard input can give the corpus or the queries, not both")
    if options.save and lies_in(options.save, options.corpus):
        raise ValueError(f"{options.save} is the corpus, or in it; choose another file")
    with records(options, options.corpus, options.save) as write:
        corpus = None if is_archive(options.corpus) else read(options.corpus, options)
        catalog = _load(options) if corpus is None else _build(corpus, options)
        if options.save:
            catalog.save(options.save)
        if options.queries:
            write.columns(HEADER, map(catalog.finder(options.k), _batches(options.queries)))
    n, n_empty = len(catalog.index), catalog.index._search().state.n_empty
    if corpus is None:
        tell(
            options, f"read {n:,} texts from the index {options.corpus}: {n_empty:,} with no terms"
        )
    else:
        tell_read(options, corpus, n_empty)


def _build(corpus: Corpus, options: Namespace) -> Catalog:
    import Stemmer

    from simext.text._catalog import Catalog

    settings = analysis(options)
    language = (options.language or settings.get("stop_words") or "english").lower()
    no_stemmer = not options.language and language not in Stemmer.algorithms()
    by_characters = options.tokens in ("chars", "word_chars")
    if (no_stemmer or by_characters) and "normalize_words" not in options.given:
        del settings["normalize_words"]
    index = simext.TextIndex(
        corpus.texts, options.measure, weighting=options.weighting, **settings, **running(options)
    )
    english_words = (
        options.stop_words is None
        and language == "english"
        and index._search().state.weights.analyzer.sizes == (1, 1)
    )
    cells = corpus.ids.__getitem__, corpus.texts.__getitem__
    return Catalog(index, *cells, "english" if english_words else None)


def _load(options: Namespace) -> Catalog:
    from simext.text._catalog import Catalog

    if building := ["save"] if options.save else sorted(options.given):
        flag = f"--{building[0].replace('_', '-')}"
        raise ValueError(f"{options.corpus} is a saved index; {flag} is for making one from texts")
    return Catalog.load(options.corpus, options.jobs)


def _batches(queries: list[str]) -> Iterator[list[str]]:
    for piped, typed in groupby(queries, lambda query: query == "-"):
        yield from _lines() if piped else [list(typed)]


def _lines() -> Iterator[list[str]]:
    """Those that have come, so that a person or program that waits for an answer gets it."""
    while data := sys.stdin.buffer.read1(BATCH_BYTES):  # type: ignore[union-attr]
        if not data.endswith(b"\n"):
            data += sys.stdin.buffer.readline()
        try:
            yield [line.decode("utf-8-sig") for line in data.splitlines()]
        except UnicodeDecodeError as error:
            raise ValueError(f"the query {error.object!r:.60} is not UTF-8") from None
        sys.stdout.flush()
