"""Scans from an AUV that flies legs, with a compass's errors and exact Doppler. Places are north + j east."""

import cmath
import math

import numpy as np

from halocline.events import Line, Observation, Scan, VesselReport
from halocline.simulator.motion import Route, on_earth

START = 1_780_315_200.0
ORIGIN = (48.4, -125.1)
SHIP = (0.9, 0.03, 0.07)
KNOT_M_S = 1852 / 3600
ZIGZAG = Route(course_deg=80, speed_m_s=2, turns=((125, -5), (155, 0), (265, 5), (291, 0)))
"""On 080°, 290° and 060°."""
STRAIGHT = Route(course_deg=80, speed_m_s=2)
CROSSER = Route(place=1400 - 700j, course_deg=100, speed_m_s=3)


def offset_m(target, second, own=ZIGZAG):
    return target.place_at(second) - own.place_at(second)


def scans(targets, own=ZIGZAG, seconds=421, seed=0, step_s=1, doppler=False, line_hz=None, platform="alpha"):
    """The compass has a deviation of 2° or so, and a jitter that lasts for 10 s. `line_hz` gives each target a line."""
    rng = np.random.default_rng(seed)
    deviation_deg = rng.normal(0, [1.4, 1.2, 1.2, 0.6, 0.6])
    kept = math.exp(-step_s / 10)
    jitter_deg = 0.0
    for second in range(0, seconds, step_s):
        h = math.radians(own.courses_deg(np.array(float(second))))
        jitter_deg = kept * jitter_deg + rng.normal(0, 0.3 * math.sqrt(1 - kept**2))
        error_deg = jitter_deg + deviation_deg @ [1, math.sin(h), math.cos(h), math.sin(2 * h), math.cos(2 * h)]
        observations = []
        for number, target in enumerate(targets):
            offset = offset_m(target, second, own)
            bearing_deg = (math.degrees(cmath.phase(offset)) + error_deg) % 360
            heard = Observation(
                track=str(number), masses={"lofar": SHIP, "demon": SHIP}, bearing_deg=bearing_deg, bearing_sd_deg=2.2
            )
            if line_hz:
                rate_m_s = abs(offset_m(target, second + 1, own)) - abs(offset) if doppler else 0
                hz = line_hz * (1 - rate_m_s / 1500) + rng.normal(0, 0.1)
                heard.lines = (Line(frequency_hz=hz, level_db=20, wander_hz=0.1, age_s=second),)
            observations.append(heard)
        fix = on_earth(ORIGIN, own.place_at(second))
        navigation = {"lat": fix.lat, "lon": fix.lon, "position_sd_m": 10.0, "heading_sd_deg": 2.0}
        navigation["heading_deg"] = (math.degrees(h) + error_deg) % 360
        yield Scan(time=START + second, platform=platform, observations=observations, **navigation)


def report(second, place, velocity_m_s, mmsi=316000101):
    fix = on_earth(ORIGIN, place)
    speed_m_s, course_rad = cmath.polar(velocity_m_s)
    motion = {"sog_kn": speed_m_s / KNOT_M_S, "cog_deg": math.degrees(course_rad) % 360}
    return VesselReport(time=START + second, mmsi=mmsi, lat=fix.lat, lon=fix.lon, **motion)
