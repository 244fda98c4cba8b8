"""Writes the table of accuracy and calibration in docs/classifying.md. Needs SIMEXT_CORPORA."""

import os
from pathlib import Path

import numpy as np
from pages import fill
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tabulate import tabulate

import simext

CORPORA = {
    "r8": "R8",
    "webkb": "WebKB",
    "bbc": "BBC",
    "20ng": "20NG",
    "mr": "MR",
    "banking77": "Banking77",
}
N_BINS = 15


def split(corpus):
    """(texts, labels) to train on and to test on: the corpus's own split, or else 70/30."""
    texts, labels = np.array(corpus.texts, object), np.array(corpus.labels)
    if corpus.splits:
        parts = (np.array(corpus.splits) == part for part in ("train", "test"))
    else:
        parts = train_test_split(
            np.arange(len(texts)), test_size=0.3, random_state=42, stratify=labels
        )
    return [(texts[part].tolist(), labels[part]) for part in parts]


def usual_pipeline(longest=1):
    return make_pipeline(
        TfidfVectorizer(sublinear_tf=True, ngram_range=(1, longest)), LinearSVC(random_state=0)
    )


def calibration_error(probabilities, truth):
    """The mean gap between confidence and accuracy, over bins of confidence of equal width."""
    confidences, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bins = np.minimum(confidences * N_BINS, N_BINS - 1).astype(int)
    return abs(np.bincount(bins, confidences - right)).sum() / len(truth)


def scores(corpus):
    train, test = split(corpus)
    ours = simext.TextClassifier().fit(*train)
    others = {
        "scikit-learn's pipeline": usual_pipeline(),
        "the same with word pairs": usual_pipeline(2),
        "`KernelClassifier`": make_pipeline(simext.TextVectorizer(), simext.KernelClassifier()),
        "`KNeighborsClassifier`": make_pipeline(
            simext.TextVectorizer(), simext.KNeighborsClassifier()
        ),
    }
    probabilities, truth = ours.predict_proba(test[0]), ours.classes_.searchsorted(test[1])
    return {
        "`TextClassifier`": np.mean(probabilities.argmax(axis=1) == truth),
        **{name: model.fit(*train).score(*test) for name, model in others.items()},
        "`TextClassifier`'s calibration error": calibration_error(probabilities, truth),
    }


if __name__ == "__main__":
    folder = Path(os.environ["SIMEXT_CORPORA"])
    columns = [scores(simext.read_corpus(folder / f"{name}.jsonl.gz")) for name in CORPORA]
    lines = {name: [column[name] for column in columns] for name in columns[0]}
    rows = [
        [name, *(f"{value:.3f}".lstrip("0") for value in (*values, np.mean(values)))]
        for name, values in lines.items()
    ]
    table = tabulate(rows, ["", *CORPORA.values(), "mean"], "github", disable_numparse=True)
    fill("classifying.md", "quality", table)
    print(table)
