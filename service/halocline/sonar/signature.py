"""What an operator reads off a track's spectra: its propeller and its tonals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from halocline.arrays import Floats, Ints
from halocline.sonar.demon import ENVELOPE_S
from halocline.sonar.propeller import SAME_RATE, propeller
from halocline.sonar.tonals import tonals

REFRESH_S = 4
SETTLED_REFRESH_S = 16
"""A track's signature is read this often while its envelope fills, and this often after. It is held between.

A propeller that two readings agree on is read at the slower pace at once."""


class Signature(NamedTuple):
    shaft_hz: float | None = None
    blades: int | None = None
    tonals_hz: tuple[float, ...] = ()
    """The strongest first."""


@dataclass
class _Held:
    signature: Signature = field(default_factory=Signature)
    read_s: int = 0
    """The track's age at the last reading."""
    propeller_due_s: int = 0
    """The age before which its propeller need not be read again."""

    def read(self, age_s: int, envelopes: Floats, lofar_db: Floats) -> None:
        self.read_s = age_s
        last = self.signature = self.signature._replace(tonals_hz=tonals(lofar_db, age_s))
        if age_s < self.propeller_due_s:
            return
        shaft_hz, blades = propeller(envelopes, age_s)
        self.signature = Signature(shaft_hz, blades, last.tonals_hz)
        if shaft_hz and last.shaft_hz and abs(shaft_hz / last.shaft_hz - 1) < SAME_RATE and blades == last.blades:
            self.propeller_due_s = min(age_s + SETTLED_REFRESH_S, ENVELOPE_S)


class Signatures:
    """Holds each track's last reading, so that the cost of one is spread over several seconds."""

    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}

    def read(
        self, tracks: Sequence[str], seconds: Ints, envelopes: Floats, lofar_db_of: Callable[[int], Floats]
    ) -> list[Signature]:
        self._held = {track: self._held.get(track) or _Held() for track in tracks}
        for row, (held, age_s) in enumerate(zip(self._held.values(), seconds.tolist(), strict=True)):
            period_s = REFRESH_S if age_s <= ENVELOPE_S else SETTLED_REFRESH_S
            its_turn = age_s != held.read_s and (age_s + row) % period_s == 0  # those born together are read apart
            if its_turn or not 0 <= age_s - held.read_s < period_s:
                held.read(age_s, envelopes[row], lofar_db_of(row))
        return [held.signature for held in self._held.values()]
