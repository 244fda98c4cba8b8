"""Group texts by topic. Writes each one's cluster, and describes the clusters."""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import nullcontext
from typing import TYPE_CHECKING

import numpy as np

from simext._base.checks import check_k
from simext._matrix import Array, Matrix
from simext._measures import Measure, as_measure
from simext.cli._options import (
    CORPUS_HELP,
    add_model_options,
    analysis,
    output,
    read,
    records,
    running,
    tell,
    tell_read,
)

if TYPE_CHECKING:
    from simext.corpus import Corpus


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help=CORPUS_HELP)
    parser.add_argument(
        "-k", "--k", type=count, metavar="N", help="the number of clusters; default: auto"
    )
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--report", metavar="FILE.html", help="also write a map of the clusters")
    parser.add_argument(
        "--bottleneck",
        action=BooleanOptionalAction,
        help="end with information bottleneck moves; default: unless --measure is given",
    )
    add_model_options(parser)


def count(text: str) -> int | None:
    return None if text == "auto" else int(text)


def run(options: Namespace) -> None:
    from simext.cli._cluster_report import opening, report
    from simext.text._analyzer import Analyzer
    from simext.text._clusters import summarize
    from simext.text._topics import find_languages, stop_words_for, topic_rows

    if options.k is not None:
        check_k(options.k, "--k")
    measure, terms = as_measure(options.measure), analysis(options)
    others = [options.corpus, options.output if options.output != "-" else None]
    with (
        output(options.report, others) if options.report else nullcontext() as page,
        records(options, options.corpus) as write,
    ):
        corpus = read(options.corpus, options)
        languages = [] if "stop_words" in terms else find_languages(corpus.texts)
        analyzer = Analyzer(**stop_words_for(languages) | terms)
        rows, vocabulary = topic_rows(corpus.texts, analyzer, options.weighting, **running(options))
        measure, filled = measure.fitted(rows), np.flatnonzero(np.diff(rows.indptr))
        labels = _cluster(rows, filled, measure, options)
        summaries = list(summarize(rows, vocabulary, labels, measure, options.jobs))
        if page:
            page.write(report(corpus, rows, labels, summaries, measure, options.seed, options.jobs))
        write.columns(["id", "cluster"], [[corpus.ids, labels]])

    tell_read(options, corpus, len(corpus) - len(filled))
    if len(filled) < len(corpus):
        tell(options, "texts with no terms are in cluster 0, the largest")
    if languages and not analyzer.by_characters:
        tell(options, f"stop words: {', '.join(languages)}")
    if options.k is None:
        tell(options, f"found {len(summaries)} cluster{'s' * (len(summaries) > 1)}; --k sets that")
    for cluster, (telling, members) in enumerate(summaries):
        tell(options, f"cluster {cluster}: {len(members):,} text{'s' * (len(members) > 1)}")
        tell(options, f"  terms:   {opening(', '.join(telling), 400)}")
        central = f"{opening(str(corpus.ids[members[0]]), 200)}: "
        tell(options, f"  central: {central}{opening(corpus.texts[members[0]], 80)}")
    if corpus.labels and any(label is not None for label in corpus.labels):
        tell(options, f"against the labels: {_agreement(corpus, labels)}")


def _cluster(rows: Matrix, filled: Array, measure: Measure, options: Namespace) -> Array:
    """Numbered by size, so that a text with no terms is in the largest, as it is in `classify`."""
    from simext._kmeans.fit import Settings, fit, warn_of_empty_clusters

    if not len(filled):
        raise ValueError("no text has any term; they may hold only stop words or short words")
    if (options.k or 0) > len(filled):
        which = " with any term" * (len(filled) < rows.shape[0])
        raise ValueError(f"--k is {options.k}, but there are only {len(filled):,} texts{which}")
    # The moves would undo the choice of a measure.
    moves = "measure" not in options.given if options.bottleneck is None else options.bottleneck
    settings = Settings(options.k or "auto", bottleneck=moves, **running(options))
    # Leaving out empty rows moves no values.
    some = rows._replace(
        indptr=np.append(rows.indptr[filled], rows.indptr[-1]), shape=(len(filled), rows.shape[1])
    )
    found = fit(some, measure, settings, np.random.RandomState(options.seed))
    warn_of_empty_clusters(found.sizes, measure, UserWarning)
    labels = np.zeros(rows.shape[0], np.int64)
    labels[filled] = np.argsort(np.argsort(-found.sizes, kind="stable"))[found.labels]
    return labels


def _agreement(corpus: Corpus, labels: Array) -> str:
    from simext.metrics import clustering_scores

    classes = np.array(corpus.labels, object)
    known = np.flatnonzero([label is not None for label in classes])
    scores = clustering_scores(classes[known].astype(str), labels[known])
    return ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
