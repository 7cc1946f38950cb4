"""AIS or navigation that a Python program holds, as the bytes of a log. The readers of files then read it."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from halocline.errors import InputError

_SENTENCE = re.compile(r"[!$][A-Z0-9]{4,6},")
_MISSING = frozenset(("None", "nan", "NaT", "<NA>", "--"))  # as Python, NumPy and pandas print it


def is_text(value: object) -> bool:
    """Whether it is a log's own text, and not the name of one."""
    return isinstance(value, bytes) or (isinstance(value, str) and bool("\n" in value or _SENTENCE.search(value)))


def content(log: Any, parquet: bool = False) -> bytes:
    """Of a log's text or lines, a data frame, an Arrow table, a record array, a dict of columns or a list of dicts.

    A table becomes CSV. If its reader takes `parquet`, a pandas frame becomes that, which is over ten times faster.
    """
    if isinstance(log, bytes):
        return log
    if isinstance(log, str):
        return log.encode()
    if hasattr(log, "reset_index") and hasattr(log, "columns"):
        return _of_pandas(log, parquet)
    if hasattr(log, "__arrow_c_stream__") and hasattr(log, "columns"):
        import pyarrow

        return content(pyarrow.table(log).to_pydict())
    if isinstance(log, np.ndarray) and log.dtype.names:
        return content({name: log[name] for name in log.dtype.names})
    if isinstance(log, Mapping):
        return _of_columns(log)
    rows = list(log) if isinstance(log, Iterable) else [log]
    if all(isinstance(row, str | bytes) for row in rows):
        return b"\n".join(content(row).rstrip(b"\r\n") for row in rows)
    rows = [row._asdict() if hasattr(row, "_asdict") else row for row in rows]  # named tuples
    if all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return _csv(names, ([row.get(name) for name in names] for row in rows))
    raise InputError("has no names for its columns. Give a data frame, a list of dicts, or lines of NMEA")


def _of_pandas(frame: Any, parquet: bool) -> bytes:
    """An index is a column if it has a name or holds times."""
    if frame.index.dtype.kind == "M" and not frame.index.name:
        frame = frame.rename_axis("time")
    index = any(name is not None and name not in frame.columns for name in frame.index.names)
    if parquet and len(frame):
        with suppress(TypeError, ValueError):  # Arrow refuses a column of mixed types, such as numbers among text
            return bytes(frame.rename(columns=str).to_parquet(index=index))
    return str(frame.to_csv(index=index, date_format="%Y-%m-%dT%H:%M:%S.%f%z")).encode()


def _of_columns(columns: Mapping[Any, Any]) -> bytes:
    """A single value stands for a whole column, as in pandas."""
    lengths = {name: len(values) for name, values in columns.items() if is_column(values)}
    if len(set(lengths.values())) > 1:
        raise InputError(f"has columns of different lengths: {lengths}")
    count = max(lengths.values(), default=1)
    filled = [values if name in lengths else [values] * count for name, values in columns.items()]
    return _csv(columns, zip(*filled, strict=True))


def is_column(values: object) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str)


def _csv(names: Iterable[object], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(names)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: object) -> str:
    text = str(value)
    return "" if text in _MISSING and not isinstance(value, str) else text
