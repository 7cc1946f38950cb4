"""Draws each thing that a real vehicle and a real sea add to a mission, from the ranges that are met in the field."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import pdist

from halocline.simulator import machinery, vehicles
from halocline.simulator.hardware import ArrayErrors, Compass, DeadReckoning, Machine, Position
from halocline.simulator.motion import Oscillation, polar
from halocline.simulator.scene import Elements, Sector, SectorKind
from halocline.simulator.synthesis import GRID_HZ, Source, humps_db, log_uniform

CLEARANCE_M = 0.2
"""No machine, and no image of one, is nearer than this to a hydrophone."""
FASTEST_YAW_DEG_S = 10.0
"""A wide yaw is a slow one."""
MOST_DRIFT_M = 600.0
"""At the start of the sound."""
LONGEST_DIVE_S = 3600
"""Before the start of the sound."""


def thruster(rng: Generator, elements_m: Elements, snr_db: float, towing: bool) -> Machine:
    """Astern of an array on the hull, and 10 to 40 m ahead of a towed one."""
    while True:
        forward_m = elements_m[0][0] + rng.uniform(10, 40) if towing else -rng.uniform(0.8, 3)
        position_m = (forward_m, rng.normal(0, 0.05), rng.normal(0, 0.1))
        if _is_clear(position_m, elements_m):
            break
    changes = (_oscillation(rng, rng.uniform(0.02, 0.12), (60, 240)), _oscillation(rng, rng.uniform(0, 0.01), (8, 30)))
    return Machine(
        source=vehicles.thruster(rng),
        position_m=position_m,
        snr_db=snr_db,
        hull_echoes=_hull_echoes(rng, position_m, elements_m),
        speed_changes=changes,
    )


def pump(rng: Generator, elements_m: Elements, snr_db: float, beside_m: Position = (0, 0, 0)) -> Machine:
    """A buoyancy pump 0.3 to 1 m from `beside_m`, which runs for about 30 s at a time."""
    while True:
        position_m = _displaced(rng, beside_m, rng.uniform(0.3, 1))
        if _is_clear(position_m, elements_m):
            break
    roll_off_db = rng.uniform(4, 10) * np.log10(1 + (GRID_HZ / log_uniform(rng, 300, 2000)) ** 2)
    lines = machinery.series(rng, log_uniform(rng, 60, 400), int(rng.integers(6, 30)), rng.uniform(18, 35), 2e-3)
    source = Source(kind="uncertain", continuum_db=100 + humps_db(rng, 4, 3, (0.3, 1)) - roll_off_db, lines=[lines])
    return Machine(
        source=source,
        position_m=position_m,
        snr_db=snr_db,
        hull_echoes=_hull_echoes(rng, position_m, elements_m),
        burst_s=rng.uniform(25, 35),
        burst_period_s=rng.uniform(120, 300),
        first_burst_s=rng.uniform(0, 90),
    )


def yaw(rng: Generator, most_deg: float) -> tuple[Oscillation, ...]:
    """A main swing and a smaller, quicker one, so that it never quite repeats."""
    amplitude_deg = rng.uniform(most_deg / 5, most_deg)
    main_deg = 0.8 * amplitude_deg
    shortest_s = max(5, 2 * np.pi * amplitude_deg / FASTEST_YAW_DEG_S)
    main = _oscillation(rng, main_deg, (shortest_s, 40))
    return main, _oscillation(rng, amplitude_deg - main_deg, (5, main.period_s))


def compass(rng: Generator) -> Compass:
    """The deviation's largest value over all headings is 1 to 5°."""
    h = np.linspace(0, 2 * np.pi, 73)
    weights = rng.normal(0, [1, 1, 1, 0.5, 0.5])
    largest = abs(weights @ [np.ones(len(h)), np.sin(h), np.cos(h), np.sin(2 * h), np.cos(2 * h)]).max()
    deviation_deg = tuple((weights * rng.uniform(1, 5) / largest).tolist())
    return Compass(lag_s=rng.uniform(0, 1.5), jitter_deg=rng.uniform(0.2, 2.5), deviation_deg=deviation_deg)


def dead_reckoning(rng: Generator, duration_s: int, least_share: float = 0.0) -> DeadReckoning:
    """`least_share` is the least that the current and the dive so far may be of their most. Half the dives surface."""
    current_m_s = 0.3 * rng.uniform(max(least_share, 0.05), 1)
    dived_s = min(MOST_DRIFT_M / current_m_s, LONGEST_DIVE_S) * rng.uniform(least_share, 1)
    surfacing_s = duration_s + int(rng.integers(30, 300))
    return DeadReckoning(
        current_m_s=polar(current_m_s, rng.uniform(0, 360)),
        fix_s=-max(round(dived_s), 30),
        surfacing_s=surfacing_s if rng.random() < 0.5 else None,
    )


def sector(rng: Generator, kind: SectorKind) -> Sector:
    return Sector(kind=kind, bearing_deg=rng.uniform(0, 360), width_deg=rng.uniform(20, 120), snr_db=rng.uniform(0, 12))


def tolerances(rng: Generator, elements_m: Elements) -> ArrayErrors:
    """The errors of a well-built array. Each element is about 1% of the aperture from its place, but at most 2 cm."""
    count = len(elements_m)
    offset_m = min(0.01 * pdist(elements_m).max(), 0.02)
    return ArrayErrors(
        offsets_m=tuple(_displaced(rng, (0, 0, 0), offset_m * rng.uniform(0.5, 1.5)) for _ in range(count)),
        gains_db=tuple(rng.normal(0, rng.uniform(0.2, 1), count).tolist()),
        phases_deg=tuple(rng.normal(0, rng.uniform(1, 4), count).tolist()),
        sound_speed_m_s=rng.uniform(-20, 20),
    )


def miswired(rng: Generator, errors: ArrayErrors, channels: int) -> ArrayErrors:
    """Adds a mounting that is askew, a reversed channel and a swapped pair. Of six or more, one is unconnected."""
    first, second, third, fourth = rng.permutation(channels)[:4].tolist()
    return replace(
        errors,
        mount_deg=rng.choice([-1, 1]) * rng.uniform(3, 20),
        mount_pitch_deg=rng.uniform(-8, 8),
        mount_roll_deg=rng.uniform(-8, 8),
        reversed=(first,),
        swapped=((second, third),),
        unconnected=(fourth,) if channels >= 6 else (),
        unconnected_db=rng.uniform(-25, 0),
    )


def _hull_echoes(rng: Generator, position_m: Position, elements_m: Elements) -> tuple[tuple[Position, float], ...]:
    """Two to four images within 1.5 m of the machine. An echo's path is longer than the direct one."""
    count = rng.integers(2, 5)
    echoes: list[tuple[Position, float]] = []
    while len(echoes) < count:
        image_m = _displaced(rng, position_m, rng.uniform(0.2, 1.5))
        if np.linalg.norm(image_m) > np.linalg.norm(position_m) and _is_clear(image_m, elements_m):
            echoes.append((image_m, rng.choice([-1, 1]) * rng.uniform(0.15, 0.5)))
    return tuple(echoes)


def _displaced(rng: Generator, position_m: Position, distance_m: float) -> Position:
    direction = rng.standard_normal(3)
    forward_m, starboard_m, down_m = (position_m + distance_m * direction / np.linalg.norm(direction)).tolist()
    return forward_m, starboard_m, down_m


def _is_clear(position_m: Position, elements_m: Elements) -> bool:
    return bool(np.linalg.norm(np.subtract(elements_m, position_m), axis=1).min() >= CLEARANCE_M)


def _oscillation(rng: Generator, amplitude: float, period_s: tuple[float, float]) -> Oscillation:
    return Oscillation(amplitude, log_uniform(rng, *period_s), rng.uniform(0, 360))
