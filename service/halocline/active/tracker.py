"""Echoes in the picture. Each joins the contact on its bearing, or starts one, and brings a range and a mass."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from halocline.arrays import wrap_deg
from halocline.classify.echo import EchoModel
from halocline.errors import InputError
from halocline.events import Display, Echo, Event, Fault, Mass, Observation, Platform, Scan, Tick
from halocline.evidence.masses import VACUOUS
from halocline.localisation.ownship import OwnPosition, OwnShip

SOURCE = "echo"
KEEP_S = 30.0
"""An echo speaks for its contact this long: three pings of a slow sonar."""
FRESH_S = 10.0
SPEED_M_S = 4.0
"""The standard deviation of a target's speed, along the line of sight and across it."""
RANGE_SD_M = 15.0
"""A sonar may take any highlight of a hull for its range."""
GATE = 3.0
"""In standard deviations."""
SAME_PING_S = 0.5
"""Echoes so close in time are of one target only if they agree within one standard deviation."""
PATIENCE_S = 10.0
"""How long echoes wait for the platform's passive sound before they make scans of their own."""
MAX_LAG_S = 600.0
MAX_TRACKS = 256
MAX_WAITING = 4096


@dataclass(slots=True, kw_only=True)
class EchoDetection(Event):
    """An echo that has been read, and placed by the platform's navigation."""

    platform: Platform
    bearing_deg: float
    bearing_sd_deg: float
    relative: bool
    """There is no heading, so the bearing runs from the bow."""
    range_m: float
    mass: Mass
    heading_deg: float | None
    fix: OwnPosition | None

    def spread_deg(self, time: float) -> float:
        """The error of the bearing, which grows as the target moves on."""
        return math.hypot(self.bearing_sd_deg, math.degrees(math.atan2(SPEED_M_S * (time - self.time), self.range_m)))

    def miss(self, time: float, bearing_deg: float, sd_deg: float, range_m: float | None) -> float:
        """How far a later measurement lies from this one, in standard deviations."""
        across = wrap_deg(bearing_deg - self.bearing_deg) / math.hypot(self.spread_deg(time), sd_deg, 0.1)
        along = (
            0.0
            if range_m is None
            else (range_m - self.range_m) / math.hypot(RANGE_SD_M, 2 * SPEED_M_S * (time - self.time))
        )
        return math.hypot(across, along)


def read(echo: Echo, model: EchoModel, platform: Platform, navigation: OwnShip) -> Iterator[Event]:
    """A Sighting. One that cannot be classified still has its place, and comes after a Fault that says why."""
    mass: Mass = tuple(VACUOUS.tolist())
    try:
        if {echo.samples.shape[1], 1 if echo.ping is None else echo.ping.shape[1]} != {1}:
            raise InputError("an echo and its ping have one channel each: that of the beam on the target")
        mass = model.mass(echo.samples[:, 0], echo.rate_hz, None if echo.ping is None else echo.ping[:, 0])
    except InputError as error:
        yield Fault.of(echo, "bad_echo", f'Platform "{echo.platform}": {error}. Only its bearing and range are used.')
    heading = navigation.heading(echo.time + 0.5)
    turn_deg, turn_sd_deg = 0.0, 0.0
    if echo.relative:
        turn_deg = platform.mount_deg + (heading[0] if heading else 0.0)
        turn_sd_deg = math.hypot(platform.heading_sd_deg, heading[1]) if heading else 0.0
    yield EchoDetection(
        time=echo.time,
        source=echo.source,
        received=echo.received,
        platform=platform,
        bearing_deg=(echo.bearing_deg + turn_deg + 360) % 360,
        bearing_sd_deg=math.hypot(echo.bearing_sd_deg, turn_sd_deg),
        relative=echo.relative and not heading,
        range_m=echo.range_m,
        mass=mass,
        heading_deg=heading[0] if heading else None,
        fix=navigation.fix(echo.time),
    )


@dataclass(slots=True, eq=False)
class _Track:
    name: str
    """As scans show it. It is that of a passive track if that came first."""
    last: EchoDetection
    shown: bool = False


class ActiveTracker:
    """Folds sightings into each platform's scans."""

    def __init__(self) -> None:
        self._platforms: dict[str, _Ranging] = {}

    def follow(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            match event:
                case EchoDetection():
                    yield from self._of(event.platform.platform).sight(event)
                case Scan():
                    yield from self._of(event.platform).join(event)
                case Display():
                    yield replace(event, tracks=tuple(map(self._of(event.platform).shown_as, event.tracks)))
                case Tick():
                    for ranging in self._platforms.values():
                        yield from ranging.tick(event)
                    yield event
                case _:
                    yield event

    def forget(self, platform: str) -> None:
        self._platforms.pop(platform, None)

    def _of(self, platform: str) -> "_Ranging":
        if platform not in self._platforms:
            self._platforms[platform] = _Ranging()
        return self._platforms[platform]


class _Ranging:
    """One platform's echo tracks. A contact keeps its name whether its sound or its echo came first."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._waiting: deque[EchoDetection] = deque(maxlen=MAX_WAITING)
        self._newest: EchoDetection | None = None
        self._names = (f"echo {number}" for number in count(1))
        self._aliases: dict[str, str] = {}
        """Passive tracks that came to an echo's contact, and go by its name."""
        self._passive: set[str] = set()
        self._passive_time = self._own_time = -math.inf
        self._lag_s = 0.0
        self._echoes_alone = False

    def shown_as(self, track: str) -> str:
        return self._aliases.get(track, track)

    def sight(self, sighting: EchoDetection) -> Iterator[Scan]:
        if self._newest and sighting.time < self._newest.time - KEEP_S:  # the same data is being fed again
            self._tracks, self._own_time = [], -math.inf
            self._waiting.clear()
        self._newest = sighting
        self._waiting.append(sighting)
        self._echoes_alone = abs(sighting.time - self._passive_time) > PATIENCE_S + 2 * self._lag_s
        if self._echoes_alone:
            yield from self._own_scan(sighting, sighting.time, sighting.received)

    def tick(self, tick: Tick) -> Iterator[Scan]:
        """Between pings the sonar's clock is taken to run as the runtime's does. Only an echo takes over from sound."""
        if (newest := self._newest) and self._echoes_alone:
            since_s = (tick.received or tick.time) - (newest.received or newest.time)
            yield from self._own_scan(newest, newest.time + since_s, tick.received)

    def join(self, scan: Scan) -> Iterator[Scan]:
        self._passive_time, self._echoes_alone = scan.time, False
        if self._newest:
            self._lag_s = min(max(self._lag_s, self._newest.time - scan.time), MAX_LAG_S)
        if not 0 <= self._own_time - scan.time < PATIENCE_S:  # else that second has been told already
            yield self._joined(scan, scan.time)

    def _own_scan(self, newest: EchoDetection, now: float, received: float | None) -> Iterator[Scan]:
        if math.floor(now) <= self._own_time or not (self._tracks or self._waiting):
            return
        self._own_time, fix = math.floor(now), newest.fix
        scan = Scan(
            time=self._own_time,
            source=newest.source,
            received=received,
            platform=newest.platform.platform,
            lat=fix.lat if fix else None,
            lon=fix.lon if fix else None,
            position_sd_m=fix.sd_m if fix else None,
            heading_deg=newest.heading_deg,
            mmsi=newest.platform.mmsi,
        )
        yield self._joined(scan, math.inf)

    def _joined(self, scan: Scan, until: float) -> Scan:
        while self._waiting and self._waiting[0].time <= until:
            self._associate(self._waiting.popleft())
        self._tracks = [track for track in self._tracks if abs(scan.time - track.last.time) <= KEEP_S]
        heard = {observation.track for observation in scan.observations}
        newcomers, self._passive = heard - self._passive, heard
        self._aliases = {track: name for track, name in self._aliases.items() if track in heard}
        if not self._tracks and not self._aliases:
            return scan

        if self._tracks and all(observation.bearing_deg is None for observation in scan.observations):
            scan = replace(scan, relative=max(self._tracks, key=lambda track: track.last.time).last.relative)
        tracks = [track for track in self._tracks if track.last.relative == scan.relative]
        hosts = self._hosts(scan, tracks)
        self._name(hosts, newcomers)
        guests = {host: track for track, host in hosts.items()}
        observations = [
            _with_echo(replace(each, track=self.shown_as(each.track)), guests.get(each.track))
            for each in scan.observations
        ]
        observations += [_alone(track, scan.time) for track in tracks if track not in hosts]
        return replace(scan, observations=observations)

    def _associate(self, sighting: EchoDetection) -> None:
        def miss(track: _Track) -> float:
            last = track.last
            if last.relative != sighting.relative:
                return math.inf
            found = last.miss(sighting.time, sighting.bearing_deg, sighting.bearing_sd_deg, sighting.range_m)
            return found * (GATE if abs(sighting.time - last.time) < SAME_PING_S else 1)

        nearest = min(self._tracks, key=miss, default=None)
        if nearest and miss(nearest) <= GATE:
            nearest.last = max(sighting, nearest.last, key=lambda each: each.time)
        else:
            self._tracks.append(_Track(next(self._names), sighting))
            if len(self._tracks) > MAX_TRACKS:
                self._tracks.remove(min(self._tracks, key=lambda track: track.last.time))

    def _hosts(self, scan: Scan, tracks: list[_Track]) -> dict[_Track, str]:
        """The passive track of each echo track that has one. A pair that is joined stays so while it fits.

        Of two echoes on one bearing, the one that agrees with the sound takes it, and the other is a contact apart.
        """
        pairs = []
        for heard in scan.observations:
            sides = [side for side in (heard.bearing_deg, heard.mirror_deg) if side is not None]
            lean = sum(mass[0] - mass[1] for mass in heard.masses.values()) / max(len(heard.masses), 1)
            for track in tracks if sides else ():
                last, joined = track.last, track.name == self.shown_as(heard.track)
                miss = min(last.miss(scan.time, side, heard.bearing_sd_deg or 0, heard.range_m) for side in sides)
                if miss <= GATE and (joined or scan.time - last.time <= FRESH_S):
                    pairs.append((miss - GATE * (joined + lean * (last.mass[0] - last.mass[1])), track, heard.track))
        hosts: dict[_Track, str] = {}
        for _, track, host in sorted(pairs, key=lambda pair: pair[0]):
            if track not in hosts and host not in hosts.values():
                hosts[track] = host
        return hosts

    def _name(self, hosts: dict[_Track, str], newcomers: set[str]) -> None:
        taken = set(map(self.shown_as, self._passive))
        for track in self._tracks:
            host = hosts.get(track)
            if host in newcomers and track.shown and track.name not in taken:
                self._aliases[host] = track.name
            elif host is not None:
                track.name = self.shown_as(host)
            elif track.name in taken:  # the echo and the sound have parted
                track.name = next(self._names)
            track.shown = True


def _with_echo(heard: Observation, track: _Track | None) -> Observation:
    """An echo also tells a line array which side is the true one."""
    if track is None or heard.bearing_deg is None:
        return heard
    last = track.last
    sides = [side for side in (heard.bearing_deg, heard.mirror_deg) if side is not None]
    heard.bearing_deg, heard.mirror_deg = min(sides, key=lambda side: abs(wrap_deg(side - last.bearing_deg))), None
    heard.masses, heard.range_m = heard.masses | {SOURCE: last.mass}, heard.range_m or last.range_m
    return heard


def _alone(track: _Track, time: float) -> Observation:
    last = track.last
    return Observation(
        track=track.name,
        masses={SOURCE: last.mass},
        bearing_deg=last.bearing_deg,
        bearing_sd_deg=last.spread_deg(time),
        range_m=last.range_m,
        coasting=time - last.time > FRESH_S,
    )
