"""The alarms that contacts raise. One target is one alarm of each kind, under whatever ids it is held."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from halocline.config import AlarmSettings, Sector
from halocline.engine.alarms import Incident, Kind, Notice
from halocline.engine.reasons import CONFLICT
from halocline.engine.same_target import Sighting, miss_deg, sounds_different, takes_over
from halocline.events import Scan
from halocline.picture import Contact, bearings_deg

CLOSE_PASS_S = 10.0
"""The delay of `close_pass`."""
LAPSE_S = 30.0
"""An alarm ends when its contact does, or when its cause has been absent for so long."""
FORGET_LISTENED_S = 900.0
FORGET_S = 2 * 3600.0
"""A target that stays away for so much listening, or so long in all, raises a new alarm when it comes back."""
PAUSE_S = 15.0
"""Of a longer time between two scans, the rest was no listening."""
MAX_ENDED = 128
"""The ended alarms of one platform that a target may come back to."""
MAX_REPORTED = 4096
"""The alarms of contacts in packets that are known again by their ids."""


@dataclass(slots=True)
class _Held:
    """A contact, and the first and last times at which it was detected."""

    first_time: float
    last_time: float
    since: dict[Kind, float] = field(default_factory=dict)
    """When each of its present causes began."""
    targets: dict[Kind, "_Target"] = field(default_factory=dict)
    replaced: bool = False
    """It has faded, and another contact has taken over its alarm."""


@dataclass(slots=True, eq=False)
class _Target:
    """What one platform knows of an alarm's target."""

    incident: Incident
    held: _Held
    first: Sighting
    last: Sighting
    """The last in which it was detected and gave cause for the alarm."""
    listened_s: float
    """The platform's total at that time."""
    ended: bool = False


@dataclass(slots=True)
class _Watch:
    """One platform's contacts."""

    time: float = math.inf
    listened_s: float = 0.0
    held: dict[str, _Held] = field(default_factory=dict)
    ended: deque[_Target] = field(default_factory=lambda: deque(maxlen=MAX_ENDED))


class ContactAlarms:
    """A contact raises an alarm when a cause has held unbroken for long enough, unless its target already has."""

    def __init__(self, settings: AlarmSettings, same_as: Callable[[str], Sequence[str]]) -> None:
        """`same_as` gives the ids under which all platforms now hold a contact's target."""
        self._settings = settings
        self._same_as = same_as
        self.silenced: Container[str | None] = ()
        """The craft of the library that raise none."""
        self._watches: dict[str, _Watch] = defaultdict(_Watch)
        self._reported: dict[tuple[str, Kind], _Target] = {}

    def look(self, scan: Scan, contacts: Sequence[Contact], passes: Mapping[str, str] | None = None) -> list[Notice]:
        """Takes a contact for each of the scan's observations. `passes` says, by id, why some will pass close."""
        watch = self._watches[scan.platform]
        watch.listened_s += min(max(scan.time - watch.time, 0), PAUSE_S)
        watch.time = scan.time
        notices = self._keep_only(watch, {contact["id"] for contact in contacts})
        for observation, contact in zip(scan.observations, contacts, strict=True):
            held = watch.held.get(contact["id"]) or watch.held.setdefault(contact["id"], _Held(scan.time, scan.time))
            if not observation.coasting:
                held.last_time = scan.time
                held.replaced = False
        for observation, contact in zip(scan.observations, contacts, strict=True):
            held = watch.held[contact["id"]]
            causes = list(self._causes(contact, scan.heading_deg, passes.get(contact["id"]) if passes else None))
            held.since = {kind: held.since.get(kind, scan.time) for kind, _, _ in causes}
            for kind, least_s, message in causes:
                seen = Sighting(scan.time, contact, contacts, observation.level_db)
                notices += self._hold(watch, held, kind, least_s, message, seen)
            for kind, target in held.targets.items():
                if kind not in held.since and scan.time - target.last.time > LAPSE_S:
                    notices += _end(watch, target)
        return notices

    def report(self, scan: Scan, contact: Contact, held_s: float, passing: str | None = None) -> list[Notice]:
        """Takes a contact that came by packet. Packets come in any order, and some come twice."""
        seen = Sighting(scan.time, contact, [contact], None)
        held = _Held(scan.time - held_s, scan.time)
        notices = []
        for kind, least_s, message in self._causes(contact, None, passing):
            if held_s < least_s:
                continue
            target = self._reported.pop((contact["id"], kind), None)
            if target is None:
                earlier = [
                    each
                    for each in dict.fromkeys(self._reported.values())
                    if each.incident.kind == kind and each.last.contact["platform"] == scan.platform
                    if _apart_s(each.held, held) <= FORGET_LISTENED_S
                ]
                target = _recognised(earlier[-MAX_ENDED:], held, seen) or _Target(Incident(kind), held, seen, seen, 0)
            self._reported[contact["id"], kind] = target
            if scan.time >= target.last.time:
                if target.last.contact["id"] != contact["id"]:
                    target.incident.release(target.last.contact["id"], scan.time)
                target.held = held
                target.last = seen
                message += f" (by packet, as heard at {contact['time']})"
                notices += target.incident.hold(contact["id"], scan.time, message, scan.platform, contact["id"])
        while len(self._reported) > MAX_REPORTED:
            del self._reported[next(iter(self._reported))]
        return notices

    def end(self, platform: str) -> list[Notice]:
        """Ends the alarms of a platform whose contacts have ended."""
        return self._keep_only(self._watches[platform], set())

    def forget(self, platform: str) -> list[Notice]:
        notices = self.end(platform)
        del self._watches[platform]
        return notices

    def _causes(
        self, contact: Contact, heading_deg: float | None, passing: str | None
    ) -> Iterator[tuple[Kind, float, str]]:
        """Each kind that the contact now gives cause for, how long that must last, and the message."""
        is_silenced = contact["known_as"] in self.silenced
        settings = self._settings
        rules: tuple[tuple[Kind, bool, float, str], ...] = (
            ("underwater", contact["label"] == "underwater", settings.underwater_s, "Underwater contact"),
            ("close_pass", passing is not None, CLOSE_PASS_S, "Close pass by"),
            ("dark", contact["dark"], settings.dark_s, "Dark ship"),
            ("conflict", contact["conflict"] >= CONFLICT, settings.conflict_s, "Sources in conflict on"),
        )
        for kind, holds, least_s, title in rules:
            if holds and (kind == "close_pass" or not is_silenced) and not self._muted(contact, heading_deg):
                why = passing if kind == "close_pass" else contact["reason"]
                yield kind, least_s, f"{title} {contact['id']}{_whereabouts(contact)}: {why}"

    def _hold(
        self, watch: _Watch, held: _Held, kind: Kind, least_s: float, message: str, seen: Sighting
    ) -> list[Notice]:
        notices = []
        target = held.targets.get(kind)
        if target and not target.ended and _is_another_vehicle(target, seen):
            if seen.time - target.last.time <= least_s:
                return []
            notices += _end(watch, target)
        if target and not target.ended:
            notices += self._merge(target, seen)
        else:
            if held.replaced or seen.time - held.since[kind] < least_s:
                return notices
            # A contact's id is proof enough for the lesser kinds.
            earlier = target if target and kind != "underwater" else _recognised(_lost(watch, kind), held, seen)
            if earlier:
                notices += _take_over(watch, earlier)
            incident = self._shared(seen.contact, kind) or (earlier.incident if earlier else Incident(kind))
            target = held.targets[kind] = _Target(incident, held, seen, seen, watch.listened_s)
        if held.last_time == seen.time:
            target.last = seen
            target.listened_s = watch.listened_s
        contact = seen.contact
        return notices + target.incident.hold(contact["id"], seen.time, message, contact["platform"], contact["id"])

    def _shared(self, contact: Contact, kind: Kind) -> Incident | None:
        """The oldest of the alarms that the contacts of one target hold."""
        helds = (self._watches[each.rpartition("-")[0]].held.get(each) for each in self._same_as(contact["id"]))
        targets = (held.targets.get(kind) for held in helds if held)
        incidents = (each.incident for each in targets if each and not each.ended)
        return min(incidents, key=lambda each: each.age_order, default=None)

    def _merge(self, target: _Target, seen: Sighting) -> list[Notice]:
        """Two platforms may each raise an alarm before their contacts are cross-fixed. The older then stands alone."""
        own = target.incident
        target.incident = self._shared(seen.contact, own.kind) or own
        if target.incident is own:
            return []
        name = seen.contact["id"]
        others = " and ".join(each for each in self._same_as(name) if each != name)
        message = f"Contact {name}{_whereabouts(seen.contact)}: one target with {others}, whose alarm goes on"
        return own.release(name, seen.time, message)

    def _keep_only(self, watch: _Watch, contact_ids: set[str]) -> list[Notice]:
        gone = [watch.held.pop(each) for each in list(watch.held) if each not in contact_ids]
        return [each for held in gone for target in held.targets.values() for each in _end(watch, target)]

    def _muted(self, contact: Contact, heading_deg: float | None) -> bool:
        """Only if every bearing that fits is in a sector."""
        if contact["bearing_deg"] is None or not self._settings.muted:
            return False
        sectors = [each for each in self._settings.muted if each.platform in (None, contact["platform"])]
        return all(
            any(_within(each, bearing_deg, contact["bearing_relative"], heading_deg) for each in sectors)
            for bearing_deg in bearings_deg(contact)
        )


def _end(watch: _Watch, target: _Target) -> list[Notice]:
    if target.ended:
        return []
    target.ended = True
    watch.ended.append(target)
    return target.incident.release(target.last.contact["id"], target.last.time)


def _take_over(watch: _Watch, target: _Target) -> list[Notice]:
    """Takes a target from the contact that had it, which may be fading still."""
    target.held.replaced = not target.ended
    target.held.targets = {kind: each for kind, each in target.held.targets.items() if each is not target}
    notices = _end(watch, target)
    if target in watch.ended:
        watch.ended.remove(target)
    return notices


def _is_another_vehicle(target: _Target, seen: Sighting) -> bool:
    """One hydrophone makes one contact of all that it hears, so vehicles in turn differ only by their sound."""
    is_blind = target.incident.kind == "underwater" and seen.contact["bearing_deg"] is None
    return is_blind and sounds_different(target.first, target.last, seen)


def _lost(watch: _Watch, kind: Kind) -> list[_Target]:
    """The targets that a contact may be. One whose contact is fading still holds its alarm."""
    fading = [each.targets[kind] for each in watch.held.values() if kind in each.targets]
    targets = [each for each in dict.fromkeys([*watch.ended, *fading]) if not _forgotten(watch, each)]
    return [each for each in targets if each.incident.kind == kind]


def _forgotten(watch: _Watch, target: _Target) -> bool:
    return watch.listened_s - target.listened_s > FORGET_LISTENED_S or watch.time - target.last.time > FORGET_S


def _recognised(targets: Sequence[_Target], held: _Held, seen: Sighting) -> _Target | None:
    """Two contacts that were ever detected at the same time are two targets."""
    misses = {}
    for target in reversed(targets):
        if target.last.contact["id"] == seen.contact["id"] and not sounds_different(target.first, target.last, seen):
            return target
        if target.incident.kind == "close_pass" and target.ended and takes_over(target.last, seen):
            return target
        if _apart_s(target.held, held) > 0 and (miss := miss_deg(target.first, target.last, seen)) is not None:
            misses[target] = miss
    return min(misses, key=misses.__getitem__, default=None)


def _apart_s(one: _Held, other: _Held) -> float:
    return max(one.first_time - other.last_time, other.first_time - one.last_time)


def _within(sector: Sector, bearing_deg: float, relative: bool, heading_deg: float | None) -> bool:
    """Without a heading, only a sector in the bearing's own frame can hold it."""
    if sector.relative != relative:
        if relative or heading_deg is None:
            return False
        bearing_deg -= heading_deg
    return (bearing_deg - sector.from_deg) % 360 <= ((sector.to_deg - sector.from_deg) % 360 or 360)


def _whereabouts(contact: Contact) -> str:
    if contact["bearing_deg"] is None:
        return ""
    likeliest, *others = (f"{round(each) % 360:03d}°" for each in bearings_deg(contact))
    frame = " relative" if contact["bearing_relative"] else ""
    doubt = f" (ambiguous, or {', '.join(others)})" if others else ""
    return f" at {likeliest}{frame}{doubt}"
