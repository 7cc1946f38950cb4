"""What a platform has measured of its contacts over the last minutes, and where it was at the time.

AIS association and the bearing rate both read it. It needs neither AIS nor a position.
"""

import math
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats, Ints, reordered
from halocline.events import Scan

KEEP_S = 900.0
"""However seldom scans come, a step older than this says nothing about the present."""
LOST_M = 1e5
"""A platform that is so unsure of its position matches nothing."""
RATE_WINDOW_S = 30.0
"""The bearing rate is the slope over so long. A longer fit has less noise, but lags behind a close pass."""
RATE_LEAST_S = 15.0
RATE_LEAST_STEPS = 3
"""A rate needs so many measured bearings, over so long. With less, a degree of error hides a ship's usual rate."""


class Measurements(NamedTuple):
    """What the sonar measured, NaN where it did not. Each array has the shape (contacts, steps)."""

    bearing_deg: Floats
    """True. It is NaN while the platform has no heading, and so are the next two."""
    bearing_sd_deg: Floats
    mirror_deg: Floats
    """The other bearing that fits, while a line array cannot tell left from right."""
    elevation_deg: Floats
    frequency_hz: Floats
    range_m: Floats
    range_sd_m: Floats
    level_db: Floats
    detected: Floats
    """1 where the contact was detected, and 0 where it was coasting, had lobes, or was not yet there."""


class OwnTrack(NamedTuple):
    """The platform at each step. Each array has the shape (steps,). An unknown position is NaN."""

    time: Floats
    lat: Floats
    lon: Floats
    sd_m: Floats
    heading_deg: Floats
    """0 where it is unknown."""


class Window(NamedTuple):
    """Some steps of a history, oldest first."""

    own: OwnTrack
    measured: Measurements


_NOT_YET_THERE = [[0.0 if name == "detected" else math.nan] for name in Measurements._fields]
_measured_of = attrgetter(*Measurements._fields[:-1])


class ContactHistory:
    """A row for each contact of one platform, and a step every `step_s`. The last step is the newest scan added."""

    def __init__(self, step_s: float) -> None:
        self._step_s = step_s
        self._capacity = int(KEEP_S // step_s) + 2
        # Ring buffers: step number n is at n % capacity on the last axis.
        self._own = np.empty((len(OwnTrack._fields), self._capacity))
        self._measured = np.empty((0, len(Measurements._fields), self._capacity))
        self._relative = np.empty(self._capacity, bool)
        self._count = 0
        self._interval: tuple[float, bool] | None = None
        self._provisional = False

    def reorder(self, rows: Ints) -> None:
        """Puts the contacts in a new order, in which -1 is a new one."""
        self._measured = reordered(self._measured, rows, _NOT_YET_THERE)

    def add(self, scan: Scan) -> None:
        """Takes a scan whose observations are in the order of the rows.

        The first scan of each interval of `step_s` is kept, and so is one with which navigation comes or goes.
        Any other stays only until the next.
        """
        located = has_position(scan)
        interval = scan.time // self._step_s, located and not scan.relative
        if not self._provisional:
            self._count += 1
        self._provisional = interval == self._interval
        self._interval = interval

        rows = list(map(_measured_of, scan.observations))
        place = (self._count - 1) % self._capacity
        step = self._measured[..., place]
        step[:, :-1] = np.array(rows, float).reshape(step[:, :-1].shape)
        step[:, -1] = [o.followed for o in scan.observations]
        step[np.isinf(step)] = np.nan
        if scan.relative:
            step[:, : Measurements._fields.index("elevation_deg")] = np.nan
        position = (scan.lat, scan.lon, np.fmin(scan.position_sd_m or 0, LOST_M)) if located else (math.nan,) * 3
        self._own[:, place] = scan.time, *position, scan.heading_deg or 0
        self._relative[place] = scan.relative

    def since(self, time: float) -> Window:
        """Every step from `time` on."""
        places = self._places()
        return self._window(places[self._own[0, places] >= time])

    def located(self, steps: int, need_heading: bool) -> Window:
        """The last `steps` at which the platform knew its position, and its heading if that is needed."""
        places = self._places()
        time, lat, *_ = self._own[:, places]
        usable = (time > time[-1] - KEEP_S) & ~np.isnan(lat)
        if need_heading:
            usable &= ~self._relative[places]
        return self._window(places[usable][-steps:])

    def _places(self) -> Ints:
        return np.arange(max(self._count - self._capacity, 0), self._count) % self._capacity

    def _window(self, places: Ints) -> Window:
        measured = self._measured.take(places, axis=-1).swapaxes(0, 1)
        return Window(OwnTrack(*self._own.take(places, axis=-1)), Measurements(*measured))


def has_position(scan: Scan) -> bool:
    return scan.lat is not None and scan.lon is not None and abs(scan.lat) <= 90 and abs(scan.lon) <= 180


def deviation_deg(bearing_deg: Floats, mirror_deg: Floats, reference_deg: Floats) -> Floats:
    """From a reference to a contact's bearing (Eq. 5, signed), or to the contact's mirror where that is nearer."""
    direct = _shortest_deg(bearing_deg - reference_deg)
    if np.isnan(mirror_deg).all():
        return direct
    mirrored = _shortest_deg(mirror_deg - reference_deg)
    return np.where(np.abs(mirrored) < np.abs(direct), mirrored, direct)


def _shortest_deg(angle_deg: Floats) -> Floats:
    """Wraps in place. For every pair of a contact and a vessel, this is several times quicker than a remainder."""
    angle_deg -= 360 * np.rint(angle_deg / 360)
    return angle_deg


def bearing_rate_deg_s(window: Window) -> Floats:
    """For each contact, the slope of its true bearing, clockwise. NaN where too few bearings were measured."""
    measured = window.measured
    # Angles from the newest bearing do not jump at north, nor when a line array changes its mind on the side.
    angle_deg = deviation_deg(measured.bearing_deg, measured.mirror_deg, measured.bearing_deg[:, -1:])
    valid = (measured.detected > 0) & ~np.isnan(angle_deg)
    count = valid.sum(axis=1)
    time_s = window.own.time - window.own.time[0]
    span_s = (valid * time_s).max(axis=1) - time_s[valid.argmax(axis=1)]
    supported = (count >= RATE_LEAST_STEPS) & (span_s >= RATE_LEAST_S)

    # Least squares: slope = Σ (t - mean t) angle / Σ (t - mean t)².
    centred_s = valid * (time_s - (valid @ time_s / np.maximum(count, 1))[:, None])
    spread_s2 = np.where(supported, np.vecdot(centred_s, centred_s), np.nan)
    return np.asarray(np.vecdot(centred_s, np.where(valid, angle_deg, 0)) / spread_s2)
