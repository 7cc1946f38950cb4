"""What every kind of input is given for one second, and must do with it."""

from dataclasses import dataclass
from typing import Protocol

from halocline.arrays import Bools, Floats
from halocline.passive.beam_output import BeamOutput
from halocline.sonar.tracker import Tracker


@dataclass(frozen=True)
class Second:
    """One checked second of a platform's sound, at the working rate."""

    sound: Floats
    """Shape (channels, samples)."""
    live: Bools
    """The channels that can be used."""
    heading_deg: float
    """Add it to a bearing from the bow to get the frame in which tracks are kept."""
    heading_jump_deg: float
    """How far that frame has turned since the last second, because a lost heading has come back."""
    pitch_deg: float
    roll_deg: float
    missed_s: int
    """Whole seconds that are missing before this one."""
    display: bool
    """A waterfall is wanted."""
    bearings_deg: Floats
    """Of each channel, in the frame of the tracks. Like the next two, it is empty unless the sonar formed beams."""
    tracks: tuple[str, ...]
    ranges_m: tuple[float | None, ...]

    def catch_up(self, tracker: Tracker) -> None:
        """Brings the tracks to this second's frame, and coasts them over the seconds that are missing."""
        if self.heading_jump_deg:
            tracker.turn(self.heading_jump_deg)
        for _ in range(self.missed_s):
            tracker.predict()


class Input(Protocol):
    """An array, a fan of beams, tracked beams or a hydrophone."""

    def process(self, second: Second) -> BeamOutput:
        """The tracks of this second, each with its own sound."""
