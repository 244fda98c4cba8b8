"""Filling the generated parts of the docs."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def fill(page, name, content):
    """Replaces what stands between <!-- name --> and the next <!-- end -->."""
    marked = rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
    text = re.sub(marked, lambda _: f"{content}\n", (DOCS / page).read_text("utf-8"), count=1)
    (DOCS / page).write_text(text, "utf-8")
