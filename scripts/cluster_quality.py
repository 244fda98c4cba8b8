"""Writes the table of docs/clustering.md. Needs SIMEXT_CORPORA, and sib-clustering."""

import contextlib
import io
import os
import tempfile
from functools import cache, partial

import numpy as np
from pages import fill
from sib import SIB
from sklearn import cluster
from sklearn.feature_extraction.text import CountVectorizer
from tabulate import tabulate

import simext
from simext.cli import main

CORPORA = {"r8": "R8", "webkb": "WebKB", "bbc": "BBC", "20ng": "20NG", "banking77": "Banking77"}
SEEDS = range(5)


def path(name):
    return f"{os.environ['SIMEXT_CORPORA']}/{name}.jsonl.gz"


@cache
def read(name):
    return simext.read_corpus(path(name))


@cache
def rows(name):
    return simext.TextVectorizer().fit_transform(read(name).texts)


def command(name, k, seed):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        file = f"{folder}/clusters.csv"
        assert main(["cluster", path(name), "--k", str(k), "--seed", str(seed), "-o", file]) == 0
        return np.loadtxt(file, int, comments=None, delimiter=",", skiprows=1, usecols=-1)


def estimator(model, name, k, seed, **options):
    return model(k, random_state=seed, **options).fit_predict(rows(name))


def sib(name, k, seed):
    counts = CountVectorizer(stop_words="english", min_df=2, max_df=0.5).fit_transform(
        read(name).texts
    )
    return SIB(k, n_init=4, n_jobs=1, random_state=seed).fit(counts).labels_


WAYS = {
    "`simext cluster --k`": (command, SEEDS),
    "`simext cluster`": (lambda name, _, seed: command(name, "auto", seed), SEEDS),
    "`KMeans`": (partial(estimator, simext.KMeans), SEEDS),
    "`KMeans`, `bottleneck=True`": (partial(estimator, simext.KMeans, bottleneck=True), SEEDS),
    '`KMeans`, `init="k-means++"`': (partial(estimator, simext.KMeans, init="k-means++"), SEEDS),
    "sib-clustering, 4 starts, one seed": (sib, [0]),
    "scikit-learn's `KMeans`": (partial(estimator, cluster.KMeans), SEEDS),
}


def table():
    classes, lines = {name: len(set(read(name).labels)) for name in CORPORA}, []
    for title, (way, seeds) in WAYS.items():
        runs = {name: [way(name, k, seed) for seed in seeds] for name, k in classes.items()}
        scores = [
            np.mean([simext.metrics.nmi(read(name).labels, labels) for labels in runs[name]])
            for name in CORPORA
        ]
        lines.append([title, *(f"{score:.3f}"[1:] for score in [*scores, np.mean(scores)])])
        if title == "`simext cluster`":
            found = {name: np.mean([one.max() + 1 for one in runs[name]]) for name in CORPORA}
            counts = (f"{found[name]:.0f} / {k}" for name, k in classes.items())
            lines.append(["its clusters / classes", *counts, ""])
    return tabulate(lines, ["NMI", *CORPORA.values(), "mean"], "github", disable_numparse=True)


if __name__ == "__main__":
    fill("clustering.md", "quality", table())
