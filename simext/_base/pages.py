"""Self-contained HTML pages, in which users' text stays text."""

from __future__ import annotations

import base64
import html
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# What HTML or XML forbids: most control codes, halves of surrogate pairs, and non-characters.
FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")
# Users' labels are drawn as they are, in the browser's fonts, never as TeX.
DRAWING: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "simext",  # so that the same figure is the same bytes
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "font.family": "sans-serif",
}
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
  max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1, h2, h3 { line-height: 1.2 }
h2 { margin-top: 2.5rem; padding-top: 1rem; border-top: 1px solid #ccc }
p, li { max-width: 50rem }
pre { background: #f4f4f4; padding: .6rem .8rem; white-space: pre-wrap; font-size: .85rem }
table { border-collapse: collapse; display: block; overflow-x: auto; overflow-wrap: normal;
  font-size: .9rem; margin: 1rem 0 }
th, td { padding: .2rem .6rem; border-bottom: 1px solid #ddd; text-align: left;
  vertical-align: top; font-variant-numeric: tabular-nums }
figure { display: inline-block; vertical-align: top; margin: .8rem 1rem .8rem 0; width: 30rem;
  max-width: 100% }
figcaption { font-size: .85rem; color: #555 }
img { width: 100% }
"""


def printable(text: object) -> str:
    """With each forbidden character spelt out, as \\x01. Use it on all that goes into a figure."""
    return FORBIDDEN.sub(lambda found: ascii(found[0])[1:-1], str(text))


def escape(text: object) -> str:
    return html.escape(printable(text))


def element(name: str, text: object) -> str:
    """Plain text as one element, such as a "p" or an "h2"."""
    return f"<{name}>{escape(text)}</{name}>"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[bool]) -> str:
    """`right` says which columns hold numbers, which line up on the right and do not wrap."""
    styles = [' style="text-align: right; white-space: nowrap"' * side for side in right]

    def line(name: str, cells: Sequence[object]) -> str:
        pairs = zip(cells, styles, strict=True)
        return "".join(f"<{name}{style}>{escape(cell)}</{name}>" for cell, style in pairs)

    lines = [line("th", header), *(line("td", row) for row in rows)]
    return "<table>\n" + "".join(f"<tr>{cells}</tr>\n" for cells in lines) + "</table>"


@contextmanager
def drawing() -> Iterator[None]:
    """Make and embed matplotlib's figures inside this."""
    try:
        from matplotlib import style
    except ImportError as error:
        raise ImportError(
            "reports need matplotlib: install simext with the extra [report]"
        ) from error
    with style.context(["default", DRAWING]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has it
        yield


def figure(drawn: Figure, caption: str) -> str:
    """About 5 inches wide is legible on a phone too."""
    file = io.BytesIO()
    drawn.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    source = base64.b64encode(file.getvalue()).decode()
    return (
        f'<figure><img alt="{escape(caption)}" src="data:image/svg+xml;base64,{source}">'
        f"{element('figcaption', caption)}</figure>"
    )


def page(title: str, parts: Iterable[str], style: str = "") -> str:
    """The title is plain text. The parts are HTML, and follow it."""
    head = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        element("title", title),
        f"<style>{STYLE}{style}</style>",
        element("h1", title),
    ]
    return "\n".join([*head, *parts, "</html>\n"])
