"""An array's shape, and how a plane wave looks on it.

Everything here is in the level frame: forward along the heading, starboard, and straight down.
A direction is a vector towards the source, of length 1 when the sound speed is as stated.
"""

import numpy as np

from halocline.arrays import Complexes, Floats

FLAT_M = 0.01
"""Elements that spread less than this along an axis tell nothing of direction along it."""
NEAREST_M = 0.05
"""No source is a point from nearer than this."""


def tilt(pitch_deg: float, roll_deg: float) -> Floats:
    """The rotation from the vehicle's frame to the level frame."""
    pitch, roll = np.radians([pitch_deg, roll_deg])
    rolled = np.array([[1, 0, 0], [0, np.cos(roll), -np.sin(roll)], [0, np.sin(roll), np.cos(roll)]])
    pitched = np.array([[np.cos(pitch), 0, np.sin(pitch)], [0, 1, 0], [-np.sin(pitch), 0, np.cos(pitch)]])
    return np.asarray(pitched @ rolled)


def level(elements_m: Floats, pitch_deg: float, roll_deg: float) -> Floats:
    """Elements (n, 3) in the vehicle's frame, about their centre and in the level frame."""
    return np.asarray((elements_m - elements_m.mean(axis=0)) @ tilt(pitch_deg, roll_deg).T)


def spacings_m(elements_m: Floats) -> Floats:
    """The distance between each pair of elements."""
    distances: Floats = np.linalg.norm(elements_m[:, None] - elements_m, axis=-1)
    return distances


def has_bearing(elements_m: Floats) -> bool:
    """False for one element, and for a vertical line."""
    return len(elements_m) > 1 and bool(np.ptp(elements_m[:, :2], axis=0).max() > FLAT_M)


def has_height(elements_m: Floats) -> bool:
    """Whether centred elements lie in no one plane, and so tell up from down."""
    return len(elements_m) > 3 and bool(np.linalg.svd(elements_m, compute_uv=False)[-1] > FLAT_M)


def line_axis_deg(elements_m: Floats) -> float | None:
    """The bearing along which centred elements lie when seen from above, or None if they tell left from right."""
    _, spread, axes = np.linalg.svd(elements_m[:, :2], full_matrices=False)
    if spread[1] > 0.02 * spread[0]:
        return None
    return float(bearings_deg(axes[0]))


def directions(bearing_deg: Floats | float, elevation_deg: Floats | float = 0.0) -> Floats:
    """Unit vectors, with elevation upwards. The angles broadcast, and the shape is (..., 3)."""
    bearing = np.radians(bearing_deg)
    elevation = np.radians(elevation_deg)
    level = np.cos(elevation)
    forward = level * np.cos(bearing)
    vectors = np.empty((*forward.shape, 3), forward.dtype)
    vectors[..., 0] = forward
    vectors[..., 1] = level * np.sin(bearing)
    vectors[..., 2] = -np.sin(elevation)
    return vectors


def bearings_deg(direction: Floats) -> Floats:
    bearing: Floats = np.degrees(np.arctan2(direction[..., 1], direction[..., 0])) % 360
    return bearing


def elevations_deg(direction: Floats) -> Floats:
    elevation: Floats = np.degrees(np.arctan2(-direction[..., 2], np.hypot(direction[..., 0], direction[..., 1])))
    return elevation


def phasors(wavenumbers: Floats, lead_m: Floats) -> Complexes:
    """exp(j k lead): an element nearer the source hears it sooner. Shape (wavenumbers, ...)."""
    phase = np.multiply.outer(wavenumbers.astype(np.float32), lead_m.astype(np.float32))
    wave = np.empty(phase.shape, np.complex64)
    np.cos(phase, out=wave.real)
    np.sin(phase, out=wave.imag)
    return wave


def steering(wavenumbers: Floats, elements_m: Floats, direction: Floats, leads_m: Floats | None = None) -> Complexes:
    """Of plane waves, which each element may hear sooner by `leads_m`. Shape (wavenumbers, elements, directions)."""
    return phasors(wavenumbers, elements_m @ direction.T + (0 if leads_m is None else leads_m[:, None]))


def near_steering(wavenumbers: Floats, elements_m: Floats, places_m: Floats) -> Complexes:
    """exp(-j k r) / r of spherical waves, with a mean power of 1. Shape (wavenumbers, elements, places)."""
    ranges_m = np.maximum(np.linalg.norm(elements_m[:, None] - places_m, axis=-1), NEAREST_M)
    amplitudes = 1 / ranges_m / np.sqrt((ranges_m**-2).mean(axis=0))
    return np.asarray(phasors(wavenumbers, ranges_m.mean(axis=0) - ranges_m) * amplitudes.astype(np.float32))


def power(values: Complexes) -> Floats:
    return np.asarray(np.square(abs(values)))


def column_products(ones: Complexes, others: Complexes) -> Floats:
    """Re aᴴb for each pair of columns, in one pass: (..., n, columns) gives (..., columns)."""
    real_ones, real_others = (np.ascontiguousarray(each).view(each.real.dtype) for each in (ones, others))
    parts: Floats = np.einsum("...nv,...nv->...v", real_ones, real_others)
    return parts[..., ::2] + parts[..., 1::2]


def column_power(vectors: Complexes) -> Floats:
    return column_products(vectors, vectors)


def adjoint(matrices: Complexes) -> Complexes:
    return matrices.conj().swapaxes(-1, -2)
