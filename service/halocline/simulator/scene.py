"""What a mission is made of. It is plain data: the same mission always gives the same events."""

from dataclasses import dataclass, field
from math import inf

import numpy as np
import soxr
from numpy.random import Generator

from halocline.arrays import Floats
from halocline.picture import Label
from halocline.simulator.motion import Route
from halocline.simulator.propagation import Water
from halocline.simulator.synthesis import Source

Elements = tuple[tuple[float, float, float], ...]

NOON_S = 1_780_315_200
"""2026-06-01T12:00:00Z, when a mission begins unless it is told otherwise."""
SPLICE_S = 0.5
"""A recording's end fades into its start over this long."""


@dataclass(frozen=True, eq=False)
class Recording:
    """A caller's own sound, looped. It has crossed the sea once already, so it takes the direct path only."""

    samples: Floats
    rate_hz: float
    kind: Label = "surface"

    def loop(self, rate_hz: int) -> Floats:
        sound: Floats = soxr.resample((self.samples - self.samples.mean()).astype(np.float32), self.rate_hz, rate_hz)
        overlap = min(round(SPLICE_S * rate_hz), len(sound) // 2)
        rise = np.linspace(0, 1, overlap)
        sound[:overlap] = np.sqrt(rise) * sound[:overlap] + np.sqrt(1 - rise) * sound[-overlap:]
        return sound[:-overlap]


@dataclass(frozen=True, kw_only=True)
class Vessel:
    """What a transponder sends, true or not. It makes no sound: a `Target` with its MMSI does."""

    mmsi: int
    name: str
    route: Route
    ship_type: int = 70
    length_m: float = 100.0
    class_b: bool = False


@dataclass(frozen=True, kw_only=True)
class Target:
    """Something that is heard from a bearing."""

    voice: Source | Recording
    route: Route
    snr_db: float
    """The median over 300–3,000 Hz at one element, at `snr_at_s`. At other times the propagation decides."""
    snr_at_s: float = 0.0
    from_s: float = -inf
    until_s: float = inf
    fade_s: float = 2.0
    mmsi: int | None = None


@dataclass(frozen=True, kw_only=True)
class Carrier:
    """The platform that listens. One that does not move is moored, and has no navigation feed."""

    id: str = "alpha"
    route: Route = field(default_factory=lambda: Route(depth_m=30))
    elements_m: Elements = ()
    """Forward, starboard and down. Empty for one hydrophone."""
    rate_hz: int = 8000
    roll_deg: float = 0.0
    """How far it rolls to each side."""
    compass_error_deg: float = 0.0
    gain_sd_db: float = 0.0
    """How unlike the hydrophones are."""
    ping_s: float | None = None
    """Seconds between the pings of its active sonar, if it has one."""

    @property
    def moored(self) -> bool:
        return self.route.speed_m_s == 0

    def rolls_deg(self, time_s: Floats) -> Floats:
        return self.roll_deg * np.sin(2 * np.pi * time_s / 37)  # a slow roll, in step with nothing else


@dataclass(frozen=True, kw_only=True)
class Noise:
    wind_m_s: float = 6.0
    shipping: float = 0.5
    gusts_db: float = 1.0
    hum_db: float | None = None
    """Mains pick-up over the noise in 1 Hz, alike on every channel."""
    white: bool = False
    """Flat, and independent between elements, in place of the sea's."""


@dataclass(frozen=True, kw_only=True)
class Reception:
    """The AIS receiver."""

    history_s: int = 1800
    loss: float = 0.05
    """The share of messages lost even at short range."""
    outages_s: tuple[tuple[float, float], ...] = ()
    base_station: complex | None = None


@dataclass(frozen=True, kw_only=True)
class Mission:
    story: str = ""
    seed: int = 0
    start: int = NOON_S
    """UTC of the first sample, in whole seconds since 1970. Every other time counts from it."""
    duration_s: int = 180
    origin: tuple[float, float] = (48.4, -125.1)
    water: Water = field(default_factory=lambda: Water(bounces=1))
    noise: Noise = field(default_factory=Noise)
    carrier: Carrier = field(default_factory=Carrier)
    targets: tuple[Target, ...] = ()
    vessels: tuple[Vessel, ...] = ()
    reception: Reception = field(default_factory=Reception)
    partner: "Mission | None" = None
    """The same sea as a second platform hears it. It has no AIS of its own."""

    def rng(self, purpose: str, number: int = 0) -> Generator:
        """A stream for each purpose, so that one more target changes neither the noise nor the traffic."""
        return np.random.default_rng([self.seed, number, *purpose.encode()])
