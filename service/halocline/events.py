"""Everything that flows into and between the stages.

Times are UTC, in seconds since 1970. Bearings and headings run clockwise, in [0, 360). Unknown is None.
"""

from dataclasses import dataclass, field

from halocline.arrays import Floats

Mass = tuple[float, float, float]
"""Surface, underwater, uncertain. The three sum to 1."""

MAX_LOBES = 3
MAX_LINES = 16
"""Of one observation."""
MAX_PEAKS = 64
"""Of one line spectrum."""


@dataclass(slots=True, kw_only=True)
class Event:
    time: float
    source: str = ""
    """The feed that it came by, as users name it: a path, a URL or a client."""
    received: float | None = None
    """Set by the runtime: wall time when live, and the time at which the event was complete in a replay."""
    serial: int | None = None
    """Rises from 1 within its source, so that an event which is sent again is taken once."""


@dataclass(slots=True, kw_only=True)
class Platform(Event):
    """Describes a platform's sensor, ahead of its sound. Saying the same again changes nothing."""

    platform: str
    elements_m: tuple[tuple[float, float, float], ...] = ()
    """Forward, starboard and down for each channel. Empty for one hydrophone, and for beams."""
    sound_speed_m_s: float = 1500.0
    mount_deg: float = 0.0
    """How far the array's forward axis is turned to starboard of the bow."""
    mount_pitch_deg: float = 0.0
    """How far the array's forward axis is then raised."""
    mount_roll_deg: float = 0.0
    """How far the array's starboard side is then lowered."""
    gains: tuple[float, ...] = ()
    """A factor for each channel, which evens out the hydrophones. -1 mends a reversed one, and 0 leaves one out."""
    deviation_deg: tuple[float, ...] = ()
    """A to E of the compass's deviation, A + B sin h + C cos h + D sin 2h + E cos 2h, which is added to heading h."""
    machines_m: tuple[tuple[float, float, float], ...] = ()
    """Places of the platform's own machines, in the frame and from the origin of `elements_m`. Others are found."""
    heading_sd_deg: float = 2.0
    """Of the compass's bias. The default is that of a magnetic compass on a vehicle."""
    mmsi: int | None = None
    """The platform's own, which is never a match."""
    sensitivity_db: float | None = None
    """The pressure of a sample of 1, in dB re 1 µPa. It overrides the sound's own."""


@dataclass(slots=True, kw_only=True)
class Sound(Event):
    """Samples of any length and gain; `time` is that of the first."""

    platform: str
    rate_hz: float
    samples: Floats
    """Shape (samples, channels), float32."""
    sensitivity_db: float | None = None
    """The pressure of a sample of 1, in dB re 1 µPa, if the recorder states it."""

    @property
    def end(self) -> float:
        return self.time + len(self.samples) / self.rate_hz


@dataclass(slots=True, kw_only=True)
class Audio(Sound):
    """A channel for each element, or one hydrophone."""


@dataclass(slots=True, kw_only=True)
class Beams(Sound):
    """A channel for each beam of a sonar that forms its own: a fixed fan or, with `tracks`, one for each contact."""

    bearings_deg: tuple[float, ...]
    relative: bool = False
    """The bearings run from the array's forward axis, not from true north."""
    tracks: tuple[str, ...] = ()
    ranges_m: tuple[float | None, ...] = ()


@dataclass(slots=True, kw_only=True)
class Echo(Event):
    """What an active sonar's beam received around one detection; `time` is that of the first sample."""

    platform: str
    rate_hz: float
    samples: Floats
    """Shape (samples, 1), float32, of any gain."""
    bearing_deg: float
    range_m: float
    """To the target, as the sonar measured it."""
    relative: bool = False
    """The bearing runs from the array's forward axis, not from true north."""
    bearing_sd_deg: float = 2.0
    ping: Floats | None = None
    """What was sent, at the same rate and of shape (samples, 1). Without it, the model's own is assumed."""


@dataclass(slots=True, kw_only=True)
class Pose(Event):
    """Whatever one message tells of a platform's position and attitude."""

    platform: str
    lat: float | None = None
    lon: float | None = None
    dead_reckoned: bool = False
    """The position is worked out from speed and heading, so its error grows until the next fix."""
    position_sd_m: float | None = None
    heading_deg: float | None = None
    pitch_deg: float | None = None
    """Nose up is positive."""
    roll_deg: float | None = None
    """Starboard side down is positive."""
    depth_m: float | None = None
    moored: bool = False
    """It holds until the next pose, and never grows old."""


@dataclass(slots=True, kw_only=True)
class Nmea(Event):
    """Whole NMEA lines, not yet decoded. A line with no time of its own takes the event's."""

    lines: bytes
    platform: str | None = None
    """Whose own position and heading the lines carry, if any."""


@dataclass(slots=True, kw_only=True)
class Packet(Event):
    """A thin-link packet, not yet decoded. It names its own platform and times."""

    data: bytes
    name: str | None = None
    """Of its file, for messages."""


@dataclass(slots=True, kw_only=True)
class VesselReport(Event):
    """An AIS position of another vessel."""

    mmsi: int
    lat: float
    lon: float
    sog_kn: float | None = None
    cog_deg: float | None = None
    class_b: bool = False
    coarse: bool = False
    """A long-range report (type 27), good to a tenth of a minute of arc, or a position with no GNSS fix behind it."""


@dataclass(slots=True, kw_only=True)
class VesselDetails(Event):
    """What AIS says of a vessel besides its motion. It may come before any position."""

    mmsi: int
    name: str | None = None
    ship_type: int | None = None
    length_m: float | None = None


@dataclass(slots=True, kw_only=True)
class AisHeard(Event):
    """The receiver decoded a station that is no vessel, such as a base station or a buoy: the feed is alive."""


@dataclass(slots=True, kw_only=True)
class Gap(Event):
    """A platform's sound is missing from `time` on."""

    platform: str
    duration_s: float


@dataclass(slots=True, kw_only=True)
class Fault(Event):
    """Input that was refused or mended. Faults are counted by source and reason."""

    reason: str
    """A fixed name in snake case, such as `bad_checksum`."""
    message: str
    platform: str | None = None
    repeats: int = 0
    """How many more like it this one stands for."""

    @classmethod
    def of(cls, event: Event, reason: str, message: str) -> "Fault":
        """A fault with the time, source and platform of the event that caused it."""
        return cls(
            time=event.time,
            source=event.source,
            received=event.received,
            platform=getattr(event, "platform", None),
            reason=reason,
            message=message,
        )


@dataclass(slots=True, kw_only=True)
class Reset(Event):
    """A platform's time has gone back for good, to `time`. Each later stage drops what it holds of the platform."""

    platform: str
    message: str


@dataclass(slots=True, kw_only=True)
class Tick(Event):
    """The passing of wall time, which reaches the engine in no other way."""


@dataclass(slots=True, kw_only=True)
class Recall(Event):
    """Stored events that the service has processed before, and brings back. They are no news, and make no picture."""

    events: list[Event] = field(default_factory=list)
    """AIS, or the last scans of `platform`, which take the place of what the stages hold of it."""
    platform: str | None = None
    ids: dict[str, str] = field(default_factory=dict)
    """The id of each track's contact."""
    learnt: tuple[float, ...] = ()
    """What the Fuser had learnt of the platform by the last scan."""


@dataclass(slots=True, kw_only=True)
class Line:
    """A steady tone, as it is tracked."""

    frequency_hz: float
    level_db: float
    """Over the noise in 1 Hz, after the array's gain."""
    wander_hz: float
    """The standard deviation of its frequency over the last half minute. A stable line has little."""
    age_s: int


@dataclass(frozen=True, slots=True, kw_only=True)
class LineSpectrum:
    """The peaks of a contact's spectrum, by which a craft is learnt and recognised. Each tuple has one entry a peak."""

    band_hz: float
    """The highest frequency at which a peak could have been found."""
    peaks_hz: tuple[float, ...] = ()
    levels_db: tuple[float, ...] = ()
    """Over the noise in 1 Hz."""
    errors_hz: tuple[float, ...] = ()
    """The standard deviation of each frequency."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Geometry:
    """What the paths of a contact's sound tell: its reflection in the surface, or the Doppler curve of its pass.

    The range keeps its error from second to second, so it is no measurement to be averaged.
    """

    range_m: float
    range_sd_m: float
    depth_m: float | None = None
    """By the reflection. It is given only if it is surely below any keel."""
    speed_kn: float | None = None
    cpa_m: float | None = None
    cpa_time: float | None = None
    """By the Doppler curve. The speed is that against the platform."""


@dataclass(slots=True, kw_only=True)
class Observation:
    """One contact in one second, as its platform measures it."""

    track: str
    """Names the contact within its platform for as long as it is held, and is not used again."""
    masses: dict[str, Mass]
    """By source: `lofar` and `demon`."""
    bearing_deg: float | None = None
    bearing_sd_deg: float | None = None
    """Includes the error of the heading."""
    mirror_deg: float | None = None
    """The other bearing that fits, while a line array cannot tell left from right."""
    lobes_deg: tuple[float, ...] = ()
    """Other bearings that fit, the likeliest first, while a contact has only lines that are too high for its array."""
    elevation_deg: float | None = None
    """Of the sound's arrival, above the horizontal. Only an array with height measures it."""
    frequency_hz: float | None = None
    """Of the line by which the contact is tracked. None for a broadband track."""
    range_m: float | None = None
    range_sd_m: float | None = None
    """Without it, a range is taken to be good to 15%."""
    level_db: float | None = None
    """For comparing one second with another. It is on any scale, and may favour high frequencies."""
    received_db: float | None = None
    """The broadband level in its beam, noise included: re 1 µPa if its scan is `calibrated`, and else re full scale."""
    snr_db: float | None = None
    """Its continuum over the sea's noise. Where that is unknown, its strongest tone over the noise in 1 Hz."""
    coasting: bool = False
    """The contact has faded: the bearing is predicted and the masses are not news."""
    shaft_hz: float | None = None
    blades: int | None = None
    tonals_hz: tuple[float, ...] = ()
    lines: tuple[Line, ...] = ()
    """The strongest first."""
    spectrum: LineSpectrum | None = None
    """Given every few seconds."""
    known_as: str | None = None
    """The craft of the library that it sounds like."""
    geometry: Geometry | None = None

    @property
    def narrowband(self) -> bool:
        """It is heard by its lines alone."""
        return self.frequency_hz is not None

    @property
    def bearings_deg(self) -> list[float]:
        """Every bearing that fits, `bearing_deg` first."""
        return [each for each in (self.bearing_deg, self.mirror_deg, *self.lobes_deg) if each is not None]

    @property
    def followed(self) -> bool:
        """Detected in this second, and not in a lobe that it may jump out of. Only such seconds show its motion."""
        return not (self.coasting or self.lobes_deg)


@dataclass(slots=True, kw_only=True)
class NoiseSource:
    """Sound that has a direction but is no contact."""

    kind: str
    """`own` for the platform's machinery, and `sector` for a wide source such as shrimp, surf or a far lane."""
    bearing_deg: float
    """Of its middle, in the frame of the scan's bearings."""
    width_deg: float = 0.0
    level_db: float | None = None
    """Over the rest of the noise, at one element."""
    range_m: float | None = None
    """Of own noise, from the centre of the array."""


@dataclass(slots=True, kw_only=True)
class Scan(Event):
    """Every contact that a platform holds at `time`. One that is no longer listed has ended."""

    platform: str
    observations: list[Observation] = field(default_factory=list)
    noise: list[NoiseSource] = field(default_factory=list)
    lat: float | None = None
    lon: float | None = None
    position_sd_m: float | None = None
    heading_deg: float | None = None
    heading_sd_deg: float | None = None
    """The part of each `bearing_sd_deg`, in quadrature, that is the compass's bias and so common to them all."""
    relative: bool = False
    """There is no heading, so the bearings run from the bow and not from true north."""
    resolution_deg: float | None = None
    """Sources closer together than this are one contact."""
    mmsi: int | None = None
    """The platform's own."""
    moored: bool | None = None
    """None leaves it to the platform's poses."""
    calibrated: bool = False


@dataclass(slots=True, kw_only=True)
class PlottedLine:
    """A line on the plot of frequency against bearing."""

    frequency_hz: float
    level_db: float
    bearing_deg: float | None
    """In the frame of the scan's bearings. None for one that comes from no direction, or from one hydrophone."""
    track: str | None
    """None for a line that belongs to no contact."""


@dataclass(slots=True, kw_only=True)
class Display(Event):
    """What a console draws of one second. It is made only on request, and may be dropped."""

    platform: str
    waterfall_db: Floats | None
    """Shape (360,): power over the background at each whole degree, in the frame of the scan's bearings."""
    tracks: tuple[str, ...]
    lofar_db: Floats
    """Shape (tracks, bins): power over the background, from 0 Hz in steps of `lofar_step_hz`."""
    lofar_step_hz: float
    demon_db: Floats
    demon_step_hz: float
    sound: Floats
    """Shape (tracks, samples): each contact's own sound."""
    lines: tuple[PlottedLine, ...] = ()
