"""Prints what `check` and `nav` find."""

from collections import Counter
from collections.abc import Iterable

import typer

from halocline.terminal import printable

LABELS = {"warning": ("Warning: ", "yellow"), "problem": ("Problem: ", "red")}


def show(findings: Iterable[tuple[str, str]], to_errors: bool = False) -> Counter[str]:
    """Gives the count of each level."""
    counts: Counter[str] = Counter()
    for level, text in findings:
        counts[level] += 1
        text = "\n  ".join(map(printable, text.split("\n")))
        if level == "heading":
            typer.secho(text, bold=True, err=to_errors)
        else:
            label, colour = LABELS.get(level, ("", None))
            typer.secho(f"  {label}{text}", fg=colour, err=to_errors)
    return counts
