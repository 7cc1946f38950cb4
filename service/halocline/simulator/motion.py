"""How things move, in closed form, so that any moment of a mission costs the same.

A place is a complex number, metres north + j metres east of the mission's origin: its angle is a bearing. Times are
seconds since the sound began.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from geographiclib.geodesic import Geodesic

from halocline.arrays import Complexes, Floats

SAWTOOTH = 0.98
"""How near a glider's undulation is to a triangle wave (1) and not a sine (0): it holds its pitch between turns."""


def polar(length: float, bearing_deg: float) -> complex:
    return complex(length * np.exp(1j * np.radians(bearing_deg)))


@dataclass(frozen=True)
class Oscillation:
    """amplitude · sin(2π t / period + phase)"""

    amplitude: float
    period_s: float
    phase_deg: float = 0.0

    def at(self, time_s: Floats) -> Floats:
        return np.asarray(self.amplitude * np.sin(self._angle(time_s)))

    def integral(self, time_s: Floats) -> Floats:
        return np.asarray(-self.amplitude * self.period_s / (2 * np.pi) * np.cos(self._angle(time_s)))

    def _angle(self, time_s: Floats) -> Floats:
        return np.asarray(2 * np.pi * time_s / self.period_s + np.radians(self.phase_deg))


@dataclass(frozen=True, kw_only=True)
class Route:
    """Arcs at one speed. `place` and `course_deg` hold at time 0."""

    place: complex = 0j
    course_deg: float = 0.0
    speed_m_s: float = 0.0
    turn_deg_s: float = 0.0
    turns: tuple[tuple[float, float], ...] = ()
    """Later changes of the rate of turn, in order: (time, degrees a second)."""
    depth_m: float = 5.0
    undulation_m: float = 0.0
    """How far a glider climbs above `depth_m`, and dives below it."""
    glide_deg: float = 25.0
    dive_phase_deg: float = 0.0
    """0 is halfway down, 90 the bottom turn, 180 halfway up."""

    def places(self, time_s: Floats) -> Complexes:
        place = np.full(time_s.shape, self.place, complex)
        course = np.full(time_s.shape, np.radians(self.course_deg))
        for spent_s, turn_deg_s in self._legs(time_s):
            half = np.radians(turn_deg_s) * spent_s / 2
            place += self.speed_m_s * spent_s * np.sinc(half / np.pi) * np.exp(1j * (course + half))  # the arc's chord
            course += 2 * half
        return place

    def place_at(self, time_s: float) -> complex:
        return complex(self.places(np.array(float(time_s))))

    def courses_deg(self, time_s: Floats) -> Floats:
        return np.asarray(self.course_deg + sum(spent_s * turn_deg_s for spent_s, turn_deg_s in self._legs(time_s)))

    def depths_m(self, time_s: Floats) -> Floats:
        swing = np.arcsin(SAWTOOTH * np.sin(self._dive_phase(time_s))) / np.arcsin(SAWTOOTH)
        return np.asarray(self.depth_m + self.undulation_m * swing)

    def pitches_deg(self, time_s: Floats) -> Floats:
        """Nose up is positive. The hull points along its path."""
        if not self.undulation_m:
            return np.zeros(time_s.shape)
        phase = self._dive_phase(time_s)
        sinking = np.cos(phase) / np.sqrt(1 - (SAWTOOTH * np.sin(phase)) ** 2)
        return np.asarray(-np.degrees(np.arctan(np.tan(np.radians(self.glide_deg)) * sinking)))

    def _dive_phase(self, time_s: Floats) -> Floats:
        steepest_m_s = self.speed_m_s * np.tan(np.radians(self.glide_deg))
        rate = steepest_m_s * np.arcsin(SAWTOOTH) / (SAWTOOTH * self.undulation_m) if self.undulation_m else 0.0
        return np.asarray(np.radians(self.dive_phase_deg) + rate * time_s)

    def _legs(self, time_s: Floats) -> list[tuple[Floats, float]]:
        """The time spent so far on each arc, with its rate of turn. The first arc also reaches into the past."""
        starts_s = [start_s for start_s, _ in self.turns] + [np.inf]
        later = [np.clip(time_s, start_s, end_s) - start_s for start_s, end_s in pairwise(starts_s)]
        rates = [self.turn_deg_s] + [turn_deg_s for _, turn_deg_s in self.turns]
        return list(zip([np.minimum(time_s, starts_s[0]), *later], rates, strict=True))


def passing(place: complex, at_s: float, velocity_m_s: complex, depth_m: float = 5.0) -> Route:
    """The straight route that is at `place` at `at_s`."""
    course_deg = float(np.angle(velocity_m_s, deg=True)) % 360
    return Route(place=place - velocity_m_s * at_s, course_deg=course_deg, speed_m_s=abs(velocity_m_s), depth_m=depth_m)


class Kinematics(NamedTuple):
    lat: float
    lon: float
    convergence_deg: float
    """What to add to a direction on the plane to make it true at this place."""


def on_earth(origin: tuple[float, float], place: complex) -> Kinematics:
    """The plane is the azimuthal equidistant map of WGS 84 about `origin`."""
    line = Geodesic.WGS84.Direct(*origin, float(np.angle(place, deg=True)), abs(place))
    return Kinematics(line["lat2"], line["lon2"], line["azi2"] - line["azi1"])
