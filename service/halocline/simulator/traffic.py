"""What an AIS receiver hears: each class at its own pace, with position noise, loss, range and outages."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.random import Generator

from halocline.arrays import Bools, Complexes, Floats
from halocline.simulator import nmea
from halocline.simulator.motion import Route, on_earth
from halocline.simulator.propagation import KNOT_M_S
from halocline.simulator.scene import Mission, Vessel

WINDOW_S = 600
"""Messages are made this much at a time."""
STATIC_INTERVAL_S = 360
BASE_STATION_INTERVAL_S = 10
BASE_STATION_MMSI = 9_990_001
CLASS_A_RANGE_M, CLASS_B_RANGE_M = 37_000, 17_000
"""Where half of the messages are lost."""
FIX_BIAS_M, FIX_JITTER_M = 4.0, 1.5
"""Standard deviations of a satellite fix on each axis: what lasts, and what changes between reports."""
VELOCITY_NOISE_M_S = 0.05


def interval_s(vessel: Vessel) -> int:
    """The nominal reporting interval on a steady course."""
    speed_kn = vessel.route.speed_m_s / KNOT_M_S
    if vessel.class_b:
        return 30 if speed_kn > 2 else 180
    return 180 if speed_kn == 0 else 10 if speed_kn <= 14 else 6 if speed_kn <= 23 else 2


def messages(mission: Mission) -> Iterator[tuple[int, bytes]]:
    """The lines of each second that has any, with its UTC time, from the start of the history to the end."""
    rngs = [mission.rng("transponder", vessel.mmsi) for vessel in mission.vessels]
    habits = [(rng.integers(STATIC_INTERVAL_S, size=2), _scatter(rng, FIX_BIAS_M, 1)[0]) for rng in rngs]
    station_rng = mission.rng("base station")
    for first_s in range(-mission.reception.history_s, mission.duration_s, WINDOW_S):
        time_s = np.arange(first_s, min(first_s + WINDOW_S, mission.duration_s), dtype=float)
        lines = list(_base_station(mission, time_s, station_rng))
        for vessel, rng, ((report_slot, static_slot), bias) in zip(mission.vessels, rngs, habits, strict=True):
            lines += _reports(mission, vessel, time_s[(time_s + report_slot) % interval_s(vessel) == 0], bias, rng)
            due_s = time_s[(time_s + static_slot) % STATIC_INTERVAL_S == 0]
            heard = _heard(mission, vessel.route, vessel.class_b, due_s, rng)
            lines += [(time, nmea.static_report(vessel, time)) for time in _utc(mission, due_s[heard])]
        for time, together in groupby(sorted(lines, key=itemgetter(0)), itemgetter(0)):
            yield time, b"".join(line for _, line in together)


def _reports(
    mission: Mission, vessel: Vessel, due_s: Floats, bias: complex, rng: Generator
) -> Iterator[tuple[int, bytes]]:
    route = vessel.route
    time_s = due_s[_heard(mission, route, vessel.class_b, due_s, rng)]
    places = route.places(time_s) + bias + _scatter(rng, FIX_JITTER_M, len(time_s))
    ahead = np.exp(1j * np.radians(route.courses_deg(time_s)))
    velocities = route.speed_m_s * ahead + _scatter(rng, VELOCITY_NOISE_M_S, len(time_s))
    motion = places.tolist(), (abs(velocities) / KNOT_M_S).tolist(), np.angle(velocities, deg=True).tolist()
    for time, place, sog_kn, cog_deg in zip(_utc(mission, time_s), *motion, strict=True):
        fix = on_earth(mission.origin, place)
        yield time, nmea.position_report(vessel, time, fix, sog_kn, cog_deg + fix.convergence_deg)


def _base_station(mission: Mission, time_s: Floats, rng: Generator) -> Iterator[tuple[int, bytes]]:
    place = mission.reception.base_station
    if place is not None:
        due_s = time_s[time_s % BASE_STATION_INTERVAL_S == 0]
        fix = on_earth(mission.origin, place)
        for time in _utc(mission, due_s[_heard(mission, Route(place=place), False, due_s, rng)]):
            yield time, nmea.base_station_report(BASE_STATION_MMSI, time, fix)


def _heard(mission: Mission, route: Route, class_b: bool, time_s: Floats, rng: Generator) -> Bools:
    range_m = abs(route.places(time_s) - mission.carrier.route.places(time_s))
    horizon = 1 / (1 + (range_m / (CLASS_B_RANGE_M if class_b else CLASS_A_RANGE_M)) ** 12)
    heard: Bools = rng.random(len(time_s)) < (1 - mission.reception.loss) * horizon
    for from_s, until_s in mission.reception.outages_s:
        heard &= (time_s < from_s) | (time_s >= until_s)
    return heard


def _scatter(rng: Generator, sd: float, count: int) -> Complexes:
    return rng.normal(0, sd, 2 * count).view(complex)


def _utc(mission: Mission, time_s: Floats) -> list[int]:
    return [mission.start + int(second) for second in time_s]
