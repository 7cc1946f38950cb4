"""Finds sources in a fixed fan of beams, knowing nothing of the array that formed them."""

import numpy as np

from halocline.arrays import Complexes, Floats, wrap_deg
from halocline.sonar import covariance
from halocline.sonar.covariance import Bands
from halocline.sonar.geometry import adjoint
from halocline.sonar.tracker import Detections

MIN_BEAMS = 4
"""With fewer, no beam can be taken for background, and each is treated as a hydrophone with a bearing."""
MIN_OVER_DB = 1.0
"""How far a source must stand over the median beam. Beams of one fan differ in their noise by a good part of that."""
LOBE_OVER_DB = 5.0
"""How much further in a beam that was all side lobe: removing a source puts its beam's noise into its lobes."""
MAX_DETECTIONS = 16


def bands_for(band_hz: float) -> Bands:
    """Wide bands, so that each has many more snapshots than there are sources to remove."""
    top_hz = min(0.92 * band_hz, 8000)
    return Bands(int(top_hz / 10), int(0.9 * top_hz / 32), 32)


def detect(bins: Complexes, bands: Bands, bearings_deg: Floats) -> tuple[Detections, Floats, float]:
    """The sources, each beam's power over the background in dB, and the spacing of the beams in degrees.

    The strongest beam is taken first. Whatever the others share with it coherently is its main lobe or a side lobe,
    and is removed before the next is looked for.
    """
    apart_deg = wrap_deg(bearings_deg - bearings_deg[:, None])
    spacing_deg = float(np.median(np.where(apart_deg == 0, 180, abs(apart_deg)).min(axis=1)))
    residual = covariance.snapshots(bins, bands).copy()
    original_db = 10 * np.log10(_power(residual)).mean(axis=0)

    found: list[tuple[float, float, float]] = []
    neighbours = abs(apart_deg) <= 1.5 * spacing_deg
    free = np.ones(len(bearings_deg), bool)
    while len(found) < MAX_DETECTIONS and free.sum() > 1:
        power = _power(residual)
        power_db = 10 * np.log10(power).mean(axis=0)
        removed = 1 - 10 ** ((power_db - original_db) / 10)
        strength = (power_db - np.median(power_db[free])) / (MIN_OVER_DB + LOBE_OVER_DB * removed)
        peaks = free & (power_db >= np.where(neighbours, power_db, -np.inf).max(axis=1)) & (strength >= 1)
        if not peaks.any():
            break
        beam = int(np.where(peaks, power_db, -np.inf).argmax())
        near = neighbours[beam]
        offset_deg = _vertex(apart_deg[beam, near & free], power_db[near & free])
        found.append(((bearings_deg[beam] + offset_deg) % 360, strength[beam], power_db[beam]))
        free &= ~near
        source = residual[:, beam : beam + 1]
        # Project the source s out of every beam x: x -= (x sᴴ / s sᴴ) s.
        residual -= residual @ adjoint(source) / power[:, beam, None, None] * source

    bearing_deg, strength, level_db = np.array(found).reshape(-1, 3).T
    detections = Detections(bearing_deg, np.full(len(found), spacing_deg / 4), strength, level_db)
    return detections, original_db - np.quantile(original_db, 0.25), spacing_deg


def _power(snapshots: Complexes) -> Floats:
    power: Floats = np.square(abs(snapshots)).sum(axis=2) + 1e-30
    return power


def _vertex(offsets_deg: Floats, power_db: Floats) -> float:
    """The top of the parabola through a peak and its neighbours, or 0 at the edge of the fan."""
    if len(np.unique(offsets_deg)) < 3:
        return 0.0
    curve, slope, _ = np.polyfit(offsets_deg, power_db, 2)
    return float(np.clip(-slope / (2 * curve), offsets_deg.min(), offsets_deg.max())) if curve < 0 else 0.0
