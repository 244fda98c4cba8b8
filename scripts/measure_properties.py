"""The six properties that the BLAB-SM and STB-SM papers ask of a measure, as seeded trials.

A measure has a property if it holds in every trial. Run this to write the tables in
docs/measures.md.
"""

import numpy as np
from pages import fill
from tabulate import tabulate

import simext
from simext.cli._measures import describe

TRIALS, WIDTH = 300, 12


def pairs():
    """Two sets of rows that share column 0, and leave the last two columns free."""
    random = np.random.default_rng(0)
    rows = random.uniform(1, 9, (2, TRIALS, WIDTH)) * (random.random((2, TRIALS, WIDTH)) < 0.6)
    rows[:, :, 0], rows[:, :, -2:] = 5, 0
    return rows


def changed(rows, column, value):
    rows = rows.copy()
    rows[:, column] = value
    return rows


def closer(measure, near, far):
    """Whether every pair in `near` beats its pair in `far`, under one corpus's statistics."""
    random = np.random.default_rng(1)
    corpus = random.uniform(1, 9, (200, WIDTH)) * (random.random((200, WIDTH)) < 0.5)
    corpus[:100, -2:], corpus[100:, -2:] = np.linspace([1, 4], [9, 6], 100), 0  # wide, then narrow
    fixed = simext.measure(measure.name, reference=corpus)
    return bool(
        (measure.sign * (simext.paired(*near, fixed) - simext.paired(*far, fixed)) > 1e-12).all()
    )


def presence_outweighs_value(measure):
    x, y = pairs()
    return closer(
        measure, (changed(x, 1, 2), changed(y, 1, 20)), (changed(x, 1, 2), changed(y, 1, 0))
    )


def nearer_values_are_closer(measure):
    x, _ = pairs()
    return closer(measure, (x, changed(x, 0, 6)), (x, changed(x, 0, 9)))


def an_unshared_term_is_farther(measure):
    x, y = pairs()
    return closer(measure, (x, y), (x, changed(y, -1, 5)))


def no_overlap_is_farthest(measure):
    x, y = pairs()
    apart = changed(np.zeros_like(y), -1, 1)
    return closer(measure, (x, y), (x, apart))


def is_symmetric(measure):
    x, y = pairs()
    # Equal weights for the two sides would hide an asymmetry.
    tilted = {"alpha": 0.2} if "alpha" in measure.parameters else {}
    fixed = simext.measure(measure.name, reference=x, **tilted)
    return np.allclose(simext.paired(x, y, fixed), simext.paired(y, x, fixed), rtol=1e-12, atol=0)


def spread_counts(measure):
    x, y = pairs()
    return closer(measure, *((changed(x, column, 4), changed(y, column, 6)) for column in (-2, -1)))


PROPERTIES = [
    presence_outweighs_value,
    nearer_values_are_closer,
    an_unshared_term_is_farther,
    no_overlap_is_farthest,
    is_symmetric,
    spread_counts,
]


def table():
    rows = [
        [m.name, *("yes" if check(m) else "" for check in PROPERTIES)] for m in simext.measures()
    ]
    return tabulate(rows, ["measure", *range(1, 7)], "github")


if __name__ == "__main__":
    fill("measures.md", "formulas", describe("github"))
    fill("measures.md", "properties", table())
