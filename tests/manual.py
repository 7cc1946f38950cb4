"""The manual's pages, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")


def examples(language, *pages):
    """The fenced blocks of one language, in order. A page is named like "how-to/ais"."""
    texts = [(DOCS / f"{page}.md").read_text() for page in pages]
    return [block for text in texts for kind, block in FENCED.findall(text) if kind == language]
