"""The parts of a page that needs no other file. Text is escaped, and `backticks` mark code."""

import base64
import io
import re
from collections.abc import Iterable, Sequence
from html import escape

from matplotlib.figure import Figure

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #16222e; background: white; }
body { max-width: 1060px; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #bcc8d4; }
h3 { margin: 2rem 0 0.5rem; }
p { max-width: 52rem; }
code { background: #eaf0f5; padding: 0 0.2em; }
figure { margin: 1.2rem 0; }
img { width: 100%; }
figcaption, caption, small { color: #566676; font-size: 13px; }
caption { caption-side: bottom; text-align: left; padding-top: 0.4rem; }
.table { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; width: 100%; font-size: 13.5px; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 0.5rem; border-bottom: 1px solid #dbe2e9; text-align: right; }
th:first-child, td:first-child { text-align: left; white-space: nowrap; }
.prose th, .prose td { text-align: left; white-space: normal; }
.prose:has(th + th + th) td:last-child { white-space: nowrap; }
thead th { border-bottom-color: #566676; vertical-align: bottom; }
small { white-space: nowrap; }
"""


def page(title: str, parts: Iterable[str]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
    head += f"<title>{escape(title)}</title><style>{STYLE}</style>"
    return "\n".join([f'<!doctype html><html lang="en">{head}', heading(title, 1), *parts, "</html>\n"])


def heading(words: str, level: int) -> str:
    return f"<h{level}>{_text(words)}</h{level}>"


def paragraph(words: str) -> str:
    return f"<p>{_text(words)}</p>"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], caption: str = "", prose: bool = False) -> str:
    head = "".join(f"<th>{_text(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{_cell(cell)}</td>' for cell in row)}</tr>" for row in rows)
    inside = f"<caption>{_text(caption)}</caption><thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
    return f'<div class="table"><table class="{"prose" if prose else "numbers"}">{inside}</table></div>'


def image(figure: Figure, caption: str) -> str:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawn.getvalue()).decode()}"
    return f'<figure><img src="{source}" alt="{escape(caption)}"><figcaption>{_text(caption)}</figcaption></figure>'


def _cell(value: object) -> str:
    """An interval is set smaller than its estimate."""
    return re.sub(r"\([^()]* to [^()]*\)", r"<small>\g<0></small>", _text(str(value)))


def _text(words: str) -> str:
    return re.sub(r"`([^`]*)`", r"<code>\1</code>", escape(words))
