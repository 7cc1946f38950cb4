"""What an operator reads off a track's spectra: its propeller and its tonals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from halocline.arrays import Floats, Ints
from halocline.sonar.propeller import ENVELOPE_S, propeller
from halocline.sonar.tonals import tonals

REFRESH_S = 4
SETTLED_REFRESH_S = 16
"""A track's signature is read this often while its envelope fills, and this often after. It is held between.

While it fills, the propeller is read again only once the envelope, and so the evidence, has doubled."""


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

    def read(self, age_s: int, envelopes: Callable[[], Floats], lofar_db: Floats) -> None:
        self.read_s = age_s
        self.signature = self.signature._replace(tonals_hz=tonals(lofar_db, age_s))
        if age_s >= self.propeller_due_s:
            self.signature = Signature(*propeller(envelopes(), age_s), self.signature.tonals_hz)
            self.propeller_due_s = min(2 * age_s, ENVELOPE_S)


class Signatures:
    """Holds each track's last reading, so that the cost of one is spread over several seconds."""

    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}

    def read(
        self,
        tracks: Sequence[str],
        seconds: Ints,
        envelopes_of: Callable[[int], Floats],
        lofar_db_of: Callable[[int], Floats],
    ) -> list[Signature]:
        self._held = {track: self._held.get(track) or _Held() for track in tracks}
        for row, (held, age_s) in enumerate(zip(self._held.values(), seconds.tolist(), strict=True)):
            period_s = REFRESH_S if age_s <= ENVELOPE_S else SETTLED_REFRESH_S
            its_turn = age_s != held.read_s and (age_s + row) % period_s == 0  # those born together are read apart
            if its_turn or not 0 <= age_s - held.read_s < period_s:
                held.read(age_s, partial(envelopes_of, row), lofar_db_of(row))
        return [held.signature for held in self._held.values()]
