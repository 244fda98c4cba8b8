"""Label new texts by their nearest labelled ones. Writes id, label and confidence."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import numpy as np

from simext._base.labels import encode_labels
from simext._matrix import as_matrix
from simext._search.votes import NOBODY, WEIGHTS, Voters, choose_k, elect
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
        classes, codes = encode_labels(labels)
        voters = Voters.of(as_matrix(rows), options.measure, options.jobs)
        k = choose_k("auto" if options.k is None else options.k, len(voters.rows), "--k")
        predicted, confidences, n_unknown = [], [], 0
        for begin in range(0, len(new), BATCH):
            queries = as_matrix(vectorizer.transform(new.texts[begin : begin + BATCH]))
            neighbors = voters.search(queries, k, **running(options)).indices
            n_unknown += (neighbors == NOBODY).all(axis=1).sum()
            winners, shares = elect(neighbors, codes, options.weights)
            predicted += classes[winners].tolist()
            confidences += shares.round(4).tolist()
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
