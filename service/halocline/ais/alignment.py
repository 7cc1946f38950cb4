"""Sonar contacts and AIS vessels on one time grid, in the sonar's polar frame (Eqs. 1 and 3)."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from halocline.ais.tracks import VesselTrack, motion
from halocline.arrays import Bools, Floats, Ints, wrap_deg
from halocline.events import Scan
from halocline.geodesy import inverse

MEMORY_S = 900.0
"""However seldom scans come, a step older than this says nothing about the present."""
LOST_M = 1e5
"""A platform that is so unsure of its position matches nothing."""

Array = TypeVar("Array", bound=NDArray[Any])


class VesselGeometry(NamedTuple):
    """Vessels as seen from a platform (Eq. 1). The last axis, if there is one beside the vessels', is time."""

    bearing_deg: Floats
    range_m: Floats
    sog_kn: Floats
    line_of_sight_deg: Floats
    """From the bearing to the vessel's course: 0 as it goes straight away, and ±180 as it comes straight on."""
    sd_m: Floats
    age_s: Floats

    def pick(self, index: Ints | Bools | tuple[object, ...]) -> "VesselGeometry":
        return VesselGeometry._make(values[index] for values in self)  # type: ignore[index]


class Measurements(NamedTuple):
    """What the sonar measured, NaN where it did not. Each array has the shape (contacts, steps)."""

    bearing_deg: Floats
    bearing_sd_deg: Floats
    mirror_deg: Floats
    range_m: Floats
    level_db: Floats
    held: Floats
    """1 where the contact was heard, and 0 where it was coasting or not yet there."""


class AlignmentWindow:
    """A platform's last `length_s`, with a step every `step_s`. The last step is always the newest scan added."""

    def __init__(self, length_s: float, step_s: float) -> None:
        self._step_s = step_s
        self._steps = int(length_s // step_s) + 1
        self._own = np.empty((4, 0))
        self._heard = np.empty((len(Measurements._fields), 0, 0))
        self._slot = math.nan
        self._provisional = False

    @property
    def times(self) -> Floats:
        return np.asarray(self._own[0])

    @property
    def heard(self) -> Measurements:
        return Measurements._make(self._heard)

    def arrange(self, rows: Ints) -> None:
        """Puts the contacts in a new order, in which -1 is a new one."""
        unheard = [[math.nan]] * (len(Measurements._fields) - 1) + [[0]]
        self._heard = moved(self._heard.swapaxes(0, 1), rows, unheard).swapaxes(0, 1)

    def add(self, scan: Scan) -> None:
        """Takes a scan that has a position. One that comes between steps stays only until the next."""
        kept = np.flatnonzero(self.times[: len(self.times) - self._provisional] > scan.time - MEMORY_S)
        kept = kept[max(0, len(kept) + 1 - self._steps) :]
        slot = scan.time // self._step_s
        self._provisional, self._slot = slot == self._slot, slot

        rows = [
            (o.bearing_deg, o.bearing_sd_deg, o.mirror_deg, o.range_m, o.level_db, not o.coasting)
            for o in scan.observations
        ]
        heard = np.array(rows, float).reshape(-1, len(Measurements._fields)).T
        heard[~np.isfinite(heard)] = np.nan
        if scan.relative:
            heard[:3] = np.nan
        own = np.array([scan.time, scan.lat, scan.lon, np.fmin(scan.position_sd_m or 0, LOST_M)])
        self._own = np.concatenate([self._own[:, kept], own[:, None]], axis=1)
        self._heard = np.concatenate([self._heard[..., kept], heard[..., None]], axis=2)

    def sight(self, tracks: Sequence[VesselTrack], horizon: float, steps: slice = slice(None)) -> VesselGeometry:
        """Shape (tracks, steps). The error of a position includes the platform's own."""
        times, lat, lon, own_sd_m = self._own[:, steps]
        vessels = motion(tracks, times, horizon)
        range_m, bearing_deg = inverse(lat, lon, vessels.lat, vessels.lon)
        line_of_sight_deg = wrap_deg(vessels.cog_deg - bearing_deg)
        sd_m = np.hypot(vessels.sd_m, own_sd_m)
        return VesselGeometry(bearing_deg, range_m, vessels.sog_kn, line_of_sight_deg, sd_m, vessels.age_s)


def moved(values: Array, rows: Ints, new: object) -> Array:
    """The given rows, with `new` for -1."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), new, values.dtype)])[rows]  # type: ignore[return-value]


def deviation_deg(bearing_deg: Floats, mirror_deg: Floats, vessel_deg: Floats) -> Floats:
    """From a vessel's bearing to a contact's (Eq. 5, signed), or to the contact's mirror where that is nearer."""
    direct = wrap_deg(bearing_deg - vessel_deg)
    if np.isnan(mirror_deg).all():
        return direct
    mirrored = wrap_deg(mirror_deg - vessel_deg)
    return np.where(np.abs(mirrored) < np.abs(direct), mirrored, direct)
