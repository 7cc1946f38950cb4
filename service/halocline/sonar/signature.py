"""What an operator reads off a track's spectra: its propeller and its tonals."""

from collections.abc import Sequence
from typing import NamedTuple

from halocline.arrays import Floats, Ints
from halocline.sonar.demon import ENVELOPE_S
from halocline.sonar.propeller import propeller
from halocline.sonar.tonals import tonals

REFRESH_S = 4
SETTLED_REFRESH_S = 16
"""A track's signature is read this often while its envelope fills, and this often after. It is held between."""


class Signature(NamedTuple):
    shaft_hz: float | None = None
    blades: int | None = None
    tonals_hz: tuple[float, ...] = ()
    """The strongest first."""


class Signatures:
    """Holds each track's last reading, so that the cost of one is spread over several seconds."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[int, Signature]] = {}

    def read(self, tracks: Sequence[str], seconds: Ints, envelopes: Floats, lofar_db: Floats) -> list[Signature]:
        held = self._held
        self._held = {}
        for row, (track, age_s) in enumerate(zip(tracks, seconds.tolist(), strict=True)):
            read_s, signature = held.get(track, (0, Signature()))
            period_s = REFRESH_S if age_s <= ENVELOPE_S else SETTLED_REFRESH_S
            its_turn = age_s != read_s and (age_s + row) % period_s == 0  # tracks born together are not read together
            if its_turn or not 0 <= age_s - read_s < period_s:
                read_s = age_s
                signature = Signature(*propeller(envelopes[row], age_s), tonals(lofar_db[row], age_s))
            self._held[track] = read_s, signature
        return [signature for _, signature in self._held.values()]
