"""How often compare tells apart classifiers that are equally good. Usage: ... [TRIALS]

Each text has five blocks of words, drawn alike from its class. Each candidate sees one block, so
all are equally good on average and none predicts as another does.
"""

import sys
from itertools import product
from unittest import mock

import numpy as np

import simext
from simext._matrix import select_columns
from simext.study import _validation

BLOCKS, WORDS, TEXTS = 5, 30, 120


def draw_corpus(random):
    labels = np.arange(TEXTS) % 2
    tilt = np.linspace(1, 2.5, WORDS)
    chances = np.array([tilt, tilt[::-1]]) / tilt.sum()
    texts = [
        " ".join(
            f"b{block}w{word:02}"
            for block in range(BLOCKS)
            for word in random.choice(WORDS, 12, p=chances[label])
        )
        for label in labels
    ]
    return texts, labels


def one_block_each(corpus, plan, parts, labels):
    for block, measure in product(range(BLOCKS), plan.measures):
        cell = {
            "corpus": corpus.name,
            "measure": f"block {block}",
            "weighting": "count",
            "features": "all",
        }
        yield (
            select_columns(parts, np.arange(block * WORDS, (block + 1) * WORDS)),
            [(measure, cell)],
        )


def false_verdicts(trials):
    random, count = np.random.default_rng(0), 0
    with mock.patch.object(_validation, "vectorized", one_block_each):
        for _ in range(trials):
            count += (
                "It is better than"
                in (verdict := simext.compare(*draw_corpus(random), measures="cosine").verdict)
                or "every other" in verdict
            )
    return count


if __name__ == "__main__":
    n = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"{false_verdicts(n)} of {n} verdicts named a difference, at the 0.05 level")
