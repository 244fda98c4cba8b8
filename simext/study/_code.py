"""The Python and the commands that run a study again, and that use its winner."""

from __future__ import annotations

import keyword
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

import simext
from simext._measures import Measure
from simext.study._plan import Plan
from simext.study._record import Record, Row

ESTIMATORS = {
    "knn": "KNeighborsClassifier",
    "centroid": "CentroidClassifier",
    "kernel": "KernelClassifier",
}
FLAGS = {
    "tokens": "--tokens",
    "ngram_range": "--ngrams",
    "stop_words": "--stop-words",
    "normalize_words": "--normalize-words",
    "language": "--language",
}


class Variable(str):
    """Stands in code for a user's own function or measure."""

    def __repr__(self) -> str:
        name = re.sub(r"\W", "_", self).strip("_")
        return name if name.isidentifier() and not keyword.iskeyword(name) else f"my_{name}"


def _literal(value: Any, own: type[str] = Variable) -> Any:
    """The value as plain data, whose repr is code for it."""
    if isinstance(value, Measure):
        return str(value) if value.built_in else own(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {key: _literal(inner, own) for key, inner in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        items = [_literal(inner, own) for inner in value]
        if isinstance(value, set | frozenset):
            items.sort()
        return tuple(items) if isinstance(value, tuple) else items
    return own(getattr(value, "__name__", type(value).__name__)) if callable(value) else value


def _keywords(arguments: Mapping[str, Any]) -> list[str]:
    return [f"{name}={_literal(value)!r}" for name, value in arguments.items()]


def record_settings(study: Record, plan: Plan) -> None:
    """Call it with the study's own defaults filled in."""
    study.settings = {"version": simext.__version__, **_literal(plan.arguments, str)}
    corpora = ", ".join(f"{row['corpus']!r}: ..." for row in study.corpora)
    first = f"{{{corpora}}}" if len(study.corpora) > 1 else "corpus"
    study.call = f"simext.compare({', '.join([first, *_keywords(plan.arguments)])})"


def spelt(value: Any) -> str | None:
    """A setting for terms as the command line takes it, if it does."""
    match value:
        case None:
            return "none"
        case str():
            return value
        case (int(shortest), int(longest)):
            return f"{shortest}-{longest}" if longest > shortest else str(shortest)
    return None


def _flags(options: Mapping[str, Any]) -> list[str] | None:
    """None if the command line cannot say them all."""
    words = []
    for name, value in options.items():
        if name in FLAGS and (text := spelt(value)):
            words += [FLAGS[name], text] * (value is not None or name == "stop_words")
        elif name == "strip_accents":
            words += ["--strip-accents"] * bool(value)
        else:
            return None
    return words


def describe_winner(row: Row, plan: Plan, analysis: Mapping[str, Any]) -> Row:
    """Plain data for `usage`, from the winner's row of the ranking and its settings for terms."""
    (measure,) = (one for one in plan.measures if str(one) == row["measure"])
    options = {
        **analysis,
        **({} if row["features"] == "all" else {"max_features": row["features"]}),
    }
    if plan.task == "cluster":
        estimator, settings, words = "KMeans", {"n_clusters": row["k"]}, ["--k", str(row["k"])]
    elif row["classifier"] == "knn":
        estimator, settings, words = (
            ESTIMATORS["knn"],
            {"n_neighbors": row["k"]},
            ["--k", str(row["k"])],
        )
        if plan.weights != "rank":
            settings["weights"] = plan.weights
            words += ["--weights", str(plan.weights)]
    else:
        estimator, settings, words = ESTIMATORS[row["classifier"]], {}, None
    flags = _flags(options)
    return {
        **{key: row[key] for key in ("name", "corpus", "measure")},
        "built_in": measure.built_in,
        "task": plan.task,
        "vectorizer": [repr(row["weighting"]), *_keywords(options)],
        "estimator": estimator,
        "keywords": _keywords(settings),
        "options": None
        if flags is None or words is None
        else ["--weighting", row["weighting"], *words, *flags],
    }


def usage(study: Record) -> list[str]:
    """A sentence, then the line of Python and the command that use the winner."""
    if not (winner := study.winner):
        return []
    measure = winner["measure"]
    if winner["built_in"]:
        imports, code, typed = "simext", repr(measure), measure
    elif typed := study.measure_files.get(measure):
        file, _, name = typed.rpartition(":")
        imports, code = "runpy, simext", f"runpy.run_path({file!r})[{name!r}]"
    else:
        imports, code, typed = "simext", repr(Variable(measure)), f"FILE.py:{Variable(measure)!r}"
    python = (
        f"import {imports}; from sklearn.pipeline import make_pipeline; "
        f"model = make_pipeline(simext.TextVectorizer({', '.join(winner['vectorizer'])}), "
        f"simext.{winner['estimator']}({', '.join([f'measure={code}', *winner['keywords']])}))"
    )
    if winner["options"] is None:
        return [f"To use {winner['name']}, whose settings only Python takes:", python]
    path, *reading = study.corpus_files.get(winner["corpus"], ["CORPUS"])
    files = [path, "NEW"] if winner["task"] == "classify" else [path]
    words = ["simext", winner["task"], *files, "--measure", typed, *winner["options"], *reading]
    return [f"To use {winner['name']}, in Python or from the shell:", python, shlex.join(words)]
