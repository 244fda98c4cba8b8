"""Measures simext.match beside string_grouper, each with its default way of scoring.

    SIMEXT_CORPORA=FOLDER python scripts/match_quality.py

The folder has names.txt.gz, and its parent has tables/. The results go in
docs/matching.md.
"""

import gzip
import os
import random
import string
from pathlib import Path

import numpy as np
import pandas as pd
from pages import fill
from tabulate import tabulate

import simext

LINKED = {
    "abt-buy": ("Abt.csv", "Buy.csv", "abt_buy_perfectMapping.csv"),
    "dblp-acm": ("DBLP2.csv", "ACM.csv", "DBLP-ACM_perfectMapping.csv"),
}
LOOSE = 0.1
N_NAMES = 2000


def table(*path):
    folder = Path(os.environ["SIMEXT_CORPORA"]).parent / "tables"
    return pd.read_csv(folder.joinpath(*path), dtype=str, encoding="latin-1")


def ours(left, right, on, **options):
    """Pairs of ids with their scores."""
    found = simext.match(left, right, on, **options).dropna(subset="score")
    return found[["id", "id_right", "score"]]


def theirs(left, right, on, one_to_one=False, threshold=0.8):
    """string_grouper compares one column, so several are joined. It is given the same choice of
    pairs one to one, which it lacks.
    """
    from string_grouper import match_strings

    texts = (side[on].fillna("").agg(" ".join, axis=1) for side in (left, right))
    found = match_strings(*texts, left.id, right.id, min_similarity=threshold, ignore_index=True)
    found = found.sort_values("similarity", ascending=False, kind="stable")
    pairs, used = [], set()
    for a, b, score in zip(found.left_id, found.right_id, found.similarity, strict=True):
        if ("left", a) not in used and not (one_to_one and ("right", b) in used):
            used |= {("left", a), ("right", b)}
            pairs.append((a, b, score))
    return pd.DataFrame(pairs, columns=["id", "id_right", "score"])


def linked(match, name, on):
    """F1 at the best threshold and at the default, one to one."""
    left, right, truth = (table(name, file) for file in LINKED[name])
    truth = set(truth.itertuples(index=False, name=None))

    def f1_by_threshold(**options):
        found = match(left, right, on, one_to_one=True, **options)
        found["true"] = [pair in truth for pair in zip(found.id, found.id_right, strict=True)]
        counts = found.groupby("score").true.agg(["sum", "size"])[::-1].cumsum()
        return 2 * counts["sum"] / (counts["size"] + len(truth))

    return f1_by_threshold(threshold=LOOSE).max(), f1_by_threshold().iloc[-1]


def mistyped(name, rng):
    """With a letter changed, dropped, added, or swapped with the next."""
    i, letter = rng.randrange(len(name)), rng.choice(string.ascii_lowercase)
    here, after = name[i], name[i + 1 : i + 2]
    middle = rng.choice([letter + after, after, letter + here + after, after + here])
    return name[:i] + middle + name[i + 2 :] or name


def organisations():
    """The registry's names in a seeded order, each once. A name's id is its letters and digits."""
    packed = (Path(os.environ["SIMEXT_CORPORA"]) / "names.txt.gz").read_bytes()
    names = pd.DataFrame({"name": gzip.decompress(packed).decode().splitlines()})
    names["id"] = names.name.str.lower().str.replace(r"\W", "", regex=True)
    return names.drop_duplicates("id").sample(frac=1, random_state=0, ignore_index=True)


def typing_errors(match):
    """The share that finds its own name first, with any score and at the default."""
    right, rng = organisations(), random.Random(0)
    left = right.sample(N_NAMES, random_state=1, ignore_index=True)
    left["name"] = [mistyped(mistyped(name, rng), rng) for name in left.name]
    found = match(left, right, ["name"], threshold=LOOSE), match(left, right, ["name"])
    return [(pairs.id == pairs.id_right).sum() / N_NAMES for pairs in found]


def strangers(match):
    """The share of names taken out of the registry that get no match in the rest."""
    names = organisations()
    return None, 1 - len(match(names[:N_NAMES], names[N_NAMES:], ["name"])) / N_NAMES


def our_groups(holders, **options):
    return simext.match(holders, on="name", **options).group


def their_groups(holders, threshold=0.8):
    from string_grouper import group_similar_strings

    return group_similar_strings(
        holders.name.fillna(""), min_similarity=threshold, ignore_index=True
    )


def grouped(group, **options):
    """F1 over the pairs of patent holders that share a group."""
    holders = table("patent-holders.csv")
    holders["found"] = group(holders, **options)
    both, found, true = (
        (sizes * (sizes - 1)).sum()
        for sizes in map(holders.value_counts, (["found", "company"], "found", "company"))
    )
    return 2 * both / (found + true)


def results(match, group, usual):
    yield "Abt-Buy names, F1", linked(match, "abt-buy", ["name"])
    yield "DBLP-ACM titles, F1", linked(match, "dblp-acm", ["title"])
    yield (
        "DBLP-ACM title, authors and year, F1",
        linked(match, "dblp-acm", ["title", "authors", "year"]),
    )
    yield "names with two typing errors, share right", typing_errors(match)
    yield "names that the right table lacks, share left unmatched", strangers(match)
    best = max(grouped(group, threshold=t) for t in np.arange(0.3, 0.91, 0.05))
    yield "patent holders, pair F1", (best, grouped(group))
    near = min(grouped(group, threshold=usual + step) for step in (-0.1, -0.05, 0.05, 0.1))
    yield "the same, at worst within 0.1 of the default", (None, near)


def main():
    sides = results(ours, our_groups, 0.55), results(theirs, their_groups, 0.8)
    rows = [[name, *own, *peer] for (name, own), (_, peer) in zip(*sides, strict=True)]
    header = ["", "simext, best threshold", "default", "string_grouper, best threshold", "default"]
    text = tabulate(rows, header, "github", floatfmt=".3f")
    print(text)
    fill("matching.md", "quality", text)


if __name__ == "__main__":
    main()
