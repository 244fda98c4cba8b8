"""The page of `simext cluster --report`: a map of the texts, then a card for each cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from simext._base.pages import element, escape, page
from simext._kmeans.graph import embed, graph_rows, neighbour_graph
from simext._matrix import Array, Matrix
from simext._measures import Measure
from simext.corpus import Corpus
from simext.text._clusters import Summary

# t-SNE takes a few seconds for this many dots, and more would cover each other.
MOST_DOTS = 2000
DIMENSIONS, PERPLEXITY = 50, 30
# Shown for each cluster, from among its most central. Copies are passed over.
CENTRAL_TEXTS, CANDIDATES = 3, 100
# In the map's own units.
WIDTH, HEIGHT, MARGIN, LETTER_WIDTH, LINE_HEIGHT, NEARBY = 1000, 700, 30, 9, 19, 100
# Turning the hue by this many degrees keeps any few clusters in a row far apart.
GOLDEN_ANGLE = 137.5
STYLE = """
.map { overflow-x: auto; border: 1px solid #ddd }
svg { display: block; width: 100%; min-width: 40rem }
svg g { fill: var(--colour) }
svg circle { opacity: .75 }
svg:has(g:hover) g:not(:hover) circle { opacity: .2 }
svg text { font-size: 15px; font-weight: 600; fill: #1c1c1c; text-anchor: middle;
  stroke: #fff; stroke-width: 3px; stroke-linejoin: round; paint-order: stroke }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr));
  gap: 1rem }
section { border-left: .4rem solid var(--colour); background: #f7f7f7; padding: .2rem 1rem }
section:target { outline: 2px solid var(--colour) }
section h3 { margin: .6rem 0 0 }
section p { margin: .5rem 0 }
section ul { padding-left: 1rem; font-size: .85rem }
small { color: #555; font-weight: normal }
"""


def opening(text: str, length: int) -> str:
    """On one line, without control codes, and cut to about this length."""
    line = "".join(filter(str.isprintable, " ".join(text.lstrip()[: 10 * length].split())))
    return line if len(line) <= length else f"{line[:length].rstrip()} ..."


def report(
    corpus: Corpus,
    rows: Matrix,
    labels: Array,
    summaries: Sequence[Summary],
    measure: Measure,
    seed: int,
    n_jobs: int | None,
) -> str:
    shown, places = _lay_out(rows, measure, np.random.RandomState(seed), n_jobs)
    which = "Each dot is a text" + f", of {len(shown):,} drawn at random" * (
        len(shown) < len(labels)
    )
    return page(
        f"{len(labels):,} texts in {len(summaries):,} cluster{'s' * (len(summaries) > 1)}",
        [
            element("p", f"From {corpus.origin}."),
            f'<div class="map"><svg viewBox="0 0 {WIDTH} {HEIGHT}" aria-label="Map of the texts">',
            *_dots(corpus, shown, labels[shown], places),
            *_names(summaries, labels[shown], places),
            "</svg></div>",
            f"<p><small>{which}. Similar texts lie together, but long distances mean little. Point "
            "at a dot to read it, and click for its cluster.</small></p>",
            element("h2", "Clusters, with their terms and central texts"),
            '<div class="cards">',
            *(_card(corpus, *pair) for pair in enumerate(summaries)),
            "</div>",
        ],
        STYLE,
    )


def _lay_out(
    rows: Matrix, measure: Measure, random: np.random.RandomState, n_jobs: int | None
) -> tuple[Array, Array]:
    """Some rows, and where each goes. The map knows their neighbours, but not their clusters."""
    linked = random.permutation(np.flatnonzero(np.diff(rows.indptr)))[: graph_rows(measure, None)]
    shown = linked[:MOST_DOTS]
    places = random.random_sample((len(shown), 2))
    if len(shown) > 2 and (graph := neighbour_graph(rows.take(linked), measure, None, n_jobs)).nnz:
        from sklearn.manifold import TSNE

        points = embed(graph, DIMENSIONS, random, n_jobs)[: len(shown)]
        perplexity = min(PERPLEXITY, (len(shown) - 1) / 3)
        tsne = TSNE(perplexity=perplexity, metric="cosine", max_iter=500, random_state=random)
        places = tsne.fit_transform(points)
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-30)
    return shown, MARGIN + places * (np.array([WIDTH, HEIGHT]) - 2 * MARGIN)


def _colour(cluster: int) -> str:
    hue, lightness = (210 + GOLDEN_ANGLE * cluster) % 360, (45, 58, 33)[cluster % 3]
    return f'style="--colour: hsl({hue:.0f}, 70%, {lightness}%)"'


def _dots(corpus: Corpus, shown: Array, labels: Array, places: Array) -> Iterator[str]:
    radius = 3.5 if len(shown) > MOST_DOTS / 4 else 6
    for cluster in np.unique(labels).tolist():
        yield f'<a href="#cluster-{cluster}"><g {_colour(cluster)}>'
        for i, (x, y) in zip(shown[labels == cluster], places[labels == cluster], strict=True):
            tip = f"{corpus.ids[i]} (cluster {cluster}): {opening(corpus.texts[i], 160)}"
            yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}">{element("title", tip)}</circle>'
        yield "</g></a>"


def _names(summaries: Sequence[Summary], labels: Array, places: Array) -> Iterator[str]:
    """Each just above its cluster's thickest dots, unless it would cover a larger cluster's."""
    taken: list[tuple[float, float, float]] = []
    for cluster in np.unique(labels).tolist():
        dots = places[labels == cluster]
        gaps = np.minimum(abs(dots[:, None] - dots).sum(axis=2), NEARBY)
        x, y = dots[gaps.sum(axis=1).argmin()] - [0, LINE_HEIGHT / 2]
        name = opening(f"{cluster} {', '.join(summaries[cluster].terms[:2])}", 30)
        half = LETTER_WIDTH * len(name) / 2
        x = min(max(x, half), WIDTH - half)
        if all(abs(x - a) > half + other or abs(y - b) > LINE_HEIGHT for a, b, other in taken):
            taken.append((x, y, half))
            text = f'<text x="{x:.0f}" y="{y:.0f}">{escape(name)}</text>'
            yield f'<a href="#cluster-{cluster}">{text}</a>'


def _card(corpus: Corpus, cluster: int, summary: Summary) -> str:
    size = len(summary.members)
    distinct: dict[str, str] = {}
    for i in summary.members[:CANDIDATES]:
        distinct.setdefault(opening(corpus.texts[i], 200), corpus.ids[i])
    texts = "".join(
        f'<li dir="auto">{escape(text)} {element("small", f"({name})")}</li>'
        for text, name in list(distinct.items())[:CENTRAL_TEXTS]
    )
    share = f"{size:,} text{'s' * (size > 1)}, {size / len(corpus):.1%}"
    return (
        f'<section id="cluster-{cluster}" {_colour(cluster)}>'
        f"<h3>Cluster {cluster} <small>{share}</small></h3>"
        f'<p dir="auto">{element("b", ", ".join(summary.terms))}</p><ul>{texts}</ul></section>'
    )
