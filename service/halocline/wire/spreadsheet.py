"""CSV that a spreadsheet opens as it is meant."""

import csv
import io
import math
from collections.abc import Iterable


def header(columns: Iterable[str]) -> bytes:
    return ",".join(columns).encode("utf-8-sig") + b"\r\n"  # the mark tells Excel that this is UTF-8


def lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue().encode()


def cell(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, list):
        value = " ".join(map(str, value))
    # A spreadsheet runs text that starts like a formula, and anyone can name a vessel.
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
