"""Tracked lines, as users see them."""

import numpy as np

from halocline.arrays import Bools, Ints
from halocline.events import Line
from halocline.narrowband.tracker import Lines

MAX_LISTED = 16


def listed(lines: Lines, among: Bools) -> tuple[Line, ...]:
    lines = lines.strongest(among & lines.sure, MAX_LISTED)
    columns = lines.hz.round(1), lines.level_db.round(1), lines.wander_hz.round(2), lines.age_s
    return tuple(
        Line(frequency_hz=hz, level_db=level_db, wander_hz=wander, age_s=age_s)
        for hz, level_db, wander, age_s in zip(*(column.tolist() for column in columns), strict=True)
    )
