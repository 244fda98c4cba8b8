"""Classifying, from raw text to labels."""

from functools import partial

import numpy as np
from harness import THREADS, Case
from score_classifiers import CORPORA, split, usual_pipeline
from sklearn.base import clone
from sklearn.svm import LinearSVC
from workloads import corpus, tfidf

import simext

OURS = simext.TextClassifier(n_jobs=THREADS)


def predictions(model, parts):
    return [clone(model).fit(*train).predict(test[0]) for train, test in parts]


def classifying():
    """Fitting on raw text and predicting, with calibration on our side alone"""
    parts = {title: [split(corpus(name))] for name, title in CORPORA.items()}
    parts["all six"] = [part for (part,) in parts.values()]
    for title, longest in [*((title, 1) for title in parts), ("all six", 2)]:
        peer = "scikit-learn" + ", with pairs" * (longest > 1)
        yield Case(
            title + ", peer with pairs" * (longest > 1),
            partial(predictions, OURS, parts[title]),
            {peer: partial(predictions, usual_pipeline(longest), parts[title])},
        )


def classifying_growth():
    """TextClassifier on ten times the texts"""
    for name in ("20ng", "banking77"):
        texts, labels = np.array(corpus(name).texts, object), np.array(corpus(name).labels)
        order = np.random.default_rng(0).permutation(len(texts))
        whole, tenth = (
            [[(texts[some].tolist(), labels[some]) for some in np.split(order[:n], [n * 7 // 10])]]
            for n in (len(texts), len(texts) // 10)
        )
        yield Case(
            CORPORA[name],
            partial(predictions, OURS, whole),
            {"a tenth of it, 10 times": partial(predictions, OURS, tenth * 10)},
        )


def kernel_machines():
    """KernelClassifier on the same rows, to the same tolerance"""
    for name in ("r8", "20ng", "banking77"):
        parts = [[(tfidf(name), corpus(name).labels)] * 2]
        yield Case(
            CORPORA[name],
            partial(predictions, simext.KernelClassifier(n_jobs=THREADS), parts),
            {"LinearSVC": partial(predictions, LinearSVC(tol=1e-3), parts)},
            lambda ours, theirs: np.mean(ours[0] == theirs[0]) > 0.999,
        )
