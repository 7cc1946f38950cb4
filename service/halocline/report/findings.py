"""All that a report says of one platform."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from math import hypot
from typing import NamedTuple

import numpy as np

from halocline.arrays import Floats
from halocline.report import linking
from halocline.report.passage import Passage
from halocline.report.soundscape import Soundscape, shows_background, soundscape
from halocline.report.survey import PlatformLog
from halocline.report.traffic import MARGIN_S, Closest, Traffic, Transit
from halocline.sonar import levels

FORESEEN_S = 600.0
"""A closest approach that motion analysis puts further outside its passage is a guess, and is not given."""
LEVEL_S = 10.0
"""A ship's received level is the mean over this time on each side of its nearest moment."""
STEP_S = 5.0


class Approach(NamedTuple):
    closest: Closest
    by: str
    speed_kn: float | None


class Level(NamedTuple):
    time: float
    received_db: float
    calibrated: bool
    range_m: float | None
    radiated_db: float | None


class Unheard(NamedTuple):
    transit: Transit
    closest: Closest
    recorded: Closest | None
    """Its closest while there was sound."""
    why: str


@dataclass
class Findings:
    log: PlatformLog
    traffic: Traffic
    sound: Soundscape
    passages: list[Passage]
    levels: dict[Passage, Level]
    unheard: list[Unheard]
    """At any range."""


def findings(log: PlatformLog, traffic: Traffic) -> Findings:
    sound = soundscape(log)
    passages = linking.passages(log, sound, traffic)
    measured = _channel_levels(log, sound, passages) if len(log.minutes) and not log.has_bearings else {}
    measured |= {each: level for each in passages if each not in measured and (level := _beam_level(log, each))}
    return Findings(log, traffic, sound, passages, measured, _unheard(log, traffic, passages))


def approach(passage: Passage) -> Approach | None:
    """By the vessel's AIS, even while the recorder rested. Otherwise by the contact's own ranges."""
    if passage.vessel and passage.transit:
        closest = passage.transit.closest(passage.first - MARGIN_S, passage.last + MARGIN_S)
        return Approach(closest, "ais", float(passage.transit.speeds_kn(np.array(closest.time))))
    if not passage.ranged:
        return None
    contact = passage.ranged.contact
    if contact["range_by"] == "ais" and not passage.vessel:
        return None
    closest = Closest(contact["range_m"] or 0, passage.ranged.last)
    if contact["cpa_m"] is not None and contact["cpa_time"]:
        time = datetime.fromisoformat(contact["cpa_time"]).timestamp()
        if passage.first - FORESEEN_S <= time <= passage.last + FORESEEN_S:
            closest = Closest(contact["cpa_m"], time)
    return Approach(closest, contact["range_by"] or "", contact["speed_kn"])


def furthest_m(passage: Passage) -> float | None:
    """The greatest range at which a named vessel was heard."""
    if not (passage.vessel and passage.transit):
        return None
    return float(np.hypot(*passage.transit.between(passage.first, passage.last)[1:3]).max())


def closest_recorded(log: PlatformLog, transit: Transit, first: float, last: float) -> Closest | None:
    times = np.arange(max(first, transit.first), min(last, transit.last), STEP_S)
    times = times[log.sound.holds(times)] if log.sound else times
    if not len(times):
        return None
    ranges_m = abs(transit.offsets_m(times))
    return Closest(float(ranges_m.min()), float(times[ranges_m.argmin()]))


def _channel_levels(log: PlatformLog, sound: Soundscape, passages: list[Passage]) -> dict[Passage, Level]:
    """A named vessel's where it was nearest while there was sound, and any other craft's in its loudest minute."""
    windows: dict[int, list[tuple[Passage, float, float]]] = defaultdict(list)
    moments = {passage: _moment(log, sound, passage) for passage in passages}
    for passage, (time, reach_s, _) in moments.items():
        for minute in {int((time - reach_s) // 60), int((time + reach_s) // 60)}:
            windows[minute].append((passage, time, reach_s))
    seconds_db: dict[Passage, list[float]] = defaultdict(list)
    for each in log.minutes:
        for passage, time, reach_s in windows.get(int(each.time // 60), ()):
            seconds_db[passage] += each.seconds_db[abs(each.times - time) <= reach_s].tolist()
    has_background = shows_background(log, sound)
    found = {}
    for passage in (each for each in seconds_db if seconds_db[each]):
        time, _, range_m = moments[passage]
        background_db = float(np.interp(time, sound.times, sound.background_db)) if has_background else None
        received_db = float(levels.mean_db(np.array(seconds_db[passage])))
        found[passage] = _level(log, time, received_db, log.calibrated, range_m, background_db)
    return found


def _moment(log: PlatformLog, sound: Soundscape, passage: Passage) -> tuple[float, float, float | None]:
    """When to measure, for how long on each side, and the vessel's range then."""
    transit = passage.transit if passage.vessel else None
    if nearest := transit and closest_recorded(log, transit, passage.first, passage.last):
        return nearest.time, LEVEL_S, nearest.range_m
    held = (sound.minutes >= passage.opening.minute) & (sound.minutes <= passage.closing.minute)
    loudest = np.where(held, sound.excess_db, -np.inf).argmax()
    return (float(sound.times[loudest]) if held.any() else passage.last), 29.5, None


def _beam_level(log: PlatformLog, passage: Passage) -> Level | None:
    """In the contact's own beam, where it was nearest."""
    sighting = passage.ranged or passage.best
    contact = sighting.contact
    level_db = contact["level_db"]
    snr_db = contact["snr_db"]
    if level_db is None:
        return None
    background_db = None if snr_db is None else level_db - float(levels.decibels(np.array(1 + 10 ** (snr_db / 10))))
    range_m = contact["range_m"] if passage.vessel else None
    return _level(log, sighting.last, level_db, contact["level_re"] == "1 uPa", range_m, background_db)


def _level(
    log: PlatformLog,
    time: float,
    received_db: float,
    calibrated: bool,
    range_m: float | None,
    background_db: float | None,
) -> Level:
    radiated_db = None
    if calibrated and range_m is not None:
        slant_m = hypot(range_m, log.path.depth_m(time) if log.path else 0)
        radiated_db = levels.radiated_level_db(received_db, slant_m, background_db)
    return Level(time, received_db, calibrated, range_m, radiated_db)


def _unheard(log: PlatformLog, traffic: Traffic, passages: list[Passage]) -> list[Unheard]:
    heard = {each.transit for each in passages if each.vessel}
    held: Floats = np.array([(each.first, each.last) for each in passages]).reshape(-1, 2)
    found = []
    for transit in traffic.transits:
        if transit in heard or transit.last < log.first or transit.first > log.last:
            continue
        closest = transit.closest(log.first, log.last)
        recorded = closest_recorded(log, transit, log.first, log.last)
        if recorded is None or recorded.range_m > 2 * closest.range_m + 100:
            why = "there was no sound while it was near"
        elif not transit.speeds_kn(np.array(recorded.time)) >= 1:
            why = "it was not under way"
        elif not log.has_bearings and ((held[:, 0] <= recorded.time) & (recorded.time <= held[:, 1])).any():
            why = "another craft was heard then"
        else:
            why = ""
        found.append(Unheard(transit, closest, recorded, why))
    return sorted(found, key=lambda each: each.closest.time)
