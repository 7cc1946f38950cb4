"""An array's shape, and how a plane wave looks on it.

Everything here is in the level frame: forward along the heading, starboard, and straight down.
A direction is a vector towards the source, of length 1 when the sound speed is as stated.
"""

import numpy as np

from halocline.arrays import Complexes, Floats

FLAT_M = 0.01
"""Elements that spread less than this along an axis tell nothing of direction along it."""


def level(elements_m: Floats, mount_deg: float, pitch_deg: float, roll_deg: float) -> Floats:
    """Elements (n, 3) about their centre, turned on their mount, then rolled and pitched with the platform."""
    angles = np.radians([mount_deg, pitch_deg, roll_deg])
    (cm, cp, cr), (sm, sp, sr) = np.cos(angles), np.sin(angles)
    mount = np.array([[cm, -sm, 0], [sm, cm, 0], [0, 0, 1]])
    roll = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    pitch = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    levelled: Floats = (elements_m - elements_m.mean(axis=0)) @ (pitch @ roll @ mount).T
    return levelled


def spacings_m(elements_m: Floats) -> Floats:
    """The distance between each pair of elements."""
    distances: Floats = np.linalg.norm(elements_m[:, None] - elements_m, axis=-1)
    return distances


def has_bearing(elements_m: Floats) -> bool:
    """False for one element, and for a vertical line."""
    return len(elements_m) > 1 and bool(np.ptp(elements_m[:, :2], axis=0).max() > FLAT_M)


def line_axis_deg(elements_m: Floats) -> float | None:
    """The bearing along which centred elements lie when seen from above, or None if they tell left from right."""
    _, spread, axes = np.linalg.svd(elements_m[:, :2], full_matrices=False)
    if spread[1] > 0.02 * spread[0]:
        return None
    return float(bearings_deg(axes[0]))


def directions(bearing_deg: Floats) -> Floats:
    """Unit vectors to the horizon. Shape (..., 3)."""
    angle = np.radians(bearing_deg)
    return np.stack([np.cos(angle), np.sin(angle), np.zeros_like(angle)], axis=-1)


def bearings_deg(direction: Floats) -> Floats:
    bearing: Floats = np.degrees(np.arctan2(direction[..., 1], direction[..., 0])) % 360
    return bearing


def steering(wavenumbers: Floats, elements_m: Floats, direction: Floats) -> Complexes:
    """exp(j k r·u): an element nearer the source hears it sooner. Shape (wavenumbers, elements, directions)."""
    phase = wavenumbers.astype(np.float32)[:, None, None] * (elements_m @ direction.T).astype(np.float32)
    wave = np.empty(phase.shape, np.complex64)
    wave.real, wave.imag = np.cos(phase), np.sin(phase)
    return wave


def adjoint(matrices: Complexes) -> Complexes:
    return matrices.conj().swapaxes(-1, -2)
