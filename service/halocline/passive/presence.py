"""Detection on a lone channel, which has no other direction to be compared with."""

from collections.abc import Iterator
from dataclasses import dataclass

from halocline.events import Observation
from halocline.passive.beam_output import Detector
from halocline.sonar import levels

START_S = 3
END_S = 20
"""A track starts after so many detections in a row, and ends after so many misses."""
RECOGNISED = 0.5
"""A network that leaves less than this to Ω has recognised a vessel or a vehicle."""
LOUD_DB = 10.0
FLOOR_RISE_DB_S = 0.02
"""The background follows a rising level this slowly, so weather is absorbed and a passing source is not."""
QUIET_S = 10
"""After so long with no detection, the channel holds only noise. The networks need some seconds to hear a ship."""


def recognised(observation: Observation) -> bool:
    return any(mass[2] < RECOGNISED for mass in observation.masses.values())


@dataclass
class Presence:
    """Something is there while a network recognises it, or while it stands well above the recent background."""

    names: Iterator[str]
    detector: Detector
    track: str | None = None
    floor_db: float | None = None
    contrary_s: int = 0
    quiet_s: int = 0
    noise_db: float | None = None
    """The background before the contact came."""

    def update(self, observation: Observation) -> str | None:
        """The name of the channel's track, or None while it has none."""
        detected = recognised(observation)
        level_db = observation.level_db
        if level_db is not None:
            self.floor_db = level_db if self.floor_db is None else min(level_db, self.floor_db + FLOOR_RISE_DB_S)
            detected |= self.detector is Detector.CLASS_OR_LEVEL and level_db > self.floor_db + LOUD_DB
        held = self.track is not None
        self.quiet_s = 0 if detected or held else self.quiet_s + 1
        if self.quiet_s >= QUIET_S:
            self.noise_db = self.floor_db
        self.contrary_s = 0 if detected == held else self.contrary_s + 1
        if self.contrary_s >= (END_S if held else START_S):
            self.track = None if held else next(self.names)
            self.contrary_s = 0
        return self.track

    def snr_db(self, level_db: float | None) -> float | None:
        """None if the channel has not been heard without a contact."""
        if level_db is None or self.noise_db is None:
            return None
        return levels.snr_db(10 ** ((level_db - self.noise_db) / 10) - 1)
