"""Splitting a corpus for cross-validation, so that no text is tested on a copy of itself."""

from __future__ import annotations

import string
import unicodedata
import warnings
from typing import NamedTuple

import numpy as np

from simext._matrix import Array
from simext.study._cells import Labelled
from simext.study._plan import Plan
from simext.study._verdict import listed

PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


class Folds(NamedTuple):
    groups: Array  # copies share a number
    splits: list[tuple[Array, Array]]  # training and test texts
    notes: list[str]

    @property
    def n_copies(self) -> int:
        return len(self.groups) - int(self.groups.max()) - 1


def _wording(text: str) -> bytes:
    """The same for texts that differ only in case, spacing and ASCII punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold().encode(errors="replace")
    return b" ".join(folded.translate(PUNCTUATION).split()) or folded.strip()


def split(corpus: Labelled, plan: Plan) -> Folds:
    from sklearn.model_selection import StratifiedKFold

    numbers: dict[bytes, int] = {}
    wordings = map(_wording, map(str, corpus.texts))  # the analyzer reports what is not a string
    groups = np.array([numbers.setdefault(wording, len(numbers)) for wording in wordings])
    labels = corpus.labels[np.unique(groups, return_index=True)[1]]
    sizes, notes = np.bincount(labels), []
    if sizes.max() < 2:
        raise ValueError(
            f"every class of {corpus.name}, such as {corpus.classes[0]!r}, has only one document"
            + ", copies aside" * (len(labels) < len(groups))
        )
    if n_copies := len(groups) - len(labels):
        said = "1 text is a copy" if n_copies == 1 else f"{n_copies:,} texts are copies"
        notes.append(
            f"In {corpus.name}, {said} of another. Copies stay in one fold, and count once as "
            "evidence."
        )
    distinct = np.unique(corpus.labels * len(labels) + groups) // len(labels)
    if lone := [repr(corpus.classes[i]) for i in np.flatnonzero(np.bincount(distinct) == 1)]:
        names = listed(lone if len(lone) < 6 else [*lone[:4], f"{len(lone) - 4:,} more"])
        notes.append(
            f"In {corpus.name}, a class with one document can never be predicted: {names}."
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splitter = StratifiedKFold(
            min(plan.folds or 0, sizes.max()), shuffle=True, random_state=plan.random_state
        )
        tested = [np.isin(groups, test) for _, test in splitter.split(labels, labels)]
    return Folds(groups, [(np.flatnonzero(~one), np.flatnonzero(one)) for one in tested], notes)
