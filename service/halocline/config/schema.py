"""The tables and keys of a config: one for live and recorded use."""

import re
from collections import Counter
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from halocline.config.sources import LOG_SCHEMES, PCM_SCHEMES, SOUND_SCHEMES, locate, outlet, resolve, scheme
from halocline.picture import Label, Profile

MAX_CHANNELS = 512
MAX_SAMPLES_HZ = 4 << 20  # over all channels of a stream: 64 at 48 kHz fit, as do 8 at 384 kHz and 512 at 8 kHz
DEVIATION_TERMS = 5
MAX_MACHINES = 3  # each costs an array one of its elements' dimensions
RATES_HZ = (1_000, 768_000)  # an octave beyond what recorders offer at each end
SENSITIVITIES_DB = (60, 280)  # full scale in dB re 1 µPa. Real recorders lie between 120 and 240
PACKET_BYTES = (32, 1960)  # an acoustic modem's frame, and the longest Iridium message

PcmFormat = Literal["u8", "s16le", "s16be", "s24le", "s24be", "s32le", "s32be", "f32le", "f32be", "f64le"]


def normal_key(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _timed(start: object) -> object:
    if not (isinstance(start, int | float) or re.match(r"\d{4}-\d\d-\d\d.\d", str(start))):
        raise ValueError("needs a date, year first, and a time of day, as in 2026-06-01T12:00:00Z")
    return start


def _in_utc(start: datetime) -> datetime:
    return start.replace(tzinfo=start.tzinfo or UTC)


Start = Annotated[datetime, BeforeValidator(_timed), AfterValidator(_in_utc)]
RelativePath = Annotated[Path, AfterValidator(resolve)]
AnyCase = BeforeValidator(_lowered)
OneOrMore = BeforeValidator(_listed)
Metres = Annotated[float, Field(ge=-10_000, le=10_000)]
Degrees = Annotated[float, Field(ge=-360, le=360)]
Offset = Annotated[float, Field(ge=-2e9, le=2e9)]  # wide enough for a clock that started from 1970


class Table(BaseModel):
    """A table of the file. Keys may be in any letter case, and an unknown one is an error."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, populate_by_name=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        table = {normal_key(key): value for key, value in given.items()}
        if len(table) < len(given):
            raise ValueError("has one key twice, in different spellings")
        for key in table:
            if key not in cls.model_fields and key not in cls.known():
                raise ValueError(f'unknown key "{key}". {cls._advice(key)}')
        return table

    @classmethod
    def known(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def _advice(cls, key: str) -> str:
        if key in Config.known():
            return "It belongs at the top of the file, above the first table."
        if key in PlatformConfig.known() and cls is Config:
            return "It belongs under [[platform]]."
        longer = [known for known in cls.known() if known.startswith(key + "_")]
        nearest = (longer or get_close_matches(key, cls.known(), n=1, cutoff=0))[0]
        return f'The nearest known key is "{nearest}".'


class Quantities(Table):
    """A text for any of the quantities that a table of navigation or AIS may hold."""

    time: str | None = None
    date: str | None = None
    time_zone: str | None = None
    lat: str | None = None
    lon: str | None = None
    gps_lat: str | None = None
    gps_lon: str | None = None
    depth: str | None = None
    heading: str | None = None
    pitch: str | None = None
    roll: str | None = None
    variation: str | None = None
    mmsi: str | None = None
    sog: str | None = None
    cog: str | None = None
    name: str | None = None
    ship_type: str | None = None
    length: str | None = None
    message_type: str | None = None

    def given(self) -> dict[str, str]:
        return self.model_dump(exclude_none=True)


class Log(Table):
    """A source of AIS or navigation. A plain string stands for `{ source = "..." }`."""

    source: str
    clock_offset_s: Offset = 0.0
    """Added to the times that the source gives, to make them UTC."""
    day_first: bool | None = None
    """How to read a date such as 01/02/2024."""
    columns: Quantities = Quantities()
    """The name of each quantity's column. An empty name leaves the quantity out."""
    units: Quantities = Quantities()
    """They overrule what the file says."""

    @field_validator("source")
    @classmethod
    def _located(cls, source: str, info: ValidationInfo) -> str:
        return locate(source, info, LOG_SCHEMES)


def _as_table(value: object) -> object:
    return {"source": str(value)} if isinstance(value, str | Path) else value


Logs = Annotated[tuple[Annotated[Log, BeforeValidator(_as_table)], ...], OneOrMore]


class Position(Table):
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=360)
    heading_deg: Degrees | None = None
    depth_m: float | None = Field(default=None, ge=0, le=11_000)


class Pcm(Table):
    """What raw samples do not say of themselves."""

    rate_hz: int = Field(ge=RATES_HZ[0], le=RATES_HZ[1])
    format: Annotated[PcmFormat, AnyCase] = "s16le"
    channels: int | None = Field(default=None, ge=1, le=MAX_CHANNELS)
    """How many the stream interleaves, if that is more than the platform uses."""


class PlatformConfig(Table):
    id: str = Field(min_length=1, max_length=64)
    audio: Annotated[tuple[str, ...], OneOrMore] = ()
    echoes: RelativePath | None = None
    nav: Logs = ()
    position: Position | None = None
    elements_m: tuple[tuple[Metres, Metres, Metres], ...] = ()
    beams_deg: tuple[Degrees, ...] = Field(default=(), max_length=MAX_CHANNELS)
    beams_relative: bool = True
    channels: Annotated[tuple[Annotated[int, Field(ge=0, lt=MAX_CHANNELS)], ...], OneOrMore] = ()
    sound_speed_m_s: float = Field(default=1500.0, ge=300, le=2000)  # air is allowed, for tests on the bench
    gains: tuple[Annotated[float, Field(ge=-1000, le=1000)], ...] = ()
    """A factor for each element, after `channels`. -1 mends a reversed one, and 0 leaves one out."""
    sensitivity_db: float | None = None
    """The pressure of a sample at full scale, in dB re 1 µPa."""
    mount_deg: Degrees = 0.0
    mount_pitch_deg: Degrees = 0.0
    mount_roll_deg: Degrees = 0.0
    deviation_deg: Annotated[tuple[Annotated[float, Field(ge=-180, le=180)], ...], OneOrMore] = ()
    """A to E of the compass's deviation. Those left out at the end are zero."""
    machines_m: tuple[tuple[Metres, Metres, Metres], ...] = ()
    """Places of the platform's own machines, in the frame of `elements_m`."""
    heading_sd_deg: float = Field(default=2.0, ge=0, le=90)
    variation_deg: float | None = Field(default=None, ge=-180, le=180)
    mmsi: int | None = Field(default=None, ge=1, le=999_999_999)
    clock_offset_s: Offset = 0.0
    start: Start | None = None
    name_pattern: str | None = None
    pcm: Pcm | None = None

    @property
    def width(self) -> int:
        """How many channels of sound the platform uses."""
        return len(self.elements_m or self.beams_deg) or 1

    @property
    def recorded(self) -> bool:
        """Whether its sound lies in finished files."""
        return bool(self.audio) and scheme(self.audio[0]) is None

    @field_validator("id")
    @classmethod
    def _plain(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
            raise ValueError("may hold only the letters A to Z, digits, dots, hyphens and underscores")
        return name

    @field_validator("elements_m")
    @classmethod
    def _few(cls, elements_m: tuple[object, ...]) -> tuple[object, ...]:
        if len(elements_m) > MAX_CHANNELS:
            raise ValueError(
                f"lists {len(elements_m)} elements, and the limit is {MAX_CHANNELS}. "
                "Pick some with `channels`, or give the sonar's own beams"
            )
        return elements_m

    @field_validator("sensitivity_db")
    @classmethod
    def _full_scale(cls, level_db: float | None) -> float | None:
        if level_db is not None and not SENSITIVITIES_DB[0] <= level_db <= SENSITIVITIES_DB[1]:
            raise ValueError(
                f"is {level_db:g}, but must be full scale in dB re 1 µPa, such as a SoundTrap's 176. For a hydrophone "
                "of -165 dB re 1 V/µPa, with 12 dB of gain and full scale at 2 V, it is 165 - 12 + 20 log10(2) = 159"
            )
        return level_db

    @field_validator("audio")
    @classmethod
    def _located(cls, sources: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        located = tuple(locate(source, info, SOUND_SCHEMES) for source in sources)
        if len(located) > 1 and any(map(scheme, located)):
            raise ValueError("a live source must be the platform's only source of sound")
        return located

    @field_validator("name_pattern")
    @classmethod
    def _whole_time(cls, pattern: str | None) -> str | None:
        codes = re.findall("%(.?)", pattern or "")
        if unknown := set(codes) - set("YymbdjHMSfzsX"):
            raise ValueError(f"%{min(unknown)} is not one of %Y %y %m %b %d %j %H %M %S %f %z %s %X")
        dated = {"Y", "y"} & set(codes) and {"d", "j"} & set(codes) and "H" in codes
        if pattern is not None and (len(set(codes)) < len(codes) or not (dated or {"s", "X"} & set(codes))):
            raise ValueError('needs a date and a time, each field once, as in "%d%m%Y-%H%M%S"')
        return pattern

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        kind = scheme(self.audio[0]) if self.audio else None
        if self.nav and self.position:
            raise ValueError("has both `nav` and `position`. Keep `nav` if it moves, `position` if it is moored.")
        if self.elements_m and self.beams_deg:
            raise ValueError("has both `elements_m` and `beams_deg`, but its channels are one or the other")
        if len(self.elements_m) > 1 and len(set(self.elements_m)) < len(self.elements_m):
            raise ValueError("has two elements in the same place in `elements_m`")
        if self.channels and not len(self.channels) == len(set(self.channels)) == self.width:
            raise ValueError(f"`channels` must pick {self.width} different channel(s), one for each element")
        if self.gains and not (len(self.gains) == len(self.elements_m) and any(self.gains)):
            raise ValueError(
                f"`gains` needs a factor for each of the {len(self.elements_m)} elements, not all of them 0"
            )
        if len(self.deviation_deg) > DEVIATION_TERMS:
            raise ValueError("`deviation_deg` takes five numbers at most: A to E, which are no table of headings")
        if self.machines_m and (len(self.elements_m) < 2 or len(self.machines_m) > MAX_MACHINES):
            raise ValueError(f"`machines_m` needs an array in `elements_m`, and takes {MAX_MACHINES} places at most")
        if kind in PCM_SCHEMES:
            if self.pcm is None:
                raise ValueError('raw samples need `pcm = { rate_hz = 48000, format = "s16le" }`')
            sent = self.pcm.channels or self.width
            if (max(self.channels) >= sent) if self.channels else (sent != self.width):
                raise ValueError(f"`pcm.channels` is {sent}, which does not fit `elements_m` and `channels`")
            if self.width * self.pcm.rate_hz > MAX_SAMPLES_HZ:
                raise ValueError(f"has over {MAX_SAMPLES_HZ:,} samples a second in all. Lower `pcm.rate_hz`")
        elif self.pcm:
            raise ValueError("`pcm` is for a socket, standard input or a sound card; files have headers")
        if self.start and kind:
            raise ValueError("`start` is for recorded files; a live source has `clock_offset_s`")
        return self


class Models(Table):
    """ONNX files to use in place of the bundled ones."""

    lofar: RelativePath | None = None
    demon: RelativePath | None = None
    lines: RelativePath | None = None
    echo: RelativePath | None = None
    echo_classes: dict[str, Annotated[Label, AnyCase]] = {}
    """What each class of the echo model is."""


class ServiceSettings(Table):
    data: RelativePath | None = None
    """The folder for history and tokens."""
    record: RelativePath | None = None
    inbox: RelativePath | None = None
    """A folder that is watched for thin-link packets."""
    keep_days: float | None = Field(default=None, gt=0)
    workers: int | None = Field(default=None, ge=1)
    """The most processes in which to listen to platforms."""
    allowed_hosts: Annotated[tuple[str, ...], OneOrMore] = ()
    allowed_origins: Annotated[tuple[str, ...], OneOrMore] = ()
    tls_cert: RelativePath | None = None
    tls_key: RelativePath | None = None


class Sector(Table):
    """Clockwise from one bearing to another, for one platform or for all."""

    platform: str | None = None
    from_deg: Degrees
    to_deg: Degrees
    relative: bool = False
    """The bearings run from the bow, so the sector turns with the platform."""


class AlarmSettings(Table):
    webhook: str | None = Field(default=None, pattern=r"^https?://\S+$")
    underwater_s: float = Field(default=10.0, ge=0)
    dark_s: float = Field(default=30.0, ge=0)
    conflict_s: float = Field(default=20.0, ge=0)
    close_pass_m: float | None = Field(default=None, ge=0, le=20_000)
    """0 turns the alarm off. With none, it is off only for a moored platform, which no ship can hit."""
    close_pass_s: float = Field(default=600.0, ge=0, le=3600)
    """How far ahead it looks."""
    sound_dead_s: float = Field(default=15.0, gt=0)
    feed_dead_s: float = Field(default=400.0, gt=0)
    muted: Annotated[tuple[Sector, ...], OneOrMore] = ()


class LinkSettings(Table):
    """With this table, `listen` makes packets for a thin link in place of a scan each second."""

    packet_bytes: int = Field(default=340, ge=PACKET_BYTES[0], le=PACKET_BYTES[1])
    bytes_per_h: float = Field(default=1100.0, ge=100, le=1e7)
    surfaced_m: float | None = Field(default=None, ge=0)
    """Packets wait while the platform is deeper than this."""


NmeaOutlet = Annotated[str, AfterValidator(partial(outlet, schemes=("udp", "tcp", "listen")))]
CotOutlet = Annotated[str, AfterValidator(partial(outlet, schemes=("udp", "tcp", "listen", "tls", "atak")))]
TargetNumber = Annotated[int, Field(ge=0, le=99_999)]  # beyond that, OpenCPN takes it for another kind of target


class TlsSettings(Table):
    """For the `tls://` addresses of `cot`."""

    cert: RelativePath | None = None
    key: RelativePath | None = None
    password: SecretStr = SecretStr("")
    ca: RelativePath | None = None
    server_name: str | None = Field(default=None, min_length=1)
    """The name in the server's certificate, if that is not the address's host."""


class OutputSettings(Table):
    geojson: bool = False
    tll: Annotated[tuple[NmeaOutlet, ...], OneOrMore] = ()
    tll_numbers: tuple[TargetNumber, TargetNumber] = (50, 99)
    """The first and last. A radar numbers its own targets from the bottom, and the standard ends at 99."""
    cot: Annotated[tuple[CotOutlet, ...], OneOrMore] = ()
    tls: TlsSettings = TlsSettings()

    @field_validator("tll_numbers")
    @classmethod
    def _ascending(cls, numbers: tuple[int, int]) -> tuple[int, int]:
        if numbers[0] > numbers[1]:
            raise ValueError("needs the lower number first, as in [50, 99]")
        return numbers


class Config(Table):
    ais: Logs = ()
    platforms: Annotated[tuple[PlatformConfig, ...], OneOrMore] = Field(default=(), alias="platform")
    profile: Annotated[Profile, AnyCase] = "field"
    device: Annotated[Literal["auto", "cuda", "cpu"], AnyCase] = "auto"
    models: Models = Models()
    library: RelativePath | None = None
    """The file of known craft."""
    coastline: RelativePath | None = None
    """GeoJSON or a shapefile, for the console's plan."""
    ais_keep_h: float = Field(default=24.0, gt=0, le=24 * 366)
    service: ServiceSettings = ServiceSettings()
    alarms: AlarmSettings = AlarmSettings()
    link: LinkSettings | None = None
    outputs: OutputSettings = OutputSettings()

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        names = Counter(f'the id "{platform.id}"' for platform in self.platforms)
        names.update(f'"{log.source}" as `nav`' for p in self.platforms for log in p.nav if scheme(log.source))
        names.update(f'"{s}" as `audio`' for p in self.platforms for s in p.audio if scheme(s) in ("udp", "stdin"))
        for name, count in names.items():
            if count > 1:
                raise ValueError(f"two platforms have {name}")
        return self
