"""Ranges and bearings on the WGS 84 ellipsoid."""

import numpy as np
from geographiclib.geodesic import Geodesic

from halocline.arrays import Complexes, Floats, wrap_deg

EQUATOR_M = 6378137.0
FLATTENING = 1 / 298.257223563
SQUARED_ECCENTRICITY = FLATTENING * (2 - FLATTENING)
POLE_M = EQUATOR_M * (1 - FLATTENING)
KNOT_M_S = 1852 / 3600

SETTLED_RAD = 1e-12
"""Vincenty's iteration stops at this change of longitude, which is 0.006 mm."""
ITERATIONS = 12
"""Enough for all but nearly antipodal points."""


def inverse(
    lat1: Floats | float, lon1: Floats | float, lat2: Floats | float, lon2: Floats | float
) -> tuple[Floats, Floats]:
    """Range in metres, and true bearing at the first point, by Vincenty's inverse formula. The arguments broadcast.

    Near the antipode the iteration does not settle, and Karney's method answers for those points.
    """
    # Vincenty (1975), Survey Review 23(176). His lambda is `turn`, sigma is `arc`, and alpha is `azimuth`.
    reduced1 = np.arctan((1 - FLATTENING) * np.tan(np.radians(lat1)))
    reduced2 = np.arctan((1 - FLATTENING) * np.tan(np.radians(lat2)))
    sin1, cos1 = np.sin(reduced1), np.cos(reduced1)
    sin2, cos2 = np.sin(reduced2), np.cos(reduced2)
    sin_sin = sin1 * sin2
    cos_cos = cos1 * cos2
    cos_sin = cos1 * sin2
    sin_cos = sin1 * cos2
    longitude = np.radians(wrap_deg(np.asarray(lon2, float) - lon1))
    # On a short line this start is all but the answer (Karney, J. Geodesy 87, 2013, section 5).
    turn = longitude / np.sqrt(1 - SQUARED_ECCENTRICITY * cos_cos)

    for _ in range(ITERATIONS):
        cos_turn = np.cos(turn)
        east = cos2 * np.sin(turn)
        north = cos_sin - sin_cos * cos_turn
        sin_arc = np.sqrt(east * east + north * north)
        cos_arc = sin_sin + cos_cos * cos_turn
        arc = np.arctan2(sin_arc, cos_arc)
        sin_azimuth = cos1 * east / np.maximum(sin_arc, 1e-300)  # 0/0 for coincident points
        cos2_azimuth = 1 - sin_azimuth * sin_azimuth
        cos_mid = cos_arc - 2 * sin_sin / np.maximum(cos2_azimuth, 1e-16)  # 0/0 along the equator
        cos_2mid = 2 * cos_mid * cos_mid - 1
        c = FLATTENING / 16 * cos2_azimuth * (4 + FLATTENING * (4 - 3 * cos2_azimuth))
        series = arc + c * sin_arc * (cos_mid + c * cos_arc * cos_2mid)
        before = turn
        turn = longitude + (1 - c) * FLATTENING * sin_azimuth * series
        unsettled = np.abs(turn - before) > SETTLED_RAD
        if not unsettled.any():
            break

    # From the arc on the auxiliary sphere to the length on the ellipsoid.
    u2 = cos2_azimuth * (EQUATOR_M**2 / POLE_M**2 - 1)
    a = 1 + u2 / 16384 * (4096 + u2 * (-768 + u2 * (320 - 175 * u2)))
    b = u2 / 1024 * (256 + u2 * (-128 + u2 * (74 - 47 * u2)))
    third_order = b / 6 * cos_mid * (4 * sin_arc * sin_arc - 3) * (2 * cos_2mid - 1)
    shortening = b * sin_arc * (cos_mid + b / 4 * (cos_arc * cos_2mid - third_order))
    range_m = np.asarray(POLE_M * a * (arc - shortening))
    bearing_deg = np.asarray(np.degrees(np.arctan2(east, north)))

    if unsettled.any():
        points = np.broadcast_arrays(lat1, lon1, lat2, lon2)
        for index in map(tuple, np.argwhere(unsettled)):
            line = Geodesic.WGS84.Inverse(*(float(axis[index]) for axis in points))
            range_m[index], bearing_deg[index] = line["s12"], line["azi1"]
    return range_m, (bearing_deg + 360) % 360


def degree_m(lat: Floats) -> tuple[Floats, Floats]:
    """The length of one degree of latitude, and of one of longitude."""
    # The radii of curvature: N = a / √(1 - e² sin² lat) across the meridian, and N (1 - e²) / (1 - e² sin² lat) along.
    cos_lat = np.cos(np.radians(lat))
    squeeze = 1 - SQUARED_ECCENTRICITY * (1 - cos_lat * cos_lat)
    normal_m = np.pi / 180 * EQUATOR_M / np.sqrt(squeeze)
    return normal_m * (1 - SQUARED_ECCENTRICITY) / squeeze, normal_m * cos_lat


def offset(lat: Floats, lon: Floats, step_m: Complexes) -> tuple[Floats, Floats]:
    """Where a step of a few miles at most leads. Its real part is north, and its imaginary part east."""
    north_m, east_m = degree_m(lat)
    return np.clip(lat + step_m.real / north_m, -90, 90), wrap_deg(lon + step_m.imag / east_m)
