"""What a mission is made of. It is plain data: the same mission always gives the same events."""

from dataclasses import dataclass, field
from math import inf
from typing import Literal

import numpy as np
import soxr
from numpy.random import Generator

from halocline.arrays import Floats
from halocline.picture import Label
from halocline.simulator.hardware import ArrayErrors, Compass, DeadReckoning, Machine, Position
from halocline.simulator.motion import Oscillation, Route
from halocline.simulator.propagation import Water
from halocline.simulator.synthesis import Lines, Source

Elements = tuple[Position, ...]
SectorKind = Literal["shrimp", "surf", "lane"]

NOON_S = 1_780_315_200
"""2026-06-01T12:00:00Z, when a mission begins unless it is told otherwise."""
SPLICE_S = 0.5
"""A recording's end fades into its start over this long."""


@dataclass(frozen=True, eq=False)
class Recording:
    """A caller's own sound, looped."""

    samples: Floats
    rate_hz: float
    kind: Label = "surface"
    multipath: bool = False
    """It has crossed the sea once already, so unless this is set it takes the direct path only."""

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
    snr_of_mean: bool = False
    """The SNR is the mean over the band and not the median, as suits calls with no continuum."""
    from_s: float = -inf
    until_s: float = inf
    silences_s: tuple[tuple[float, float], ...] = ()
    """Spans in which it has faded out."""
    fade_s: float = 2.0
    mmsi: int | None = None

    def sounds_at(self, time_s: float) -> bool:
        return self.from_s <= time_s < self.until_s and not any(start <= time_s < end for start, end in self.silences_s)

    def presence(self, time_s: Floats) -> Floats:
        """The share of its pressure that is left by fading in and out."""
        from_silence_s = np.minimum(time_s - self.from_s, self.until_s - time_s)
        for start_s, end_s in self.silences_s:
            from_silence_s = np.minimum(from_silence_s, np.maximum(start_s - time_s, time_s - end_s))
        return np.asarray(from_silence_s / self.fade_s).clip(0, 1)


@dataclass(frozen=True, kw_only=True)
class Sector:
    """Noise from a wide, far stretch of the horizon. It is no target, and is not in the truth."""

    kind: SectorKind
    bearing_deg: float
    """Of its middle."""
    width_deg: float
    snr_db: float
    """Over the sea's noise at one element, at the frequency where it stands highest."""
    elevation_deg: float = 10.0
    """It arrives from up to this far above and below the horizontal."""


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
    gain_db: float = 0.0
    """Of the recorder. At 0 the sea's noise is 66 dB under full scale."""
    gain_sd_db: float = 0.0
    """How unlike the hydrophones are."""
    ping_s: float | None = None
    """Seconds between the pings of its active sonar, if it has one."""
    yaw: tuple[Oscillation, ...] = ()
    """In degrees. Their sum is the heading less the course."""
    machines: tuple[Machine, ...] = ()
    array_errors: ArrayErrors = field(default_factory=ArrayErrors)
    compass: Compass = field(default_factory=Compass)
    dead_reckoning: DeadReckoning = field(default_factory=DeadReckoning)
    duty_cycle_s: tuple[int, int] | None = None
    """The recorder runs for the first, rests for the second, and so on."""

    @property
    def moored(self) -> bool:
        return self.route.speed_m_s == 0

    def records_at(self, second: int) -> bool:
        return self.duty_cycle_s is None or second % sum(self.duty_cycle_s) < self.duty_cycle_s[0]

    def headings_deg(self, time_s: Floats) -> Floats:
        return np.asarray(self.route.courses_deg(time_s) + sum(swing.at(time_s) for swing in self.yaw))

    def rolls_deg(self, time_s: Floats) -> Floats:
        return self.roll_deg * np.sin(2 * np.pi * time_s / 37)  # a slow roll, in step with nothing else


@dataclass(frozen=True, kw_only=True)
class Noise:
    wind_m_s: float = 6.0
    shipping: float = 0.5
    gusts_db: float = 1.0
    hum_db: float | None = None
    """Mains pick-up over the noise in 1 Hz, alike on every channel."""
    pickup: tuple[Lines, ...] = ()
    """Other lines that are alike on every channel, as from a switching supply or the recorder."""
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
    path_directions: bool = False
    """Each path arrives from its own elevation. Otherwise all come from that of the direct path."""
    noise: Noise = field(default_factory=Noise)
    sectors: tuple[Sector, ...] = ()
    carrier: Carrier = field(default_factory=Carrier)
    targets: tuple[Target, ...] = ()
    vessels: tuple[Vessel, ...] = ()
    reception: Reception = field(default_factory=Reception)
    partner: "Mission | None" = None
    """The same sea as a second platform hears it. It has no AIS of its own."""

    @property
    def stated_sound_speed_m_s(self) -> float:
        return self.water.sound_speed_m_s + self.carrier.array_errors.sound_speed_m_s

    def rng(self, purpose: str, number: int = 0) -> Generator:
        """A stream for each purpose, so that one more target changes neither the noise nor the traffic."""
        return np.random.default_rng([self.seed, number, *purpose.encode()])
