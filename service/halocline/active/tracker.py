"""Echoes in the picture. Each joins the contact on its bearing, or starts one, and brings a range and a mass."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from halocline.active.detection import EchoDetection
from halocline.arrays import wrap_deg
from halocline.events import Display, Event, Observation, Scan, Tick
from halocline.sonar.assignment import best_pairs

SOURCE = "echo"
KEEP_S = 30.0
"""An echo counts for its contact this long: three pings of a slow sonar."""
FRESH_S = 10.0
GATE = 3.0
"""In standard deviations."""
LEAST_GAIN = 1e-6
"""Any pair within the gate is better than none."""
SAME_PING_S = 0.5
"""Echoes so close in time are of one target only if they agree within one standard deviation."""
WAIT_S = 10.0
"""How long echoes wait for the platform's passive sound before they make scans of their own."""
MAX_LAG_S = 600.0
LAG_PINGS = 16
"""Echoes wait longer for sound that has come late, as in files, at any of the last so many echoes."""
MAX_TRACKS = 256
MAX_WAITING = 4096


@dataclass(slots=True, eq=False)
class _Track:
    name: str
    """As scans show it. It is that of a passive track if that came first."""
    last: EchoDetection
    shown: bool = False


class ActiveTracker:
    """Folds detections into each platform's scans."""

    def __init__(self) -> None:
        self._platforms: dict[str, _PlatformTracks] = {}

    def follow(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            match event:
                case EchoDetection():
                    yield from self._of(event.platform.platform).add(event)
                case Scan():
                    yield from self._of(event.platform).join(event)
                case Display():
                    shown_as = self._of(event.platform).shown_as
                    lines = tuple(replace(line, track=line.track and shown_as(line.track)) for line in event.lines)
                    yield replace(event, tracks=tuple(map(shown_as, event.tracks)), lines=lines)
                case Tick():
                    for tracks in self._platforms.values():
                        yield from tracks.tick(event)
                    yield event
                case _:
                    yield event

    def forget(self, platform: str) -> None:
        self._platforms.pop(platform, None)

    def _of(self, platform: str) -> "_PlatformTracks":
        if platform not in self._platforms:
            self._platforms[platform] = _PlatformTracks()
        return self._platforms[platform]


class _PlatformTracks:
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
        self._lags_s: deque[float] = deque(maxlen=LAG_PINGS)
        self._echo_is_new = False
        self._echoes_alone = False

    def shown_as(self, track: str) -> str:
        return self._aliases.get(track, track)

    def add(self, detection: EchoDetection) -> Iterator[Scan]:
        if self._newest and detection.time < self._newest.time - KEEP_S:  # no track bridges such a step
            self._tracks = []
            self._own_time = -math.inf
            self._waiting.clear()
            self._lags_s.clear()
        self._echo_is_new |= not (self._newest and abs(detection.time - self._newest.time) < SAME_PING_S)
        self._newest = detection
        self._waiting.append(detection)
        self._echoes_alone = abs(detection.time - self._passive_time) > WAIT_S + 2 * max(self._lags_s, default=0)
        if self._echoes_alone:
            yield from self._own_scan(detection, detection.time, detection.received)

    def tick(self, tick: Tick) -> Iterator[Scan]:
        """Between pings the sonar's clock is taken to run as the runtime's does. Only an echo takes over from sound."""
        if (newest := self._newest) and self._echoes_alone:
            since_s = (tick.received or tick.time) - (newest.received or newest.time)
            yield from self._own_scan(newest, newest.time + since_s, tick.received)

    def join(self, scan: Scan) -> Iterator[Scan]:
        if scan.time < self._passive_time:  # the newest echo may be from before the clock was set back
            self._lags_s.clear()
        elif self._newest and self._echo_is_new:
            self._lags_s.append(min(max(self._newest.time - scan.time, 0), MAX_LAG_S))
        self._passive_time = scan.time
        self._echoes_alone = self._echo_is_new = False
        if not 0 <= self._own_time - scan.time < WAIT_S:  # else that second has had its scan already
            yield self._joined(scan, scan.time)

    def _own_scan(self, newest: EchoDetection, now: float, received: float | None) -> Iterator[Scan]:
        if math.floor(now) <= self._own_time or not (self._tracks or self._waiting):
            return
        self._own_time = math.floor(now)
        fix = newest.fix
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
        present = {observation.track for observation in scan.observations}
        newcomers = present - self._passive
        self._passive = present
        self._aliases = {track: name for track, name in self._aliases.items() if track in present}
        if not self._tracks and not self._aliases:
            return scan

        if self._tracks and all(observation.bearing_deg is None for observation in scan.observations):
            scan = replace(scan, relative=max(self._tracks, key=lambda track: track.last.time).last.relative)
        tracks = [track for track in self._tracks if track.last.relative == scan.relative]
        hosts = self._hosts(scan, tracks)
        self._name(hosts, newcomers)
        echo_tracks = {host: track for track, host in hosts.items()}
        observations = [
            _with_echo(replace(each, track=self.shown_as(each.track)), echo_tracks.get(each.track), scan.time)
            for each in scan.observations
        ]
        observations += [_alone(track, scan.time) for track in tracks if track not in hosts]
        return replace(scan, observations=observations)

    def _associate(self, detection: EchoDetection) -> None:
        def miss(track: _Track) -> float:
            last = track.last
            if last.relative != detection.relative:
                return math.inf
            found = last.miss(detection.time, detection.bearing_deg, detection.bearing_sd_deg, detection.range_m)
            return found * (GATE if abs(detection.time - last.time) < SAME_PING_S else 1)

        nearest = min(self._tracks, key=miss, default=None)
        if nearest and miss(nearest) <= GATE:
            nearest.last = max(detection, nearest.last, key=lambda each: each.time)
        else:
            self._tracks.append(_Track(next(self._names), detection))
            if len(self._tracks) > MAX_TRACKS:
                self._tracks.remove(min(self._tracks, key=lambda track: track.last.time))

    def _hosts(self, scan: Scan, tracks: list[_Track]) -> dict[_Track, str]:
        """The passive track of each echo track that has one. A pair that is joined stays so while it fits.

        Of two echoes on one bearing, the one that agrees with the sound takes it, and the other is a contact apart.
        """
        gains: dict[tuple[_Track, str], float] = {}
        for passive in scan.observations:
            sides = passive.bearings_deg
            lean = sum(mass[0] - mass[1] for mass in passive.masses.values()) / max(len(passive.masses), 1)
            for track in tracks if sides else ():
                last = track.last
                joined = track.name == self.shown_as(passive.track)
                miss = min(last.miss(scan.time, side, passive.bearing_sd_deg or 0, passive.range_m) for side in sides)
                if miss <= GATE and (joined or scan.time - last.time <= FRESH_S):
                    agreement = lean * (last.mass[0] - last.mass[1])
                    gains[track, passive.track] = max(GATE * (1 + joined + agreement) - miss, LEAST_GAIN)
        return best_pairs(gains)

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


def _with_echo(passive: Observation, track: _Track | None, time: float) -> Observation:
    """An echo also tells which side of a line array, or which lobe, is the true one."""
    if track is None or passive.bearing_deg is None:
        return passive
    last = track.last
    passive.bearing_deg = min(passive.bearings_deg, key=lambda side: abs(wrap_deg(side - last.bearing_deg)))
    passive.mirror_deg = None
    passive.lobes_deg = ()
    passive.masses = passive.masses | {SOURCE: last.mass}
    if not passive.range_m:
        passive.range_m = last.range_m
        passive.range_sd_m = last.range_sd_m(time)
    return passive


def _alone(track: _Track, time: float) -> Observation:
    last = track.last
    return Observation(
        track=track.name,
        masses={SOURCE: last.mass},
        bearing_deg=last.bearing_deg,
        bearing_sd_deg=last.spread_deg(time),
        range_m=last.range_m,
        range_sd_m=last.range_sd_m(time),
        coasting=time - last.time > FRESH_S,
    )
