"""Matching and grouping tables."""

import time
from functools import partial

import pandas as pd
from harness import THREADS, Case, seconds
from workloads import texts

import simext

match = partial(simext.match, on="name", n_jobs=THREADS)
# Rows of the left table that RapidFuzz is timed on.
SAMPLE = 1000


def matching():
    """29,569 names against themselves, from table to table"""
    from string_grouper import group_similar_strings, match_most_similar, match_strings

    table = pd.DataFrame({"name": texts("names")})
    # With a character dropped, no name is found without a search.
    mistyped = pd.DataFrame({"name": table.name.str[:2] + table.name.str[3:]})
    for name, ours, theirs in (
        (
            "best match",
            partial(match, table, table),
            partial(match_strings, table.name, max_n_matches=1),
        ),
        (
            "best match, each with a typing error",
            partial(match, mistyped, table),
            partial(match_most_similar, table.name, mistyped.name),
        ),
        (
            "up to 20 matches at 0.8",
            partial(match, table, table, k=20, threshold=0.8),
            partial(match_strings, table.name),
        ),
        ("groups", partial(match, table), partial(group_similar_strings, table.name)),
    ):
        yield Case(name, ours, {"string_grouper": partial(theirs, number_of_processes=THREADS)})


def matching_many(n=200_000):
    """200,000 short lines against as many, with RapidFuzz timed on a sample"""
    from rapidfuzz import fuzz, process

    lines = [line[:40] for line in texts("sentences")]
    left, right = (pd.DataFrame({"name": lines[side::2][:n]}) for side in (0, 1))

    def every_pair():
        sample, choices = left.name[:: n // SAMPLE].tolist(), right.name.tolist()
        started = time.perf_counter()
        process.cdist(sample, choices, scorer=fuzz.ratio, dtype="uint8", workers=THREADS).argmax(1)
        return (time.perf_counter() - started) * n / len(sample)

    yield Case(
        "best match",
        lambda: seconds(partial(match, left, right), False)[0],
        {"RapidFuzz cdist": every_pair},
        self_timed=True,
    )
