"""The path that a platform has really travelled, from positions that may be held, and that jump at a fix."""

import math
from statistics import median
from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Complexes, Floats, wrap_deg
from halocline.contact_history import OwnTrack
from halocline.evidence.navigation_error import FIXED_SD_M
from halocline.geodesy import degree_m

PRESENT_STEPS = (3, 18)
PRESENT_JITTER_M_S = 0.1
"""The present velocity is the mean over as many steps, within those limits, as bring the jitter down to this."""
JUMP_M_S = 3.0
JUMP_JITTERS = 8.0
"""A step whose velocity is further than both from that of its neighbours is a correction, and no motion."""
LEAST_DIFFERENCES = 9
"""One jump spoils three third differences, so the median of fewer may be the jump's."""


class OwnPath(NamedTuple):
    """At each step. Places and velocities are north + j east, and the last step is at time 0 and place 0."""

    time_s: Floats
    place_m: Complexes
    velocity_m_s: Complexes
    jitter_m_s: float = 0.0
    """The scatter of the positions along one axis, over the time between two."""

    @property
    def present_m_s(self) -> complex:
        steps = int(np.clip(self.jitter_m_s / PRESENT_JITTER_M_S, *PRESENT_STEPS))
        return complex(self.velocity_m_s[-steps:].mean())

    @property
    def velocity_errors_m_s(self) -> Floats:
        """Along one axis, of the shape (steps, steps). Each column is what the scatter of one position adds."""
        return self.jitter_m_s * np.asarray(np.gradient(np.eye(len(self.time_s)), axis=0))

    def manoeuvre_m(self, valid: Bools) -> Floats:
        """For each row of steps, the root mean square of the distance from the steady course that fits them best."""
        weights = valid / np.maximum(valid.sum(axis=1, keepdims=True), 1)
        time_s = self.time_s - (weights @ self.time_s)[:, None]
        place_m = self.place_m - (weights @ self.place_m)[:, None]
        steady_m2 = abs(np.vecdot(weights * time_s, place_m)) ** 2 / np.maximum(np.vecdot(weights, time_s**2), 1)
        return np.asarray(np.sqrt(np.maximum(np.vecdot(weights, abs(place_m) ** 2) - steady_m2, 0)))


def own_path(own: OwnTrack) -> OwnPath:
    """Every step of `own` has a position, and a later time than the one before."""
    time_s = own.time - own.time[-1]
    north_m, east_m = degree_m(own.lat[-1])
    stated_m = (own.lat - own.lat[-1]) * north_m + 1j * wrap_deg(own.lon - own.lon[-1]) * east_m
    # A position that repeats the last is being held until the next comes.
    fresh = np.flatnonzero(np.diff(stated_m, prepend=np.inf))
    if len(fresh) < 2:
        return OwnPath(time_s, np.zeros_like(stated_m), np.zeros_like(stated_m))
    fresh_s = time_s[fresh]
    jitter_m_s = _jitter_m_s(fresh_s, stated_m[fresh])
    fresh_m = _without_jumps(fresh_s, stated_m[fresh], own.sd_m[fresh], max(JUMP_M_S, JUMP_JITTERS * jitter_m_s))

    # It has gone on as before since the last fresh position, until the next was due.
    knots_s = np.append(fresh_s, 2 * fresh_s[-1] - fresh_s[-2])
    knots_m = np.append(fresh_m, 2 * fresh_m[-1] - fresh_m[-2])
    place_m = np.interp(time_s, knots_s, knots_m)
    return OwnPath(time_s, place_m - place_m[-1], np.gradient(place_m, time_s), jitter_m_s)


def leg_velocities_m_s(time: Floats, lat: Floats, lon: Floats) -> Complexes:
    """From each position to the next, as they are stated."""
    north_m, east_m = degree_m(lat[1:])
    return np.asarray((np.diff(lat) * north_m + 1j * wrap_deg(np.diff(lon)) * east_m) / np.diff(time))


def _jitter_m_s(time_s: Floats, place_m: Complexes) -> float:
    """From the third differences of the positions, which leave out a steady turn.

    For white noise they have 20 times its variance, and their median length is √(2 ln 2) times their deviation.
    """
    third_m_s = np.diff(np.diff(place_m) / np.diff(time_s), 2)
    return median(abs(third_m_s).tolist()) / math.sqrt(40 * math.log(2)) if len(third_m_s) >= LEAST_DIFFERENCES else 0.0


def _without_jumps(time_s: Floats, place_m: Complexes, sd_m: Floats, jump_m_s: float) -> Complexes:
    """A jump shows the error of the position before it. Earlier ones had a share of it, as their stated errors had."""
    velocity_m_s = np.diff(place_m) / np.diff(time_s)
    # The median of the five nearest steps.
    steps = len(velocity_m_s)
    first = (np.arange(steps) - 2).clip(0, max(steps - 5, 0))
    nearby_m_s = velocity_m_s[(first[:, None] + np.arange(5)) % steps]
    north_m_s, east_m_s = np.sort([nearby_m_s.real, nearby_m_s.imag])[..., 2]
    surplus_m_s = velocity_m_s - (north_m_s + 1j * east_m_s)
    is_fix = sd_m[:-1] > np.maximum(2 * sd_m[1:], FIXED_SD_M)
    place_m = place_m.copy()
    for step in np.flatnonzero(is_fix | (abs(surplus_m_s) > jump_m_s)):
        share = np.minimum(sd_m[: step + 1] / sd_m[step], 1) if is_fix[step] else 1
        place_m[: step + 1] += share * surplus_m_s[step] * (time_s[step + 1] - time_s[step])
    return place_m
