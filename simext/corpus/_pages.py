"""HTML as text.

No parser is used: the words need no tree, and HTML's rules for building one take quadratic time on
unclosed <div>s and drop the words after a stray "<". Every pattern here takes linear time.
"""

from __future__ import annotations

import html
import re

# These may fall inside a word. All other tags separate words.
INLINE = "abbr|b|big|code|del|em|font|i|ins|mark|s|small|span|strong|sub|sup|tt|u|wbr"
BLOCKS = "a|blockquote|body|div|h[1-6]|head|html|iframe|li|ol|p|pre|table|td|title|tr|ul"
# A quoted value may hold "<" and ">". The bound keeps a tag that never ends from costing much.
ATTRIBUTES = r"""[^<>=]*+(?:=\s*+(?:"[^"]*+"|'[^']*+')?[^<>=]*+){0,100}"""
# In "costs<half of it, or >5" there is no tag: words with no "=" must follow a known name.
KNOWN = f"{INLINE}|{BLOCKS}|audio|br|button|details|dl|hr|img|input|option|select|th|video"
NAME = rf"(?:[a-z][\w:-]*+(?=\s*+/?>|\s[^<>=]*+=)|(?:{KNOWN})(?=[\s/]))"

FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
SURE_MARKUP = re.compile(r"<(?:a\s+href\s*=|img\s+src\s*=|!doctype html|w?br\s*+/?>)", FLAGS)
CLOSING = re.compile(rf"</({INLINE}|{BLOCKS})\s*+>", FLAGS)
OPENING = re.compile(r"<([a-z][a-z1-6]*+)[\s>]", FLAGS)
UNSHOWN = re.compile(
    r"<(?:!(?=--).*?(?:-->|\Z)|(script|style|template)(?=[\s>]).*?(?:</\1\s*+>|\Z))", FLAGS
)
# A link opens a word, as in a menu, but need not end one.
JOINING = re.compile(rf"<(?:/?(?:{INLINE})|/a)(?=[\s/>]){ATTRIBUTES}>", FLAGS)
# The last is a tag whose writer forgot its ">".
SEPARATING = re.compile(
    rf"<(?:/?{NAME}{ATTRIBUTES}>|[!?][^<>]*+>|(?:{KNOWN})\s++\w++=[^\s<>]*+)", FLAGS
)


def is_page(text: str) -> bool:
    """A text that only mentions tags is not a page: it does not both open and close them."""
    if not SURE_MARKUP.search(text):
        closed = set(map(str.lower, CLOSING.findall(text)))
        if not closed or closed.isdisjoint(map(str.lower, OPENING.findall(text))):
            return False
    # As markup, one of these that is never closed would swallow the rest.
    lower = text.lstrip().lower()
    unclosed = (f"<{name}" in lower and f"</{name}" not in lower for name in ("script", "style"))
    return lower.startswith("<") or not any(unclosed)


def page_text(page: str) -> str:
    return html.unescape(SEPARATING.sub(" ", JOINING.sub("", UNSHOWN.sub("", page)))).strip()


def without_markup(texts: list[str]) -> list[str]:
    return [page_text(text) if "<" in text and is_page(text) else text for text in texts]
