"""A platform's levels minute by minute, and the background under them."""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats, Ints
from halocline.cluster.snapshots import quietest_db, ship_band_db
from halocline.passive.presence import LOUD_DB
from halocline.report.survey import PlatformLog

LEAST_MINUTES = 6
BACKGROUND_S = 7200.0
"""The background is the quietest minute within this time: longer than a passage, and shorter than a gale."""


class Soundscape(NamedTuple):
    """Each array has an entry for every minute that has sound, in order."""

    minutes: Ints
    """Their numbers, from 1970."""
    times: Floats
    """The middle of each one's sound."""
    broadband_db: Floats
    background_db: Floats
    excess_db: Floats
    """Over the background, in the band where ships stand out."""
    weather_db: Floats
    """That band's background, over its median."""


def soundscape(log: PlatformLog) -> Soundscape:
    rows = np.fromiter(
        ((each.time // 60, each.times.mean(), each.broadband_db, ship_band_db(each)) for each in log.minutes),
        (float, 4),
    )
    minutes, times, broadband_db, band_db = rows[np.unique(rows[:, 0], return_index=True)[1]].T
    noise_db = _background_db(times, band_db)
    excess_db = (band_db - noise_db).clip(0)
    weather_db = noise_db - (np.median(noise_db) if len(times) else 0)
    background_db = _background_db(times, broadband_db)
    return Soundscape(minutes.astype(int), times, broadband_db, background_db, excess_db, weather_db)


def shows_background(log: PlatformLog, sound: Soundscape) -> bool:
    """If a craft is heard throughout at much the same level, the quietest minute is that craft's."""
    if len(sound.minutes) < LEAST_MINUTES:
        return False
    rises = sound.excess_db.max() >= LOUD_DB
    return bool(rises or not {sighting.minute for sighting in log.sightings}.issuperset(sound.minutes.tolist()))


def _background_db(times: Floats, levels_db: Floats) -> Floats:
    reaches = np.searchsorted(times, times[:, None] + [-BACKGROUND_S, BACKGROUND_S])
    return np.array([quietest_db(levels_db[first:stop]) for first, stop in reaches])
