"""What a platform's navigator logs: a position by GPS or dead reckoning, and the attitude that its compass reads."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from numpy.random import Generator

from halocline.simulator import nmea
from halocline.simulator.hardware import Compass
from halocline.simulator.motion import on_earth, polar
from halocline.simulator.propagation import KNOT_M_S
from halocline.simulator.scene import Carrier, Mission

LEAD_S = 5
"""The log is written each second, from this long before the sound."""
DIVE_LOG_S = 60
"""In the rest of the dive, a position is logged this often."""
ATTITUDE_NOISE_DEG = 0.15
"""Of even a good sensor."""
DEVIATION_STEPS = 5
"""Each step of solving for the compass's reading cuts the error by the deviation's slope, which is about a tenth."""


def first_s(carrier: Carrier) -> int:
    """When the log begins."""
    return min(-LEAD_S, carrier.dead_reckoning.fix_s or 0)


def messages(mission: Mission) -> Iterator[tuple[int, bytes]]:
    """UTC and the lines of that second, in order. A moored platform has none."""
    carrier = mission.carrier
    if carrier.moored:
        return
    rng = mission.rng("navigation")
    surfacing_s = carrier.dead_reckoning.surfacing_s or 0
    before = range(first_s(carrier), -LEAD_S, DIVE_LOG_S)
    during = range(-LEAD_S, mission.duration_s + 1)
    after = reversed(range(surfacing_s, mission.duration_s, -DIVE_LOG_S))
    for second in chain(before, during, after):
        lines = _position(mission, second)
        if second in during[:: carrier.compass.interval_s]:
            lines += _attitude(mission, second, rng)
        yield mission.start + second, lines


def _position(mission: Mission, second: int) -> bytes:
    """Dead reckoning gives the true place less current × time since the fix."""
    route = mission.carrier.route
    reckoning = mission.carrier.dead_reckoning
    before_dive = reckoning.fix_s is not None and second <= reckoning.fix_s
    after_dive = reckoning.surfacing_s is not None and second >= reckoning.surfacing_s
    by_gps = before_dive or after_dive
    current_m_s = 0 if by_gps else reckoning.current_m_s
    where = on_earth(mission.origin, route.place_at(second) - current_m_s * (second - (reckoning.fix_s or 0)))
    velocity_m_s = polar(route.speed_m_s, float(route.courses_deg(np.array(float(second))))) - current_m_s
    course_deg = float(np.angle(velocity_m_s, deg=True)) + where.convergence_deg
    return nmea.own_position(mission.start + second, where, abs(velocity_m_s) / KNOT_M_S, course_deg, by_gps)


def _attitude(mission: Mission, second: int, rng: Generator) -> bytes:
    carrier = mission.carrier
    now = np.array(float(second))
    convergence_deg = on_earth(mission.origin, carrier.route.place_at(second)).convergence_deg
    true_deg = float(carrier.headings_deg(now - carrier.compass.lag_s)) + convergence_deg
    reading_deg = _reading_deg(carrier.compass, true_deg) + carrier.compass_error_deg
    attitude_deg = np.array([reading_deg, carrier.route.pitches_deg(now), carrier.rolls_deg(now)])
    noise_deg = np.hypot(ATTITUDE_NOISE_DEG, [carrier.compass.jitter_deg, 0, 0])
    heading_deg, pitch_deg, roll_deg = rng.normal(attitude_deg, noise_deg).tolist()
    return nmea.own_attitude(heading_deg, pitch_deg, roll_deg, float(carrier.route.depths_m(now)))


def _reading_deg(compass: Compass, true_deg: float) -> float:
    """Solves h + deviation(h) = true heading for h, by fixed-point iteration."""
    reading_deg = true_deg
    for _ in range(DEVIATION_STEPS):
        h = np.radians(reading_deg)
        terms = [1, np.sin(h), np.cos(h), np.sin(2 * h), np.cos(2 * h)]
        reading_deg = true_deg - float(np.dot(compass.deviation_deg, terms))
    return reading_deg
