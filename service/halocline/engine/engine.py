"""The stages joined: events in, pictures and alarms out. The same events give the same pictures in any batches."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from halocline.classify.classifier import Classifier
from halocline.classify.echo import EchoModel
from halocline.config import AlarmSettings, Config
from halocline.engine.admission import AIS, CROWDED, Admission, refuse
from halocline.engine.alarms import ContactAlarms, FeedAlarms, Notice
from halocline.engine.crossfix import CrossFixes
from halocline.engine.frontend import FrontEnd
from halocline.engine.fuser import Fuser
from halocline.engine.packet_contacts import PacketContacts
from halocline.errors import InputError
from halocline.events import Display, Event, Fault, Gap, Packet, Platform, Pose, Scan, Tick
from halocline.picture import Contact, Picture, stamp
from halocline.thinlink import codec

STALE_S = 5.0  # a platform that has missed this many scans is no longer shown as fresh
END_S = 45.0  # and its contacts end after this much silence, or thrice `sound_dead_s` for a feed that comes in bursts
LAST_AIS = 16  # the newest of so many messages is the AIS's time, which one late message then cannot drag back
MAX_CONTACTS = 4096  # over all platforms


@dataclass(slots=True)
class Results:
    """What came of some events, each list in order."""

    pictures: list[Picture] = field(default_factory=list)
    scans: list[tuple[Scan, list[Contact]]] = field(default_factory=list)
    """Each scan with its platform's contacts. When a platform's contacts end, its last scan comes again with none."""
    summaries: list[tuple[Scan, Contact]] = field(default_factory=list)
    """Contacts that came by thin link, each at its own moment."""
    notices: list[Notice] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    displays: list[Display] = field(default_factory=list)


@dataclass(slots=True)
class Station:
    """What is known of one platform."""

    watch: ContactAlarms
    scan: Scan | None = None
    fix: Pose | None = None
    """Its last pose that had a position."""
    contacts: list[Contact] = field(default_factory=list)
    heard: float = 0.0
    stale: bool = True
    thin: bool = False
    """Its newest scan came in a packet, and `heard` is when that was made."""


class Engine:
    """A picture is drawn on each Tick that follows a change, and whenever a scan would overwrite one not yet shown."""

    def __init__(self, onboard: FrontEnd, fuser: Fuser, settings: AlarmSettings) -> None:
        self.onboard, self.fuser = onboard, fuser
        self.stations: dict[str, Station] = {}
        self.picture = Picture(type="picture", time=None, sequence=0, contacts=[])
        self._ais_times: deque[float] = deque(maxlen=LAST_AIS)
        self.logbook = PacketContacts(fuser, settings)
        self._settings = settings
        self._fixes = CrossFixes()
        self.gate = Admission(self._evict)
        self._feeds = FeedAlarms(settings)
        self._unshown: dict[str, float] = {}
        self.changed = False
        self.now = 0.0
        """Seconds gone by on the runtime's clock. It never runs back, even if that clock is set."""
        self._received: float | None = None

    @classmethod
    def of(cls, config: Config, classifier: Classifier, first_number: int = 1) -> "Engine":
        fuser = Fuser(profile=config.profile, ais_keep_s=config.ais_keep_h * 3600, first_number=first_number)
        return cls(FrontEnd(classifier), fuser, config.alarms)

    @property
    def time(self) -> float | None:
        """The newest scan's time, among the platforms that are not stale if there are any."""
        scans = [(not each.stale, each.scan.time) for each in self.stations.values() if each.scan]
        return max(scans)[1] if scans else None

    @property
    def traffic_time(self) -> float | None:
        """When to show the vessels: with the picture while a platform is fresh, and else as AIS last had them."""
        fresh = any(not each.stale for each in self.stations.values())
        return self.time if fresh else max(self._ais_times, default=None)

    def step(self, events: Iterable[Event], display: bool = False, results: Results | None = None) -> Results:
        """Adds to `results`, if they are given."""
        results = results or Results()
        admitted = [each for event in events for each in self.gate.admit(event)]
        for event in self.onboard.step(admitted, display):
            self._pass_time(event.received)
            if isinstance(event, AIS):
                if fault := self.fuser.take(event):
                    results.faults.append(fault)
                self._ais_times.append(event.time)
                self._feeds.hear("AIS", None, self.now)
            elif isinstance(event, Scan):
                self._scan(event, results)
            elif isinstance(event, Packet):
                self._packet(event, results)
            elif isinstance(event, Tick):
                self._tick(event, results)
            elif isinstance(event, Pose):
                station = self._station(event.platform)
                station.fix = station.fix if event.lat is None else event
                if not event.moored:
                    self._feeds.hear("navigation", event.platform, self.now)
            elif isinstance(event, Platform) and self._station(event.platform).scan is None:
                self._feeds.hear("sound", event.platform, self.now)
            elif isinstance(event, Fault):
                results.faults.append(event)
            elif isinstance(event, Gap):
                results.gaps.append(event)
            elif isinstance(event, Display):
                results.displays.append(event)
        return results

    def _pass_time(self, received: float | None) -> None:
        if received is not None:
            self.now += 0 if self._received is None else max(received - self._received, 0)
            self._received = received

    def _station(self, platform: str) -> Station:
        if platform not in self.stations:
            self.stations[platform] = Station(ContactAlarms(self._settings))
        return self.stations[platform]

    def _scan(self, scan: Scan, results: Results) -> None:
        station = self._station(scan.platform)
        others = sum(len(each.contacts) for each in self.stations.values() if each is not station)
        if others + len(scan.observations) > MAX_CONTACTS:
            results.faults.append(refuse(scan, "too_many_contacts", f"The limit is {MAX_CONTACTS} contacts in all."))
            return
        if self._unshown and (scan.platform in self._unshown or scan.time > max(self._unshown.values())):
            self._draw(results)
        if station.scan and not station.thin and scan.time <= station.scan.time:
            message = f"The time of {scan.platform} went back from {stamp(station.scan.time)} to {stamp(scan.time)}."
            results.faults.append(refuse(scan, "started_afresh", f"{message} It starts afresh."))
            self.fuser.forget(scan.platform)

        station.scan, station.contacts = scan, self.fuser.fuse(scan)
        station.heard, station.stale, station.thin = self.now, False, False
        self._unshown[scan.platform], self.changed = scan.time, True
        self._feeds.hear("sound", scan.platform, self.now)
        contacts = self._fixes.take(scan, station.contacts)
        results.scans.append((scan, contacts))
        results.notices += self._fixes.once(station.watch.look(contacts, scan.time))

    def _packet(self, packet: Packet, results: Results) -> None:
        try:
            platform, summaries = codec.decode(packet.data)
        except InputError as error:
            results.faults.append(refuse(packet, "bad_packet", f"{packet.name or 'Upload'}: {error}"))
            return
        arrival = packet.received or packet.time
        if not self.gate.seat(platform, arrival):
            results.faults.append(refuse(packet, *CROWDED))
            return
        station, self.changed = self._station(platform), True
        for summary in summaries:
            scan, contact, notices = self.logbook.enter(platform, summary, self.now)
            results.summaries.append((scan, contact))
            results.notices += notices
            if station.stale and not station.contacts and (station.scan is None or scan.time > station.scan.time):
                station.scan, station.heard, station.thin = scan, self.now - max(arrival - scan.time, 0), True

    def _tick(self, tick: Tick, results: Results) -> None:
        self.changed |= self.logbook.expire(self.now)
        for platform, station in self.stations.items():
            silent_s = self.now - station.heard
            if silent_s > STALE_S and not station.stale:
                station.contacts = [{**contact, "stale": True} for contact in station.contacts]
                station.stale = self.changed = True
            if silent_s > max(END_S, 3 * self._settings.sound_dead_s) and station.scan and station.contacts:
                self.fuser.forget(platform)
                self._fixes.forget(platform)
                station.contacts, self.changed = [], True
                results.scans.append((station.scan, []))
        results.notices += self._feeds.look(self.now, tick.time)
        if self.changed:
            self._draw(results)

    def _draw(self, results: Results) -> None:
        time = self.time
        self.picture = Picture(
            type="picture",
            time=None if time is None else stamp(time),
            sequence=self.picture["sequence"] + 1,
            contacts=[contact for station in self.stations.values() for contact in self._fixes.shared(station.contacts)]
            + self.logbook.contacts,
        )
        results.pictures.append(self.picture)
        self._unshown, self.changed = {}, False

    def _evict(self, platform: str) -> None:
        self.onboard.forget(platform)
        self.fuser.forget(platform)
        self._fixes.forget(platform)
        self.stations.pop(platform, None)


def load_classifier(config: Config) -> Classifier:
    models = config.models
    echo = EchoModel(models.echo, models.echo_classes) if models.echo or models.echo_classes else None
    return Classifier(device=config.device, lofar=models.lofar, demon=models.demon, echo=echo)
