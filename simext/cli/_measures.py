"""List the measures."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import simext


def add_arguments(parser: ArgumentParser) -> None:
    pass


def describe(style: str) -> str:
    from tabulate import tabulate

    rows = []
    for measure in simext.measures():
        parameters = ", ".join(f"{name}={value:g}" for name, value in measure.parameters.items())
        name = f"{measure.name}({parameters})" if parameters else measure.name
        formula = measure.formula.replace("|", "\\|") if style == "github" else measure.formula
        limits = "{:.3g} to {:.3g}".format(*measure.range)
        rows.append(
            [
                name,
                measure.direction,
                limits,
                "yes" if measure.symmetric else "no",
                measure.centre,
                formula,
            ]
        )
    return tabulate(rows, ["measure", "closer", "range", "symmetric", "centre", "formula"], style)


def run(options: Namespace) -> None:
    print(describe("simple"))
    print("\nx is the query and y a searched row; p and q are x and y divided by their sums.")
    print("I counts the terms in both, U those in either, |x| those in x; M counts the columns.")
