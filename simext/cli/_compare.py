"""Find which measure suits a labelled corpus, and whether its lead is real."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

import simext
from simext.cli._options import CORPUS_HELP, add_text_options, analysis, output, read, running


def names(text: str) -> list[str]:
    """Splits at the commas that are outside parentheses."""
    return [name.strip() for name in re.split(r",(?![^(]*\))", text)]


def numbers(text: str) -> list[int | str]:
    return [name if name == "all" else int(name) for name in names(text)]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help=CORPUS_HELP)
    parser.add_argument(
        "--measures",
        nargs="+",
        type=names,
        metavar="M",
        help="such as cosine,'blab(alpha=.3,beta=.7)'; default: all but shared_surprisal",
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
    add_text_options(parser)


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
        for name in ("measures", "weightings", "features", "k")
    }
    same = {
        name: getattr(options, name)
        for name in ("task", "protocol", "folds", "weights", "metric", "alpha")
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
            import_module("simext.study._report")  # without matplotlib, fail before the work
        corpora = {
            title: read(path, options) for title, path in zip(titles, options.corpora, strict=True)
        }
        study = simext.compare(
            corpora,
            **lists,
            **same,
            random_state=options.seed,
            **running(options),
            **analysis(options),
        )
        for file, method in writers:
            getattr(study, method)(file)
    if "-" not in (options.csv, options.json, options.report):
        print(study)
