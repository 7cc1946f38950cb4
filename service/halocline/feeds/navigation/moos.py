"""A MOOS .alog: a line for each posting, with the seconds since LOGSTART, the variable, its source and its value."""

import re
from array import array
from contextlib import suppress
from itertools import islice
from math import inf, isnan, nan

import numpy as np

from halocline.arrays import Floats
from halocline.config import Log
from halocline.errors import InputError
from halocline.feeds.logs.compression import LogFile
from halocline.feeds.logs.header import Header
from halocline.feeds.navigation.columns import Columns, Series
from halocline.feeds.timestamps import EPOCH_S

SIGNATURE = rb"%%(?![\s\S]{0,2000}%% TIME\b)[\s\S]{0,2000}LOGSTART"  # an .slog has the same start, and then a TIME
TOGETHER_S = 0.1  # postings so close make one pose
MAX_VARIABLES = 10_000


def read(file: LogFile, log: Log) -> tuple[Columns, Series]:
    found = re.search(r"LOGSTART +(\d+(\.\d*)?)", "".join(islice(file.lines(), 50)))
    start = float(found[1]) if found else nan
    if not log.units.time and not EPOCH_S[0] <= start < EPOCH_S[1]:
        raise InputError(
            "is a MOOS log whose LOGSTART is no time in UTC, as under a time warp. Say when it began, as in "
            '`units = { time = "seconds since 2026-06-01T12:00:00Z" }`.'
        )
    names: dict[str, None] = {}
    for line in file.lines():
        if len(words := line.split(None, 3)) == 4 and line[0] != "%" and len(names) < MAX_VARIABLES:
            names[words[1]] = None
    if "NAV_X" in names and "NAV_LAT" not in names and log.columns.lat is None:
        raise InputError("is a MOOS log with positions only on a local grid. Log NAV_LAT and NAV_LONG too.")
    # Any process may post a LAT or a HEADING, so only the helm's own variables count unless others are named.
    named = {name.upper() for name in log.columns.given().values()}
    cells = ["time", *(name for name in names if name.startswith("NAV_") or name.upper() in named)]
    columns = Columns(Header(cells), log)
    quantities = list(columns.header.columns)
    slots = {cells[at]: slot for slot, at in enumerate(columns.header.columns.values())}
    pair = [quantities.index(quantity) for quantity in ("lat", "lon") if quantity in quantities]
    series = dict(zip(quantities, _rows(file, slots, pair).T, strict=True))
    step_s, origin = columns.header.epoch() or (1, start)
    series["time"] = origin + step_s * series["time"]
    return columns, series


def _rows(file: LogFile, slots: dict[str, int], pair: list[int]) -> Floats:
    """Time is in slot 0. A latitude waits for its longitude, so that the two share a row."""
    rows = array("d")
    row_time = -inf
    width = len(slots)
    waiting: dict[int, float] = {}
    for line in file.lines():
        words = line.split()
        if len(words) != 4 or not (slot := slots.get(words[1])):
            continue
        with suppress(ValueError):  # a string, or the last line of a log that was cut
            time = float(words[0])
            posted = {slot: float(words[3])}
            if slot in pair:
                waiting |= posted
                if len(waiting) < len(pair):
                    continue
                posted, waiting = waiting, {}
            if not abs(time - row_time) <= TOGETHER_S or not isnan(rows[slot - width]):
                rows.extend([time] + [nan] * (width - 1))
                row_time = time
            for at, value in posted.items():
                rows[at - width] = value
    return np.array(rows).reshape(-1, width)
