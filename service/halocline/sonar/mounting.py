"""How an array sits on its vehicle, and what the vehicle's iron does to its compass."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from halocline.arrays import Floats
from halocline.events import Platform


def rotation(angles_deg: Floats | Sequence[float]) -> Floats:
    """Shape (..., 3, 3), from yaw, pitch and roll (..., 3). It takes a vector out of the turned frame."""
    angles_rad = np.moveaxis(np.radians(angles_deg), -1, 0)
    cos_y, cos_p, cos_r = np.cos(angles_rad)
    sin_y, sin_p, sin_r = np.sin(angles_rad)
    # R = Rz(yaw) Ry(pitch) Rx(roll).
    rows = [
        [cos_y * cos_p, cos_y * sin_p * sin_r - sin_y * cos_r, cos_y * sin_p * cos_r + sin_y * sin_r],
        [sin_y * cos_p, sin_y * sin_p * sin_r + cos_y * cos_r, sin_y * sin_p * cos_r - cos_y * sin_r],
        [-sin_p, cos_p * sin_r, cos_p * cos_r],
    ]
    return np.moveaxis(np.array(rows, float), (0, 1), (-2, -1))


def _mount(platform: Platform) -> Floats:
    return rotation([platform.mount_deg, platform.mount_pitch_deg, platform.mount_roll_deg])


def mounted(platform: Platform) -> Platform:
    """The same array with its elements and machines in the vehicle's frame, and so with no angle left to apply."""
    elements_m, machines_m = (
        tuple(map(tuple, (np.array(places_m, float).reshape(-1, 3) @ _mount(platform).T).tolist()))
        for places_m in (platform.elements_m, platform.machines_m)
    )
    return replace(
        platform, elements_m=elements_m, machines_m=machines_m, mount_deg=0.0, mount_pitch_deg=0.0, mount_roll_deg=0.0
    )


def bearings_deg(platform: Platform, array_deg: Floats | float) -> Floats:
    """Bearings from the bow, of beams that lie in the array's own plane at `array_deg` from its forward axis."""
    angle = np.radians(array_deg)
    forward, starboard, _ = _mount(platform)[:, :2] @ [np.cos(angle), np.sin(angle)]
    from_bow: Floats = np.degrees(np.arctan2(starboard, forward))
    return from_bow


def deviation_terms(heading_deg: Floats | float) -> Floats:
    """Shape (..., 5): what A to E multiply in the deviation A + B sin h + C cos h + D sin 2h + E cos 2h."""
    h = np.radians(heading_deg)
    return np.stack([np.ones_like(h), np.sin(h), np.cos(h), np.sin(2 * h), np.cos(2 * h)], axis=-1)


def true_heading_deg(compass_deg: float, deviation_deg: Sequence[float]) -> float:
    """Coefficients that are left out at the end are zero."""
    return float(compass_deg + deviation_terms(compass_deg)[: len(deviation_deg)] @ deviation_deg) % 360
