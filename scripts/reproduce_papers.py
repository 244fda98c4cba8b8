"""Writes the tables of docs/papers.md. Needs SIMEXT_CORPORA."""

import os
from functools import cache

import pandas as pd
import paper_figures
from pages import fill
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


if __name__ == "__main__":
    for table in (blab, stb, clustering, synonym):
        fill("papers.md", table.__name__, tabulate(*table(), "github", disable_numparse=True))
