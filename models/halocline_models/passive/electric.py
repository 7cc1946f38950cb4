"""Electric drives beyond the simulator's own, so that no one pattern or purity of tone stands for a vehicle."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from halocline.simulator import machinery
from halocline.simulator.synthesis import Lines, Source, humps_db, log_uniform
from halocline_models.passive.mixing import choose

DRIVE_SHARE = 0.25
"""Of vehicles on a wide band, which are heard by their drive alone."""
HUNTING_SHARE = 0.25
"""Of vehicles, whose speed never settles."""
ELECTRICAL_HZ = (15, 400)
"""A motor's electrical frequency, by which its drive's sidebands are spaced."""


def varied(rng: Generator, vehicle: Source, rate_hz: int) -> Source:
    """The vehicle as it is, or with other machinery."""
    if rate_hz > 8000 and rng.random() < DRIVE_SHARE:
        return drive_alone(rng, vehicle, log_uniform(rng, rate_hz / 6, 0.435 * rate_hz))
    refit = choose(rng, {None: 0.48, _other_tones: 0.2, gearbox: 0.14, _pump: 0.11, _thrusters: 0.07})
    if refit:
        vehicle = refit(rng, vehicle)
    return _hunting(rng, vehicle) if rng.random() < HUNTING_SHARE else vehicle


def drive_alone(rng: Generator, vehicle: Source, carrier_hz: float) -> Source:
    """The sea's noise falls with frequency, so a far vehicle may show nothing but its drive's carrier and sidebands."""
    drive = machinery.drive(rng, carrier_hz, log_uniform(rng, *ELECTRICAL_HZ), rng.uniform(20, 44))
    flat_db = np.maximum(vehicle.continuum_db, vehicle.level_db - 10)
    return replace(vehicle, lines=[drive], continuum_db=flat_db)


def _other_tones(rng: Generator, vehicle: Source) -> Source:
    """Some of its tones are gone, and it has pumps or fans of its own."""
    lines = [each.only(rng.random(len(each.hz)) > 0.4) for each in vehicle.lines]
    top_db = rng.uniform(16, 34)
    extras = machinery.scattered(rng, int(rng.integers(1, 6)), (50, log_uniform(rng, 400, 3600)), (top_db - 9, top_db))
    return replace(vehicle, lines=[*lines, extras])


def gearbox(rng: Generator, vehicle: Source) -> Source:
    """Only a reduction gear is heard, as of a diver's scooter: a cluster of sidebands at each multiple of the mesh."""
    shaft_hz = log_uniform(rng, 7, 35)
    teeth = round(log_uniform(rng, 16, 60))
    meshes = np.arange(1, rng.integers(4, 12))[:, None]
    sides = np.arange(-(teeth // 2) + 1, teeth // 2)
    mesh_db = rng.normal(0, 3, meshes.shape) - rng.uniform(0, 12) * np.log10(meshes)
    mesh_db -= rng.choice([0, rng.uniform(0, 14)]) * (meshes % rng.choice([2, 2, 3]) != 0)  # planets mesh in turn
    over_db = mesh_db - log_uniform(rng, 1, 6) * abs(sides)
    over_db += rng.normal(0, rng.uniform(2, 5), over_db.shape)
    over_db += rng.uniform(18, 38) - over_db.max()
    gear = Lines(((meshes * teeth + sides) * shaft_hz).ravel(), over_db.ravel())
    return replace(vehicle, lines=[machinery.on_one_shaft(rng, [gear.only(gear.over_db > -3)])], beat=None)


def _pump(rng: Generator, vehicle: Source) -> Source:
    """An induction motor slips behind its supply, hums at twice that, and whines at its rotor's slots."""
    supply_hz = rng.choice([50, 60, log_uniform(rng, 30, 400)])
    shaft_hz = supply_hz * rng.uniform(0.93, 0.99) / rng.choice([1, 1, 2, 3])
    top_db = rng.uniform(16, 36)
    slots_hz = shaft_hz * rng.integers(16, 48)
    lines = [
        machinery.series(rng, 2 * supply_hz, round(log_uniform(rng, 1, 14)), top_db - rng.uniform(0, 10), 1e-4, 6),
        machinery.series(rng, shaft_hz, round(log_uniform(rng, 1, 14)), top_db - rng.uniform(0, 14), 3e-4, 6),
        machinery.series(rng, shaft_hz * rng.integers(3, 13), int(rng.integers(1, 6)), top_db, 3e-4),
        machinery.sidebands(rng, [slots_hz], 2 * supply_hz, top_db - rng.uniform(0, 16)),
    ]
    return replace(vehicle, lines=lines, continuum_db=vehicle.continuum_db + humps_db(rng, 80, 2.5, (0.02, 0.2)))


def _thrusters(rng: Generator, vehicle: Source) -> Source:
    """Several alike, as on an ROV. The autopilot keeps changing the speed of each."""
    whine_hz = log_uniform(rng, 130, 900)
    count = round(log_uniform(rng, 4, 24))
    whine = machinery.series(rng, whine_hz, count, rng.uniform(22, 42), log_uniform(rng, 1e-3, 2e-2))
    whine = replace(whine, drift_s=log_uniform(rng, 0.3, 4))
    apart = log_uniform(rng, 0.01, 0.15)
    lines = [replace(whine, hz=whine.hz * rng.normal(1, apart)) for _ in range(rng.integers(2, 5))]
    return replace(vehicle, lines=[each.raised(rng.normal(0, 3, count)) for each in lines])


def _hunting(rng: Generator, vehicle: Source) -> Source:
    """Waves and turns change the load, so that its tones blur."""
    blur_hz = log_uniform(rng, 1, 12)
    drift_s = log_uniform(rng, 0.2, 3)
    blurred = (
        replace(each, drift=min(blur_hz / float(np.median(each.hz)), 0.01), drift_s=drift_s)
        for each in vehicle.lines
        if len(each.hz)
    )
    # A blurred tone shares its power among bins. It gets half of that loss back, so that it stays audible.
    return replace(vehicle, lines=[each.raised(5 * np.log10(blur_hz)) for each in blurred])
