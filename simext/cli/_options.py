"""Options and output that several commands share."""

from __future__ import annotations

import os
import sys
from argparse import Action, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from simext._base.exports import JSON_SUFFIXES, Writer
from simext._base.files import suffix, writing
from simext.cli._own_measures import load_measure

if TYPE_CHECKING:
    from simext.corpus import Corpus, Source, Table

CORPUS_HELP = (
    "a folder; a CSV, TSV, JSON Lines, Parquet, Excel or text file, which may be gzipped; or -"
)
WRITTEN = (".csv", ".tsv", *JSON_SUFFIXES)
UNWRITTEN = (".zip", ".bz2", ".xz", ".zst", ".xls", ".xlsx", ".ods", ".parquet")


class Noted(Action):
    """Stores a value, and notes in `given` that the user typed it."""

    def __call__(self, parser: Any, options: Namespace, value: Any, flag: Any = None) -> None:
        setattr(options, self.dest, value)
        options.given |= {self.dest}


class NotedSwitch(Noted, BooleanOptionalAction):
    def __call__(self, parser: Any, options: Namespace, value: Any, flag: Any = None) -> None:
        super().__call__(parser, options, not flag.startswith("--no-"))


def _add(group: Any, defaults: dict[str, Any], name: str, about: str, **settings: Any) -> None:
    """An option whose default a command may set. `usual` says what the library does without one."""
    usual = settings.pop("usual", None)
    shown = defaults.get(name, usual)
    group.set_defaults(given=frozenset())
    group.add_argument(
        f"--{name.replace('_', '-')}",
        default=defaults.get(name),
        help="; ".join(filter(None, [about, shown and f"default: {shown}"])),
        **{"action": Noted} | settings,
    )


def add_reading_options(parser: ArgumentParser, columns: bool = True) -> None:
    reading = parser.add_argument_group("reading")
    if columns:
        reading.add_argument(
            "--text-column",
            action="append",
            metavar="COLUMN",
            help="a name, or in a file with no header a number from 1; repeat it to join several",
        )
        for role in ("label", "id"):
            reading.add_argument(f"--{role}-column", metavar="COLUMN", help="a name or a number")
        reading.add_argument(
            "--keep-html", action="store_true", help="do not replace HTML by its text"
        )
    reading.add_argument("--encoding", help="such as cp1252; default: detected")
    reading.add_argument("--sheet", metavar="NAME", help="where a workbook has several")


def add_term_options(parser: ArgumentParser, **defaults: Any) -> None:
    add = partial(_add, parser.add_argument_group("terms"), defaults)
    kinds = ["words", "letters", "letter_runs", "chars", "word_chars"]
    add("tokens", "", choices=kinds, usual="words")
    add("ngrams", "", type=ngrams, metavar="N[-M]", usual="1 for words, 3 for characters")
    add("stop_words", 'a language, or "none"', metavar="LANGUAGE")
    add("normalize_words", "", choices=["lemma", "stem", "synonym", "none"])
    add("language", "the stemmer's", usual="that of the stop words")
    add("strip_accents", "ignore accents on letters", action=NotedSwitch)
    parser.add_argument("--jobs", type=int, metavar="N", help="threads; default: every core")


def add_measure_options(parser: ArgumentParser, **defaults: Any) -> None:
    add = partial(_add, parser, {"measure": "cosine", "weighting": "sublinear"} | defaults)
    add("measure", "such as jaccard, 'smtp(penalty=.01)' or FILE.py:NAME", type=load_measure)
    add(
        "weighting",
        "sublinear, count, binary, tfidf, 'bm25(k1=1.2,b=.75)', blab, or to classify, entropy",
    )


def add_output_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="FILE",
        help="gzipped if it ends in .gz; default: standard output",
    )
    parser.add_argument(
        "--format", choices=["csv", "tsv", "jsonl"], help="default: by the output's name, or csv"
    )


def add_text_options(parser: ArgumentParser, **defaults: Any) -> None:
    add_reading_options(parser)
    add_term_options(parser, **defaults)


def add_model_options(parser: ArgumentParser, **defaults: Any) -> None:
    """`defaults` are the command's own, written as a user would type them."""
    add_measure_options(parser, **defaults)
    add_output_options(parser)
    add_text_options(parser, **defaults)


def ngrams(text: str) -> tuple[int, int]:
    shortest, _, longest = text.partition("-")
    return int(shortest), int(longest or shortest)


def running(options: Namespace) -> dict[str, Any]:
    return {"n_jobs": options.jobs, "progress": sys.stderr.isatty()}


def analysis(options: Namespace) -> dict[str, Any]:
    """The vectorizer's settings that were given, by the user or as the command's defaults."""
    given = {
        "tokens": options.tokens,
        "ngram_range": options.ngrams,
        "stop_words": options.stop_words,
        "normalize_words": options.normalize_words,
        "language": options.language,
        "strip_accents": options.strip_accents,
    }
    return {
        name: None if value == "none" else value
        for name, value in given.items()
        if value is not None
    }


def stream(path: str, options: Namespace, second: bool = False) -> Source:
    """A command's second corpus may lack the columns that were named for its first."""
    from simext.corpus import Source

    names = ("text_column", "label_column", "id_column", "encoding", "sheet")
    reading = {name: getattr(options, name) for name in names}
    return Source(path, **reading, html=not options.keep_html, lenient=second)


def read(path: str, options: Namespace, second: bool = False) -> Corpus:
    return stream(path, options, second).corpus()


def read_table(
    path: str, options: Namespace, columns: Sequence[str], second: bool = False
) -> Table:
    from simext.corpus import read_table

    return read_table(path, columns, encoding=options.encoding, sheet=options.sheet, lenient=second)


def lies_in(path: str, other: str) -> bool:
    """Whether it is the other file, or in the other folder."""
    return Path(path).resolve().is_relative_to(Path(other).resolve())


@contextmanager
def output(path: str, inputs: Iterable[str | None], kind: str = "t") -> Iterator[IO[Any]]:
    """Open it before the work, so that a bad path is reported at once."""
    if path == "-":
        yield sys.stdout if kind == "t" else sys.stdout.buffer
        return
    for other in filter(None, inputs):
        if lies_in(path, other):
            place = (
                f"in the input folder {other}"
                if os.path.isdir(other)
                else "already an input or output of this command"
            )
            raise ValueError(f"{path} is {place}; choose another file")
    with writing(path, kind) as file:
        yield file


@contextmanager
def records(options: Namespace, *inputs: str | None, path: str | None = None) -> Iterator[Writer]:
    """Gives the writer of a header and rows, to `path` or else the command's output."""
    path = path or options.output
    style, ending = getattr(options, "format", None), suffix(path)
    if not style and ending in UNWRITTEN:
        raise ValueError(f"cannot write a {ending} file; name it .csv, .tsv or .jsonl")
    named = "jsonl" if ending in JSON_SUFFIXES else "tsv" if ending == ".tsv" else "csv"
    with output(path, inputs) as file:
        yield Writer(file, style or named)


@contextmanager
def kept_records(
    options: Namespace, source: Source, *inputs: str | None
) -> Iterator[Callable[[Any], None]]:
    """Gives the function that takes a bool for each text, and writes the records to keep."""
    ending, own = suffix(options.output), source.format.suffixes
    if not own:
        if options.output != "-" and ending not in WRITTEN:
            raise ValueError(
                f"the kept records of {source.name} are written as one table; name the output "
                ".csv, .tsv or .jsonl"
            )
        with records(options, source.path, *inputs) as write:
            yield lambda keep: write.columns(source.format.names, source.kept_cells(keep))
        return
    if ending in WRITTEN + UNWRITTEN and ending not in own:
        raise ValueError(
            f"the kept records stay in the format of {source.name}; name the output "
            f"{own[0] or '.txt'}, not {ending}"
        )
    with output(options.output, [source.path, *inputs], "b") as file:
        yield partial(source.copy, target=file)


def tell(options: Namespace, text: str) -> None:
    """Prints for the person, beside the records and never among them."""
    sys.stdout.flush()
    print(text, file=sys.stderr if getattr(options, "output", "-") == "-" else sys.stdout)


def tell_read(options: Namespace, corpus: Corpus | Source, n_without_terms: int | None) -> None:
    """Says what was read. `n_without_terms` includes the blank texts."""
    size, blank = len(corpus), corpus.n_blank
    line = f"read {size:,} text{'s' * (size != 1)} from {corpus.origin}: {blank:,} blank"
    if n_without_terms is not None:
        line += f", {max(n_without_terms - blank, 0):,}{' more' * bool(blank)} with no terms"
    tell(options, "".join(filter(str.isprintable, line)))
