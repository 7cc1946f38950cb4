"""The demo's story: its first minute is scripted, and ships then come and go for hours."""

from dataclasses import replace
from math import degrees

from halocline.simulator import sources, vehicles
from halocline.simulator.hardware import Compass, Machine
from halocline.simulator.motion import Oscillation, Route, passing, polar
from halocline.simulator.propagation import KNOT_M_S, Water
from halocline.simulator.scenario_builder import ScenarioBuilder, ring
from halocline.simulator.scene import Carrier, Noise, Reception, Sector, Target
from halocline.simulator.synthesis import Source

DURATION_S = 6 * 3600
AUV_APPEARS_S = 20
AIS_OUT_S = (45, 240)
CYCLE_S = 1200
"""Every so often there are new ships, and the dark boat, the AUV and the outage come again."""
HEARD_PITCH_HZ = (900, 3200)
"""The AUV's loudest tone lies here, where the demo's 8 kHz array hears it."""
PLAIN_LINES = 3
"""The demo's ships are plain ones: propeller, engine and pumps, with no whining drive. Other scenarios have those."""
SHRIMP = Sector(kind="shrimp", bearing_deg=95, width_deg=40, snr_db=5)
THRUSTER_SNR_DB = 12.0
"""Louder than any target."""


def draw(builder: ScenarioBuilder) -> None:
    cycles_s = range(0, builder.mission.duration_s, CYCLE_S)
    outages_s = tuple((cycle_s + AIS_OUT_S[0], cycle_s + AIS_OUT_S[1]) for cycle_s in cycles_s)
    builder.mission = replace(
        builder.mission,
        origin=(48.4, -125.1),
        water=Water(depth_m=140, bounces=1),
        path_directions=True,
        noise=Noise(),
        sectors=(SHRIMP,),
        carrier=_survey_vehicle(builder),
        reception=Reception(outages_s=outages_s, base_station=polar(14_000, 25)),
    )
    for cycle_s in cycles_s:
        turned_deg = cycle_s / CYCLE_S * 110
        _transit(builder, "merchant", cycle_s, polar(4200, 35 + turned_deg), 13)
        _transit(builder, "ferry", cycle_s, polar(3600, 150 + turned_deg), 11)
        boat = builder.ship("fishing", dark=True, route=_loiter(polar(1500, 290 + turned_deg), 6, 5))
        _schedule(builder, boat, cycle_s - 10, cycle_s + 900, snr_db=7)
        auv = builder.hear(_audible_auv(builder), _loiter(polar(750, 220 + turned_deg), 3, 70), snr_db=5)
        _schedule(builder, auv, cycle_s + AUV_APPEARS_S, cycle_s + 600, snr_db=5)
    builder.traffic(len(builder.mission.vessels) + 12)


def _survey_vehicle(builder: ScenarioBuilder) -> Carrier:
    """It yaws along a slow curve, with a thruster astern and a compass that lags, jitters and deviates."""
    thruster = Machine(
        source=vehicles.thruster(builder.mission.rng("thruster")),
        position_m=(-1.9, 0, 0.1),
        snr_db=THRUSTER_SNR_DB,
        hull_echoes=(((-2.3, 0.1, 0.4), 0.25),),
        speed_changes=(Oscillation(0.04, 150),),
    )
    return Carrier(
        route=Route(course_deg=20, speed_m_s=1.5 * KNOT_M_S, turn_deg_s=0.3, depth_m=45),
        elements_m=ring(8, 0.8),
        gain_sd_db=0.3,
        yaw=(Oscillation(3, 23), Oscillation(1, 9)),
        machines=(thruster,),
        compass=Compass(lag_s=0.4, jitter_deg=0.5, deviation_deg=(0.3, 0.6, -0.4, 0.2, 0.1)),
    )


def _transit(builder: ScenarioBuilder, family: str, cycle_s: int, closest: complex, speed_kn: float) -> None:
    """A ship on a straight lane, closest a third of the way through its cycle."""
    velocity = 1j * closest / abs(closest) * speed_kn * KNOT_M_S
    ship = builder.ship(family, route=passing(closest, cycle_s + CYCLE_S / 3, velocity))
    _schedule(builder, ship, cycle_s - 30, cycle_s + CYCLE_S - 30, snr_db=8)


def _loiter(centre: complex, speed_kn: float, depth_m: float) -> Route:
    """Circles of a fifth of the range."""
    radius_m = abs(centre) / 5
    speed_m_s = speed_kn * KNOT_M_S
    turn_deg_s = degrees(speed_m_s / radius_m)
    return Route(place=centre - 1j * radius_m, speed_m_s=speed_m_s, turn_deg_s=turn_deg_s, depth_m=depth_m)


def _schedule(builder: ScenarioBuilder, target: Target, from_s: float, until_s: float, snr_db: float) -> None:
    source = target.voice
    if isinstance(source, Source) and source.kind == "surface":
        source = replace(source, lines=source.lines[:PLAIN_LINES])
    timed = replace(target, voice=source, from_s=from_s, until_s=until_s, snr_db=snr_db, snr_at_s=from_s + 30)
    builder.amend(target, timed)


def _audible_auv(builder: ScenarioBuilder) -> Source:
    while True:
        auv = sources.draw("auv", builder.rng)
        motor = auv.lines[0]
        if HEARD_PITCH_HZ[0] < motor.hz[motor.over_db.argmax()] < HEARD_PITCH_HZ[1] and motor.over_db.max() > 28:
            return auv
