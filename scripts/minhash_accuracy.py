"""Writes the table of MinHash's recall and precision in docs/deduplicating.md.

Needs rensa, datasketch, SIMEXT_CORPORA and SIMEXT_SENTENCES.
"""

import sys
from importlib.metadata import version
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))

import minhash
import numpy as np
import workloads
from pages import fill
from tabulate import tabulate

import simext

SENTENCES = 200_000


def jaccard(text, other):
    x, y = set(minhash.shingles(text)), set(minhash.shingles(other))
    return len(x & y) / len(x | y)


def rows(name, texts):
    exact = simext.dedupe(texts, minhash.THRESHOLD)
    tools = {"simext": exact.original}
    for tool, find in (("rensa", minhash.by_rensa), ("datasketch", minhash.by_datasketch)):
        tools[f"{tool} {version(tool)}"] = np.array(find(texts))
    for tool, original in tools.items():
        dropped = original >= 0
        scores = np.array([jaccard(texts[i], texts[original[i]]) for i in np.flatnonzero(dropped)])
        shares = dropped[~exact.keep], dropped[exact.scores < 1], scores >= minhash.THRESHOLD
        yield [name, tool, f"{dropped.sum():,}", *(f"{share.mean():.3f}" for share in shares)]


if __name__ == "__main__":
    table = [
        *rows("20NG", workloads.texts("20ng")),
        *rows(f"{SENTENCES:,} sentences", workloads.texts("sentences")[:SENTENCES]),
    ]
    header = ["corpus", "tool", "dropped", "recall", "recall of near-copies", "precision"]
    fill("deduplicating.md", "minhash", tabulate(table, header, "github", disable_numparse=True))
