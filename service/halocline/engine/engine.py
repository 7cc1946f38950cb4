"""Scans, AIS and packets in; pictures and alarms out. The same events give the same pictures in any batches."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import inf
from typing import Protocol

import numpy as np

from halocline.config import AlarmSettings
from halocline.engine.admission import AIS
from halocline.engine.alarms import Notice, notice
from halocline.engine.close_pass import LAPSE_S, ClosePasses
from halocline.engine.contact_alarms import ContactAlarms
from halocline.engine.crossfix import CrossFixes
from halocline.engine.feed_alarms import Feed, FeedAlarms
from halocline.engine.fuser import Fuser
from halocline.engine.noise import shown_noise
from halocline.events import Display, Event, Fault, Gap, Packet, Platform, Pose, Recall, Reset, Scan, Tick
from halocline.evidence.navigation_error import CompassBias
from halocline.picture import Contact, Noise, Picture, stamp

STALE_S = 5.0  # a platform that has missed this many scans is no longer shown as fresh
END_S = 45.0  # and its contacts end after this much silence, or thrice `sound_dead_s` for a feed that comes in bursts
LAST_AIS = 16  # the newest of so many messages is the AIS's time, which one late message then cannot drag back
AHEAD_S = 60.0  # more than a live AIS feed is delayed
MISWIRED_AGAIN_S = 6 * 3600.0  # a platform raises this alarm no more often
QUIET_AIS = "duplicate", "own_ship"  # these faults show that a receiver works
MAX_CONTACTS = 4096  # over all platforms
CLOCK_STEP = "clock", "clock_step"  # the source and reason of the Fault which says that the runtime's clock was set


@dataclass(slots=True)
class Recalled:
    """Where a platform's Recall has left it."""

    platform: str
    time: float
    scan: Scan | None = None
    contacts: list[Contact] = field(default_factory=list)
    alarms: dict[str, Notice] = field(default_factory=dict)
    """The last notice of each key. They have been raised before."""


@dataclass(slots=True)
class Results:
    """What came of some events, each list in order."""

    pictures: list[Picture] = field(default_factory=list)
    scans: list[tuple[Scan, list[Contact]]] = field(default_factory=list)
    """Each scan with its platform's contacts. When a platform's contacts end, its last scan comes again with none."""
    summaries: list[tuple[Scan, Contact]] = field(default_factory=list)
    """Contacts that came by thin link, each at its own moment."""
    alarms: list[Notice] = field(default_factory=list)
    """New ones and updates."""
    faults: list[Fault] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    displays: list[Display] = field(default_factory=list)
    resets: list[Reset] = field(default_factory=list)
    recalled: list[Recalled] = field(default_factory=list)

    @property
    def notices(self) -> list[Notice]:
        """The alarms that are new."""
        return [each for each in self.alarms if each["updated"] is None]


class ThinLink(Protocol):
    """The contacts that come in packets."""

    @property
    def contacts(self) -> list[Contact]: ...

    def receive(self, packet: Packet, now: float) -> Iterator[Fault | tuple[Scan, Contact, float]]:
        """For each summary: its own moment, the contact as it was then, and for how many seconds it was held."""

    def expire(self, now: float) -> bool:
        """Says whether any contact has left."""


@dataclass(slots=True)
class Station:
    """What is known of one platform."""

    passes: ClosePasses
    scan: Scan | None = None
    """Its last, corrected for navigation error."""
    compass_bias: CompassBias | None = None
    fix: Pose | None = None
    """Its last pose that had a position."""
    contacts: list[Contact] = field(default_factory=list)
    noise: list[Noise] = field(default_factory=list)
    updated: float = 0.0
    located: float = 0.0
    """When a scan or pose last gave its position."""
    stale: bool = True
    thin: bool = False
    """Its newest scan came in a packet, and `updated` is when that was made."""
    miswired_time: float = -inf
    """Of its last `miswired` alarm."""
    retired: bool = False
    """It is forgotten at the next Tick."""

    @property
    def in_picture(self) -> bool:
        return bool(self.contacts or self.noise)


class Engine:
    """A picture is drawn on each Tick that follows a change, and whenever a scan would overwrite one not yet shown."""

    def __init__(self, fuser: Fuser, thin_link: ThinLink, settings: AlarmSettings, redraw: bool = True) -> None:
        """Without `redraw`, each moment has one picture only, and later changes wait for the next."""
        self.fuser = fuser
        self._thin_link = thin_link
        self._redraw = redraw
        self.stations: dict[str, Station] = {}
        self.picture = Picture(type="picture", time=None, sequence=0, contacts=[], noise=[])
        self._ais_times: deque[float] = deque(maxlen=LAST_AIS)
        self._ais_arrived = 0.0
        self._recalled_time: float | None = None
        """Of the newest AIS from before a restart."""
        self._settings = settings
        self._fixes = CrossFixes()
        self.contact_alarms = ContactAlarms(settings, self._fixes.target)
        self.feeds = FeedAlarms(settings)
        self._unshown: dict[str, float] = {}
        self.changed = False
        self.now = 0.0
        """Seconds gone by on the runtime's clock. It never runs back, even if that clock is set."""
        self._received: float | None = None

    @property
    def time(self) -> float | None:
        """The newest scan's time, among the platforms that are not stale if there are any."""
        scans = [(not each.stale, each.scan.time) for each in self.stations.values() if each.scan]
        return max(scans)[1] if scans else None

    def traffic_time(self, platform: str | None = None) -> float | None:
        """When to show the vessels: with the named platform or else the newest, while that is fresh.

        A platform whose clock is ahead of the AIS is passed over, since no vessel is known at its time.
        """
        times = {name: each.scan.time for name, each in self.stations.items() if each.scan and not each.stale}
        ais_time = max(self._ais_times, default=self._recalled_time)
        if ais_time is None or not times:
            return max(times.values(), default=ais_time)
        ais_now = ais_time + self.now - self._ais_arrived
        covered = {name: time for name, time in times.items() if time <= ais_now + AHEAD_S}
        if covered:
            return covered.get(platform or "", max(covered.values()))
        is_live = self._received is not None and abs(ais_now - self._received) <= AHEAD_S
        return ais_now if is_live else min(times.values())

    def step(self, events: Iterable[Event], results: Results) -> None:
        """Takes what the front end gives, and adds to `results`."""
        for event in events:
            if isinstance(event, Fault) and (event.source, event.reason) == CLOCK_STEP:
                self._received = None
            self._pass_time(event.received)
            if isinstance(event, AIS):
                if fault := self.fuser.take(event):
                    results.faults.append(fault)
                self._ais_times.append(event.time)
                self._ais_arrived = self.now
                self.feeds.note(Feed("AIS", None, event.source), self.now)
            elif isinstance(event, Scan):
                self._scan(event, results)
            elif isinstance(event, Packet):
                self._packet(event, results)
            elif isinstance(event, Tick):
                self._tick(event, results)
            elif isinstance(event, Pose):
                self._pose(event, results)
            elif isinstance(event, Platform):
                self.expect(event.platform)
                self.stations[event.platform].passes.mmsi = event.mmsi
            elif isinstance(event, Fault):
                self._fault(event, results)
            elif isinstance(event, Gap):
                results.gaps.append(event)
            elif isinstance(event, Display):
                results.displays.append(self._turned(event))
            elif isinstance(event, Recall):
                self._recall(event, results)
            elif isinstance(event, Reset):
                self.fuser.forget(event.platform)
                results.alarms += self.contact_alarms.forget(event.platform)
                results.resets.append(event)
                results.faults.append(Fault.of(event, "started_afresh", event.message))

    def forget(self, platform: str) -> None:
        self.fuser.forget(platform)
        self._fixes.forget(platform)
        self.contact_alarms.forget(platform)
        self.feeds.forget(platform)
        self.stations.pop(platform, None)

    @property
    def expected(self) -> dict[str, bool]:
        """The platforms that should be heard from, and whether each reports by thin link."""
        stations = self.stations.items()
        return {name: each.thin for name, each in stations if each.thin or Feed("sound", name) in self.feeds}

    def expect(self, platform: str, thin: bool = False) -> None:
        """Lists a platform before it is heard. Over a thin link, silence is usual and raises no alarm."""
        station = self._station(platform)
        station.thin |= thin
        if not station.thin:
            self.feeds.expect(Feed("sound", platform), self.now)

    def _pass_time(self, received: float | None) -> None:
        if received is not None:
            self.now += 0 if self._received is None else max(received - self._received, 0)
            self._received = received

    def _station(self, platform: str) -> Station:
        if platform not in self.stations:
            self.stations[platform] = Station(ClosePasses(self._settings, self.fuser.store))
        return self.stations[platform]

    def _scan(self, scan: Scan, results: Results) -> None:
        station = self._station(scan.platform)
        others = sum(len(each.contacts) for each in self.stations.values() if each is not station)
        if others + len(scan.observations) > MAX_CONTACTS:
            results.faults.append(Fault.of(scan, "too_many_contacts", f"The limit is {MAX_CONTACTS} contacts in all."))
            return
        if self._unshown and (scan.platform in self._unshown or scan.time > max(self._unshown.values())):
            self._draw(results)
        station.contacts = self.fuser.fuse(scan)
        station.scan = scan = self.fuser.shown(scan.platform)
        station.compass_bias = self.fuser.compass_bias(scan.platform)
        station.noise = shown_noise(scan)
        station.updated = self.now
        if scan.lat is not None:
            station.located = self.now
        station.stale = station.thin = False
        self._unshown[scan.platform] = scan.time
        self.changed = True
        self.feeds.note(Feed("sound", scan.platform), self.now)
        contacts = self._fixes.take(scan, station.contacts)
        self.fuser.take_fixes(scan.platform, contacts)
        results.scans.append((scan, contacts))
        station.passes.mmsi = scan.mmsi or station.passes.mmsi
        if scan.moored is not None:
            station.passes.moored = scan.moored
        results.alarms += station.passes.of_vessels(scan, contacts)
        results.alarms += self.contact_alarms.look(scan, contacts, station.passes.of_contacts(scan, contacts))

    def _pose(self, pose: Pose, results: Results) -> None:
        station = self._station(pose.platform)
        if pose.lat is not None:
            station.fix = pose
            station.located = self.now
            station.passes.moored = pose.moored
        if not pose.moored:
            self.feeds.note(Feed("navigation", pose.platform, pose.source), self.now)
        if station.stale and not pose.moored:  # a glider at the surface may have its hydrophones off
            results.alarms += station.passes.of_vessels(pose)

    def _recall(self, recall: Recall, results: Results) -> None:
        if recall.platform is None:
            for event in (each for each in recall.events if isinstance(each, AIS)):
                self.fuser.take(event)
                self._recalled_time = max(event.time, self._recalled_time or event.time)
            return
        self.fuser.resume(recall.platform, recall.ids)
        self._fixes.forget(recall.platform)
        self.contact_alarms.forget(recall.platform)
        recalled = Recalled(recall.platform, recall.time)
        scans = [event for event in recall.events if isinstance(event, Scan)]
        for scan in scans:
            recalled.contacts = self.fuser.fuse(scan)
            recalled.scan = self.fuser.shown(scan.platform)
            recalled.time = scan.time
            recalled.alarms |= {
                each["key"]: each for each in self.contact_alarms.look(recalled.scan, recalled.contacts)
            }
            # At the end too, or these scans would count twice.
            if recall.learnt and (scan is scans[0] or scan is scans[-1]):
                self.fuser.restore(scan.platform, recall.learnt)
        results.recalled.append(recalled)

    def _turned(self, display: Display) -> Display:
        """The waterfall and the lines move with the contacts that are drawn on them."""
        station = self.stations.get(display.platform)
        if station is None or station.compass_bias is None:
            return display
        bias_deg = station.compass_bias.deg
        waterfall_db = None if display.waterfall_db is None else np.roll(display.waterfall_db, -round(bias_deg))
        lines = tuple(
            line if line.bearing_deg is None else replace(line, bearing_deg=(line.bearing_deg - bias_deg) % 360)
            for line in display.lines
        )
        return replace(display, waterfall_db=waterfall_db, lines=lines)

    def _fault(self, fault: Fault, results: Results) -> None:
        """A front end that starts afresh finds the same miswiring again, which is no news to the operator."""
        results.faults.append(fault)
        receiver = Feed("AIS", None, fault.source)
        if fault.reason in QUIET_AIS and receiver in self.feeds:
            self.feeds.note(receiver, self.now)
        if fault.reason == "disconnected":
            self.feeds.note_disconnected(fault.source)
        station = self.stations.get(fault.platform or "")
        if fault.reason == "miswired" and station and fault.time >= station.miswired_time + MISWIRED_AGAIN_S:
            station.miswired_time = fault.time
            results.alarms.append(notice("miswired", fault.time, fault.message, fault.platform))

    def _packet(self, packet: Packet, results: Results) -> None:
        arrival = packet.received or packet.time
        for report in self._thin_link.receive(packet, self.now):
            if isinstance(report, Fault):
                results.faults.append(report)
                continue
            scan, contact, held_s = report
            station = self._station(scan.platform)
            self.changed = True
            results.summaries.append((scan, contact))
            if station.stale and scan.moored is not None:
                station.passes.moored = scan.moored
            passing = station.passes.of_summary(scan, contact, arrival - scan.time)
            results.alarms += self.contact_alarms.report(scan, contact, held_s, passing)
            if station.stale and not station.in_picture and (station.scan is None or scan.time > station.scan.time):
                station.scan = scan
                station.updated = self.now - max(arrival - scan.time, 0)
                station.thin = True
                self.feeds.forget(scan.platform)

    def _tick(self, tick: Tick, results: Results) -> None:
        self.changed |= self._thin_link.expire(self.now)
        for platform, station in list(self.stations.items()):
            silent_s = self.now - station.updated
            if silent_s > STALE_S and not station.stale:
                station.contacts = [{**contact, "stale": True} for contact in station.contacts]
                station.stale = self.changed = True
            if (station.retired or silent_s > end_s(self._settings)) and station.scan and station.in_picture:
                self.fuser.end(platform)
                self._fixes.forget(platform)
                results.alarms += self.contact_alarms.end(platform)
                if station.contacts:
                    results.scans.append((station.scan, []))
                station.contacts = []
                station.noise = []
                self.changed = True
            if station.retired or self.now - station.located > max(LAPSE_S, end_s(self._settings)):
                results.alarms += station.passes.end()
            if station.retired:
                self.forget(platform)
        results.alarms += self.feeds.look(self.now, tick.time)
        if self.changed:
            self._draw(results)

    def _draw(self, results: Results) -> None:
        self._unshown = {}
        self.changed = False
        time = self.time
        shown = None if time is None else stamp(time)
        if shown == self.picture["time"] and not self._redraw:
            return
        contacts = [contact for station in self.stations.values() for contact in self._fixes.shared(station.contacts)]
        self.picture = Picture(
            type="picture",
            time=shown,
            sequence=self.picture["sequence"] + 1,
            contacts=contacts + self._thin_link.contacts,
            noise=[each for station in self.stations.values() for each in station.noise],
        )
        results.pictures.append(self.picture)


def end_s(settings: AlarmSettings) -> float:
    """The silence after which a platform's contacts end."""
    return max(END_S, 3 * settings.sound_dead_s)
