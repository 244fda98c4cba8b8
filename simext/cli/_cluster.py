"""Group texts by k-means. Writes each one's cluster, and describes the clusters."""

from __future__ import annotations

import textwrap
from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np
from scipy import sparse

import simext
from simext._matrix import Array
from simext.cli._options import (
    CORPUS_HELP,
    add_model_options,
    analysis,
    read,
    records,
    running,
    tell,
)

TELLING_TERMS = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help=CORPUS_HELP)
    parser.add_argument(
        "-k", "--k", type=int, required=True, metavar="N", help="the number of clusters"
    )
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    add_model_options(parser)


def telling_terms(rows: Any, everywhere: Array) -> Array:
    """The columns whose mean weight in these rows is furthest above that in the whole corpus."""
    means = sparse.csr_array(np.full((1, rows.shape[0]), 1 / rows.shape[0])) @ rows
    means.sort_indices()
    lift = means.data - everywhere[means.indices]
    return means.indices[np.argsort(-lift, kind="stable")[:TELLING_TERMS]]


def run(options: Namespace) -> None:
    with records(options, options.corpus) as write:
        corpus = read(options.corpus, options)
        vectorizer = simext.TextVectorizer(
            options.weighting, **analysis(options), **running(options)
        )
        rows = vectorizer.fit_transform(corpus.texts)
        if options.k > len(corpus):
            raise ValueError(f"--k is {options.k}, but there are only {len(corpus)} texts")
        model = simext.KMeans(
            options.k, options.measure, random_state=options.seed, **running(options)
        ).fit(rows)
        write(["id", "cluster"], zip(corpus.ids, model.labels_.tolist(), strict=True))

    terms, everywhere = vectorizer.get_feature_names_out(), np.asarray(rows.mean(axis=0)).ravel()
    for cluster in np.unique(model.labels_):
        members = np.flatnonzero(model.labels_ == cluster)
        scores = simext.pairwise(
            rows[members], model.centres_[[cluster]], model.measure_, n_jobs=options.jobs
        )
        central = members[np.argmax(model.measure_.sign * scores)]
        opening = "".join(
            filter(
                str.isprintable,
                textwrap.shorten(corpus.texts[central][:400], 80, placeholder=" ..."),
            )
        )
        tell(options, f"cluster {cluster}: {len(members):,} texts")
        tell(options, f"  terms:   {', '.join(terms[telling_terms(rows[members], everywhere)])}")
        tell(options, f"  central: {corpus.ids[central]}: {opening}")
    if corpus.labels:
        labelled = np.flatnonzero([label is not None for label in corpus.labels])
        results = simext.metrics.clustering_scores(
            np.array(corpus.labels)[labelled].astype(str), model.labels_[labelled]
        )
        tell(
            options,
            "against the labels: "
            + ", ".join(f"{name} {value:.3f}" for name, value in results.items()),
        )
