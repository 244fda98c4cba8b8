"""Join two tables by similar names, or group the similar rows of one."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any, NamedTuple

import simext
from simext.cli._options import (
    add_output_options,
    add_reading_options,
    add_term_options,
    analysis,
    read_table,
    records,
    running,
    tell,
    tell_read,
)

if TYPE_CHECKING:
    from simext.corpus import Corpus


class Side(NamedTuple):
    columns: dict[str, list[str]]
    on: list[str]
    equal: list[str]
    corpus: Corpus


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("left", metavar="LEFT", help="a table, or a file of lines")
    parser.add_argument("right", nargs="?", metavar="RIGHT", help="without it, LEFT is grouped")
    for flags, about in (
        (
            "--on --text-column",
            "a column to compare, by name or by number from 1; repeat it for several",
        ),
        ("--left-on", "the same, for LEFT alone"),
        ("--right-on", "the same, for RIGHT alone"),
        ("--equal", "a column that must be equal, or LEFT_NAME=RIGHT_NAME; may be repeated"),
    ):
        parser.add_argument(
            *flags.split(), action="append", default=[], metavar="COLUMN", help=about
        )
    parser.add_argument(
        "--weights",
        type=weights,
        metavar="W,W",
        help="of the compared columns; default: by how well each tells rows apart",
    )
    parser.add_argument(
        "-k", "--k", type=count, default=1, help='matches for each row, or "all"; default: 1'
    )
    parser.add_argument(
        "--threshold",
        type=float,
        help="the least score; default: 0.55, or 0.5 for one column taken one to one",
    )
    parser.add_argument("--one-to-one", action="store_true", help="use no row twice")
    parser.add_argument(
        "--measure", help="such as jaccard; default: the higher of cosine and edit similarity"
    )
    add_output_options(parser)
    add_reading_options(parser, columns=False)
    add_term_options(parser, tokens="word_chars", strip_accents=True)


def weights(text: str) -> list[float]:
    return [float(weight) for weight in text.split(",")]


def count(text: str) -> int | None:
    return None if text == "all" else int(text)


def run(options: Namespace) -> None:
    if options.on and (options.left_on or options.right_on):
        raise ValueError("give either --on, or --left-on and --right-on")
    if not options.right and (options.right_on or options.k != 1 or options.one_to_one):
        raise ValueError("--right-on, --k and --one-to-one need RIGHT; one table is grouped")
    measure = options.measure and simext.measure(options.measure)
    equal = [name.split("=", 1) for name in options.equal]
    with records(options, options.left, options.right) as write:
        left = _read(options.left, options.left_on, [names[0] for names in equal], options)
        right = None
        if options.right:
            right = _read(options.right, options.right_on, [names[-1] for names in equal], options)
        table = simext.match(
            left.columns,
            right and right.columns,
            left_on=left.on,
            right_on=right and right.on,
            equal=dict(zip(left.equal, (right or left).equal, strict=True)),
            weights=options.weights,
            k=options.k,
            threshold=options.threshold,
            one_to_one=options.one_to_one,
            measure=measure,
            **analysis(options),
            **running(options),
        )
        header, columns = list(table), list(table.values())
        if right:
            columns[-1] = [score and round(score, 6) for score in columns[-1]]
        write.columns(header, [columns])
    for side in filter(None, (left, right)):
        tell_read(options, side.corpus, None)
    tell(options, _outcome(columns, left, right))


def _read(path: str, on: list[str], equal: list[str], options: Namespace) -> Side:
    from simext.tables._match import free_name

    on = on or options.on
    if equal and not on:
        raise ValueError("with --equal, name the columns to compare with --on")
    # RIGHT may lack the column if it has only one text, as a list of names does.
    lenient = path != options.left and len(options.on) == 1 and not equal
    table = read_table(path, options, on + equal, second=lenient)
    if not on and len(table.chosen) > 1:
        raise ValueError(
            f"{path}: name the columns to compare with --on; it has {', '.join(table.names)}"
        )
    taken: set[str] = set()
    names = [free_name(name, "_again", taken) for name in table.names]
    chosen, n = [names[place] for place in table.chosen], len(table.chosen) - len(equal)
    columns = dict(zip(names, table.columns, strict=True))
    return Side(columns, chosen[:n], chosen[n:], table.corpus(table.chosen[:n]))


def _outcome(columns: list[list[Any]], left: Side, right: Side | None) -> str:
    n = len(left.corpus)
    if right:
        return f"matched {n - columns[-1].count(None):,} of {n:,} rows"
    n_groups = len(set(columns[len(left.columns)]))
    return f"{n_groups:,} group{'s' * (n_groups != 1)}"
