"""Underwater vehicles: too deep to cavitate, so mostly tones on a faint, smooth continuum.

Next to no recording of one is public. The ranges are therefore wide, and come from the physics of each kind of drive.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from halocline.simulator import machinery
from halocline.simulator.synthesis import GRID_HZ, Lines, Source, humps_db, log_uniform


def auv(rng: Generator) -> Source:
    """A motor sounds at its PWM frequency and at multiples, with sidebands at rotation rate times poles."""
    shaft_hz = log_uniform(rng, 300, 2000) / 60
    blades = int(rng.integers(2, 4))
    pwm_hz = log_uniform(rng, 900, 3800) if rng.random() < 0.7 else log_uniform(rng, 3800, 22_000)
    spacing_hz = shaft_hz * rng.choice([1, 2, 4, 4, 6, 8, 10, 12, 14])
    carriers_hz = [pwm_hz * order for order in range(1, rng.choice([2, 3, 3, 3, 4]))]
    lines = [machinery.sidebands(rng, carriers_hz, spacing_hz, rng.uniform(16, 44))]
    if pwm_hz > 3800 or rng.random() < 0.5:
        lines.append(_motor(rng, shaft_hz * rng.choice([4, 6, 8, 12, 14, 24]), int(rng.integers(2, 7))))
    return _vehicle(rng, lines, shaft_hz, blades, level_db=(85, 105), depth_m=(15, 200), length_m=(1.3, 6))


def thruster(rng: Generator) -> Source:
    """A geared or brushless thruster whines at its commutation rate, with few harmonics or many."""
    shaft_hz = log_uniform(rng, 500, 3000) / 60
    blades = int(rng.integers(2, 5))
    whine_hz = shaft_hz * rng.choice([6, 7, 9, 12, 14, 18, 21, 28, 42])
    lines = [_motor(rng, whine_hz, round(log_uniform(rng, 3, 30)))]
    if rng.random() < 0.5:
        lines.append(machinery.sidebands(rng, [log_uniform(rng, 500, 3500)], shaft_hz, rng.uniform(12, 32)))
    if rng.random() < 0.3:
        lines.append(machinery.sidebands(rng, [log_uniform(rng, 4000, 22_000)], whine_hz, rng.uniform(15, 35)))
    return _vehicle(rng, lines, shaft_hz, blades, level_db=(90, 112), depth_m=(10, 150), length_m=(0.5, 3))


def submarine(rng: Generator) -> Source:
    """A generator's 50 or 60 Hz series, and pumps and turbines whose lines lie off it."""
    shaft_hz = log_uniform(rng, 40, 240) / 60
    blades = int(rng.choice([5, 7, 7]))
    top_db = rng.uniform(17, 36)
    lines = [machinery.scattered(rng, int(rng.integers(2, 9)), (50, log_uniform(rng, 400, 3500)), (top_db - 9, top_db))]
    if rng.random() < 0.8:
        lines.append(machinery.mains(rng, top_db + rng.uniform(-6, 6), int(rng.integers(2, 12))))
    if rng.random() < 0.25:  # the 400 Hz supply of naval equipment
        lines.append(machinery.series(rng, 400 * rng.normal(1, 0.002), int(rng.integers(1, 5)), top_db - 3, 1e-4))
    if rng.random() < 0.35:
        lines.append(_motor(rng, log_uniform(rng, 70, 600), int(rng.integers(2, 7))))
    return _vehicle(rng, lines, shaft_hz, blades, level_db=(95, 115), depth_m=(40, 300), length_m=(50, 110))


def geared(rng: Generator) -> Source:
    """A motor that turns the propeller through gears, as in a diver's scooter, a torpedo or an ROV."""
    shaft_hz = log_uniform(rng, 400, 2400) / 60
    motor_hz = shaft_hz * rng.uniform(1, 6)
    top_db = rng.uniform(17, 38)
    parts = [machinery.gear(rng, shaft_hz, shaft_hz * round(log_uniform(rng, 14, 70)), top_db)]
    if rng.random() < 0.3:  # a second stage
        parts.append(machinery.gear(rng, motor_hz, motor_hz * rng.integers(9, 30), top_db - rng.uniform(0, 10)))
    if rng.random() < 0.5:
        parts.append(machinery.rotor(rng, motor_hz, int(rng.choice([2, 4, 6])), top_db - rng.uniform(0, 12)))
    if rng.random() < 0.25:
        parts.append(machinery.bearing(rng, motor_hz, top_db - rng.uniform(3, 15)))
    if rng.random() < 0.3:
        parts.append(machinery.drive(rng, log_uniform(rng, 4000, 40_000), motor_hz, top_db))
    return _housed(rng, parts, shaft_hz)


def brushless(rng: Generator, carrier_hz: float | None = None) -> Source:
    """A motor on the propeller's own shaft. Its drive switches at `carrier_hz`, or anywhere from 1 to 40 kHz."""
    shaft_hz = log_uniform(rng, 500, 4000) / 60
    poles = int(rng.choice([2, 4, 4, 6, 8, 12, 14]))
    top_db = rng.uniform(17, 38)
    parts = [
        machinery.drive(rng, carrier_hz or log_uniform(rng, 1000, 40_000), shaft_hz * poles / 2, rng.uniform(18, 44)),
        machinery.rotor(rng, shaft_hz, poles, top_db),
    ]
    if rng.random() < 0.4:
        parts.append(machinery.bearing(rng, shaft_hz, top_db - rng.uniform(0, 12)))
    return _housed(rng, parts, shaft_hz)


def _housed(rng: Generator, parts: list[Lines], shaft_hz: float) -> Source:
    """A small vehicle whose housing has resonances, which its machinery's noise rings."""
    lines = [machinery.on_one_shaft(rng, parts)]
    vehicle = _vehicle(rng, lines, shaft_hz, int(rng.integers(2, 6)), (90, 112), (10, 150), (0.8, 6))
    return replace(vehicle, continuum_db=vehicle.continuum_db + humps_db(rng, 40, rng.uniform(0, 4), (0.03, 0.3)))


def _motor(rng: Generator, hz: float, count: int) -> Lines:
    return machinery.series(rng, hz, count, rng.uniform(17, 38), log_uniform(rng, 2e-5, 3e-3), rng.uniform(1, 5))


def _vehicle(
    rng: Generator,
    lines: list[Lines],
    shaft_hz: float,
    blades: int,
    level_db: tuple[float, float],
    depth_m: tuple[float, float],
    length_m: tuple[float, float],
) -> Source:
    """Adds what every vehicle has: flow noise, and often a trace of its propeller."""
    roll_off_db = rng.uniform(0, 11) * np.log10(1 + (GRID_HZ / log_uniform(rng, 60, 1500)) ** 2)
    continuum_db = humps_db(rng, 3, rng.uniform(0, 4), (0.4, 1.5)) - roll_off_db
    if rng.random() < 0.5:
        order_hz = shaft_hz * (blades if rng.random() < 0.7 else 1)
        count = round(log_uniform(rng, 2, 16))
        lines.append(machinery.series(rng, order_hz, count, rng.uniform(8, 28), log_uniform(rng, 5e-5, 3e-3)))
    if rng.random() < 0.12:  # a slow, faired hull makes next to no flow noise
        quiet_db = rng.uniform(5, 18)
        lines = [each.raised(quiet_db) for each in lines]
    beat = machinery.propeller(rng, shaft_hz, blades, log_uniform(rng, 0.04, 0.4), 0.0)
    return Source(
        kind="underwater",
        continuum_db=continuum_db - np.interp(1500, GRID_HZ, continuum_db) + rng.uniform(*level_db),
        lines=lines,
        beat=beat if rng.random() < 0.4 else None,
        shaft_hz=shaft_hz,
        blades=blades,
        depth_m=log_uniform(rng, *depth_m),
        speed_kn=rng.uniform(1.5, 5),
        length_m=rng.uniform(*length_m),
    )
