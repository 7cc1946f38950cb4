"""Named families of mission. Each seed draws another sea, array, set of targets and traffic."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches

from halocline.errors import InputError
from halocline.simulator import demo, rough, sources, tones
from halocline.simulator.motion import Route, passing, polar
from halocline.simulator.propagation import KNOT_M_S
from halocline.simulator.scenario_builder import ScenarioBuilder, line
from halocline.simulator.scene import NOON_S, Mission, Noise, Reception, Recording, Target

DURATION_S = 180
LONGEST_S = 30 * 86_400
DARK_SHARE = 0.3
PAPER_SNR_DB = 15.0
PAPER_RATE_HZ = 4000
"""The paper cuts its sound off at 2 kHz."""
SPREADING_DB = 15.0
"""The loss for ten times the range, between spherical and cylindrical."""
COMPASS_SD_DEG = 1.0
"""What a config claims by default. Error ellipses are scored with compasses that are just so good."""
PARTNER_SEED = 1 << 32


def scenario(
    name: str, seed: int = 0, *, duration_s: int | None = None, start: int = NOON_S, ships: Sequence[Recording] = ()
) -> Mission:
    """One mission of a family. `start` changes nothing but the clock; `ships` stand in for synthetic vessels' sound."""
    if name not in SCENARIOS:
        nearest = "".join(f' Did you mean "{match}"?' for match in get_close_matches(name, SCENARIOS, 1))
        raise InputError(f'There is no scenario "{name}".{nearest} The scenarios are: {", ".join(SCENARIOS)}.')
    if duration_s is None:
        duration_s = usual_duration_s(name, seed)
    if not 1 <= duration_s <= LONGEST_S:
        raise InputError(f"A mission lasts from 1 to {LONGEST_S:,} seconds, not {duration_s}.")
    story, draw = SCENARIOS[name]
    builder = ScenarioBuilder(Mission(story=story, seed=seed, start=int(start), duration_s=duration_s), name, ships)
    draw(builder)
    return builder.mission


def usual_duration_s(name: str, seed: int) -> int:
    if name == "rough":
        return rough.usual_duration_s(seed)
    return demo.DURATION_S if name == "demo" else DURATION_S


def _open_sea(builder: ScenarioBuilder) -> None:
    builder.glider()
    _ships_and_vehicle(builder)
    builder.traffic(5)


def _forty_vessels(builder: ScenarioBuilder) -> None:
    builder.any_array()
    _ships_and_vehicle(builder)
    builder.traffic(40)


def _harbour(builder: ScenarioBuilder) -> None:
    builder.moor_ring()
    _ships_and_vehicle(builder)
    builder.traffic(150)


def _dark_ships(builder: ScenarioBuilder) -> None:
    builder.any_array()
    _ships_and_vehicle(builder, DARK_SHARE)
    builder.traffic(10)


def _ais_outage(builder: ScenarioBuilder) -> None:
    _open_sea(builder)
    builder.traffic(int(builder.rng.integers(5, 25)))
    from_s = builder.rng.uniform(-1200, -60) if builder.rng.random() < 0.6 else builder.rng.uniform(0, 60)
    reception = replace(builder.mission.reception, outages_s=((from_s, float("inf")),))
    builder.mission = replace(builder.mission, reception=reception)


def _spoofed(builder: ScenarioBuilder) -> None:
    builder.any_array()
    builder.ship()
    lie = polar(builder.rng.uniform(1500, 6000), builder.rng.uniform(0, 360))
    (liar,) = builder.mission.vessels
    liar = replace(liar, route=replace(liar.route, place=liar.route.place + lie))
    builder.mission = replace(builder.mission, vessels=(liar,))
    builder.ship()
    vehicle = builder.vehicle()
    if builder.rng.random() < 0.5:  # a phantom, to explain the vehicle's sound away
        builder.vessel(_in_line(builder, vehicle, builder.rng.uniform(1.5, 4)), ship_type=30, length_m=25)
    builder.traffic(12)


def _same_bearing(builder: ScenarioBuilder) -> None:
    builder.any_array()
    vehicle = builder.vehicle()
    range_m = float(abs(builder.offsets(vehicle.route)).mean())
    if builder.rng.random() < 0.3:
        builder.ship(route=_in_line(builder, vehicle, builder.rng.uniform(2, 4)))
    else:
        builder.vessel(
            _in_line(builder, vehicle, builder.rng.uniform(9000, 25_000) / range_m), ship_type=70, length_m=180
        )
    builder.ship()
    builder.traffic(10)


def _animals(builder: ScenarioBuilder) -> None:
    builder.any_array()
    for _ in range(builder.rng.integers(1, 4)):
        builder.animal()
    builder.traffic(5)


def _one_hydrophone(builder: ScenarioBuilder) -> None:
    builder.moor(())
    target = (
        builder.vehicle() if builder.rng.random() < 0.35 else builder.ship(route=_pass(builder, (300, 1200), (6, 18)))
    )
    builder.amend(target, replace(target, snr_db=builder.rng.uniform(5, 18)))
    builder.traffic(6)


def _noise(builder: ScenarioBuilder) -> None:
    builder.any_array()
    builder.traffic(5)


def _paper(builder: ScenarioBuilder) -> None:
    builder.glider()
    for target in (builder.ship("merchant"), builder.vehicle()):
        builder.amend(target, replace(target, snr_db=PAPER_SNR_DB))
    builder.traffic(5)
    carrier = replace(builder.mission.carrier, rate_hz=PAPER_RATE_HZ)
    builder.mission = replace(builder.mission, carrier=carrier, noise=Noise(white=True, gusts_db=0))


def _crossing(builder: ScenarioBuilder) -> None:
    builder.any_array()
    rng = builder.rng
    middle_s = builder.mission.duration_s / 2
    own = builder.mission.carrier.route.place_at(middle_s)
    bearing_deg = rng.uniform(0, 360)
    side = rng.choice([-90, 90])
    for range_m, across_deg in (rng.uniform(900, 1500), side), (rng.uniform(1600, 2500), -side):
        velocity = polar(rng.uniform(10, 18) * KNOT_M_S, bearing_deg + across_deg + rng.uniform(-20, 20))
        builder.ship(route=passing(own + polar(range_m, bearing_deg), middle_s, velocity))
    builder.vehicle()
    builder.traffic(8)


def _fast_pass(builder: ScenarioBuilder) -> None:
    builder.any_array()
    boat = builder.ship("small-craft", route=_pass(builder, (120, 300), (15, 28)))
    builder.amend(boat, replace(boat, snr_db=builder.rng.uniform(18, 28)))
    builder.ship()
    builder.traffic(8)


def _line_array(builder: ScenarioBuilder) -> None:
    rng = builder.rng
    turn_s = builder.mission.duration_s * rng.uniform(0.3, 0.6)
    turn_deg_s = rng.choice([-1, 1]) * rng.uniform(0.7, 1.5)
    route = Route(
        course_deg=rng.uniform(0, 360),
        speed_m_s=rng.uniform(2, 4) * KNOT_M_S,
        turns=((turn_s, turn_deg_s), (turn_s + 35, 0.0)),
        depth_m=rng.uniform(15, 35),
    )
    builder.carry(line(int(rng.choice([8, 12, 16])), rng.uniform(0.2, 0.4)), route)
    _ships_and_vehicle(builder)
    builder.traffic(8)


def _active(builder: ScenarioBuilder) -> None:
    builder.moor_ring()
    builder.ship(route=_pass(builder, (850, 1100), (5, 8)))
    auv = sources.draw("auv", builder.rng)
    builder.hear(auv, builder.clear_route(auv, (350, 450)), snr_db=-25)
    builder.traffic(5)
    builder.mission = replace(builder.mission, carrier=replace(builder.mission.carrier, ping_s=4.0))


def _two_platforms(builder: ScenarioBuilder) -> None:
    """Each also hears a target that the other does not, whose bearing crosses the others' by chance."""
    builder.any_array()
    builder.ship(dark=builder.rng.random() < DARK_SHARE)
    builder.vehicle()
    builder.traffic(8)
    first = builder.mission
    middle_s = builder.mission.duration_s / 2
    places = [target.route.place_at(middle_s) for target in first.targets]
    berths = [polar(builder.rng.uniform(600, 2000), builder.rng.uniform(0, 360)) for _ in range(50)]
    berth = next((each for each in berths if min(abs(each - place) for place in places) > 400), berths[0])

    second = ScenarioBuilder(replace(first, seed=first.seed + PARTNER_SEED, targets=(), vessels=()), "partner")
    second.mission = replace(second.mission, origin=first.origin, water=first.water, reception=Reception(history_s=0))
    second.any_array()
    carrier = second.mission.carrier
    carrier = replace(carrier, id="bravo", route=replace(carrier.route, place=berth))
    second.mission = replace(second.mission, carrier=carrier)
    for target, place in zip(first.targets, places, strict=True):
        loss_db = SPREADING_DB * math.log10(abs(place - berth) / abs(place - first.carrier.route.place_at(middle_s)))
        second.hear(target.voice, target.route, target.snr_db - loss_db, target.mmsi)
    for each in builder, second:
        source = sources.draw(str(each.rng.choice(["auv", "thruster", "small-craft", "fishing"])), each.rng)
        each.hear(source, each.clear_route(source, (400, 1200)), each.rng.uniform(-2, 8))
        carrier = replace(each.mission.carrier, compass_error_deg=each.rng.normal(0, COMPASS_SD_DEG))
        each.mission = replace(each.mission, carrier=carrier)
    builder.mission = replace(builder.mission, partner=second.mission)


def _ships_and_vehicle(builder: ScenarioBuilder, dark_share: float = 0.0) -> None:
    """As many ships as the array can hold apart from a vehicle, which is there four times in five."""
    for _ in range(builder.rng.integers(1, 3) + (len(builder.mission.carrier.elements_m) > 4)):
        builder.ship(dark=builder.rng.random() < dark_share)
    if builder.rng.random() < 0.8:
        builder.vehicle()


def _pass(builder: ScenarioBuilder, closest_m: tuple[float, float], speed_kn: tuple[float, float]) -> Route:
    """A straight run that is closest halfway through the mission."""
    rng = builder.rng
    middle_s = builder.mission.duration_s / 2
    bearing_deg = builder.rng.uniform(0, 360)
    closest = builder.mission.carrier.route.place_at(middle_s) + polar(rng.uniform(*closest_m), bearing_deg)
    return passing(closest, middle_s, polar(rng.uniform(*speed_kn) * KNOT_M_S, bearing_deg + rng.choice([-90, 90])))


def _in_line(builder: ScenarioBuilder, target: Target, farther: float) -> Route:
    """A route `farther` times as far off, which keeps the target's bearing as well as a ship's speed allows."""
    own = builder.mission.carrier.route
    end_s = builder.mission.duration_s
    first, middle, last = (
        own.place_at(time_s) + farther * (target.route.place_at(time_s) - own.place_at(time_s))
        for time_s in (0, end_s / 2, end_s)
    )
    velocity = (last - first) / end_s
    return passing(middle, end_s / 2, velocity * min(1, builder.rng.uniform(10, 20) * KNOT_M_S / abs(velocity)))


SCENARIOS: dict[str, tuple[str, Callable[[ScenarioBuilder], None]]] = {
    "demo": ("Ships are identified, a dark boat is flagged, an AUV appears, and AIS drops out.", demo.draw),
    "open-sea": ("A turning glider among 5 AIS vessels hears one or two, and most often a vehicle.", _open_sea),
    "40-vessels": ("A few ships, and most often a vehicle, are heard among 40 AIS vessels.", _forty_vessels),
    "150-vessels": ("A moored ring among 150 AIS vessels hears a few, and most often a vehicle.", _harbour),
    "dark-ships": ("Three in ten of the ships that are heard send no AIS.", _dark_ships),
    "ais-outage": ("A glider loses AIS for good, before the sound begins or in its first minute.", _ais_outage),
    "spoofed-ais": ("A ship reports a false position, and a phantom may cover the vehicle's bearing.", _spoofed),
    "same-bearing": ("A vehicle lies on the bearing of an AIS ship, which may be heard too.", _same_bearing),
    "animals": ("Whales, fish or shrimp, and no craft within hearing.", _animals),
    "one-hydrophone": ("One moored hydrophone, so no bearing, hears a ship pass or a vehicle.", _one_hydrophone),
    "noise": ("Wind and distant shipping, and nothing else within hearing.", _noise),
    "paper": ("The paper's glider hears a ship and a vehicle at 15 dB in white noise, up to 2 kHz.", _paper),
    "crossing": ("Two ships cross in bearing halfway through, and a vehicle lies elsewhere.", _crossing),
    "fast-pass": ("A boat passes within 300 m at 15 to 28 kn, while another ship is held.", _fast_pass),
    "line-array": ("A line array cannot tell left from right until its vehicle turns.", _line_array),
    "active": ("A ring that pings meets a ship, and an AUV that is all but silent.", _active),
    "two-platforms": ("Two arrays both hear a ship and a vehicle, and each a target of its own.", _two_platforms),
    "rough": (rough.STORY, rough.everything),
    "own-noise": ("The vehicle's thruster, and often its pump, are louder than any target.", rough.only("own-noise")),
    "compass": ("The vehicle yaws, and its compass lags, jitters and deviates.", rough.only("yaw", "compass")),
    "reflections": (
        "Each target arrives by several paths, from above and below.",
        rough.only("reflections", "pitch-roll"),
    ),
    "coast": ("Shrimp, surf and a far shipping lane each fill a sector, and a whale calls.", rough.coast),
    "drift": ("A current has carried the vehicle hundreds of metres from its dead reckoning.", rough.drift),
    "sparse-attitude": ("The vehicle yaws, and logs its attitude only every 4 to 60 s.", rough.sparse_attitude),
    "miswired": ("An array that is miswired and mounted askew turns among three ships on AIS.", rough.miswired),
    "follower": ("Another vehicle holds station 30 m astern, behind the platform's own thruster.", rough.follower),
    "duty-cycle": ("The recorder rests between files, and one target fades and returns.", rough.duty_cycle),
    "empty-sea": ("Own noise, shrimp and yaw, and no target.", rough.empty_sea),
    "quiet-vehicle": ("A glider hears a vehicle of four faint tones, and two loud ships.", tones.quiet_vehicle),
    "high-carrier": ("A 0.3 m array hears a ship, and a vehicle's 16 kHz drive, by several paths.", tones.high_carrier),
    "one-tone": ("A 0.3 m array hears a vehicle by one high tone, which several bearings fit.", tones.one_tone),
    "hum": ("Mains hum, a switching supply and the recorder's own lines, and no target.", tones.hum),
}
