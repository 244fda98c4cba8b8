"""List each text's nearest texts, every close pair, or groups of near-duplicates."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import simext
from simext._base.checks import check_k
from simext._matrix import Array, Matrix
from simext.cli._options import (
    CORPUS_HELP,
    add_model_options,
    analysis,
    read,
    records,
    running,
    tell_read,
)

if TYPE_CHECKING:
    from simext._index.listing import Matches
    from simext._index.search import Search

USUAL_K = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help=CORPUS_HELP)
    # With nargs="?", argparse would refuse a file that follows an option.
    queries = parser.add_argument("queries", metavar="[QUERIES]", help="default: the corpus itself")
    queries.required = False
    parser.add_argument(
        "-k",
        "--k",
        type=int,
        help=f"matches for each text; default: {USUAL_K}, or all past --threshold",
    )
    parser.add_argument("--threshold", type=float, help="list the pairs at least this close")
    parser.add_argument(
        "--groups",
        action="store_true",
        help="list the connected groups of those pairs; default threshold: 0.8",
    )
    parser.add_argument("--show-text", action="store_true", help="add the texts to the output")
    add_model_options(parser)


def run(options: Namespace) -> None:
    from simext._index.listing import connected_groups
    from simext.text._dedupe import usual_threshold

    if options.groups and (options.queries or options.k is not None):
        raise ValueError("--groups works on one corpus, without QUERIES or --k")
    if options.k is not None:
        check_k(options.k, "--k")
    if options.threshold is not None and math.isnan(options.threshold):
        raise ValueError("--threshold must be a number, not NaN")
    # An index of nothing checks the options, and chooses the measure, before anything is read.
    # BM25 ranks matches, but its scores have no scale on which to call two texts duplicates.
    named = options.measure if "measure" in options.given or options.groups else None
    settings = {"measure": named, "weighting": options.weighting, **analysis(options)}
    measure, threshold = simext.TextIndex([], **settings).measure, options.threshold
    if threshold is None and options.groups:
        threshold = usual_threshold(measure, "--groups", "--threshold")
    if threshold is not None and measure.higher_is_closer and threshold > measure.range[1]:
        raise ValueError(
            f"--threshold is above {measure.range[1]:g}, the most that {measure} gives"
        )
    progress = running(options)["progress"]
    with records(options, options.corpus, options.queries) as write:
        corpus = read(options.corpus, options)
        asking = read(options.queries, options, second=True) if options.queries else corpus
        search = simext.TextIndex(corpus.texts, **settings, **running(options))._search()
        queries = None
        if options.queries:
            queries = search.state.weights.count(asking.texts, options.jobs)[0]
        if options.groups:
            numbers, members = connected_groups(search, threshold, progress)
            shown = [corpus.ids, corpus.texts][: 1 + options.show_text]
            header = ["group", "id", "text"][: 1 + len(shown)]
            write.columns(header, [[numbers, *(_objects(cells)[members] for cells in shown)]])
        else:
            sides = [asking.ids, corpus.ids, asking.texts, corpus.texts]
            shown = sides[: 2 + 2 * options.show_text]
            header = ["id", "match", "score", "text", "match_text"][: 1 + len(shown)]
            found = _matches(search, queries, options.k, threshold, progress)
            write.columns(header, _columns(found, *map(_objects, shown)))
    tell_read(options, corpus, search.state.n_empty)
    if queries is not None:
        tell_read(options, asking, int(np.count_nonzero(np.diff(queries.indptr) == 0)))


def _matches(
    search: Search, queries: Matrix | None, k: int | None, threshold: float | None, progress: bool
) -> Iterator[Matches]:
    from simext._index.listing import Nearest, in_batches

    nearest = Nearest(search, USUAL_K if k is None else k)

    def find(batch: range) -> Matches:
        asked = batch if queries is None else queries.slice(batch.start, batch.stop)
        if k is None and threshold is not None:
            rows, ids, scores = search.join(asked, threshold, older=False)
            return rows if queries is None else rows + batch.start, ids, scores
        rows, ids, scores = nearest(asked)
        kept = slice(None) if threshold is None else search.state.measure.reaches(scores, threshold)
        return rows[kept] + batch.start, ids[kept], scores[kept]

    return in_batches(find, len(search.state) if queries is None else queries.shape[0], progress)


def _columns(found: Iterator[Matches], *sides: Array) -> Iterator[list[Array]]:
    """`sides` are the queries' and the corpus's cells in turn. The score follows the ids."""
    for rows, ids, scores in found:
        cells = [side[(rows, ids)[number % 2]] for number, side in enumerate(sides)]
        yield [*cells[:2], scores.round(6), *cells[2:]]


def _objects(cells: Sequence[Any]) -> Array:
    return np.array(cells, object)
