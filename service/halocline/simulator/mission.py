"""A mission as its feeds would deliver it, and the truth to score it by. Both stream in flat memory."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from geographiclib.geodesic import Geodesic

from halocline.events import Audio, Event, Nmea, Platform, Pose
from halocline.picture import Label
from halocline.simulator import active_sonar, navigation, render, traffic
from halocline.simulator.motion import on_earth
from halocline.simulator.scene import Mission

AIS_SOURCE = "ais.nmea"
NAV_SOURCE = "nav.nmea"
AUDIO_SOURCE = "audio"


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
    partner = mission.partner
    if not partner:
        return _own_events(mission)
    theirs = (replace(event, source=f"{partner.carrier.id}/{event.source}") for event in events(partner))
    return heapq.merge(_own_events(mission), theirs, key=lambda event: (event.received, isinstance(event, Audio)))


def _own_events(mission: Mission) -> Iterator[Event]:
    carrier = mission.carrier
    first = mission.start + min(-mission.reception.history_s, navigation.first_s(carrier))
    yield Platform(
        time=first,
        received=first,
        source=AUDIO_SOURCE,
        platform=carrier.id,
        elements_m=carrier.elements_m,
        sound_speed_m_s=mission.stated_sound_speed_m_s,
    )
    if carrier.moored:
        yield mooring(mission, first)
    ais = (Nmea(time=time, received=time, source=AIS_SOURCE, lines=lines) for time, lines in traffic.messages(mission))
    nav = (
        Nmea(time=time, received=time, source=NAV_SOURCE, platform=carrier.id, lines=lines)
        for time, lines in navigation.messages(mission)
    )
    yield from heapq.merge(
        ais, nav, active_sonar.pings(mission), _audio(mission), key=lambda event: event.received or 0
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
        depth_m=carrier.route.depth_m,
        moored=True,
    )


def truth(mission: Mission) -> Iterator[Truth]:
    """Each target in each second that it sounds and the recorder runs, measured on the ellipsoid."""
    for second in filter(mission.carrier.records_at, range(mission.duration_s)):
        own = on_earth(mission.origin, mission.carrier.route.place_at(second))
        for number, target in enumerate(mission.targets, 1):
            if target.sounds_at(second):
                fix = on_earth(mission.origin, target.route.place_at(second))
                line = Geodesic.WGS84.Inverse(own.lat, own.lon, fix.lat, fix.lon)
                bearing_deg = line["azi1"] % 360 if len(mission.carrier.elements_m) > 1 else None
                yield Truth(mission.start + second, number, target.voice.kind, target.mmsi, bearing_deg, line["s12"])


def _audio(mission: Mission) -> Iterator[Audio]:
    carrier = mission.carrier
    for second, samples in enumerate(render.sound(mission)):
        if carrier.records_at(second):
            time = mission.start + second
            yield Audio(
                time=time,
                received=time + 1,
                source=AUDIO_SOURCE,
                platform=carrier.id,
                rate_hz=carrier.rate_hz,
                samples=samples,
            )
