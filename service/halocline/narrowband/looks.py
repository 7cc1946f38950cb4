"""Which lines are looked at in each second. The looks are kept, so that their directions can be fitted all at once."""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, Ints, reordered
from halocline.narrowband import direction
from halocline.narrowband.direction import Looks
from halocline.narrowband.finder import Found
from halocline.sonar.aperture import Aperture

LOOKED_AT = 80
LEAST_LOOKED_AT = 6
"""Lines times elements in one second, but at least so many lines. Those that have waited longest go first."""
LEAST_SCORE = 11.0
"""A line with less has fallen since it was found. It is mostly noise, and is far from counting for a contact."""
URGENT = 6.0
"""A second of waiting counts so many times for a line that is not known to be a ship's or a machine's."""
REST_S = 8
"""Any other line waits at least this long."""


class Batch(NamedTuple):
    """Every array has a row for each look."""

    looks: Looks
    rows: Ints
    """Of its line, now."""
    waited_s: Floats
    """Since the look before it at that line."""
    age_s: Ints


class LookQueue:
    def __init__(self) -> None:
        self._waited_s: Floats = np.zeros(0)
        self._seconds: list[Looks] = []
        self._rows: Ints = np.zeros(0, int)
        """Of each look's line, or -1 once that has ended."""
        self._waits_s: list[Floats] = []

    def add(self, found: Found, urgent: Bools, last: bool, aperture: Aperture, heading_deg: float) -> None:
        """Lines that are not `urgent` are looked at only in the `last` second of a batch."""
        lines = found.lines
        rows_now = np.full(len(self._waited_s) + 1, -1)
        rows_now[found.former_rows] = np.arange(len(lines))
        rows_now[-1] = -1
        waited_s = reordered(self._waited_s, found.former_rows, 0) + 1

        urgent = urgent & (lines.score > LEAST_SCORE)
        due = (urgent | (last & (waited_s >= REST_S))) & found.whitened.sounding
        (rows,) = (due & (lines.age_s > 1) & direction.has_direction(aperture, lines.hz)).nonzero()
        most = max(LOOKED_AT // len(aperture.elements_m), LEAST_LOOKED_AT)
        if len(rows) > most:
            priority = waited_s * np.where(urgent, URGENT, 1) * np.sqrt(lines.score)
            rows = rows[(-priority[rows]).argsort()[:most]]

        self._seconds.append(direction.looks(found.whitened, lines.hz[rows], lines.snr[rows], aperture, heading_deg))
        self._rows = np.concatenate([rows_now[self._rows], rows])
        self._waits_s.append(waited_s[rows])
        waited_s[rows] = 0
        self._waited_s = waited_s

    def turn(self, turn_deg: float) -> None:
        """The frame of all bearings has jumped by so much."""
        for looks in self._seconds:
            looks.headings_deg[:] += turn_deg

    def take(self) -> Batch:
        """The looks since the last batch, at the lines that are still tracked."""
        (kept,) = (self._rows >= 0).nonzero()
        age_s = np.arange(len(self._seconds))[::-1].repeat([len(each) for each in self._waits_s])
        batch = Batch(
            looks=Looks(*[np.concatenate(parts)[kept] for parts in zip(*self._seconds, strict=True)]),
            rows=self._rows[kept],
            waited_s=np.concatenate(self._waits_s)[kept],
            age_s=age_s[kept],
        )
        self._seconds = []
        self._waits_s = []
        self._rows = self._rows[:0]
        return batch
