"""A study as one self-contained HTML page."""

from __future__ import annotations

import base64
import html
import io
import warnings
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np

try:
    from matplotlib import colormaps, rc_context
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError("reports need matplotlib: install simext with the extra [report]") from error

from simext.study._cells import averaged, grouped
from simext.study._result import Confusion, Row, Study

MAX_LINES = 8
MAX_CLASSES = 30
# Users' labels are drawn as they are, in the browser's fonts, never as TeX.
DRAWING: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.family": "sans-serif",
}
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 74rem; margin: 2rem auto; padding: 0 1rem }
p { max-width: 52rem }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { padding: .15rem .7rem; border-bottom: 1px solid #ddd; font-variant-numeric: tabular-nums }
img { width: 36rem; max-width: 100%; vertical-align: top; margin-top: 1.5rem }
"""


def page(study: Study) -> str:
    with rc_context(DRAWING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        images = "\n".join(_image(figure) for figure in _figures(study))
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>simext study</title>\n<style>{STYLE}</style>\n<h1>Which measure suits the "
        "corpus?</h1>\n"
        f"{study._html(f'<div>{images}</div>')}\n</html>\n"
    )


def _image(figure: Figure) -> str:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None})
    source, title = (
        base64.b64encode(drawn.getvalue()).decode(),
        html.escape(figure.axes[0].get_title()),
    )
    return f'<img alt="{title}" src="data:image/svg+xml;base64,{source}">'


def _axes(title: str, x: str, y: str, height: float = 4.2) -> Any:
    axes = Figure((6.6, height), layout="constrained").subplots()
    axes.set(title=title, xlabel=x, ylabel=y)
    return axes


def _figures(study: Study) -> Iterator[Figure]:
    for (corpus,), ranking in grouped(study.ranking, "corpus").items():
        leaders = list(dict.fromkeys(row["measure"] for row in ranking))[:MAX_LINES]
        rows = [
            row for row in study.scores if row["corpus"] == corpus and row.get("centre") != "mean"
        ]
        chosen = [row for row in rows if row.get("chosen", True)]
        for key, label, source in (("features", "terms kept", chosen), ("k", "k", rows)):
            if len({row[key] for row in source}) > 1:
                yield _lines(
                    f"{corpus}: {study.metric} against {label}",
                    source,
                    leaders,
                    key,
                    label,
                    study.metric,
                )
        yield _times(f"{corpus}: {study.metric} against time", ranking, study.metric)
    yield from map(_confusion, study.confusions)


def _lines(
    title: str, rows: list[Row], leaders: list[str], key: str, label: str, metric: str
) -> Figure:
    axes, by_measure = _axes(title, label, metric), grouped(rows, "measure")
    for name, dashes in zip(leaders, cycle(["-", "--", ":"])):
        points = sorted(
            averaged(by_measure[name,], [key], [metric]),
            key=lambda row: np.inf if row[key] == "all" else row[key],
        )
        places = [row[key] if key == "k" else str(row[key]) for row in points]
        axes.plot(
            places,
            [row[metric] for row in points],
            dashes,
            marker="." if len(points) < 12 else "",
            label=name,
        )
    axes.figure.legend(loc="outside right center", frameon=False, fontsize="small")
    return axes.figure


def _times(title: str, ranking: list[Row], metric: str) -> Figure:
    axes = _axes(title, "seconds", metric)
    best = [rows[0] for rows in grouped(ranking, "measure").values()]
    for row, colour, marker in zip(
        best, cycle(colormaps["tab10"](range(10))), cycle("o" * 10 + "^" * 10 + "s" * 10)
    ):
        axes.plot(row["seconds"], row[metric], marker, color=colour, label=row["measure"])
    axes.set_xlim(left=0)
    axes.figure.legend(loc="outside right center", frameon=False, fontsize="small")
    return axes.figure


def _confusion(confusion: Confusion) -> Figure:
    shown = np.sort(np.argsort(-confusion.counts.sum(axis=1), kind="stable")[:MAX_CLASSES])
    counts, names = (
        confusion.counts[np.ix_(shown, shown)],
        [f"{confusion.classes[i]:.24}" for i in shown],
    )
    cut = f" (the {MAX_CLASSES} largest classes)" * (len(shown) < len(confusion.classes))
    axes = _axes(
        confusion.title + cut, "predicted class", "true class", 4.2 if len(shown) < 10 else 6.4
    )
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.pcolormesh(*[np.arange(len(shown))] * 2, shares, cmap="Blues", vmin=0, vmax=1)
    axes.invert_yaxis()
    axes.set_xticks(range(len(shown)), names, rotation=45, ha="right", fontsize="small")
    axes.set_yticks(range(len(shown)), names, fontsize="small")
    for row, column in zip(*np.nonzero(counts), strict=True):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(
            column,
            row,
            counts[row, column],
            ha="center",
            va="center",
            color=colour,
            fontsize=min(9, 120 / len(shown)),
        )
    return axes.figure
