"""Options and output that several commands share."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import simext
from simext._base.exports import write_csv, write_json_lines
from simext._base.files import replacing

if TYPE_CHECKING:
    from simext.corpus import Corpus

CORPUS_HELP = "a folder, or a CSV, TSV, JSON Lines or text file, which may be gzipped"


def add_text_options(parser: ArgumentParser) -> None:
    reading = parser.add_argument_group("reading")
    for role in ("text", "label", "id"):
        reading.add_argument(
            f"--{role}-column", metavar="NAME", help=f"where the {role} column has no usual name"
        )
    reading.add_argument(
        "--encoding", help="by default UTF-8, UTF-16 and Windows-1252 are told apart"
    )
    reading.add_argument(
        "--keep-html", action="store_true", help="do not replace HTML pages by their text"
    )
    terms = parser.add_argument_group("terms")
    terms.add_argument(
        "--tokens",
        choices=["words", "letters", "letter_runs", "chars", "word_chars"],
        help="default: words",
    )
    terms.add_argument(
        "--ngrams", type=ngrams, metavar="N[-M]", help="default: 1 for words, 3 for characters"
    )
    terms.add_argument("--stop-words", metavar="LANGUAGE", help='a language, or "none"')
    terms.add_argument("--normalize-words", choices=["lemma", "stem", "synonym"])
    terms.add_argument("--language", help="the stemmer's; default: that of the stop words")
    terms.add_argument("--strip-accents", action="store_true", help="ignore accents on letters")
    parser.add_argument("--jobs", type=int, metavar="N", help="threads; default: every core")


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--measure",
        default="cosine",
        help="such as jaccard or 'smtp(penalty=.01)'; default: cosine",
    )
    parser.add_argument(
        "--weighting",
        default="sublinear",
        help="count, binary, tfidf, bm25, blab, or to classify, entropy; default: sublinear",
    )
    parser.add_argument(
        "-o", "--output", default="-", metavar="FILE", help="default: standard output"
    )
    parser.add_argument(
        "--format", choices=["csv", "jsonl"], help="default: by the output's name, or csv"
    )
    add_text_options(parser)


def ngrams(text: str) -> tuple[int, int]:
    shortest, _, longest = text.partition("-")
    return int(shortest), int(longest or shortest)


def running(options: Namespace) -> dict[str, Any]:
    return {"n_jobs": options.jobs, "progress": sys.stderr.isatty()}


def analysis(options: Namespace) -> dict[str, Any]:
    """The vectorizer's settings that were given."""
    given = {
        "tokens": options.tokens,
        "ngram_range": options.ngrams,
        "stop_words": options.stop_words,
        "normalize_words": options.normalize_words,
        "language": options.language,
        "strip_accents": options.strip_accents,
    }
    return {name: None if value == "none" else value for name, value in given.items() if value}


def read(path: str, options: Namespace, second: bool = False) -> Corpus:
    """A command's second corpus may lack the columns that were named for its first."""
    from simext.corpus._columns import MissingColumnError

    columns = {
        name: getattr(options, name) for name in ("text_column", "label_column", "id_column")
    }
    while True:
        try:
            return simext.read_corpus(
                path, **columns, encoding=options.encoding, html=not options.keep_html
            )
        except MissingColumnError as error:
            # With no text column either, the file has no header, and so none of the columns.
            lacking = [error.option] if columns[error.option] else list(columns)
            if not second or not any(columns.values()):
                raise
            columns |= dict.fromkeys(lacking)


@contextmanager
def output(path: str, inputs: Iterable[str | None]) -> Iterator[IO[str]]:
    """Open it before the work, so that a bad path is reported at once."""
    if path == "-":
        yield sys.stdout
        return
    for other in filter(None, inputs):
        if Path(path).resolve().is_relative_to(Path(other).resolve()):
            place = (
                f"in the input folder {other}"
                if os.path.isdir(other)
                else "already an input or output of this command"
            )
            raise ValueError(f"{path} is {place}; choose another file")
    with replacing(path) as file:
        yield file


@contextmanager
def records(
    options: Namespace, *inputs: str | None
) -> Iterator[Callable[[Sequence[str], Iterable[Sequence[Any]]], None]]:
    """Gives the function that writes a header and rows."""
    suffix = Path(options.output).suffix.lower()
    if not options.format and suffix in (".gz", ".zip", ".xls", ".xlsx", ".parquet"):
        raise ValueError(f"cannot write a {suffix} file; name it .csv, .tsv or .jsonl")
    style = options.format or ("jsonl" if suffix in (".jsonl", ".ndjson", ".json") else "csv")
    with output(options.output, inputs) as file:
        if style == "jsonl":
            yield partial(write_json_lines, file)
        else:
            yield partial(
                write_csv, file, delimiter="\t" if suffix == ".tsv" and not options.format else ","
            )


def tell(options: Namespace, text: str) -> None:
    """Prints for the person, beside the records and never among them."""
    sys.stdout.flush()
    print(text, file=sys.stderr if options.output == "-" else sys.stdout)
