"""Writes the verdict's error rate and power into docs/studies.md. Takes a few minutes.

A candidate is the study's own cross-validated kNN, with k chosen as usual, on words that are drawn
afresh for it from each text's class. So all candidates are equally good, and none predicts as
another does. Searching is the cost, so each setting has one pool of candidates, and a run draws
some of those and gives them to the study's test.
"""

from itertools import product

import numpy as np
from pages import fill
from scipy import sparse
from tabulate import tabulate

import simext
from simext._matrix import as_matrix
from simext.study._cells import Labelled
from simext.study._folds import split
from simext.study._plan import Plan
from simext.study._validation import Trial, cross_validate, inflation

# For each number of texts, the size of a pool.
POOLS = {200: 300, 2000: 120, 10_000: 80}
CLASSES = {"balanced": [0.25] * 4, "skewed": [0.7, 0.2, 0.07, 0.03]}
# How much likelier a class's own words are in it; the words of a text that are drawn afresh for
# each candidate; and those that all candidates see, as real measures see much the same.
KINDS = {"random labels": (1, 8, 0), "unrelated": (3.5, 8, 0), "related": (4.5, 3, 9)}
WORDS, CANDIDATES, RUNS = 600, 8, 500
GAPS = (0.01, 0.03, 0.1)
PLAN = Plan(
    task="classify",
    protocol=None,
    measures=[simext.measure("cosine")],
    weightings=["sublinear"],
    features=["all"],
    classifiers=["knn"],
    k=[],
    baseline=None,
    reference=False,
    folds=10,
    weights="rank",
    metric="accuracy",
    alpha=0.05,
    random_state=0,
    analysis={},
    n_jobs=1,
    progress=False,
)


def draw_counts(random, labels, tilt, length):
    words = np.empty((len(labels), length), int)
    for label in range(labels.max() + 1):
        own = np.arange(WORDS) % (labels.max() + 1) == label
        chances = np.where(own, tilt, 1) / np.arange(20, WORDS + 20)
        shape = np.count_nonzero(labels == label), length
        words[labels == label] = random.choice(WORDS, shape, p=chances / chances.sum())
    places = np.repeat(np.arange(len(labels)), length), words.ravel()
    return sparse.csr_array((np.ones(words.size), places), (len(labels), WORDS))


def pool(n_texts, classes, kind, size):
    """The labels, and whether each candidate got each text right."""
    random, (tilt, n_own, n_shared) = np.random.default_rng(2), KINDS[kind]
    sizes = np.round(np.multiply(CLASSES[classes], n_texts)).astype(int)
    labels = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    corpus = Labelled("", list(map(str, range(n_texts))), list(map(str, sizes)), labels)
    folds, shared, right = split(corpus, PLAN), draw_counts(random, labels, tilt, n_shared), []
    for _ in range(size):
        trial, counts = Trial(), as_matrix(shared + draw_counts(random, labels, tilt, n_own))
        cross_validate(trial, corpus, "", counts, folds, PLAN, lambda _: None)
        right += [predicted == labels for predicted in trial.predictions.values()]
    return labels, np.array(right)


def verdicts(labels, right, runs, gap=0.0):
    """Which candidates each run ties. The first is made worse by `gap`, at random texts."""
    random, found = np.random.default_rng(1), []
    for _ in range(runs):
        drawn = right[random.choice(len(right), CANDIDATES, replace=False)]
        drawn[0] &= random.random(right.shape[1]) >= gap / right.mean()
        factor = inflation(labels, drawn.mean(axis=1).max())
        rows = simext.stats.against_best(dict(enumerate(drawn)), inflation=factor)
        found.append([rows[place].tied for place in range(CANDIDATES)])
    return np.array(found)


def table():
    rows = []
    for n_texts, classes in product(POOLS, CLASSES):
        pools = {kind: pool(n_texts, classes, kind, POOLS[n_texts]) for kind in KINDS}
        errors = [1 - verdicts(*one, RUNS).all(axis=1).mean() for one in pools.values()]
        powers = [1 - verdicts(*pools["related"], RUNS // 5, gap)[:, 0].mean() for gap in GAPS]
        shares = [f"{share:.1%}" for share in errors] + [f"{share:.0%}" for share in powers]
        rows.append([f"{n_texts:,}", classes, *shares])
    header = [f"false: {kind}" for kind in KINDS] + [f"found: {gap}" for gap in GAPS]
    return tabulate(rows, ["texts", "classes", *header], "github", disable_numparse=True)


if __name__ == "__main__":
    fill("studies.md", "simulation", table())
