"""Picks one of the compasses in a stream, since headings that alternate between two would shake every bearing."""

from dataclasses import dataclass
from math import inf, isnan, nan

from halocline.arrays import wrap_deg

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


class Compasses:
    """A compass goes by its sentence, such as HCHDG. Of those that speak, the best kind is used, and then the first."""

    def __init__(self) -> None:
        self._all: dict[str, Compass] = {}

    def chosen(self, time: float) -> Compass | None:
        speaking = (compass for compass in self._all.values() if compass.speaks(time))
        return min(speaking, key=lambda compass: RANKS.get(compass.name[2:], 1), default=None)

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
        return False, (
            f"Two compasses differ by {apart_deg:.1f}°. {chosen.name} is used. For the other, give the source "
            f'`columns = {{ heading = "{name}" }}`.'
        )
