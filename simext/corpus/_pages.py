"""HTML pages as text."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborHTMLParser

TAG = re.compile(r"<(/?)([a-z][a-z1-6]*)[\s>]", re.IGNORECASE)
BLOCKS = set(re.findall(r"\w+", "html head body title h1 h2 h3 h4 h5 h6 p div a li ul table"))
SURE_MARKUP = re.compile(r"<a\s+href\s*=|<!doctype html|<br\s*/>", re.IGNORECASE)
INLINE = re.findall(r"\w+", "a abbr b big code em font i mark s small span strong sub sup tt u")


def is_page(text: str) -> bool:
    """A text that only mentions tags is not a page: it does not both open and close them."""
    if "<" not in text:
        return False
    tags = {(slash, name.lower()) for slash, name in set(TAG.findall(text))}
    opened, closed = ({name for slash, name in tags if slash == mark} for mark in ("", "/"))
    # As markup, one of these that is never closed would swallow the rest.
    if (opened - closed) & {"script", "style"} and not text.lstrip().startswith("<"):
        return False
    return bool(opened & closed & BLOCKS or SURE_MARKUP.search(text))


def page_text(page: str) -> str:
    tree = LexborHTMLParser(page)
    tree.strip_tags(["script", "style", "template"])
    # Inline tags may fall inside a word; all others separate words.
    tree.unwrap_tags(INLINE)
    tree.merge_text_nodes()
    return tree.root.text(separator=" ").strip() if tree.root else ""
