"""Whether anything is heard on a lone channel, which has no other direction to be compared with."""

from collections.abc import Iterator
from dataclasses import dataclass

from halocline.events import Observation

START_S = 3
END_S = 20
RECOGNISED = 0.5
"""A network that leaves less than this to Ω has heard a vessel or a vehicle."""
LOUD_DB = 10.0
FLOOR_RISE_DB_S = 0.02
"""The background follows a rising level this slowly, so weather is absorbed and a passing source is not."""


@dataclass
class Presence:
    """Something is there while a network recognises it, or while it stands well above the recent background."""

    numbers: Iterator[int]
    by_level: bool = True
    """False on an array, where a loud sound with no bearing is weather."""
    number: int | None = None
    floor_db: float | None = None
    contrary_s: int = 0

    def admit(self, observation: Observation) -> bool:
        """Gives the observation its track, or returns False while nothing is heard."""
        heard = any(mass[2] < RECOGNISED for mass in observation.masses.values())
        if self.by_level and (level_db := observation.level_db) is not None:
            self.floor_db = level_db if self.floor_db is None else min(level_db, self.floor_db + FLOOR_RISE_DB_S)
            heard |= level_db > self.floor_db + LOUD_DB
        held = self.number is not None
        self.contrary_s = 0 if heard == held else self.contrary_s + 1
        if self.contrary_s >= (END_S if held else START_S):
            self.number, self.contrary_s = None if held else next(self.numbers), 0
        observation.track = str(self.number)
        return self.number is not None
