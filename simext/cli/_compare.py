"""Find which measure suits a labelled corpus, and whether its lead is real."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import simext
from simext._base.pages import drawing
from simext._measures import Measure, MeasureLike
from simext.cli._options import (
    CORPUS_HELP,
    add_text_options,
    analysis,
    ngrams,
    output,
    read,
    running,
    tell_read,
)
from simext.cli._own_measures import load_measure

# The options for terms that take several values here, with an example of each.
AXES = {
    "tokens": "words,letters,letter_runs,chars,word_chars; default: words",
    "ngrams": "1,1-2; default: 1 for words, 3 for characters",
    "stop_words": "english,none; default: english",
    "normalize_words": "none,lemma,stem,synonym; default: none",
}
READING = ("text_column", "label_column", "id_column", "encoding", "sheet", "keep_html")


def names(text: str) -> list[str]:
    """Splits at the commas that are outside parentheses."""
    return [name.strip() for name in re.split(r",(?![^(]*\))", text)]


def numbers(text: str) -> list[int | str]:
    return [name if name == "all" else int(name) for name in names(text)]


def ranges(text: str) -> list[tuple[int, int]]:
    return list(map(ngrams, names(text)))


def typed_measure(text: str) -> tuple[str, MeasureLike]:
    return text, load_measure(text)


def typed_measures(text: str) -> list[tuple[str, MeasureLike]]:
    return list(map(typed_measure, names(text)))


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help=CORPUS_HELP)
    parser.add_argument(
        "--measures",
        nargs="+",
        type=typed_measures,
        metavar="M",
        help="such as cosine,'blab(alpha=.3,beta=.7)',my_file.py:name; default: all but "
        "shared_surprisal",
    )
    parser.add_argument(
        "--baseline", type=typed_measure, metavar="M", help="also test each candidate against this"
    )
    parser.add_argument(
        "--classifiers", nargs="+", type=names, metavar="C", help="centroid, kernel; default: knn"
    )
    parser.add_argument(
        "--no-reference",
        dest="reference",
        action="store_false",
        default=None,
        help="leave out the row for the default classifier",
    )
    parser.add_argument(
        "--weightings",
        nargs="+",
        type=names,
        metavar="W",
        help="count, binary, tfidf, bm25, blab, entropy; default: sublinear",
    )
    parser.add_argument(
        "--features",
        nargs="+",
        type=numbers,
        metavar="N",
        help="numbers of terms to keep; default: all",
    )
    parser.add_argument(
        "-k",
        "--k",
        nargs="+",
        type=numbers,
        help="numbers of neighbours to choose among, or of clusters",
    )
    parser.add_argument("--task", choices=["classify", "cluster"], default="classify")
    parser.add_argument(
        "--protocol", choices=["blab", "stb", "synonym"], help="run that paper's experiment"
    )
    parser.add_argument(
        "--folds", type=int, metavar="N", help="folds, or k-means starts; default: 10"
    )
    parser.add_argument(
        "--weights", choices=["rank", "uniform"], help="of the votes; default: rank"
    )
    parser.add_argument("--metric", help="what to rank by; default: accuracy, or nmi")
    parser.add_argument(
        "--alpha", type=float, default=0.05, help="the level of the tests; default: 0.05"
    )
    parser.add_argument("--seed", type=int)
    parser.add_argument(
        "--csv", metavar="FILE", help='write one row for each cell; "-" is standard output'
    )
    parser.add_argument(
        "--json", nargs="?", const="-", metavar="FILE", help="write everything as JSON"
    )
    parser.add_argument(
        "--report", metavar="FILE.html", help="write a page with the tables and figures"
    )
    parser.conflict_handler = "resolve"
    add_text_options(parser)
    axes = parser.add_argument_group("terms to try, each with commas between its values")
    for name, values in AXES.items():
        axes.add_argument(
            f"--{name.replace('_', '-')}",
            type=ranges if name == "ngrams" else names,
            metavar="A,B",
            help=f"such as {values}",
        )


def _term_settings(options: Namespace) -> dict[str, Any]:
    settings = analysis(options)
    for name, given in settings.items():
        if isinstance(given, list):
            values = [None if value == "none" else value for value in dict.fromkeys(given)]
            if name == "stop_words" and len(values) > 1 and None not in values:
                raise ValueError('--stop-words takes one language, or languages and "none"')
            settings[name] = values if len(values) > 1 else values[0]
    return settings


def _reading(options: Namespace) -> list[str]:
    """The options that say how the corpora are read, as they were typed."""
    words: list[str] = []
    for name in READING:
        given, flag = getattr(options, name), f"--{name.replace('_', '-')}"
        for value in filter(None, given if isinstance(given, list) else [given]):
            words += [flag] if value is True else [flag, value]
    return words


def _is_labelled_corpus(path: str) -> bool:
    try:
        return Path(path).is_file() and simext.read_corpus(path).labels is not None
    except ValueError:
        return False


def run(options: Namespace) -> None:
    if not options.corpora:
        raise ValueError("CORPUS is required; put it before options that take several values")
    # --json may stand alone, so a corpus that follows it would be taken for its file.
    if options.json and _is_labelled_corpus(options.json):
        raise ValueError(f"--json would overwrite the corpus {options.json}; put --json last")
    short = [
        Path(path).resolve().name.removesuffix(".gz").rsplit(".", 1)[0] for path in options.corpora
    ]
    titles = short if len(set(short)) == len(short) else options.corpora
    lists: dict[str, Any] = {
        name: sum(getattr(options, name) or [], [])
        for name in ("weightings", "features", "classifiers", "k")
    }
    measures = [pair for listed in options.measures or [] for pair in listed]
    baseline = options.baseline or ("", None)
    same = {
        name: getattr(options, name)
        for name in ("task", "protocol", "folds", "weights", "metric", "alpha", "reference")
    }
    with ExitStack() as stack:
        writers, taken = [], list(options.corpora)
        for path, method in (
            (options.csv, "write_csv"),
            (options.json, "write_json"),
            (options.report, "write_report"),
        ):
            if path:
                writers.append((stack.enter_context(output(path, taken)), method))
                taken.append(path)
        if options.report:
            with drawing():  # without matplotlib, fail before the work
                pass
        corpora = {
            title: read(path, options) for title, path in zip(titles, options.corpora, strict=True)
        }
        study = simext.compare(
            corpora,
            measures=[measure for _, measure in measures],
            baseline=baseline[1],
            **lists,
            **same,
            random_state=options.seed,
            **running(options),
            **_term_settings(options),
        )
        study.corpus_files = {
            title: [path, *_reading(options)]
            for title, path in zip(titles, options.corpora, strict=True)
        }
        study.measure_files = {
            str(one): text for text, one in (*measures, baseline) if isinstance(one, Measure)
        }
        for file, method in writers:
            getattr(study, method)(file)
    for corpus, sizes in zip(corpora.values(), study.corpora, strict=True):
        tell_read(options, corpus, sizes["without terms"])
    if "-" not in (options.csv, options.json, options.report):
        print(study)
