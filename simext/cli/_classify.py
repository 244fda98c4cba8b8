"""Learn from labelled texts, and label new ones. Writes id, label and confidence."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from simext._base.archive import is_archive
from simext._base.labels import encode_labels
from simext._matrix import as_matrix
from simext._search.votes import NOBODY, WEIGHTS, Voters, choose_k, elect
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

BATCH = 20_000
N_REASONS = 5
# Lists with an entry for each new text: "label", "confidence", "known" and any reasons.
Columns = dict[str, list[Any]]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "train", metavar="TRAIN", help=f"a saved model, or labelled texts: {CORPUS_HELP}"
    )
    # With nargs="?", argparse would miss a NEW that comes after an option.
    parser.add_argument(
        "new",
        metavar="NEW",
        help="the texts to label, which --save can do without; any labels of theirs give a score",
    ).required = False
    parser.add_argument("--save", metavar="MODEL", help="write the model, to use as TRAIN later")
    parser.add_argument(
        "--explain",
        action="store_true",
        help="add the terms and the training texts that did most for each label",
    )
    parser.add_argument(
        "--min-confidence",
        type=float,
        default=0,
        metavar="P",
        help="leave the label blank below this confidence, from 0 to 1",
    )
    vote = parser.add_argument_group(
        "a vote of the nearest texts",
        "takes the model's place if --k, --weights, --measure or --weighting is given",
    )
    vote.add_argument(
        "-k",
        "--k",
        type=int,
        help="neighbours; default: the square root of the training texts, up to 30",
    )
    vote.add_argument("--weights", choices=WEIGHTS, help="of the votes; default: rank")
    add_model_options(parser)


def run(options: Namespace) -> None:
    saved = is_archive(options.train)
    voting = any([options.k is not None, options.weights, {"measure", "weighting"} & options.given])
    _check(options, saved, voting)
    with records(options, options.train, options.new, options.save) as write:
        train = None if saved else read(options.train, options)
        new = read(options.new, options, second=True) if options.new else None
        classifier = Vote(train, options) if train and voting else Machine(train, options)
        if new is not None:
            found = classifier.label(new.texts)
            n_unknown = found.pop("known").count(False)
            found["confidence"] = np.round(found["confidence"], 4).tolist()
            found["label"] = [
                label if confidence >= options.min_confidence else None
                for label, confidence in zip(found["label"], found["confidence"], strict=True)
            ]
            write.columns(["id", *found], [[new.ids, *found.values()]])
    if train is not None:
        tell_read(options, train, classifier.n_without_terms)
    if new is not None:
        tell_read(options, new, None)
        if n_unknown:
            tell(options, f"{n_unknown:,} have no term of TRAIN's, and get its commonest label")
        if n_blank := found["label"].count(None):
            tell(options, f"{n_blank:,} are below --min-confidence, and get no label")
        if new.labels:
            tell(options, _scores(found["label"], new.labels, classifier.classes.tolist()))


def _check(options: Namespace, saved: bool, voting: bool) -> None:
    if not (options.new or options.save):
        raise ValueError("give NEW, the texts to label, or --save MODEL")
    if not options.new and options.output != "-":
        raise ValueError("--output needs NEW, the texts to label")
    if not 0 <= options.min_confidence <= 1:
        raise ValueError(f"--min-confidence must be from 0 to 1, not {options.min_confidence:g}")
    if saved and (voting or options.given or options.save):
        raise ValueError(
            f"{options.train} is a saved model, so it takes no --save and no options for terms or "
            "votes; give the labelled texts to train another"
        )
    if voting and (options.save or options.explain):
        raise ValueError(
            "--save and --explain are not for a vote; leave out --k, --weights, --measure and "
            "--weighting"
        )
    for given in filter(None, (options.train, options.new)):
        if options.save and lies_in(options.save, given):
            raise ValueError(f"--save would write over or into {given}; choose another file")


class Machine:
    """TextClassifier, trained on the corpus or else loaded."""

    def __init__(self, train: Corpus | None, options: Namespace) -> None:
        from simext.text._classifier import TextModel

        if train is None:
            model, _ = TextModel.load(options.train)
        else:
            labels = np.array(train.required_labels(options.train), object)
            model = TextModel.train(train.texts, labels, analysis(options), **running(options))
            model.ids = [train.ids[position] for position in model.positions.tolist()]
        if options.save:
            model.save(options.save, {})
        self.model, self.options = model, options
        self.classes, self.n_without_terms = model.classes, model.n_without_terms

    def label(self, texts: list[str]) -> Columns:
        from simext.text._explain import explain

        model, reasons = self.model, []
        found: Columns = {"label": [], "confidence": [], "known": []}
        for answers in model.answers(texts, **running(self.options)):
            found["label"] += self.classes[answers.labels].tolist()
            found["confidence"] += answers.confidences.tolist()
            found["known"] += answers.known.tolist()
            if self.options.explain:
                reasons += explain(model, answers, N_REASONS, self.options.jobs)
        if self.options.explain:
            positions = model.positions.tolist()
            ids = dict(zip(positions, model.ids or map(str, positions), strict=True))
            examples = [one["examples"] for one in reasons]
            found["terms"] = ["; ".join(term for term, _ in one["terms"]) for one in reasons]
            found["example_ids"] = ["; ".join(ids[one[0]] for one in some) for some in examples]
            found["example"] = [some[0][1] if some else "" for some in examples]
        return found


class Vote:
    """TextVectorizer and KNeighborsClassifier."""

    def __init__(self, train: Corpus, options: Namespace) -> None:
        from simext.text._vectorizer import Vectorizer

        labels = np.array(train.required_labels(options.train), object)
        self.options, (self.classes, self.labels) = options, encode_labels(labels)
        self.vectorizer = Vectorizer(options.weighting, **analysis(options), **running(options))
        rows = as_matrix(self.vectorizer.fit_transform(train.texts, labels))
        self.voters = Voters.of(rows, options.measure, options.jobs)
        self.k = choose_k("auto" if options.k is None else options.k, len(self.voters.rows), "--k")
        self.n_without_terms = len(train) - len(self.voters.rows)

    def label(self, texts: list[str]) -> Columns:
        found: Columns = {"label": [], "confidence": [], "known": []}
        for begin in range(0, len(texts), BATCH):
            queries = as_matrix(self.vectorizer.transform(texts[begin : begin + BATCH]))
            neighbors = self.voters.search(queries, self.k, **running(self.options)).indices
            winners, shares = elect(neighbors, self.labels, self.options.weights or "rank")
            found["label"] += self.classes[winners].tolist()
            found["confidence"] += shares.tolist()
            found["known"] += (neighbors != NOBODY).any(axis=1).tolist()
        return found


def _scores(guesses: list[Any], labels: list[str | None], classes: list[Any]) -> str:
    """Accuracy where a label was given, then each class's precision and recall."""
    from simext.corpus import label_key

    names = {label_key(str(name)): str(name) for name in classes}
    truths = {label: names.get(label_key(label), label) for label in set(labels) if label}
    if set(truths.values()).isdisjoint(names.values()):
        return (
            f"no accuracy: NEW's labels, such as {min(truths)!r}, are not TRAIN's, such as "
            f"{classes[0]!r}"
        )
    pairs = [(guess, truths[label]) for guess, label in zip(guesses, labels, strict=True) if label]
    actual = Counter(truth for _, truth in pairs)
    given = Counter(str(guess) for guess, _ in pairs if guess is not None)
    right = Counter(truth for guess, truth in pairs if guess is not None and str(guess) == truth)

    def share(part: int, whole: int) -> str:
        return f"{part / whole:.4f}" if whole else "-"

    lines = ["precision  recall    texts  label"]
    for name in sorted(actual | given):
        precision, recall = share(right[name], given[name]), share(right[name], actual[name])
        shown = "".join(filter(str.isprintable, name))
        lines.append(f"{precision:>9}  {recall:>6}  {actual[name]:7,}  {shown}")
    which = " that got a label" * (given.total() < len(pairs))
    accuracy = share(right.total(), given.total())
    return "\n".join([*lines, f"accuracy {accuracy} on {given.total():,} labelled texts{which}"])
