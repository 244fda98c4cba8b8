"""Writes the tables of docs/papers.md and docs/classifying.md. Needs SIMEXT_CORPORA."""

import os
from functools import cache

import numpy as np
import pandas as pd
import paper_figures
from pages import fill
from sklearn import cluster
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from tabulate import tabulate

import simext

CLASSES = {"r8": 8, "webkb": 4}


@cache
def read(name):
    return simext.read_corpus(f"{os.environ['SIMEXT_CORPORA']}/{name}.jsonl.gz")


def means(corpus, keys, metric="accuracy", **options):
    return (
        pd.DataFrame(simext.compare(corpus, **options).scores)
        .groupby(keys, sort=False)[metric]
        .mean()
    )


def knn_accuracy(corpus, weighting):
    """On the corpus's own split, or else a stratified 70/30 one."""
    texts, labels = np.array(corpus.texts, object), np.array(corpus.labels)
    if corpus.splits:
        train, test = (np.array(corpus.splits) == part for part in ("train", "test"))
    else:
        train, test = train_test_split(
            np.arange(len(texts)), test_size=0.3, random_state=42, stratify=labels
        )
    model = make_pipeline(simext.TextVectorizer(weighting), simext.KNeighborsClassifier())
    return model.fit(texts[train], labels[train]).score(texts[test], labels[test])


def kmeans_nmi(corpus, X, model, *arguments):
    runs = (
        model(len(set(corpus.labels)), *arguments, random_state=seed).fit_predict(X)
        for seed in range(5)
    )
    return np.mean([simext.metrics.nmi(corpus.labels, clusters) for clusters in runs])


def both(*values):
    return " / ".join(f"{value:.3f}".lstrip("0") for value in values)


def blab():
    ours = {name: means(read(name), ["measure", "features"], protocol="blab") for name in CLASSES}
    rows = [
        [
            name,
            measure,
            *(
                both(ours[name][measure, n], value)
                for n, value in zip(paper_figures.FEATURES, printed, strict=True)
            ),
        ]
        for (name, measure), printed in paper_figures.BLAB.items()
    ]
    return rows, ["corpus", "measure", *paper_figures.FEATURES]


def stb():
    ours = {name: means(read(name), "measure", protocol="stb", features="all") for name in CLASSES}
    rows = [
        [name, *(both(ours[name][m], value) for m, value in theirs.items())]
        for name, theirs in paper_figures.STB.items()
    ]
    return rows, ["corpus", *paper_figures.STB["r8"]]


def clustering():
    rows = []
    for protocol in ("blab", "stb"):
        ours = [
            means(
                read(name), ["measure", "centre"], "purity", protocol=protocol, task="cluster", k=k
            )
            for name, k in CLASSES.items()
        ]
        for measure in ours[0].index.unique("measure"):
            rows.append(
                [
                    protocol,
                    measure,
                    *(both(one[measure, "mean"], one[measure, "ours"]) for one in ours),
                ]
            )
    return rows, ["protocol", "measure", *CLASSES]


def synonym():
    ours, printed = (
        means(read("bbc"), ["measure", "steps"], protocol="synonym"),
        paper_figures.SYNONYM,
    )
    steps = ours.index.unique("steps")
    rows = [
        [
            m,
            *(
                both(ours[m, s]) + (f" ({both(printed[m, s])})" if (m, s) in printed else "")
                for s in steps
            ),
        ]
        for m in ours.index.unique("measure")
    ]
    return rows, ["measure", *steps]


def quality():
    rows = []
    for name in ("r8", "webkb", "bbc", "20ng"):
        corpus = read(name)
        X = simext.TextVectorizer().fit_transform(corpus.texts)
        accuracies = [knn_accuracy(corpus, weighting) for weighting in ("sublinear", "entropy")]
        rows.append(
            [
                name,
                *map(
                    both,
                    accuracies
                    + [kmeans_nmi(corpus, X, model) for model in (simext.KMeans, cluster.KMeans)],
                ),
            ]
        )
    return rows, ["corpus", "kNN accuracy", "with entropy weights", "k-means NMI", "scikit-learn's"]


if __name__ == "__main__":
    for table in (blab, stb, clustering, synonym, quality):
        page = "classifying.md" if table is quality else "papers.md"
        fill(page, table.__name__, tabulate(*table(), "github", disable_numparse=True))
