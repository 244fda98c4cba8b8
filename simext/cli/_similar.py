"""List each text's nearest texts, every close pair, or groups of near-duplicates."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

import simext
from simext._base.threads import progress_bar
from simext._matrix import MAX_COLUMNS, Array
from simext.cli._options import CORPUS_HELP, add_model_options, analysis, read, records, running

if TYPE_CHECKING:
    from simext.corpus import Corpus

BATCH = 4096
USUAL_K = 10
GROUP_THRESHOLD = 0.8


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help=CORPUS_HELP)
    parser.add_argument("queries", nargs="?", metavar="QUERIES", help="default: the corpus itself")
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
        help=f"list the connected groups of those pairs; default threshold: {GROUP_THRESHOLD}",
    )
    parser.add_argument("--show-text", action="store_true", help="add the texts to the output")
    add_model_options(parser)


def run(options: Namespace) -> None:
    measure = simext.measure(options.measure)
    if options.groups and (options.queries or options.k is not None):
        raise ValueError("--groups works on one corpus, without QUERIES or --k")
    if options.groups and options.threshold is None:
        if not measure.higher_is_closer or measure.range[1] != 1:
            raise ValueError(f"--groups under {measure} needs a --threshold")
        options.threshold = GROUP_THRESHOLD
    if measure.higher_is_closer and (options.threshold or 0) > measure.range[1]:
        raise ValueError(
            f"--threshold is above {measure.range[1]:g}, the most that {measure} gives"
        )
    with records(options, options.corpus, options.queries) as write:
        corpus = read(options.corpus, options)
        queries = read(options.queries, options, second=True) if options.queries else corpus
        index = simext.TextIndex(
            corpus.texts,
            measure,
            weighting=options.weighting,
            **analysis(options),
            **running(options),
        )
        if options.groups:
            groups = simext.duplicate_groups(
                index.join(threshold=options.threshold, **running(options))
            )
            header = ["group", "id", "text"][: 2 + options.show_text]
            write(
                header,
                (
                    (number, corpus.ids[i], corpus.texts[i])[: len(header)]
                    for number, group in enumerate(groups)
                    for i in group
                ),
            )
        else:
            header = ["id", "match", "score", "text", "match_text"][: 3 + 2 * options.show_text]
            write(header, (row[: len(header)] for row in _matches(index, corpus, queries, options)))


def _matches(
    index: simext.TextIndex, corpus: Corpus, queries: Corpus, options: Namespace
) -> Iterator[tuple[Any, ...]]:
    with progress_bar(running(options)["progress"], len(queries), "texts") as advance:
        for begin in range(0, len(queries), BATCH):
            own = range(begin, min(begin + BATCH, len(queries)))
            batch = own if queries is corpus else queries.texts[own.start : own.stop]
            if options.threshold is not None and options.k is None:
                # Earlier batches have listed their pairs with this one.
                once = queries is corpus and index.measure.symmetric
                where = np.arange(len(corpus)) >= begin if once else None
                rows, columns, scores = index.join(batch, threshold=options.threshold, where=where)
                rows = rows if queries is corpus else rows + begin
            else:
                rows, columns, scores = _nearest(index, batch, options)
                rows += begin
            for i, j, score in zip(
                rows.tolist(), columns.tolist(), scores.round(6).tolist(), strict=True
            ):
                yield queries.ids[i], corpus.ids[j], score, queries.texts[i], corpus.texts[j]
            advance(len(own))


def _nearest(
    index: simext.TextIndex, batch: list[str] | range, options: Namespace
) -> tuple[Array, Array, Array]:
    ids, scores = index.top_k(batch, USUAL_K if options.k is None else options.k)
    measure = index.measure
    # Where the score alone tells that nothing is shared, the texts need not be looked at.
    by_score = not measure.reads_width and measure.no_overlap_score(MAX_COLUMNS) is not None
    wanted = (
        measure.is_evidence(scores, MAX_COLUMNS) if by_score else index.shares_terms(batch, ids)
    )
    if options.threshold is not None:
        wanted &= measure.reaches(scores, options.threshold)
    return np.nonzero(wanted)[0], ids[wanted], scores[wanted]
