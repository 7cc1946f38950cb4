"""A mission as its feeds would deliver it, and the truth to score it by. Both stream in flat memory."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from geographiclib.geodesic import Geodesic

from halocline.events import Audio, Event, Nmea, Platform, Pose
from halocline.picture import Label
from halocline.simulator import active_sonar, nmea, render, traffic
from halocline.simulator.motion import on_earth
from halocline.simulator.propagation import KNOT_M_S
from halocline.simulator.scene import Mission

AIS_SOURCE, NAV_SOURCE, AUDIO_SOURCE = "ais.nmea", "nav.nmea", "audio"
NAV_LEAD_S = 5
"""Navigation begins this long before the sound."""
ATTITUDE_NOISE_DEG = 0.15


class Truth(NamedTuple):
    """One target in one second: a row of truth.csv."""

    time: int
    target: int
    kind: Label
    mmsi: int | None
    bearing_deg: float | None
    """None with one hydrophone."""
    range_m: float


def events(mission: Mission) -> Iterator[Event]:
    """Everything in the order of `received`, from the start of the AIS history. Among ties, sound is last."""
    if not (partner := mission.partner):
        return _own_events(mission)
    theirs = (replace(event, source=f"{partner.carrier.id}/{event.source}") for event in events(partner))
    return heapq.merge(_own_events(mission), theirs, key=lambda event: (event.received, isinstance(event, Audio)))


def _own_events(mission: Mission) -> Iterator[Event]:
    carrier, first = mission.carrier, mission.start - max(mission.reception.history_s, NAV_LEAD_S)
    yield Platform(
        time=first,
        received=first,
        source=AUDIO_SOURCE,
        platform=carrier.id,
        elements_m=carrier.elements_m,
        sound_speed_m_s=mission.water.sound_speed_m_s,
    )
    if carrier.moored:
        yield mooring(mission, first)
    ais = (Nmea(time=time, received=time, source=AIS_SOURCE, lines=lines) for time, lines in traffic.messages(mission))
    audio = (
        Audio(
            time=t, received=t + 1, source=AUDIO_SOURCE, platform=carrier.id, rate_hz=carrier.rate_hz, samples=samples
        )
        for t, samples in enumerate(render.sound(mission), mission.start)
    )
    yield from heapq.merge(
        ais, _navigation(mission), active_sonar.pings(mission), audio, key=lambda event: event.received or 0
    )


def mooring(mission: Mission, time: float) -> Pose:
    """Where a moored platform is said to lie."""
    carrier = mission.carrier
    fix = on_earth(mission.origin, carrier.route.place)
    return Pose(
        time=time,
        received=time,
        source=AUDIO_SOURCE,
        platform=carrier.id,
        lat=fix.lat,
        lon=fix.lon,
        heading_deg=(carrier.route.course_deg + fix.convergence_deg + carrier.compass_error_deg) % 360,
        moored=True,
    )


def truth(mission: Mission) -> Iterator[Truth]:
    """Each target in each second that it sounds, measured on the ellipsoid."""
    for second in range(mission.duration_s):
        own = on_earth(mission.origin, mission.carrier.route.place_at(second))
        for number, target in enumerate(mission.targets, 1):
            if target.from_s <= second < target.until_s:
                fix = on_earth(mission.origin, target.route.place_at(second))
                line = Geodesic.WGS84.Inverse(own.lat, own.lon, fix.lat, fix.lon)
                bearing_deg = line["azi1"] % 360 if len(mission.carrier.elements_m) > 1 else None
                yield Truth(mission.start + second, number, target.voice.kind, target.mmsi, bearing_deg, line["s12"])


def _navigation(mission: Mission) -> Iterator[Nmea]:
    carrier, route, rng = mission.carrier, mission.carrier.route, mission.rng("navigation")
    if carrier.moored:
        return
    for second in range(-NAV_LEAD_S, mission.duration_s + 1):
        now, time = np.array(float(second)), mission.start + second
        fix = on_earth(mission.origin, route.place_at(second))
        course_deg = float(route.courses_deg(now)) + fix.convergence_deg
        attitude = np.array([course_deg + carrier.compass_error_deg, route.pitches_deg(now), carrier.rolls_deg(now)])
        heading_deg, pitch_deg, roll_deg = rng.normal(attitude, ATTITUDE_NOISE_DEG).tolist()
        lines = nmea.own_position(time, fix, route.speed_m_s / KNOT_M_S, course_deg, heading_deg)
        lines += nmea.own_attitude(pitch_deg, roll_deg, float(route.depths_m(now)))
        yield Nmea(time=time, received=time, source=NAV_SOURCE, platform=carrier.id, lines=lines)
