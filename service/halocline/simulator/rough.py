"""Missions on a real vehicle in shallow water, with any choice of the effects that spoil plane waves.

Every effect is always drawn, and those not chosen are then taken out. So a seed has the same array, routes and
targets under any choice, and an ablation compares like with like.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import get_args

from halocline.errors import InputError
from halocline.simulator import ambient, effects, resolution, sources
from halocline.simulator.hardware import ArrayErrors, Compass, DeadReckoning
from halocline.simulator.motion import Route
from halocline.simulator.propagation import KNOT_M_S
from halocline.simulator.scenario_builder import CROSS, SHIP_TYPES, ScenarioBuilder, line, ring, tetrahedron
from halocline.simulator.scene import Carrier, Elements, Mission, Recording, SectorKind
from halocline.simulator.synthesis import Source, log_uniform

EFFECTS = (
    "reflections",
    "own-noise",
    "yaw",
    "pitch-roll",
    "compass",
    "sparse-attitude",
    "drift",
    "sectors",
    "whale",
    "tolerances",
)
ARRAYS = ("cross", "tetrahedron", "ring", "towed")
SECTOR_KINDS: tuple[SectorKind, ...] = get_args(SectorKind)
STORY = "A real vehicle in shallow water: own noise, yaw, a poor compass, drift, reflections and a noisy coast."

SNR_DB = (-3, 12)
RANGE_M = (300, 4000)
SMALL_TETRAHEDRON_M = 0.3
"""One with shorter edges is sampled at 48 kHz, since it is under a wavelength across at 4 kHz."""
RECORDER_GAIN_DB = -12.0
"""Turned down, so that the loudest thruster does not clip the nearest element."""
SPARSE_SHARE = 0.25
"""Of missions, which log their attitude every 2 to 60 s. The rest log it each second."""
SOURCE_ATTEMPTS = 4
"""Craft that are tried for one whose route can be resolved. If none can, the mission has one target fewer."""
FOLLOWER_M = 30.0

Candidate = tuple[Source, tuple[float, float]]
"""A source, and the least and most range at which it may begin."""


def draw(
    seed: int,
    effects: Collection[str] = EFFECTS,
    *,
    array: str | None = None,
    rate_hz: int | None = None,
    duration_s: int | None = None,
    ships: Sequence[Recording] = (),
) -> Mission:
    """The `rough` mission of a seed, with only `effects`. The seed decides whatever is left as None."""
    unknown = set(effects) - set(EFFECTS)
    if unknown:
        raise InputError(f'There is no effect "{min(unknown)}". The effects are: {", ".join(EFFECTS)}.')
    if array not in (None, *ARRAYS):
        raise InputError(f'There is no array "{array}". The arrays are: {", ".join(ARRAYS)}.')
    mission = Mission(story=STORY, seed=seed, duration_s=duration_s or usual_duration_s(seed))
    builder = ScenarioBuilder(mission, "rough", ships)
    everything(builder, array, rate_hz)
    return _keeping(builder.mission, effects)


def usual_duration_s(seed: int) -> int:
    return int(Mission(seed=seed).rng("duration").integers(120, 181))


def everything(builder: ScenarioBuilder, array: str | None = None, rate_hz: int | None = None) -> None:
    _platform_and_sea(builder, array, rate_hz)
    _targets(builder)
    builder.mission = _keeping(builder.mission, EFFECTS)


def only(*kept: str) -> Callable[[ScenarioBuilder], None]:
    """The family that has just these effects."""

    def family(builder: ScenarioBuilder) -> None:
        everything(builder)
        builder.mission = _keeping(builder.mission, kept)

    return family


def coast(builder: ScenarioBuilder) -> None:
    _platform_and_sea(builder)
    _targets(builder, whale_share=1)
    sectors = tuple(effects.sector(builder.rng, kind) for kind in SECTOR_KINDS)
    builder.mission = _keeping(replace(builder.mission, sectors=sectors), ["sectors", "whale"])


def drift(builder: ScenarioBuilder) -> None:
    only()(builder)
    builder.equip(dead_reckoning=effects.dead_reckoning(builder.rng, builder.mission.duration_s, least_share=0.6))


def sparse_attitude(builder: ScenarioBuilder) -> None:
    only("yaw", "pitch-roll")(builder)
    builder.equip(compass=Compass(interval_s=round(log_uniform(builder.rng, 4, 60))))


def miswired(builder: ScenarioBuilder) -> None:
    """A calibration run: most of a circle one way and then back, among three ships on AIS."""
    rng = builder.rng
    duration_s = builder.mission.duration_s
    _platform_and_sea(builder, str(rng.choice(["cross", "ring"])))
    builder.mission = _keeping(builder.mission, ["pitch-roll", "tolerances"])
    carrier = builder.mission.carrier
    turn_deg_s = rng.choice([-1, 1]) * rng.uniform(2, 3)
    builder.equip(route=replace(carrier.route, turn_deg_s=turn_deg_s, turns=((0.7 * duration_s, -turn_deg_s),)))
    for _ in range(3):
        _ship(builder, dark=False, snr_db=rng.uniform(6, 12), required=True)
    builder.traffic(8)
    builder.equip(array_errors=effects.miswired(rng, carrier.array_errors, len(carrier.elements_m)))


def follower(builder: ScenarioBuilder) -> None:
    rng = builder.rng
    _platform_and_sea(builder, str(rng.choice(["cross", "tetrahedron", "ring"])))
    builder.mission = _keeping(builder.mission, ["own-noise", "yaw"])
    own = replace(builder.mission.carrier.route, turns=())
    builder.equip(route=own)
    astern = replace(own, place=own.place_at(-FOLLOWER_M / own.speed_m_s))
    builder.hear(sources.draw(str(rng.choice(["auv", "thruster"])), rng), astern, rng.uniform(6, 12))
    _ship(builder, dark=False, snr_db=rng.uniform(*SNR_DB))
    builder.traffic(8)
    _set_own_noise_over_targets(builder)


def duty_cycle(builder: ScenarioBuilder) -> None:
    only()(builder)
    rng = builder.rng
    on_s = int(rng.integers(45, 61))
    off_s = int(rng.integers(15, 41))
    builder.equip(duty_cycle_s=(on_s, off_s))
    fading = builder.mission.targets[rng.integers(len(builder.mission.targets))]
    from_s = on_s + off_s + rng.uniform(8, 12)
    builder.amend(fading, replace(fading, silences_s=((from_s, from_s + rng.uniform(15, 25)),)))


def empty_sea(builder: ScenarioBuilder) -> None:
    _platform_and_sea(builder)
    builder.traffic(5)
    shrimp = effects.sector(builder.rng, "shrimp")
    builder.mission = _keeping(replace(builder.mission, sectors=(shrimp,)), ["own-noise", "yaw", "sectors"])


def _keeping(mission: Mission, kept: Collection[str]) -> Mission:
    """Without reflections, a target is one plane wave, coloured by Lloyd's mirror."""
    carrier = mission.carrier
    compass = carrier.compass if "compass" in kept else Compass()
    carrier = replace(
        carrier,
        machines=carrier.machines if "own-noise" in kept else (),
        yaw=carrier.yaw if "yaw" in kept else (),
        route=carrier.route if "pitch-roll" in kept else replace(carrier.route, undulation_m=0.0),
        roll_deg=carrier.roll_deg if "pitch-roll" in kept else 0.0,
        compass=replace(compass, interval_s=carrier.compass.interval_s if "sparse-attitude" in kept else 1),
        dead_reckoning=carrier.dead_reckoning if "drift" in kept else DeadReckoning(),
        array_errors=carrier.array_errors if "tolerances" in kept else ArrayErrors(),
    )
    targets = [target for target in mission.targets if "whale" in kept or target.voice.kind != "uncertain"]
    for number, target in enumerate(targets):
        if isinstance(target.voice, Recording):
            targets[number] = replace(target, voice=replace(target.voice, multipath="reflections" in kept))
    return replace(
        mission,
        carrier=carrier,
        path_directions="reflections" in kept,
        water=mission.water if "reflections" in kept else replace(mission.water, bounces=0),
        sectors=mission.sectors if "sectors" in kept else (),
        targets=tuple(targets),
    )


def _platform_and_sea(builder: ScenarioBuilder, array: str | None = None, rate_hz: int | None = None) -> None:
    rng = builder.rng
    water = replace(builder.mission.water, depth_m=rng.uniform(40, 200), bounces=2)
    sectors = tuple(effects.sector(rng, SECTOR_KINDS[number]) for number in rng.permutation(3)[: rng.integers(1, 3)])
    builder.mission = replace(builder.mission, water=water, path_directions=True, sectors=sectors)

    drawn_array = str(rng.choice(ARRAYS))
    array = array or drawn_array
    towed = array == "towed"
    elements_m, rate_hz = _array(builder, array, rate_hz)
    thruster = effects.thruster(rng, elements_m, SNR_DB[1] + rng.uniform(0, 25), towed)
    pump = effects.pump(rng, elements_m, SNR_DB[1] + rng.uniform(0, 20), thruster.position_m if towed else (0, 0, 0))
    interval_s = round(log_uniform(rng, 2, 60)) if rng.random() < SPARSE_SHARE else 1
    carrier = Carrier(
        route=_own_route(builder, towed),
        elements_m=elements_m,
        rate_hz=rate_hz,
        gain_db=RECORDER_GAIN_DB,
        roll_deg=rng.uniform(0, 8),
        yaw=effects.yaw(rng, most_deg=5 if towed else 15),  # a cable smooths the vehicle's yaw
        machines=(thruster, pump) if rng.random() < 0.6 else (thruster,),
        array_errors=effects.tolerances(rng, elements_m),
        compass=replace(effects.compass(rng), interval_s=interval_s),
        dead_reckoning=effects.dead_reckoning(rng, builder.mission.duration_s),
    )
    builder.mission = replace(builder.mission, carrier=carrier)


def _array(builder: ScenarioBuilder, kind: str, rate_hz: int | None) -> tuple[Elements, int]:
    rng = builder.rng
    drawn_hz = 48_000 if rng.random() < 0.3 else 8000
    if kind == "tetrahedron":
        edge_m = log_uniform(rng, SMALL_TETRAHEDRON_M if rate_hz and rate_hz < 48_000 else 0.1, 1)
        return tetrahedron(edge_m), rate_hz or (48_000 if edge_m < SMALL_TETRAHEDRON_M else drawn_hz)
    if kind == "ring":
        return ring(int(rng.choice([6, 8])), rng.uniform(0.3, 0.8)), rate_hz or drawn_hz
    if kind == "towed":
        return line(int(rng.choice([8, 12, 16])), rng.uniform(0.2, 0.4)), rate_hz or drawn_hz
    return CROSS, rate_hz or drawn_hz


def _own_route(builder: ScenarioBuilder, towed: bool) -> Route:
    """Half of the hulls glide, and a third keep to a straight leg. A tow always turns, to tell left from right."""
    rng = builder.rng
    half_m = builder.mission.water.depth_m / 2
    turn_s = builder.mission.duration_s * rng.uniform(0.15, 0.5)
    turns = ((turn_s, rng.choice([-1, 1]) * rng.uniform(0.7, 1.5)), (turn_s + rng.uniform(25, 45), 0.0))
    route = Route(
        course_deg=rng.uniform(0, 360),
        speed_m_s=rng.uniform(2, 4) * KNOT_M_S,
        turns=turns if towed or rng.random() < 2 / 3 else (),
        depth_m=half_m * rng.uniform(0.5, 1.5),
    )
    if towed or rng.random() < 0.5:
        return route
    return replace(
        route,
        speed_m_s=rng.uniform(0.7, 1.5) * KNOT_M_S,
        depth_m=half_m,
        undulation_m=rng.uniform(0.3, 0.7) * half_m,
        glide_deg=26,
        dive_phase_deg=rng.uniform(0, 360),
    )


def _targets(builder: ScenarioBuilder, whale_share: float = 0.25) -> None:
    """Two to four, but fewer than there are elements. One is a ship on AIS, and a whale comes after two craft."""
    rng = builder.rng
    count = min(int(rng.integers(2, 5)), len(builder.mission.carrier.elements_m) - 1)
    has_whale = rng.random() < whale_share
    craft = max(count - has_whale, 2)
    has_vehicle = rng.random() < 0.8
    _ship(builder, dark=False, snr_db=rng.uniform(*SNR_DB), required=True)
    for number in range(1, craft):
        snr_db = rng.uniform(*SNR_DB)
        if has_vehicle and number == 1:
            source, route = _resolvable(builder, lambda: _vehicle(builder), required=True)[0]
            builder.hear(source, route, snr_db)
        else:
            _ship(builder, dark=rng.random() < 0.3, snr_db=snr_db, required=number == 1)
    if has_whale:
        for source, route in _resolvable(builder, lambda: (ambient.calling_whale(rng), (500, 3000))):
            whale = builder.hear(source, route, rng.uniform(*SNR_DB))
            builder.amend(whale, replace(whale, snr_of_mean=True))
    builder.traffic(int(rng.integers(5, 13)))
    _set_own_noise_over_targets(builder)


def _set_own_noise_over_targets(builder: ScenarioBuilder) -> None:
    """The machines were drawn over the loudest that a target may be. This puts them over the loudest that there is."""
    quieter_db = SNR_DB[1] - max(target.snr_db for target in builder.mission.targets)
    machines = builder.mission.carrier.machines
    builder.equip(machines=tuple(replace(machine, snr_db=machine.snr_db - quieter_db) for machine in machines))


def _vehicle(builder: ScenarioBuilder) -> Candidate:
    source = sources.draw(str(builder.rng.choice(sources.MISSION_VEHICLES)), builder.rng)
    return source, (1000, 3000) if (source.length_m or 0) > 20 else (RANGE_M[0], 1500)


def _ship(builder: ScenarioBuilder, dark: bool, snr_db: float, required: bool = False) -> None:
    family = str(builder.rng.choice(list(sources.SURFACE)))

    def candidate() -> Candidate:
        source = sources.draw(family, builder.rng)
        return source, (min(500 + 8 * (source.length_m or 0), 2500), RANGE_M[1])

    for source, route in _resolvable(builder, candidate, required):
        mmsi = None if dark else builder.vessel(route, SHIP_TYPES[family], source.length_m or 0).mmsi
        builder.hear(builder.next_recording() or source, route, snr_db, mmsi)


def _resolvable(
    builder: ScenarioBuilder, candidate: Callable[[], Candidate], required: bool = False
) -> list[tuple[Source, Route]]:
    """A source with a route that can be resolved. Failing that there is none or, if one is required, the best."""

    def fitness(route: Route) -> float:
        range_m = abs(builder.offsets(route))
        in_range = min(range_m.min() / RANGE_M[0], RANGE_M[1] / range_m.max())
        return float(in_range) / 2 if in_range < 1 else resolution.margin(builder.mission, route)

    tried = []
    for _ in range(SOURCE_ATTEMPTS):
        source, range_m = candidate()
        route = builder.clear_route(source, range_m, fitness)
        if fitness(route) >= 1:
            return [(source, route)]
        tried.append((source, route))
    return [max(tried, key=lambda pair: fitness(pair[1]))] if required else []
