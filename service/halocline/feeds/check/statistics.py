"""What a feed holds, in memory that grows with its vessels and minutes, and not with its messages."""

from cmath import rect
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import inf, isnan, radians

import numpy as np

from halocline.arrays import Floats
from halocline.events import AisHeard, Event, Fault, Gap, Pose, Sound, VesselDetails, VesselReport
from halocline.feeds.clock_diagnosis import Span, between, duration
from halocline.feeds.logs.ais.rows import AisRows


@dataclass(slots=True)
class Times:
    """When one kind of message came."""

    count: int = 0
    untimed: int = 0
    first: float = inf
    last: float = -inf
    minutes: set[int] = field(default_factory=set)

    def add(self, time: float) -> None:
        self.count += 1
        if isnan(time):
            self.untimed += 1
        else:
            self.first, self.last = min(self.first, time), max(self.last, time)
            self.minutes.add(int(time // 60))

    def extend(self, times: Floats) -> None:
        known = times[~np.isnan(times)]
        self.count += len(times)
        self.untimed += len(times) - len(known)
        self.first = float(known.min(initial=self.first))
        self.last = float(known.max(initial=self.last))
        self.minutes.update(np.unique((known // 60).astype(int)).tolist())

    @property
    def span(self) -> Span | None:
        return (self.first, self.last) if self.minutes else None

    def __str__(self) -> str:
        if self.span is None:
            return "no times"
        untimed = f"; {self.untimed:,} with no time" if self.untimed else ""
        return f"{between(self.span)} ({duration(self.last - self.first)}){untimed}"


@dataclass(slots=True)
class FeedStatistics:
    ais: Times = field(default_factory=Times)
    positions: Times = field(default_factory=Times)
    headings: Times = field(default_factory=Times)
    sound: Times = field(default_factory=Times)
    reports: int = 0
    others: int = 0
    """Messages of base stations, buoys and aircraft, and of vessels that tell neither position nor name."""
    attitudes: Times = field(default_factory=Times)
    depths: Times = field(default_factory=Times)
    reckoned: int = 0
    """How many of the positions are dead-reckoned."""
    mean_headings: defaultdict[float, complex] = field(default_factory=lambda: defaultdict(complex))
    """The sum of their unit vectors in each minute."""
    sound_s: float = 0.0
    vessels: dict[int, tuple[float, float]] = field(default_factory=dict)
    """The last latitude and longitude of each."""
    names: dict[int, str] = field(default_factory=dict)
    fix: tuple[float, float] | None = None
    rejects: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    def add(self, event: Event) -> None:
        match event:
            case VesselReport():
                self.ais.add(event.time)
                self.reports += 1
                self.vessels[event.mmsi] = (event.lat, event.lon)
            case AisRows():
                self._add_rows(event)
            case VesselDetails():
                self.ais.add(event.time)
                if event.name:
                    self.names[event.mmsi] = event.name
            case AisHeard():
                self.ais.add(event.time)
                self.others += 1
            case Pose(moored=False):
                self._add_pose(event)
            case Sound():
                self.sound.add(event.time)
                self.sound_s += event.end - event.time
            case Fault():
                self._reject(event.reason, event.message, 1 + event.repeats)
            case Gap():
                self._reject("gap", f"{event.duration_s:.1f} s of sound is missing.")

    def _add_pose(self, pose: Pose) -> None:
        if pose.lat is not None and pose.lon is not None:
            self.positions.add(pose.time)
            self.fix = (pose.lat, pose.lon)
            self.reckoned += pose.dead_reckoned
        if pose.heading_deg is not None:
            self.headings.add(pose.time)
            if not isnan(pose.time):
                self.mean_headings[pose.time // 60] += rect(1, radians(pose.heading_deg))
        if pose.pitch_deg is not None or pose.roll_deg is not None:
            self.attitudes.add(pose.time)
        if pose.depth_m is not None:
            self.depths.add(pose.time)

    def _add_rows(self, rows: AisRows) -> None:
        self.ais.extend(rows.times)
        self.reports += int(rows.placed.sum())
        self.others += int((~rows.placed & ~rows.described).sum())
        placed = rows.last_of_each(rows.placed)
        places = zip(placed.lat.tolist(), placed.lon.tolist(), strict=True)
        self.vessels.update(zip(placed.mmsi.tolist(), places, strict=True))
        named = rows.last_of_each(rows.described & rows.name.astype(bool))
        self.names.update(zip(named.mmsi.tolist(), named.name.tolist(), strict=True))

    def _reject(self, reason: str, message: str, count: int = 1) -> None:
        self.rejects[reason] += count
        self.examples.setdefault(reason, message)

    def lines(self) -> list[str]:
        """A line for each kind of thing found, and for each reason to refuse."""
        return [*self.totals(), *self.faults().values()]

    def faults(self) -> dict[str, str]:
        """A line for each reason."""
        return {reason: f"{count:,} {reason}: {self.examples[reason]}" for reason, count in self.rejects.most_common()}

    def totals(self) -> list[str]:
        lines = []
        if self.ais.count:
            named = len(self.names.keys() & self.vessels.keys())
            lines.append(f"AIS from {self.ais}" if self.ais.span else "AIS with no times")
            lines.append(f"{self.reports:,} position reports of {len(self.vessels):,} vessels, {named:,} of them named")
        if self.others:
            lines.append(f"{self.others:,} other AIS messages, such as from base stations and buoys")
        for name, times in (("own positions", self.positions), ("headings", self.headings)):
            if times.count:
                lines.append(f"{times.count:,} {name}: {times}")
        if self.fix:
            lines.append(f"The last position is {self.fix[0]:.5f}, {self.fix[1]:.5f}")
        if self.reckoned:
            lines.append(f"{self.reckoned:,} of the positions are dead-reckoned")
        for name, times in (("readings of pitch or roll", self.attitudes), ("depths", self.depths)):
            if times.count:
                lines.append(f"{times.count:,} {name}")
        if self.sound.count:
            lines.append(f"{self.sound_s:.1f} s of sound: {self.sound}")
        return lines
