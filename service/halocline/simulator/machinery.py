"""The tones that machines make, whatever hull they are in."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from halocline.simulator.synthesis import Beat, Lines, log_uniform


def series(rng: Generator, hz: float, count: int, top_db: float, drift: float, spread_db: float = 4.0) -> Lines:
    """Harmonics of `hz`, of uneven strength, that fade with their order."""
    orders = np.arange(1, count + 1)
    over_db = top_db - rng.uniform(0, 14) * np.log10(orders) + rng.normal(0, spread_db, count)
    return Lines(hz * orders, over_db, drift, log_uniform(rng, 1, 20), rng.uniform(0, 2.5))


def scattered(rng: Generator, count: int, band_hz: tuple[float, float], over_db: tuple[float, float]) -> Lines:
    """Pumps, fans and gears, each with a frequency of its own."""
    hz = np.exp(rng.uniform(np.log(band_hz[0]), np.log(band_hz[1]), count))
    return Lines(hz, rng.uniform(*over_db, count), log_uniform(rng, 1e-5, 1e-3), 10.0, rng.uniform(0, 3))


def mains(rng: Generator, top_db: float, count: int) -> Lines:
    """A 50 or 60 Hz supply. A generator and a ground loop sound alike."""
    hz = rng.choice([50, 60]) * (1 + rng.normal(0, rng.choice([4e-4, 4e-4, 2.5e-3])))  # a small grid strays further
    lines = series(rng, hz, count, top_db, log_uniform(rng, 1e-6, 3e-4), rng.uniform(1, 5))
    lines.over_db[1::2] -= rng.choice([0, 0, 10, 30])  # a symmetric load makes odd harmonics only
    return lines


def engine(rng: Generator, crank_hz: float, top_db: float, drift: float) -> Lines:
    """A four-stroke engine: every half order of the crank, and strongest where the cylinders fire."""
    orders = np.arange(1, min(int(log_uniform(rng, 300, 2500) / (crank_hz / 2)), 160) + 2)
    firing = orders % rng.choice([3, 4, 6, 8, 12]) == 0
    over_db = top_db - rng.uniform(6, 16) * ~firing - rng.uniform(0, 4) * (orders % 2)
    over_db += rng.normal(0, rng.uniform(3, 6), len(orders)) - rng.uniform(3, 16) * orders / len(orders)
    return Lines(orders * crank_hz / 2, over_db, drift, log_uniform(rng, 1, 15), rng.uniform(0.5, 3))


def sidebands(rng: Generator, carriers_hz: list[float], spacing_hz: float, top_db: float) -> Lines:
    """Each carrier with up to six tones either side, as a motor's switching or a gear's mesh makes."""
    reach = rng.integers(1, 7 if rng.random() < 0.4 else 4)
    sides = np.arange(-reach, reach + 1)
    shape_db = -rng.uniform(0, 6) * abs(sides) - rng.uniform(-3, 9) * (sides != 0)
    hz = np.add.outer(carriers_hz, sides * spacing_hz)
    over_db = top_db + shape_db - rng.uniform(0, 9) * np.arange(len(hz))[:, None]
    over_db += rng.normal(0, rng.uniform(0, 3.5), hz.shape)
    drift = log_uniform(rng, 3e-6, 2e-3)
    return Lines(hz.ravel(), over_db.ravel(), drift, log_uniform(rng, 2, 20), rng.uniform(0, 2))


def gear(rng: Generator, shaft_hz: float, mesh_hz: float, top_db: float) -> Lines:
    """Multiples of the mesh, each with sidebands from a wheel that is never quite true. They are far from even."""
    meshes = np.arange(1, rng.integers(2, 9))[:, None]
    reach = round(log_uniform(rng, 1, 9))
    sides = np.arange(-reach, reach + 1)
    mesh_db = top_db - rng.uniform(0, 12) * np.log10(meshes) + rng.normal(0, rng.uniform(2, 8), meshes.shape)
    over_db = mesh_db - rng.uniform(0, 12) * (sides != 0) - rng.uniform(5, 22) * abs(sides) / reach
    over_db += rng.normal(0, rng.uniform(2, 5), over_db.shape)
    return Lines((meshes * mesh_hz + sides * shaft_hz).ravel(), over_db.ravel())


def bearing(rng: Generator, shaft_hz: float, top_db: float) -> Lines:
    """Balls that pass a flaw, at no whole multiple of the shaft rate. The knocks ring a resonance of the housing."""
    pass_hz = shaft_hz * rng.uniform(2.5, 7.5)
    resonance_hz = log_uniform(rng, 600, 6000)
    hz = pass_hz * np.arange(1, min(2 * resonance_hz / pass_hz, 60) + 2)
    over_db = top_db - rng.uniform(5, 25) * np.minimum(abs(np.log2(hz / resonance_hz)), 1)
    if rng.random() < 0.4:  # a flaw that turns with the shaft goes in and out of the load
        hz = np.r_[hz, hz - shaft_hz, hz + shaft_hz]
        over_db = np.r_[over_db, np.tile(over_db - rng.uniform(3, 10), 2)]
    return Lines(hz, over_db + rng.normal(0, 4, len(hz)))


def rotor(rng: Generator, shaft_hz: float, poles: int, top_db: float) -> Lines:
    """Every order of the shaft, from imbalance and uneven magnets. Commutation makes six pulses in a pair of poles."""
    orders = np.arange(1, log_uniform(rng, 6, 120))
    over_db = top_db - rng.uniform(8, 26) * (orders % (3 * poles) != 0) + rng.uniform(0, 10) * (orders % poles == 0)
    return Lines(orders * shaft_hz, np.minimum(over_db, top_db) + rng.normal(0, rng.uniform(3, 6), len(orders)))


def drive(rng: Generator, carrier_hz: float, electrical_hz: float, top_db: float) -> Lines:
    """Multiples of a PWM carrier, with sidebands at multiples of the motor's electrical frequency."""
    lines = sidebands(rng, [carrier_hz * order for order in range(1, rng.integers(2, 5))], electrical_hz, top_db)
    return replace(lines, fixed_hz=carrier_hz * np.maximum(np.rint(lines.hz / carrier_hz), 1))


def on_one_shaft(rng: Generator, parts: list[Lines]) -> Lines:
    """The parts' tones, which then wander together. Now and then the speed is being changed."""
    hz, over_db = (np.concatenate([getattr(each, name) for each in parts]) for name in ("hz", "over_db"))
    fixed_hz = np.concatenate([np.broadcast_to(each.fixed_hz, each.hz.shape) for each in parts])
    changing = rng.random() < 0.15
    drift = log_uniform(rng, 3e-3, 2e-2) if changing else log_uniform(rng, 3e-5, 3e-3)
    drift_s = log_uniform(rng, 15, 60) if changing else log_uniform(rng, 1, 20)
    return Lines(hz, over_db, drift, drift_s, rng.uniform(0, 3), fixed_hz=fixed_hz)


def propeller(rng: Generator, shaft_hz: float, blades: int, depth: float, crackle: float) -> Beat:
    """Modulation at the blade rate and its multiples, and more weakly at every other multiple of the shaft rate."""
    orders = np.arange(1, 3 * blades + 1)
    uneven = rng.uniform(0.25, 0.8) * orders ** -rng.uniform(0.3, 1) * rng.lognormal(0, 0.25, len(orders))
    depths = np.where(orders % blades == 0, (orders / blades) ** -rng.uniform(0.8, 2), uneven)
    return Beat(shaft_hz, depth * depths, log_uniform(rng, 5e-4, 6e-3), crackle)
