"""Where bearings from several places meet, by weighted least squares on the plane about the first."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from geographiclib.geodesic import Geodesic

REACH_M = 30_000.0
"""Farther off than any contact is heard."""
VAGUEST = 0.2
"""The deviation along the ellipse, as a share of the longest range, beyond which its shape is no ellipse."""
MISFIT = 11.0
"""Chi-square for each measurement beyond two, which one true fix in a thousand exceeds."""


class BearingLine(NamedTuple):
    lat: float
    lon: float
    position_sd_m: float
    bearing_deg: float
    bearing_sd_deg: float
    range_m: float | None = None
    range_sd_m: float = 0.0


class Crossing(NamedTuple):
    lat: float
    lon: float
    major_sd_m: float
    minor_sd_m: float
    major_deg: float


def cross(sights: Sequence[BearingLine]) -> Crossing | None:
    """None if they meet behind a platform, out of hearing, at too fine an angle, or not in one place."""
    origin = sights[0].lat, sights[0].lon
    rays = [_ray(origin, sight) for sight in sights]
    place, ranges_m = 0j, [1000.0] * len(sights)
    for _ in range(2):  # a bearing's weight depends on its range
        rows = []
        for sight, (start, way), range_m in zip(sights, rays, ranges_m, strict=True):
            across_m = math.hypot(range_m * math.radians(sight.bearing_sd_deg), sight.position_sd_m)
            rows.append(_row(start, 1j * way, across_m))
            if sight.range_m is not None:
                rows.append(_row(start + sight.range_m * way, way, math.hypot(sight.range_sd_m, sight.position_sd_m)))
        design, measured = np.array(rows)[:, :2], np.array(rows)[:, 2]
        information, axes = np.linalg.eigh(design.T @ design)
        if not information[0] > REACH_M**-2:
            return None
        solution = axes @ (measured @ design @ axes / information)
        place = complex(*solution)
        ranges_m = [((place - start) / way).real for start, way in rays]
        if min(ranges_m) <= 0 or max(ranges_m) > REACH_M:
            return None
    major_sd_m, minor_sd_m = (information**-0.5).tolist()
    misfit = np.square(design @ solution - measured).sum()
    if major_sd_m > VAGUEST * max(ranges_m) or misfit > MISFIT * max(len(rows) - 2, 1):
        return None
    end = Geodesic.WGS84.Direct(*origin, math.degrees(cmath.phase(place)), abs(place))
    major_deg = math.degrees(math.atan2(axes[1, 0], axes[0, 0])) + end["azi2"] - end["azi1"]
    return Crossing(end["lat2"], end["lon2"], major_sd_m, minor_sd_m, major_deg % 180)


def _ray(origin: tuple[float, float], sight: BearingLine) -> tuple[complex, complex]:
    """Its start and its direction, each north + j east. Meridians converge, so true north turns on the way."""
    if (sight.lat, sight.lon) == origin:
        return 0j, cmath.rect(1, math.radians(sight.bearing_deg))
    line = Geodesic.WGS84.Inverse(*origin, sight.lat, sight.lon)
    bearing_deg = sight.bearing_deg + line["azi1"] - line["azi2"]
    return cmath.rect(line["s12"], math.radians(line["azi1"])), cmath.rect(1, math.radians(bearing_deg))


def _row(point: complex, normal: complex, sd_m: float) -> tuple[float, float, float]:
    """The equation of the line through `point`, in deviations."""
    return normal.real / sd_m, normal.imag / sd_m, (point / normal).real / sd_m
