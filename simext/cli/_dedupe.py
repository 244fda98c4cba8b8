"""Write a corpus again without its copies and near-copies."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, compress
from typing import TYPE_CHECKING, Any

import numpy as np

from simext.cli._options import (
    CORPUS_HELP,
    add_measure_options,
    add_text_options,
    analysis,
    kept_records,
    records,
    running,
    stream,
    tell,
    tell_read,
)

if TYPE_CHECKING:
    from simext.corpus import Source
    from simext.text._dedupe import Duplicates


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help=CORPUS_HELP)
    parser.add_argument(
        "--against",
        metavar="OTHER",
        help="drop only the texts that are close to one in this corpus",
    )
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="CLEAN",
        help="the kept records, in the corpus's own format; gzipped if it ends in .gz; "
        "default: standard output",
    )
    parser.add_argument(
        "--removed",
        metavar="FILE",
        help="list each dropped text with its original and score, as CSV, TSV or JSON Lines",
    )
    parser.add_argument(
        "--threshold", type=float, help="drop a text this close to a kept one; default: 0.8"
    )
    add_measure_options(parser, measure="jaccard")
    add_text_options(parser, ngrams="3", stop_words="none")


def run(options: Namespace) -> None:
    from simext.text._dedupe import Dedupe

    job = Dedupe.of(
        options.threshold, options.measure, options.weighting, analysis(options), **running(options)
    )
    if options.removed == options.output == "-":
        raise ValueError("the kept records and --removed cannot both go to standard output")
    source = stream(options.corpus, options)
    other = stream(options.against, options, second=True) if options.against else None
    with ExitStack() as outputs:
        write = outputs.enter_context(kept_records(options, source, options.against))
        if options.removed:
            taken = options.corpus, options.against, options.output
            listing = outputs.enter_context(records(options, *taken, path=options.removed))
        found, n_without_terms = job.run(_texts(source), None if other is None else _texts(other))
        if options.removed:
            header = ["id", "original", "score", "text", "original_text"]
            listing.columns(header, _removed(source, source if other is None else other, found))
        write(found.keep)
    # Standard output is the person's only if no records went there.
    told = Namespace(output="-") if options.removed == "-" else options
    for corpus, n in zip((source, other), n_without_terms, strict=True):
        if corpus is not None:
            tell_read(told, corpus, n)
    n_kept, kind = int(found.keep.sum()), "a kept text" if other is None else "the other corpus"
    tell(
        told,
        f"kept {n_kept:,}; dropped {len(source) - n_kept:,} that reach {job.repeats.threshold:g} "
        f"under {job.repeats.measure} with {kind}",
    )


def _texts(source: Source) -> Iterator[str]:
    return chain.from_iterable(source.texts())


def _removed(source: Source, other: Source, found: Duplicates) -> Iterator[list[Any]]:
    """Batches of columns. Of all the texts, only the originals are held."""
    wanted = np.unique(found.original[~found.keep])
    is_wanted = np.isin(np.arange(len(other)), wanted).tolist()
    originals = np.array(list(compress(_texts(other), is_wanted)), object)
    ids = np.array(source.ids(), object)
    other_ids = ids if other is source else np.array(other.ids(), object)
    first = 0
    for texts in source.texts():
        places = np.flatnonzero(~found.keep[first : first + len(texts)])
        rows, first = places + first, first + len(texts)
        original = found.original[rows]
        yield [
            ids[rows],
            other_ids[original],
            found.scores[rows],
            np.array(texts, object)[places],
            originals[wanted.searchsorted(original)],
        ]
