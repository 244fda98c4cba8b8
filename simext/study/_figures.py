"""The report's figures, each with a caption that says what it averages."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simext._base.pages import printable
from simext.study._record import Confusion, Record, Row, averaged, grouped

Captioned = tuple[Figure, str]

WIDTH = 5.0  # inches, which a phone can still show legibly
# What fits in a figure of that width.
MAX_ROWS, MAX_LINES, MAX_CLASSES, MAX_LETTERS = 25, 8, 30, 26
# A score more than this many usual intervals behind is put at the edge, not to squash the rest.
FAR_BEHIND = 5
NARROWEST = 0.01  # a usual interval is taken to be at least this wide
GREY = "#555555"
# tab20's strong colours first, then tab20b's darkest, then the pale ones.
COLOURS = [
    *colormaps["tab10"](range(10)),
    *colormaps["tab20b"](range(0, 20, 4)),
    *colormaps["tab20"](range(1, 20, 2)),
]
SETTINGS = ("measure", "weighting", "features", "terms", "classifier", "steps")
AVERAGED = {"fold": "folds", "seed": "starts", "k": "values of k", "features": "feature counts"}


def _name(row: Row) -> str:
    return row.get("name") or row["measure"] + (f" [{row['steps']}]" if "steps" in row else "")


def _label(text: str) -> str:
    return textwrap.fill(printable(text), MAX_LETTERS, max_lines=4, placeholder="…")


def _axes(title: str, x: str, y: str = "", height: float = 3.4) -> Any:
    figure = Figure((WIDTH, height), layout="constrained")
    title = textwrap.fill(printable(title), 2 * MAX_LETTERS, max_lines=3, placeholder="…")
    figure.suptitle(title, x=0.01, ha="left", fontsize=11, fontweight="bold")
    axes = figure.subplots()
    axes.set(xlabel=x, ylabel=y)
    return axes


def _listing(title: str, x: str, names: list[str], spare: float = 0) -> Any:
    """Axes with a line for each name, from the top down, under `spare` empty ones."""
    labels = list(map(_label, names))
    line = 0.08 + 0.15 * max(label.count("\n") + 1 for label in labels)
    axes = _axes(title, x, height=0.95 + line * (len(labels) + spare))
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    axes.set_ylim(len(labels) - 0.4, -0.6 - spare)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return axes


def _cut(n: int, most: int, what: str) -> str:
    return f" Only the {most} {what} of {n:,} are drawn." * (n > most)


class Figures:
    def __init__(self, study: Record) -> None:
        self.study, self.metric = study, study.metric
        self.rankings = {name: rows for (name,), rows in grouped(study.ranking, "corpus").items()}
        measures = [row["measure"] for row in study.ranking]
        measures += [name for row in study.ranking for name in row.get("alike", ())]
        self.colours = dict(zip(dict.fromkeys(measures), cycle(COLOURS)))

    def scores(self) -> Iterator[Captioned]:
        for corpus, ranking in self.rankings.items():
            references = [row for row in self.study.reference if row["corpus"] == corpus]
            rows, best = [*ranking[:MAX_ROWS], *references], ranking[0][self.metric]
            names = [_name(row) + " (reference)" * (row in references) for row in rows]
            axes = _listing(f"{corpus}: {self.metric}", self.metric, names)
            widths = [np.ptp(row["interval"]) for row in rows[1:] if "interval" in row]
            edge = best - FAR_BEHIND * max(float(np.median(widths or [np.inf])), NARROWEST)
            axes.axvline(best, color=GREY, linewidth=0.8, linestyle="--")
            for place, row in enumerate(rows):
                colour, score = self.colours.get(row.get("measure", ""), GREY), row[self.metric]
                if score >= edge and "interval" in row:
                    axes.plot(np.add(best, row["interval"]), [place] * 2, color=colour, linewidth=2)
                marker = "<" if score < edge else "D" if row in references else "o"
                face = colour if row.get("tied", True) else "white"
                axes.plot(max(score, edge), place, marker, color=colour, markerfacecolor=face)
                right = axes.get_yaxis_transform()
                axes.text(1.02, place, f"{score:.3f}", va="center", fontsize=9, transform=right)
            axes.xaxis.set_major_locator(MaxNLocator(4))
            caption = (
                "A bar is the interval for the difference from the leader, which is the dashed "
                "line. Filled points are tied with it."
                if "interval" in ranking[0]
                else "The scores that the verdict ranks."
            )
            far = any(row[self.metric] < edge for row in rows)
            caption += " An arrow is a score beyond the edge." * far
            yield axes.figure, caption + _cut(len(ranking), MAX_ROWS, "best")

    def across(self) -> Iterator[Captioned]:
        """Demšar's critical-difference diagram."""
        if not (across := self.study.across):
            return
        n, critical = len(across["mean_ranks"]), across["critical_difference"]
        names, ranks = zip(*list(across["mean_ranks"].items())[:MAX_ROWS], strict=True)
        ends = np.searchsorted(ranks, np.add(ranks, critical), side="right") - 1
        bars = [(i, end) for i, end in enumerate(ends) if end > max(i, ends[i - 1] if i else 0)]
        spare = 1.6 + 0.4 * len(bars)
        axes = _listing("Critical difference across the corpora", "mean rank", list(names), spare)
        for place, (name, mean_rank) in enumerate(zip(names, ranks, strict=True)):
            colour = self.colours[name if name in self.colours else name.rpartition(" [")[0]]
            axes.plot([0.5, mean_rank, mean_rank], [place, place, 0.8 - spare], color=colour, lw=1)
            axes.plot(mean_rank, place, "o", color=colour)
        for level, (first, last) in enumerate(bars):
            axes.plot([ranks[first], ranks[last]], [1.1 - spare + 0.4 * level] * 2, "k", lw=3)
        axes.plot([1, 1 + critical], [0.3 - spare] * 2, "|-", color=GREY)
        axes.text(1, 0.05 - spare, f"critical difference {critical:.1f}", fontsize=9, color=GREY)
        axes.set_xlim(0.5, max(ranks[-1], 1 + critical) + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        caption = (
            f"Each candidate's rank, averaged over the {len(self.rankings)} corpora; 1 is best. "
            "Nemenyi's test cannot tell apart those that a black bar joins."
        )
        yield axes.figure, caption + _cut(n, MAX_ROWS, "best")

    def details(self) -> Iterator[Captioned]:
        scores = grouped(self.study.scores, "corpus")
        for corpus, ranking in self.rankings.items():
            best = [rows[0] for rows in grouped(ranking, "measure").values()]
            rows = [row for row in scores[corpus,] if row.get("centre") != "mean"]
            chosen = [row for row in rows if row.get("chosen", True)]
            yield from self._lines(corpus, best[:MAX_LINES], chosen, "features")
            with_k = grouped((row for row in ranking if row.get("k", 1)), "measure").values()
            yield from self._lines(corpus, [one[0] for one in with_k][:MAX_LINES], rows, "k")
            yield self._times(corpus, best[:MAX_ROWS])
        yield from map(_confusion, self.study.confusions)

    def _lines(
        self, corpus: str, leaders: list[Row], rows: list[Row], key: str
    ) -> Iterator[Captioned]:
        """A line for each leader, with its other settings held as they are in its row."""
        if len({row[key] for row in rows} - {None}) < 2:
            return
        label, held = {"k": "k", "features": "terms kept"}[key], ""
        if key == "k" and "features" not in leaders[0]:  # a protocol ranks by the mean over them
            held = f", with {rows[-1]['features']} terms"
            rows = grouped(rows, "features")[rows[-1]["features"],]
        axes = _axes(f"{corpus}: {self.metric} against {label}", label, self.metric)
        keys = [name for name in SETTINGS if name != key and name in leaders[0]]
        lines = grouped(rows, *keys)
        for leader in leaders:
            line = lines[tuple(leader[name] for name in keys)]
            points = averaged(line, [key], [self.metric])
            points.sort(key=lambda row: np.inf if row[key] == "all" else row[key])
            axes.plot(
                [row[key] if key == "k" else str(row[key]) for row in points],
                [row[self.metric] for row in points],
                marker="." if len(points) < 12 else "",
                color=self.colours[leader["measure"]],
                label=_label(_name(leader) if key == "k" else leader["measure"]),
            )
        if key == "k":
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
        point = next(iter(grouped(line, key).values()))
        sizes = {name: len({row.get(name) for row in point}) for name in AVERAGED}
        if "chosen" in point[0] and key != "k":
            held, sizes["k"] = ", at the k chosen in each", 1
        over = " and ".join(f"{n} {AVERAGED[name]}" for name, n in sizes.items() if n > 1)
        caption = "The leading measures, each with its best settings. Each point is "
        yield axes.figure, caption + f"{f'the mean over {over}' if over else 'one run'}{held}."

    def _times(self, corpus: str, best: list[Row]) -> Captioned:
        axes = _listing(f"{corpus}: time", "seconds", list(map(_name, best)))
        colours = [self.colours[row["measure"]] for row in best]
        axes.barh(range(len(best)), [row["seconds"] for row in best], 0.6, color=colours)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        return axes.figure, "The seconds in each measure's best row, highest score first."


def _confusion(confusion: Confusion) -> Captioned:
    sizes = confusion.counts.sum(axis=1)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MAX_CLASSES])
    counts = confusion.counts[shown][:, shown].toarray()
    names = [f"{printable(confusion.classes[i]):.20}" for i in shown]
    axes = _axes(confusion.title, "predicted class", "true class", 4 if len(shown) < 10 else WIDTH)
    shares, size = counts / np.maximum(sizes[shown, None], 1), min(9, 190 / len(shown))
    axes.pcolormesh(*[np.arange(len(shown))] * 2, shares, cmap="Blues", vmin=0, vmax=1)
    axes.invert_yaxis()
    axes.set_xticks(range(len(shown)), names, rotation=45, ha="right", fontsize=size)
    axes.set_yticks(range(len(shown)), names, fontsize=size)
    for row, column in zip(*np.nonzero(counts), strict=True):
        axes.text(
            column,
            row,
            counts[row, column],
            ha="center",
            va="center",
            color="white" if shares[row, column] > 0.5 else "black",
            fontsize=min(9, 100 / len(shown)),
        )
    caption = "Counts of held-out texts, shaded by their share of the true class."
    return axes.figure, caption + _cut(len(sizes), MAX_CLASSES, "largest classes")
