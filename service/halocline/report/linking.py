"""Sightings into passages: first the pieces that surely are one craft's, and then those that sound and move alike."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import permutations
from math import inf
from typing import cast

from halocline.engine import reasons
from halocline.engine.contact_ids import motion_agrees
from halocline.evidence.masses import SURFACE
from halocline.evidence.sources import LINES_SOURCE
from halocline.evidence.track_to_track import SHARED_LINES, association_score, support_of
from halocline.picture import NO_MOTION, Contact, VesselName
from halocline.report.attribution import CLEAR_DB, LEAST_LINES, TROUGH_DB, Heard, Source, attribute
from halocline.report.lines import shared_lines, site_lines, without
from halocline.report.passage import Passage
from halocline.report.soundscape import Soundscape, shows_background
from halocline.report.survey import PlatformLog, Sighting
from halocline.report.traffic import Traffic

SHORTEST_S = {"surface": 10.0, "underwater": 10.0, "uncertain": 30.0}
"""A passage that is held for less is left out."""
UNBROKEN_S = 70.0
"""Pieces with less listening between them are joined unless they sound unlike. Others must sound alike."""
ALIKE = float(SHARED_LINES[2])
ALIKE_SHARE = 0.6
GOING_ON_SHARE = 0.3
"""On one hydrophone: the share of a piece's lines that the other must have, and that it must if they are unbroken."""
LOUDEST_LINES = 2
LONGEST_GAP_S = 3600.0
RECALLED_S = 7200.0
"""Pieces are joined over the first. Those of one transit, or with one hydrophone's same lines, are over the second."""

WITH_HINDSIGHT = {
    "named": "its level rose and fell with the range of {}",
    "dark": "AIS is healthy, and its level followed no vessel's range",
    "uncovered": "AIS does not cover that time, so it abstains",
    "in doubt": "its level does not tell which vessel on AIS it is, if any",
}


def passages(log: PlatformLog, sound: Soundscape, traffic: Traffic) -> list[Passage]:
    """In order of their first times."""
    with_hindsight = not log.has_bearings and shows_background(log, sound)
    pieces: dict[Hashable, Passage] = {}
    for key, piece in _by_level(log, sound, traffic) if with_hindsight else _by_contact(log, traffic):
        if key in pieces:
            pieces[key].absorb(piece)
        else:
            pieces[key] = piece
    joined = _joined(sorted(pieces.values(), key=lambda piece: piece.first), partial(_margin, log=log))
    if with_hindsight:
        joined = _joined(joined, _margin_of_kinds)
    return [each for each in joined if each.operator or _is_craft(each, with_hindsight)]


def _is_craft(passage: Passage, with_hindsight: bool) -> bool:
    """Over days, most loud sound that neither the networks nor AIS account for is weather."""
    unexplained = with_hindsight and passage.label == "uncertain" and not passage.vessel
    return not unexplained and bool(passage.held_s.sum() >= SHORTEST_S[passage.label])


def _by_contact(log: PlatformLog, traffic: Traffic) -> Iterator[tuple[Hashable, Passage]]:
    """A piece is a contact while it keeps its name. One hydrophone's may pass from a ship to a vehicle too."""
    keys: dict[str, tuple[object, float]] = {}
    for sighting in log.sightings:
        contact = sighting.contact
        vessel = contact["vessel"]
        transit = traffic.transit(vessel["mmsi"], sighting.last) if vessel else None
        verdict = vessel and vessel["mmsi"], transit, not log.has_bearings and contact["label"] == "underwater"
        if contact["id"] not in keys or keys[contact["id"]][0] != verdict:
            keys[contact["id"]] = verdict, sighting.first
        yield (contact["id"], keys[contact["id"]]), Passage.of(sighting, transit)


def _by_level(log: PlatformLog, sound: Soundscape, traffic: Traffic) -> Iterator[tuple[Hashable, Passage]]:
    """A piece is a run of minutes with one source, or a minute of a contact that sounds underwater."""
    supports: dict[tuple[str, int], float] = defaultdict(float)
    lines_by_hour: dict[int, set[float]] = defaultdict(set)
    for sighting in log.sightings:
        supports[sighting.contact["id"], sighting.minute] += support_of(sighting.contact)
        lines_by_hour[sighting.minute // 60].update(sighting.contact["tonals_hz"])
    underwater = {key for key, support in supports.items() if support < -reasons.FAVOURS}
    site_hz = site_lines(lines_by_hour.values())
    heard = {
        each.minute: Heard(without(each.contact["tonals_hz"], site_hz), _like_a_ship(each))
        for each in log.sightings
        if (each.contact["id"], each.minute) not in underwater
    }
    sources = attribute(heard, sound, traffic)
    excess_db = dict(zip(sound.minutes.tolist(), sound.excess_db.tolist(), strict=True))
    for sighting in log.sightings:
        key = sighting.contact["id"], sighting.minute
        measured = replace(sighting, excess_db=excess_db.get(sighting.minute))
        if key not in underwater and (source := sources.get(sighting.minute)):
            contact = _restated(sighting, source, traffic)
            contact["tonals_hz"] = without(contact["tonals_hz"], site_hz)
            yield source, Passage.of(replace(measured, contact=contact), source.transit)
        else:
            yield key, Passage.of(measured)


def _like_a_ship(sighting: Sighting) -> bool:
    return any(mass[SURFACE] > 0.5 for mass in sighting.masses.values())


def _restated(sighting: Sighting, source: Source, traffic: Traffic) -> Contact:
    """With the name, the darkness and the reason that hindsight gives."""
    contact: Contact = sighting.contact.copy()
    covered = traffic.covered.seconds(sighting.first, sighting.last) > 0
    details = source.transit.details if source.transit else None
    vessel = VesselName(mmsi=details.mmsi, name=details.name) if details else None
    finding = "named" if vessel else "uncovered" if not covered else "dark" if source.unlisted else "in doubt"
    by_ais = WITH_HINDSIGHT[finding].format(reasons.title(vessel) if vessel else "")
    contact["reason"] = f"{contact['reason'].partition('; ')[0]}; {by_ais}"
    contact["vessel"] = vessel
    contact["dark"] = finding == "dark" and contact["label"] == "surface"
    if contact["range_by"] == "ais":
        return cast(Contact, {**contact, **NO_MOTION, "position": None})
    return contact


def _joined(pieces: list[Passage], margin: Callable[[Passage, Passage], float]) -> list[Passage]:
    found: list[Passage] = []
    recent: list[Passage] = []
    for piece in pieces:
        recent = [each for each in recent if piece.first - each.last <= RECALLED_S]
        margins = [margin(each, piece) for each in recent]
        if max(margins, default=-inf) >= 0:
            recent[margins.index(max(margins))].absorb(piece)
        else:
            found.append(piece)
            recent.append(piece)
    return found


def _margin(earlier: Passage, later: Passage, log: PlatformLog) -> float:
    """By how much the score that they are one craft exceeds what is needed."""
    gap_s = later.first - earlier.last
    if earlier.named and later.named:
        same = earlier.named["mmsi"] == later.named["mmsi"] and earlier.transit is later.transit
        return inf if same and (later.transit or gap_s <= LONGEST_GAP_S / 2) else -inf
    if log.has_bearings and gap_s > LONGEST_GAP_S:
        return -inf
    unbroken = (log.sound.seconds(earlier.last, later.first) if log.sound else gap_s) <= UNBROKEN_S
    disputed = bool((earlier.dark and later.named) or (later.dark and earlier.named))
    two_peaks = _has_trough(earlier, later)
    goes_on = unbroken and gap_s <= LONGEST_GAP_S and not (disputed or two_peaks)
    if log.has_bearings and earlier.contacts.keys() & later.contacts.keys():
        return 2 * ALIKE - gap_s / LONGEST_GAP_S
    if _opposed(earlier, later):
        return -inf
    if not log.has_bearings:
        # Sister ships have the same lines, so only a vehicle's peaks are joined by them.
        ships = "underwater" not in (earlier.label, later.label)
        return -inf if ships and two_peaks else _margin_by_lines(earlier, later, goes_on)
    if gap_s < -1:
        return -inf
    if earlier.follows(later.transit) or later.follows(earlier.transit):
        return ALIKE
    if not motion_agrees(earlier.closing.contact, later.opening.contact, max(gap_s, 0)):
        return -inf
    ends = [earlier.closing.contact, earlier.best.contact], [later.opening.contact, later.best.contact]
    return float(association_score(*ends).max()) - (0 if goes_on else ALIKE)


def _margin_by_lines(earlier: Passage, later: Passage, goes_on: bool) -> float:
    """On one hydrophone."""
    fewer_hz, more_hz = sorted((earlier.tonals_hz, later.tonals_hz), key=len)
    if len(fewer_hz) < LEAST_LINES and goes_on:
        return 0
    # While one craft follows another, the lines of both are heard. So each must have the other's at its loudest.
    pairs = permutations((earlier, later))
    at_loudest = min(shared_lines(one.best.contact["tonals_hz"], other.tonals_hz) for one, other in pairs)
    if at_loudest < LOUDEST_LINES and not goes_on:
        return -inf
    return shared_lines(fewer_hz, more_hz) / len(fewer_hz) - (GOING_ON_SHARE if goes_on else ALIKE_SHARE)


def _margin_of_kinds(earlier: Passage, later: Passage) -> float:
    """On one hydrophone, a far ship is only a few lines, and may sound like a vehicle until it comes near.

    And a vehicle may sound like a ship for a minute. Either way, the briefer passage is part of the other.
    """
    vehicle, ship = sorted((earlier, later), key=lambda each: support_of(each.best.contact))
    if not _opposed(vehicle, ship) or set(vehicle.best.masses) == {LINES_SOURCE}:  # its lines lay among a ship's
        return -inf
    if vehicle.held_s.sum() < ship.held_s.sum():
        doubtful = vehicle.best.excess_db is not None and vehicle.best.excess_db < CLEAR_DB
    else:
        doubtful = not ship.named
    return _margin_by_lines(earlier, later, goes_on=False) if doubtful else -inf


def _has_trough(earlier: Passage, later: Passage) -> bool:
    """Whether one hydrophone's level falls between their peaks."""
    peaks_db = earlier.best.excess_db or 0, later.best.excess_db or 0
    return min(peaks_db) - min(earlier.closing.excess_db or 0, later.opening.excess_db or 0) >= TROUGH_DB


def _opposed(one: Passage, other: Passage) -> bool:
    return support_of(one.best.contact) * support_of(other.best.contact) < -(reasons.FAVOURS**2)
