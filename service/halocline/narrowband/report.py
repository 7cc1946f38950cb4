"""Tracked lines, as users see them."""

import numpy as np

from halocline.arrays import Bools, Ints
from halocline.events import Line
from halocline.narrowband.tracker import Lines

MAX_LISTED = 16


def strongest(lines: Lines, among: Bools) -> Ints:
    """The rows of the sure ones, the strongest first."""
    rows = np.flatnonzero(among & lines.sure)
    return rows[np.argsort(-lines.snr[rows])]


def listed(lines: Lines, among: Bools) -> tuple[Line, ...]:
    rows = strongest(lines, among)[:MAX_LISTED]
    wander_hz = np.ma.masked_invalid(lines.history_hz[rows]).std(axis=1).data
    columns = lines.hz[rows].round(1), lines.level_db[rows].round(1), wander_hz.round(2), lines.age_s[rows]
    return tuple(
        Line(frequency_hz=hz, level_db=level_db, wander_hz=wander, age_s=age_s)
        for hz, level_db, wander, age_s in zip(*(column.tolist() for column in columns), strict=True)
    )
