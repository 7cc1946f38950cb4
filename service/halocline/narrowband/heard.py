"""One second's sure lines, as the stages after the tracker get them and as users see them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, Ints
from halocline.events import MAX_LINES, Line, PlottedLine
from halocline.narrowband.features import ROWS
from halocline.narrowband.tracker import Lines


class ForeignLines(NamedTuple):
    """Those that leak into beams, and that the networks must not read there."""

    lines: Lines
    mask: Bools
    """Shape (observations, lines)."""


@dataclass(frozen=True)
class HeardLines:
    """The strongest first."""

    lines: Lines
    observations: Ints
    """The row of each one's observation, or -1."""
    bearings_deg: Floats
    """NaN where it has none."""
    sd_deg: Floats
    maybe_own_noise: Bools
    """Which could as well be the platform's own."""
    band_hz: float

    def of(self, observation: int) -> Ints:
        return np.flatnonzero(self.observations == observation)[:ROWS]

    def on_one_channel(self) -> "HeardLines":
        """With all that are not the platform's given to the first observation."""
        return replace(self, observations=np.where(self.maybe_own_noise, -1, 0))

    def listed(self, rows: Ints) -> tuple[Line, ...]:
        return tuple(
            Line(frequency_hz=hz, level_db=level_db, wander_hz=wander_hz, age_s=int(age_s))
            for hz, level_db, wander_hz, age_s in self._table[rows[:MAX_LINES]].tolist()
        )

    @cached_property
    def _table(self) -> Floats:
        lines = self.lines
        return np.array([lines.hz.round(1), lines.level_db.round(1), lines.wander_hz.round(2), lines.age_s]).T

    def plotted(self, tracks: list[str | None]) -> tuple[PlottedLine, ...]:
        """Takes each line's track."""
        columns = self.lines.hz.tolist(), self.lines.level_db.tolist(), self.bearings_deg.tolist(), tracks
        return tuple(
            PlottedLine(frequency_hz=hz, level_db=level_db, bearing_deg=None if np.isnan(deg) else deg, track=track)
            for hz, level_db, deg, track in zip(*columns, strict=True)
        )
