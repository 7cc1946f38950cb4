"""Missions of craft that are heard by their tones alone, and of tones that are no craft."""

from dataclasses import replace

import numpy as np

from halocline.arrays import Floats
from halocline.simulator import effects, machinery
from halocline.simulator.ambient import wenz_db
from halocline.simulator.motion import Route
from halocline.simulator.scenario_builder import ScenarioBuilder, ring, tetrahedron
from halocline.simulator.scene import Target
from halocline.simulator.synthesis import GRID_HZ, Lines, Source, log_uniform

CONTINUUM_DB = -25.0
"""Of a vehicle, over the sea's. No array hears it."""
CARRIER_HZ = 16_000.0
CARRIER_DB = 37.0
"""Over the sea's noise in 1 Hz."""


def quiet_vehicle(builder: ScenarioBuilder) -> None:
    builder.glider()
    for _ in range(2):
        ship = builder.ship()
        builder.amend(ship, replace(ship, snr_db=builder.rng.uniform(6, 12)))
    four_tones(builder, builder.rng.uniform(2, 8))
    builder.traffic(6)


def four_tones(builder: ScenarioBuilder, level_db: float) -> Target:
    """A drive's carrier with a tone to each side, and a motor's whine. Each is `level_db` over the sea in 1 Hz."""
    rng = builder.rng
    drive_hz = rng.uniform(1500, 3200) + rng.uniform(20, 150) * np.array([-1, 0, 1])
    hz = np.r_[rng.uniform(500, 1300), drive_hz]
    return _vehicle(builder, [_lines(builder, hz, np.zeros(len(hz)))], level_db, (400, 1200))


def high_carrier(builder: ScenarioBuilder) -> None:
    rng = builder.rng
    _small_array(builder)
    water = replace(builder.mission.water, depth_m=100, bounces=2)
    builder.mission = replace(builder.mission, water=water, path_directions=True)
    builder.equip(array_errors=effects.tolerances(rng, builder.mission.carrier.elements_m))
    builder.ship()
    sides = np.arange(-2, 3)
    drive = _lines(builder, CARRIER_HZ + rng.uniform(60, 300) * sides, -6.0 * abs(sides))
    whine = _lines(builder, rng.uniform(300, 900) * np.arange(1, 3), rng.uniform(-32, -20, 2))
    _vehicle(builder, [drive, whine] if rng.random() < 0.5 else [drive], CARRIER_DB, (430, 470))
    builder.traffic(5)


def one_tone(builder: ScenarioBuilder) -> None:
    rng = builder.rng
    _small_array(builder)
    builder.mission = replace(builder.mission, water=replace(builder.mission.water, bounces=0, surface_reflection=0))
    tone = _lines(builder, np.array([rng.uniform(10_000, 20_000)]), np.zeros(1))
    _vehicle(builder, [tone], rng.uniform(20, CARRIER_DB), (430, 470))
    builder.traffic(5)


def hum(builder: ScenarioBuilder) -> None:
    rng = builder.rng
    builder.any_array()
    if rng.random() < 0.5:
        builder.equip(elements_m=tetrahedron(0.3) if rng.random() < 0.5 else ring(6, 0.4), rate_hz=48_000)
    top_hz = 0.45 * builder.mission.carrier.rate_hz
    supply = machinery.series(rng, log_uniform(rng, top_hz / 5, top_hz), 3, rng.uniform(10, 40), 1e-4)
    recorder = machinery.series(rng, rng.choice([125, 250, 1000]), 8, rng.uniform(3, 25), 0)
    noise = replace(builder.mission.noise, hum_db=rng.uniform(5, 35), pickup=(supply, recorder))
    builder.mission = replace(builder.mission, noise=noise)
    builder.traffic(5)


def _small_array(builder: ScenarioBuilder) -> None:
    """A 0.3 m tetrahedron at 48 kHz, 50 m down in at least 100 m of water. Half of them glide."""
    water = builder.mission.water
    builder.mission = replace(builder.mission, water=replace(water, depth_m=max(water.depth_m, 100)))
    builder.glider()
    route: Route = builder.mission.carrier.route
    route = replace(route, depth_m=50, undulation_m=25 if builder.rng.random() < 0.5 else 0)
    builder.equip(elements_m=tetrahedron(0.3), rate_hz=48_000, route=route)


def _lines(builder: ScenarioBuilder, hz: Floats, under_db: Floats) -> Lines:
    """Of a drive whose speed is held to a part in ten thousand or better."""
    rng = builder.rng
    return Lines(hz, under_db, log_uniform(rng, 1e-5, 1e-4), rng.uniform(5, 20), fading_db=1)


def _vehicle(builder: ScenarioBuilder, lines: list[Lines], level_db: float, range_m: tuple[float, float]) -> Target:
    """Its continuum has the sea's colour, so that `level_db` holds at any frequency."""
    noise = builder.mission.noise
    source = Source(
        kind="underwater",
        continuum_db=wenz_db(GRID_HZ, noise.wind_m_s, noise.shipping),
        lines=[replace(each, over_db=each.over_db + level_db - CONTINUUM_DB) for each in lines],
        depth_m=builder.rng.uniform(20, 70),
        speed_kn=builder.rng.uniform(1.5, 4),
    )
    return builder.hear(source, builder.clear_route(source, range_m), CONTINUUM_DB)
