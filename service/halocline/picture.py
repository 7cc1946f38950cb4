"""What users get: the same from `/contacts`, `/stream` and a replay."""

from datetime import UTC, datetime
from typing import Literal, NotRequired

from pydantic_core import to_json
from typing_extensions import TypedDict

Label = Literal["surface", "underwater", "uncertain"]
Profile = Literal["field", "paper"]
RangeBy = Literal["echo", "sonar", "fix", "ais", "motion", "reflection", "doppler"]
LevelReference = Literal["1 uPa", "full scale"]

LABELS: tuple[Label, Label, Label] = ("surface", "underwater", "uncertain")


class Belief(TypedDict):
    surface: float
    underwater: float
    uncertain: float


class VesselName(TypedDict):
    mmsi: int
    name: str | None


class Annotation(TypedDict):
    """What an operator has said of a contact."""

    label: Label | None
    note: str
    known: bool
    time: str


class Position(TypedDict):
    """Where a contact is, and the ellipse that holds it 95 times in 100."""

    lat: float
    lon: float
    major_m: float
    minor_m: float
    """Half of each axis."""
    major_deg: float
    """The true bearing of the major axis, in [0, 180)."""
    platforms: list[str]
    """Those whose measurements made it."""


class Origin(TypedDict):
    """Of a contact that came by thin link: when it was first held, and where the platform was at its `time`."""

    first_time: str
    lat: float | None
    lon: float | None


class Motion(TypedDict):
    """Where a contact is and where it is going. Each is None until the data supports it."""

    range_m: float | None
    range_sd_m: float | None
    range_by: RangeBy | None
    """What settled the range: an echo, a sonar's own track, a cross-fix, the named vessel's AIS, motion analysis, the
    sound's reflection in the surface, or the Doppler curve of a pass."""
    course_deg: float | None
    speed_kn: float | None
    """Both over the ground."""
    cpa_m: float | None
    cpa_time: str | None
    """The closest approach, if contact and platform both hold their course and speed. It may be past."""
    depth_m: float | None


NO_MOTION = Motion(
    range_m=None,
    range_sd_m=None,
    range_by=None,
    course_deg=None,
    speed_kn=None,
    cpa_m=None,
    cpa_time=None,
    depth_m=None,
)


class Contact(Motion):
    id: str
    platform: str
    time: str
    stale: bool
    bearing_deg: float | None
    bearing_sd_deg: float | None
    bearing_rate_deg_s: float | None
    """Of the true bearing over the last 30 s, clockwise. None until true bearings have been measured for 15 s."""
    bearing_relative: bool
    mirror_deg: float | None
    lobes_deg: list[float]
    """Other bearings that fit, the likeliest first, while it has only lines that are too high for its array."""
    position: Position | None
    label: Label
    belief: Belief
    conflict: float
    vessel: VesselName | None
    dark: bool
    reason: str
    snr_db: float | None
    """Its continuum over the sea's noise. Where that is unknown, its strongest tone over the noise in 1 Hz."""
    level_db: float | None
    """The broadband level in its beam, noise included."""
    level_re: LevelReference
    shaft_hz: float | None
    blades: int | None
    tonals_hz: list[float]
    known_as: str | None
    """The craft of the library that it sounds like."""
    same_as: NotRequired[list[str]]
    """Other platforms' contacts of the same target. They all have one position, label and belief."""
    operator: NotRequired[Annotation]
    packet: NotRequired[Origin]


class Noise(TypedDict):
    """Sound that has a direction but is no contact."""

    platform: str
    kind: str
    """`own` for the platform's machinery, and `sector` for a wide source such as shrimp, surf or a far lane."""
    bearing_deg: float
    """Of its middle."""
    bearing_relative: bool
    width_deg: float
    level_db: float | None
    """Over the rest of the noise, at one element."""
    range_m: float | None
    """Of own noise, from the centre of the array."""


class Picture(TypedDict):
    type: Literal["picture"]
    time: str | None
    sequence: int
    contacts: list[Contact]
    noise: list[Noise]


def bearings_deg(contact: Contact) -> list[float]:
    """Every bearing that fits, `bearing_deg` first."""
    return [each for each in (contact["bearing_deg"], contact["mirror_deg"], *contact["lobes_deg"]) if each is not None]


def stamp(time: float) -> str:
    """ISO 8601 in UTC, with milliseconds only when there are any."""
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")[:-6].removesuffix(".000") + "Z"


def serialise(message: object) -> bytes:
    """JSON for every interface. A number that is not finite becomes null."""
    return to_json(message, inf_nan_mode="null")
