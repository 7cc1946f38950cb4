"""Where bearings from several places meet, by weighted least squares on the plane about the first."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from geographiclib.geodesic import Geodesic

from halocline.arrays import Floats

REACH_M = 30_000.0
"""Farther off than any contact is heard."""
MAX_MAJOR_SHARE = 0.2
"""The deviation along the ellipse that bearings cause, as a share of the longest range, beyond which it is bent."""
FIRST_RANGE_M = 1000.0
"""The range by which the bearings are weighted before there is a solution."""
LEAST_SD_M = 0.01
"""Keeps the weight of an exact measurement finite."""
CHI_SQUARE_LIMIT = 11.0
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


def cross(lines: Sequence[BearingLine]) -> Crossing | None:
    """None if they meet behind a platform, out of reach, at too fine an angle, or not in one place."""
    origin = lines[0].lat, lines[0].lon
    rays = [_ray(origin, line) for line in lines]
    place = 0j
    ranges_m = [FIRST_RANGE_M] * len(lines)
    for _ in range(2):  # a bearing's weight depends on its range
        rows = _rows(lines, rays, ranges_m)
        # Solve AᵀA x = Aᵀb in the eigenvectors of AᵀA. They are the axes of the error ellipse, with sd = 1 / √λ.
        design = rows[:, :2]
        measured = rows[:, 2]
        information, axes = np.linalg.eigh(design.T @ design)
        if not information[0] > REACH_M**-2:
            return None
        solution = axes @ (measured @ design @ axes / information)
        place = complex(*solution)
        ranges_m = [((place - start) / direction).real for start, direction in rays]
        if min(ranges_m) <= 0 or max(ranges_m) > REACH_M:
            return None
    major_sd_m, minor_sd_m = (information**-0.5).tolist()
    chi_square = np.square(design @ solution - measured).sum()
    # An error in a platform's position only shifts its line, so it enlarges the ellipse without bending it.
    angular = _rows([line._replace(position_sd_m=0) for line in lines], rays, ranges_m)[:, :2]
    is_bent = np.linalg.eigvalsh(angular.T @ angular)[0] < (MAX_MAJOR_SHARE * max(ranges_m)) ** -2
    if is_bent or chi_square > CHI_SQUARE_LIMIT * max(len(rows) - 2, 1):
        return None
    end = Geodesic.WGS84.Direct(*origin, math.degrees(cmath.phase(place)), abs(place))
    major_deg = math.degrees(math.atan2(axes[1, 0], axes[0, 0])) + end["azi2"] - end["azi1"]
    return Crossing(end["lat2"], end["lon2"], major_sd_m, minor_sd_m, major_deg % 180)


def _ray(origin: tuple[float, float], line: BearingLine) -> tuple[complex, complex]:
    """Its start and its direction, each north + j east. Meridians converge, so true north turns on the direction."""
    if (line.lat, line.lon) == origin:
        return 0j, cmath.rect(1, math.radians(line.bearing_deg))
    baseline = Geodesic.WGS84.Inverse(*origin, line.lat, line.lon)
    bearing_deg = line.bearing_deg + baseline["azi1"] - baseline["azi2"]
    return cmath.rect(baseline["s12"], math.radians(baseline["azi1"])), cmath.rect(1, math.radians(bearing_deg))


def _rows(lines: Sequence[BearingLine], rays: list[tuple[complex, complex]], ranges_m: list[float]) -> Floats:
    """An equation for each bearing, and one for each range."""
    rows = []
    for line, (start, direction), range_m in zip(lines, rays, ranges_m, strict=True):
        across_m = math.hypot(range_m * math.radians(line.bearing_sd_deg), line.position_sd_m)
        rows.append(_row(start, 1j * direction, across_m))
        if line.range_m is not None:
            along_m = math.hypot(line.range_sd_m, line.position_sd_m)
            rows.append(_row(start + line.range_m * direction, direction, along_m))
    return np.array(rows)


def _row(point: complex, normal: complex, sd_m: float) -> tuple[float, float, float]:
    """The equation of the line through `point`, in deviations."""
    sd_m = max(sd_m, LEAST_SD_M)
    return normal.real / sd_m, normal.imag / sd_m, (point / normal).real / sd_m
