"""HTML pages as text."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborHTMLParser

# A text that only mentions a tag, such as "<script>" or "<html>", is not a page.
MARKUP = re.compile(
    r"</(?:html|head|body|title|h[1-6]|p|div|a|li|ul|table)>|<a\s+href\s*=|<!doctype html",
    re.IGNORECASE,
)
INLINE = re.findall(r"\w+", "a abbr b big code em font i mark s small span strong sub sup tt u")


def is_page(text: str) -> bool:
    return "<" in text and MARKUP.search(text) is not None


def page_text(page: str) -> str:
    tree = LexborHTMLParser(page)
    tree.strip_tags(["script", "style", "template"])
    # Inline tags may fall inside a word; all others separate words.
    tree.unwrap_tags(INLINE)
    tree.merge_text_nodes()
    return tree.root.text(separator=" ").strip() if tree.root else ""
