"""Label new texts by their nearest labelled ones. Writes id, label and confidence."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import numpy as np

import simext
from simext._search.votes import WEIGHTS, choose_k, final_votes, vote_shares
from simext.cli._options import (
    CORPUS_HELP,
    add_model_options,
    analysis,
    read,
    records,
    running,
    tell,
)

BATCH = 20_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("train", metavar="TRAIN", help=f"labelled texts: {CORPUS_HELP}")
    parser.add_argument(
        "new", metavar="NEW", help="the texts to label; if they have labels, accuracy is reported"
    )
    parser.add_argument(
        "-k",
        "--k",
        type=int,
        help="neighbours; default: the square root of the training texts, up to 30",
    )
    parser.add_argument(
        "--weights", choices=WEIGHTS, default="rank", help="of the votes; default: rank"
    )
    add_model_options(parser)


def run(options: Namespace) -> None:
    from simext.text._vectorizer import Vectorizer

    with records(options, options.train, options.new) as write:
        train, new = read(options.train, options), read(options.new, options, second=True)
        labels = np.array(train.required_labels(options.train), object)
        vectorizer = Vectorizer(options.weighting, **analysis(options), **running(options))
        rows = vectorizer.fit_transform(train.texts, labels)
        filled = np.diff(rows.indptr) > 0  # a text with no terms is nobody's neighbour
        classes, codes = np.unique(labels[filled], return_inverse=True)
        index = simext.Index(rows[filled], options.measure, n_jobs=options.jobs)
        k = choose_k("auto" if options.k is None else options.k, len(index), "--k")
        predicted, confidences, n_unknown = [], [], 0
        for begin in range(0, len(new), BATCH):
            queries = vectorizer.transform(new.texts[begin : begin + BATCH])
            found = index.top_k(queries, k, **running(options))
            unknown = np.diff(queries.indptr) == 0
            found.scores[unknown] = -index.measure.sign * np.inf  # so that nobody votes
            n_unknown += unknown.sum()
            for winners, votes in final_votes(index, codes, found, options.weights):
                predicted += classes[winners].tolist()
                confidences += vote_shares(winners, votes, codes).max(axis=1).round(4).tolist()
        write(["id", "label", "confidence"], zip(new.ids, predicted, confidences, strict=True))
    if n_unknown:
        tell(options, f"{n_unknown:,} texts have no term of TRAIN's, and get its commonest label")
    if new.labels and set(new.labels).isdisjoint(classes):
        example = next(filter(None, new.labels))
        tell(
            options,
            f"no accuracy: NEW's labels, such as {example!r}, are not TRAIN's, such as "
            f"{classes[0]!r}",
        )
    elif new.labels:
        right = [
            guess == label for guess, label in zip(predicted, new.labels, strict=True) if label
        ]
        tell(options, f"accuracy {np.mean(right):.4f} on {len(right):,} labelled texts")
