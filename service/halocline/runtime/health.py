"""How each feed and platform is doing."""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from typing_extensions import TypedDict

from halocline.engine.engine import Results, Station
from halocline.engine.explanation import known
from halocline.events import Event, Fault, Gap, Platform, Pose, Sound, Tick
from halocline.picture import stamp
from halocline.wire.frames import KIND_NAMES

MAX_FEEDS = 256  # beyond this, the one silent longest is forgotten
MAX_REASONS = 64
RATE_S = 30.0  # the time over which a rate is averaged

log = logging.getLogger(__name__)


class FeedHealth(TypedDict):
    source: str
    platforms: list[str]
    events: dict[str, int]
    """Counted by kind."""
    age_s: float | None
    """Since its last good event; null if there has been none."""
    rate_hz: float
    """Events a second."""
    rejects: dict[str, int]
    """Input refused or mended, counted by reason."""
    last_reject: str | None
    shed: int
    gaps: int
    gap_s: float
    clock_offset_s: float | None
    """How far its last event's own time was ahead of the service's clock. Delay and old data make it negative."""


class PlatformHealth(TypedDict):
    id: str
    time: str | None
    age_s: float | None
    stale: bool
    thin: bool
    """It reports by thin link, so `age_s` runs from when its newest contact was held."""
    lat: float | None
    lon: float | None
    position_sd_m: float | None
    """As of its last scan. It grows under dead reckoning, and ships on AIS bring it down."""
    heading_deg: float | None
    compass_bias_deg: float | None
    """By how much the compass reads too high at this heading, by ships on AIS. It is taken off heading and bearings."""
    compass_bias_sd_deg: float | None
    contacts: int
    feeds: list[str]


@dataclass(slots=True)
class _Feed:
    touched: float
    first: float
    last_good: float | None = None
    weight: float = 0.0
    """A count of events in which each fades over RATE_S."""
    offset_s: float | None = None
    gaps: int = 0
    gap_s: float = 0.0
    last_reject: str | None = None
    platforms: set[str] = field(default_factory=set)
    events: Counter[str] = field(default_factory=Counter)
    rejects: Counter[str] = field(default_factory=Counter)

    def faded(self, now: float) -> float:
        return 0.0 if self.last_good is None else self.weight * math.exp(-max(now - self.last_good, 0) / RATE_S)


class Health:
    """One thread counts. Others may read, since they copy each collection in one step."""

    def __init__(self) -> None:
        self._feeds: dict[str, _Feed] = {}

    def count(self, events: Iterable[Event], now: float) -> None:
        for event in events:
            if isinstance(event, Tick | Fault | Gap):
                continue
            feed = self._feed(event, now)
            if isinstance(event, Platform):
                continue
            feed.events[KIND_NAMES[type(event)]] += 1
            if not (isinstance(event, Pose) and event.moored):  # that may be the config's word, and no sign of life
                feed.weight, feed.last_good = feed.faded(now) + 1, now
                feed.offset_s = (event.end if isinstance(event, Sound) else event.time) - now

    def count_troubles(self, results: Results, now: float) -> None:
        for gap in results.gaps:
            feed = self._feed(gap, now)
            feed.gaps, feed.gap_s = feed.gaps + 1, feed.gap_s + gap.duration_s
        for fault in results.faults:
            feed = self._feed(fault, now)
            reason = fault.reason if fault.reason in feed.rejects or len(feed.rejects) < MAX_REASONS else "other"
            before = feed.rejects[reason]
            count = feed.rejects[reason] = before + 1 + fault.repeats
            feed.last_reject = fault.message
            if not before or len(str(count)) > len(str(before)):  # a month of one fault is a few lines
                log.warning(fault.message, extra={"source": fault.source, "reason": reason, "count": count})

    def _feed(self, event: Event, now: float) -> _Feed:
        feed = self._feeds.get(event.source)
        if feed is None:
            if len(self._feeds) >= MAX_FEEDS:
                del self._feeds[min(self._feeds, key=lambda source: self._feeds[source].touched)]
            feed = self._feeds[event.source] = _Feed(now, now)
        feed.touched = now
        if (platform := getattr(event, "platform", None)) and len(feed.platforms) < MAX_FEEDS:
            feed.platforms.add(platform)
        return feed

    def feeds(self, now: float, shed: Counter[str]) -> list[FeedHealth]:
        return [
            FeedHealth(
                source=source,
                platforms=sorted(feed.platforms.copy()),
                events=dict(feed.events),
                age_s=None if feed.last_good is None else round(max(now - feed.last_good, 0), 2),
                rate_hz=round(feed.faded(now) / (RATE_S * -math.expm1(-max(now - feed.first, 1) / RATE_S)), 2),
                rejects=dict(feed.rejects),
                last_reject=feed.last_reject,
                shed=shed[source],
                gaps=feed.gaps,
                gap_s=round(feed.gap_s, 2),
                clock_offset_s=None if feed.offset_s is None else round(feed.offset_s, 2),
            )
            for source, feed in self._feeds.copy().items()
        ]


def platform_health(name: str, station: Station, now: float, feeds: list[FeedHealth]) -> PlatformHealth:
    """`now` is on the engine's clock."""
    scan = station.scan
    bias = station.compass_bias
    place = (station.fix or scan) if station.stale else scan
    return PlatformHealth(
        id=name,
        time=stamp(scan.time) if scan else None,
        age_s=round(now - station.updated, 2) if scan else None,
        stale=station.stale,
        thin=station.thin,
        lat=place.lat if place else None,
        lon=place.lon if place else None,
        position_sd_m=known(scan.position_sd_m, 0) if scan else None,
        heading_deg=scan.heading_deg if scan else None,
        compass_bias_deg=round(bias.deg, 2) if bias else None,
        compass_bias_sd_deg=round(bias.sd_deg, 2) if bias else None,
        contacts=len(station.contacts),
        feeds=[feed["source"] for feed in feeds if name in feed["platforms"]],
    )
