"""What every kind of input is given for one second, and must do with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from halocline.arrays import Bools, Floats, Ints, wrap_deg
from halocline.passive.beam_output import BeamOutput
from halocline.passive.heading import Heading
from halocline.sonar.frames import Frames, transform
from halocline.sonar.tracker import Tracker


@dataclass(frozen=True)
class Second:
    """One checked second of a platform's sound, at the working rate."""

    end: int
    """UTC."""
    sound: Floats
    """Shape (channels, samples)."""
    before: Floats
    """The second before it. It is silent after a gap, and in the channels that could not be used then."""
    live: Bools
    """The channels that can be used."""
    heading: Heading
    pitch_deg: float
    roll_deg: float
    depth_m: float | None
    """The platform's. None unless it is known, with pitch and roll, well enough to measure another's."""
    moored: bool
    missed_s: int
    """Whole seconds that are missing before this one."""
    display: bool
    """A waterfall is wanted."""
    bearings_deg: Floats
    """Of each channel, in the frame of the tracks. Like the next two, it is empty unless the sonar formed beams."""
    tracks: tuple[str, ...]
    ranges_m: tuple[float | None, ...]

    def frames(self, rows: Sequence[int] | Ints) -> Frames:
        return transform(self.before, self.sound, rows)

    def predict(self, tracker: Tracker) -> None:
        """Brings the tracks to this second, over any that are missing."""
        for _ in range(self.missed_s):
            tracker.filter.predict(None)
        if self.heading.returned:
            tracker.filter.turn(wrap_deg(self.heading.deg - tracker.filter.heading_deg))
        tracker.filter.predict(self.heading.deg if self.heading.fresh else None, self.heading.age_sd_deg)


class Input(Protocol):
    """An array, a fan of beams, tracked beams or a hydrophone."""

    def process(self, second: Second) -> BeamOutput:
        """The tracks of this second, each with its own sound."""
