"""Picks one of a platform's compasses, since headings that alternate between two would shake every bearing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from math import inf, isnan, nan

from halocline.arrays import wrap_deg
from halocline.config import PlatformConfig
from halocline.events import Event, Fault, Pose

RANKS = {"HDT": 0, "THS": 0, "HDG": 2, "HDM": 3}  # a motion sensor's true heading comes between
HOLD_S = (10.0, 130.0)  # the least and most for which a silent compass keeps its place
MISSED = 2.5  # or for so many of its own intervals
MAX_COMPASSES = 16
APART_DEG = 2.0
STEADY_DEG = 1.0  # in a turn, two compasses differ by their lags
DISAGREEMENTS = 2  # in a row


@dataclass(slots=True)
class Compass:
    name: str
    time: float = nan
    interval_s: float = 0.0
    heading_deg: float = nan
    turn_deg: float = inf
    """Since its heading before."""
    disagreements: int = 0

    def speaks(self, time: float) -> bool:
        return not abs(time - self.time) >= min(max(MISSED * self.interval_s, HOLD_S[0]), HOLD_S[1])


def by_sentence(name: str) -> int:
    """The rank of a compass within a stream, where it has a name such as HCHDG."""
    return RANKS.get(name[2:], 1)


class Compasses:
    """Of those that speak, that of the lowest `rank` is used, and then the first. `remedy` says how to take another."""

    def __init__(self, rank: Callable[[str], int], remedy: str) -> None:
        self._rank = rank
        self._remedy = remedy
        self._all: dict[str, Compass] = {}

    def chosen(self, time: float) -> Compass | None:
        speaking = (compass for compass in self._all.values() if compass.speaks(time))
        return min(speaking, key=lambda compass: self._rank(compass.name), default=None)

    def hear(self, name: str, heading_deg: float, time: float) -> tuple[bool, str | None]:
        """Whether to use this heading, and a warning if it shows that two compasses disagree."""
        for each in self._all.values():
            each.time = time if isnan(each.time) else each.time  # heard before the stream had a clock
        if name not in self._all and len(self._all) == MAX_COMPASSES:
            self._all.clear()
        compass = self._all.setdefault(name, Compass(name, time))
        compass.interval_s = abs(time - compass.time) or compass.interval_s
        compass.turn_deg = abs(wrap_deg(heading_deg - compass.heading_deg))
        compass.heading_deg = heading_deg
        compass.time = time
        chosen = self.chosen(time) or compass
        apart_deg = abs(wrap_deg(heading_deg - chosen.heading_deg))
        steady = chosen.turn_deg < STEADY_DEG and compass.turn_deg < STEADY_DEG
        compass.disagreements = compass.disagreements + 1 if steady and apart_deg > APART_DEG else 0
        if compass.disagreements < DISAGREEMENTS:
            return chosen is compass, None
        remedy = self._remedy.replace("NAME", name)
        return False, f"Two compasses differ by {apart_deg:.1f}°. {chosen.name} is used. For the other, {remedy}."


class SourceCompasses:
    """Once two of a platform's sources disagree, only one at a time gives headings: the first in `nav` that speaks."""

    def __init__(self, platforms: Iterable[PlatformConfig]) -> None:
        self._compasses: dict[tuple[str, str], Compasses] = {}
        for platform in (each for each in platforms if len(each.nav) > 1):
            sources = [log.source for log in platform.nav]
            compasses = Compasses(sources.index, "put NAME first in `nav`")
            self._compasses |= {(platform.id, source): compasses for source in sources}
        self._disagreeing: set[str] = set()

    def screen(self, events: Iterable[Event]) -> Iterator[Event]:
        """Events must come in order of time."""
        for event in events:
            if self._compasses and type(event) is Pose and (fault := self._judge(event)):
                yield fault
            yield event

    def _judge(self, pose: Pose) -> Fault | None:
        compasses = self._compasses.get((pose.platform, pose.source))
        if compasses is None or pose.heading_deg is None:
            return None
        used, warning = compasses.hear(pose.source, pose.heading_deg, pose.time)
        known = pose.platform in self._disagreeing
        if not used and (warning or known):
            pose.heading_deg = None
        if known or not warning:
            return None
        self._disagreeing.add(pose.platform)
        return Fault(
            time=pose.time, source=pose.source, platform=pose.platform, reason="two_compasses", message=warning
        )
