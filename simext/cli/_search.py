"""Rank a corpus's texts for each query, by BM25 with stems."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import simext
from simext._base.checks import check_k
from simext._matrix import Array
from simext.cli._options import (
    CORPUS_HELP,
    add_model_options,
    analysis,
    read,
    records,
    running,
    tell,
    tell_read,
)

if TYPE_CHECKING:
    from simext._index.search import Search

HEADER = ["query", "rank", "id", "score", "snippet"]
# Queries from a file or pipe that are answered together, which lets threads share them.
BATCH = 1024
# The id or text of the text with a given number.
Cells = Callable[[int], Any]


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
    add_model_options(
        parser, measure=None, weighting="bm25", normalize_words="stem", stop_words="english"
    )


def run(options: Namespace) -> None:
    from simext._base.archive import is_archive

    check_k(options.k, "--k")
    if not options.queries and not options.save:
        raise ValueError("give a QUERY, or - to read queries, or --save to keep the index")
    if options.corpus == "-" and "-" in options.queries:
        raise ValueError("standard input can give the corpus or the queries, not both")
    with records(options, options.corpus, options.save) as write:
        saved = options.corpus != "-" and is_archive(options.corpus)
        search, ids, texts, summarize = _load(options) if saved else _build(options)
        if options.queries:
            write.columns(HEADER, _results(search, ids, texts, options))
    summarize()


def _build(options: Namespace) -> tuple[Search, Cells, Cells, Callable[[], None]]:
    if options.save and Path(options.save).resolve().is_relative_to(Path(options.corpus).resolve()):
        raise ValueError(f"{options.save} is the corpus, or in it; choose another file")
    settings = analysis(options)
    if options.tokens in ("chars", "word_chars") and "normalize_words" not in options.given:
        del settings["normalize_words"]
    if options.language and "stop_words" not in options.given:
        del settings["stop_words"]  # English ones are words with meaning in other languages
    corpus = read(options.corpus, options)
    index = simext.TextIndex(
        corpus.texts, options.measure, weighting=options.weighting, **settings, **running(options)
    )
    if options.save:
        index._save(options.save, _packed("names", corpus.ids) | _packed("texts", corpus.texts))
    search = index._search()
    n_empty = int(np.count_nonzero(~search.state.has_terms))
    return (
        search,
        corpus.ids.__getitem__,
        corpus.texts.__getitem__,
        lambda: tell_read(options, corpus, n_empty),
    )


def _load(options: Namespace) -> tuple[Search, Cells, Cells, Callable[[], None]]:
    from simext._index import storage

    for name in sorted({*options.given, *["save"] * bool(options.save)}):
        flag = f"--{name.replace('_', '-')}"
        raise ValueError(f"{options.corpus} is a saved index; {flag} is for making one from texts")
    search = simext.TextIndex.load(options.corpus, n_jobs=options.jobs)._search()
    ids: Cells = str
    texts: Cells = lambda _: ""  # noqa: E731
    with storage.reading(options.corpus, "TextIndex") as archive:
        if "texts" in archive:  # a file from TextIndex.save has neither
            ids, texts = (
                _unpacked(archive, name, search.state.next_id) for name in ("names", "texts")
            )
    state = search.state
    n_empty = np.count_nonzero(~state.has_terms)
    line = f"read {len(state):,} texts from the index {os.path.basename(options.corpus)}"
    return search, ids, texts, lambda: tell(options, f"{line}: {n_empty:,} with no terms")


def _packed(name: str, cells: Sequence[str]) -> dict[str, Array]:
    encoded = [cell.encode(errors="replace") for cell in cells]
    ends = np.fromiter(chain([0], map(len, encoded)), np.int64, len(encoded) + 1).cumsum()
    return {name: np.frombuffer(b"".join(encoded), np.uint8), f"{name}_ends": ends}


def _unpacked(archive: Any, name: str, n: int) -> Cells:
    data, ends = (
        archive.array(name, np.uint8),
        archive.array(f"{name}_ends", np.int64, shape=(n + 1,)),
    )
    return lambda number: data[ends[number] : ends[number + 1]].tobytes().decode(errors="replace")


def _results(search: Search, ids: Cells, texts: Cells, options: Namespace) -> Iterator[list[Any]]:
    from simext._index.listing import Nearest
    from simext.text._snippets import snippets

    nearest, weights = Nearest(search, options.k), search.state.weights
    for batch in _batches(options.queries):
        counts = weights.count(batch, options.jobs)[0]
        rows, found, scores = nearest(counts)
        hits = {number: texts(number) for number in np.unique(found).tolist()}
        yield [
            np.array(batch, object)[rows],
            np.arange(len(rows)) - rows.searchsorted(rows) + 1,
            list(map(ids, found.tolist())),
            scores.round(6),
            snippets(weights, counts, rows, found, hits, options.jobs),
        ]


def _batches(queries: list[str]) -> Iterator[list[str]]:
    """Someone who types queries gets each answer at once."""
    lines = chain.from_iterable(_lines() if query == "-" else [query] for query in queries)
    size = 1 if "-" in queries and sys.stdin.isatty() else BATCH
    while batch := list(islice(lines, size)):
        yield batch


def _lines() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise ValueError(f"line {number} of the queries is not UTF-8") from None
