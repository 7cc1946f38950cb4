"""What a real platform brings to a mission: noisy machines, a misbuilt array, a poor compass and dead reckoning.

These are plain data, and each default is perfect. Positions are in metres forward, starboard and down.
"""

from dataclasses import dataclass
from math import inf

from halocline.simulator.motion import Oscillation
from halocline.simulator.synthesis import Source

Position = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Machine:
    """A source that keeps its place in the platform's frame."""

    source: Source
    position_m: Position
    snr_db: float
    """The median over 300–3,000 Hz of its direct path, at the origin of the array and at its usual speed."""
    hull_echoes: tuple[tuple[Position, float], ...] = ()
    """Each is an image of the source: its position, and the share of pressure that is reflected."""
    speed_changes: tuple[Oscillation, ...] = ()
    """Their sum is the change in speed, as a share of the usual. The lines and the level follow it."""
    burst_s: float = inf
    """It runs for this long from `first_burst_s`, and again every `burst_period_s`."""
    burst_period_s: float = inf
    first_burst_s: float = 0.0


@dataclass(frozen=True, kw_only=True)
class ArrayErrors:
    """How the array differs from what its owner states. Elements and channels count from 0."""

    offsets_m: tuple[Position, ...] = ()
    """From each element's stated position to its true one."""
    gains_db: tuple[float, ...] = ()
    phases_deg: tuple[float, ...] = ()
    sound_speed_m_s: float = 0.0
    """The stated speed less the water's."""
    mount_deg: float = 0.0
    """The three angles of the mounting have the senses of those in `events.Platform`."""
    mount_pitch_deg: float = 0.0
    mount_roll_deg: float = 0.0
    swapped: tuple[tuple[int, int], ...] = ()
    """Pairs of channels that carry each other's element."""
    reversed: tuple[int, ...] = ()
    unconnected: tuple[int, ...] = ()
    """Channels that carry only their amplifier's noise and mains hum."""
    unconnected_db: float = -20.0
    """That noise over the sea's, at 1 kHz."""


@dataclass(frozen=True, kw_only=True)
class Compass:
    lag_s: float = 0.0
    jitter_deg: float = 0.0
    """The standard deviation of an error that is new at each reading."""
    deviation_deg: tuple[float, float, float, float, float] = (0, 0, 0, 0, 0)
    """A to E. When it reads h, the true heading is h + A + B sin h + C cos h + D sin 2h + E cos 2h."""
    interval_s: int = 1
    """Heading, pitch, roll and depth are logged this often."""


@dataclass(frozen=True, kw_only=True)
class DeadReckoning:
    """The navigator does not know of the current, so the position that it reports falls behind the true one."""

    current_m_s: complex = 0j
    """North + j east."""
    fix_s: int | None = None
    """When the last GPS fix before the dive was taken. With None, none is logged and the drift begins at time 0."""
    surfacing_s: int | None = None
    """When GPS returns, which may be after the sound ends."""
