"""The tracks that may leak into each track's beam. A sound that leaks is louder in the beam of its own source."""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, Ints

NEIGHBOURS = 3
"""Only so many of the loudest count. They leak the most, and the features then depend little on the track count."""


class Interferers(NamedTuple):
    rows: Ints
    """Shape (tracks, NEIGHBOURS): each track's neighbours, repeated if it has fewer. One with none has itself."""
    present: Bools
    """Shape (tracks, 1): whether it has any."""

    def loudest(self, values: Floats) -> Floats:
        """The largest among each track's neighbours. The first axis is the tracks'."""
        largest: Floats = values[self.rows].max(axis=1)
        return largest

    def lead(self, level_db: Floats) -> Floats:
        """By how much each track is louder than its neighbours, and zero with none."""
        return level_db - self.loudest(level_db)


def interferers(level_db: Floats, sounding: Bools) -> Interferers:
    """Each track's loudest neighbours, among the tracks that are `sounding`."""
    loudest = [row for row in np.argsort(-level_db).tolist() if sounding[row]][: NEIGHBOURS + 1]
    others = [[row for row in loudest if row != track] or [track] for track in range(len(sounding))]
    rows = np.array([(each * NEIGHBOURS)[:NEIGHBOURS] for each in others], int).reshape(-1, NEIGHBOURS)
    return Interferers(rows, rows[:, :1] != np.arange(len(rows))[:, None])
