"""Surface vessels: cavitation noise, beaten by the propeller, under the lines of engines and generators."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from halocline.arrays import Floats
from halocline.simulator import machinery
from halocline.simulator.synthesis import GRID_HZ, Lines, Source, humps_db, log_uniform


@dataclass(frozen=True)
class Hull:
    """The ranges that a family of vessel is drawn from."""

    reference_kn: float
    length_m: tuple[float, float]
    speed_kn: tuple[float, float]
    shaft_rpm: tuple[float, float]
    blades: tuple[int, int]
    engine_rpm: tuple[float, float]
    engine_drift: tuple[float, float]
    cargo: bool = False
    cavitates: bool = True


HULLS = {
    "merchant": Hull(13.9, (100, 350), (10, 21), (60, 140), (4, 6), (400, 900), (1e-4, 2e-3), cargo=True),
    "ferry": Hull(9.7, (40, 180), (10, 22), (120, 300), (4, 5), (500, 1200), (1e-4, 2e-3)),
    "tug": Hull(3.7, (20, 45), (3, 11), (150, 400), (3, 5), (700, 1800), (2e-4, 3e-3)),
    "fishing": Hull(6.4, (12, 60), (3, 11), (150, 400), (3, 5), (900, 2200), (3e-4, 4e-3)),
    "small-craft": Hull(10.6, (5, 15), (6, 28), (1000, 3000), (3, 4), (1800, 5500), (1e-3, 1e-2)),
    "quiet-ship": Hull(17.1, (50, 290), (5, 12), (60, 200), (4, 6), (500, 1800), (5e-5, 1e-3), cavitates=False),
}


def jomopans_db(hz: Floats, speed_kn: float, length_m: float, reference_kn: float, cargo: bool) -> Floats:
    """The JOMOPANS-ECHO source spectrum (doi:10.3390/jmse9040369), in dB re 1 µPa²m²/Hz."""
    peak_hz = 480 / reference_kn
    level_db = 191 - 20 * np.log10(peak_hz) - 10 * np.log10((1 - hz / peak_hz) ** 2 + 3**2)
    if cargo:
        peak_hz = 600 / reference_kn
        resonance = (1 - (hz / peak_hz) ** 2) ** 2 + 0.8**2
        level_db = np.where(hz < 100, 208 - 40 * np.log10(peak_hz) + 10 * np.log10(hz / resonance), level_db)
    scaled: Floats = level_db + 60 * np.log10(speed_kn / reference_kn) + 20 * np.log10(length_m / 91.44)
    return scaled


def vessel(hull: Hull, rng: Generator) -> Source:
    length_m = log_uniform(rng, *hull.length_m)
    speed_kn = rng.uniform(*hull.speed_kn)
    shaft_hz = log_uniform(rng, *hull.shaft_rpm) / 60
    blades = int(rng.integers(hull.blades[0], hull.blades[1] + 1))
    continuum_db = jomopans_db(GRID_HZ, speed_kn, length_m, hull.reference_kn, hull.cargo)
    continuum_db += humps_db(rng, 4, 3, (0.5, 1.5)) + humps_db(rng, 120, rng.uniform(0.5, 3), (0.02, 0.15))
    beat = machinery.propeller(rng, shaft_hz, blades, rng.uniform(0.2, 0.6), rng.uniform(0, 0.25))
    return Source(
        kind="surface",
        continuum_db=continuum_db,
        lines=_lines(rng, hull, shaft_hz, blades),
        beat=beat if hull.cavitates else None,
        shaft_hz=shaft_hz,
        blades=blades,
        depth_m=float(np.clip(length_m / 35, 0.5, 9)),
        speed_kn=speed_kn,
        length_m=length_m,
    )


def _lines(rng: Generator, hull: Hull, shaft_hz: float, blades: int) -> list[Lines]:
    drift = log_uniform(rng, *hull.engine_drift)
    crank_hz = rng.uniform(*hull.engine_rpm) / 60
    top_db = rng.uniform(8, 32)
    lines = [
        machinery.series(rng, shaft_hz * blades, int(rng.integers(3, 14)), rng.uniform(4, 20), drift),
        machinery.engine(rng, crank_hz, top_db, drift),
        machinery.scattered(rng, int(rng.integers(5, 60)), (25, log_uniform(rng, 500, 4000)), (-3, rng.uniform(5, 15))),
    ]
    if rng.random() < 0.4:  # the hull rings at every mode that the machinery finds
        hz = rng.uniform(30, log_uniform(rng, 500, 3000), rng.integers(40, 200))
        lines.append(Lines(hz, rng.normal(rng.uniform(0, 8), 4, len(hz)), log_uniform(rng, 2e-4, 4e-3), 1.0))
        lines[1].over_db[:] -= rng.uniform(0, 15)
    if rng.random() < 0.5:  # a twin engine never runs at quite the same speed
        lines.append(machinery.engine(rng, crank_hz * rng.uniform(0.95, 1.05), top_db - rng.uniform(0, 8), drift))
    if hull.length_m[0] > 10 and rng.random() < 0.5:
        lines.append(machinery.engine(rng, rng.choice([720, 750, 900, 1500, 1800]) / 60, rng.uniform(4, 18), 1e-4))
        lines.append(machinery.mains(rng, rng.uniform(4, 20), int(rng.integers(1, 8))))
    if rng.random() < 0.35:  # gears, turbochargers and the drives of a diesel-electric ship
        lines.append(
            machinery.series(rng, log_uniform(rng, 150, 2500), int(rng.integers(1, 6)), rng.uniform(6, 24), drift)
        )
    if rng.random() < 0.2:  # a singing propeller
        song = machinery.series(rng, log_uniform(rng, 200, 1800), int(rng.integers(1, 6)), rng.uniform(15, 38), 0)
        lines.append(replace(song, drift=log_uniform(rng, 1e-3, 1e-2), drift_s=0.4, throb_hz=shaft_hz))
    if rng.random() < 0.2:  # the blades and teeth of a rotor, each with a crowd of sidebands from the crank
        mesh_hz = log_uniform(rng, 500, 1500)
        orders = np.unique(np.rint(mesh_hz * rng.integers(1, 5, 60) * rng.normal(1, 0.06, 60) / (crank_hz / 2)))
        lines.append(Lines(orders * crank_hz / 2, rng.normal(rng.uniform(4, 18), 6, len(orders)), drift))
    if hull.length_m[0] < 10 and rng.random() < 0.5:  # an outboard's gears whine, and follow its throttle
        whine = machinery.series(rng, crank_hz * rng.integers(8, 28), int(rng.integers(2, 10)), rng.uniform(12, 36), 0)
        lines.append(replace(whine, drift=log_uniform(rng, 2e-3, 3e-2), drift_s=log_uniform(rng, 0.5, 8)))
    if rng.random() < 0.35:  # in a seaway the load, and so the speed, never settles, and lines blur into humps
        lines[:2] = [
            replace(each, drift=log_uniform(rng, 3e-3, 3e-2), drift_s=log_uniform(rng, 0.3, 4)) for each in lines[:2]
        ]
    return lines
