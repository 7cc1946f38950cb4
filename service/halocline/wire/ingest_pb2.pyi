# mypy: disable-error-code="type-arg"
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Frame(_message.Message):
    __slots__ = ("events", "acknowledge")
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    ACKNOWLEDGE_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[Event]
    acknowledge: bool
    def __init__(self, events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., acknowledge: _Optional[bool] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("time", "source", "received", "serial", "platform", "audio", "beams", "pose", "nmea", "vessel_report", "vessel_details", "ais_heard", "gap", "fault", "scan", "tick", "echo", "packet", "recall")
    TIME_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_FIELD_NUMBER: _ClassVar[int]
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    BEAMS_FIELD_NUMBER: _ClassVar[int]
    POSE_FIELD_NUMBER: _ClassVar[int]
    NMEA_FIELD_NUMBER: _ClassVar[int]
    VESSEL_REPORT_FIELD_NUMBER: _ClassVar[int]
    VESSEL_DETAILS_FIELD_NUMBER: _ClassVar[int]
    AIS_HEARD_FIELD_NUMBER: _ClassVar[int]
    GAP_FIELD_NUMBER: _ClassVar[int]
    FAULT_FIELD_NUMBER: _ClassVar[int]
    SCAN_FIELD_NUMBER: _ClassVar[int]
    TICK_FIELD_NUMBER: _ClassVar[int]
    ECHO_FIELD_NUMBER: _ClassVar[int]
    PACKET_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    time: float
    source: str
    received: float
    serial: int
    platform: Platform
    audio: Audio
    beams: Beams
    pose: Pose
    nmea: Nmea
    vessel_report: VesselReport
    vessel_details: VesselDetails
    ais_heard: AisHeard
    gap: Gap
    fault: Fault
    scan: Scan
    tick: Tick
    echo: Echo
    packet: Packet
    recall: Recall
    def __init__(self, time: _Optional[float] = ..., source: _Optional[str] = ..., received: _Optional[float] = ..., serial: _Optional[int] = ..., platform: _Optional[_Union[Platform, _Mapping]] = ..., audio: _Optional[_Union[Audio, _Mapping]] = ..., beams: _Optional[_Union[Beams, _Mapping]] = ..., pose: _Optional[_Union[Pose, _Mapping]] = ..., nmea: _Optional[_Union[Nmea, _Mapping]] = ..., vessel_report: _Optional[_Union[VesselReport, _Mapping]] = ..., vessel_details: _Optional[_Union[VesselDetails, _Mapping]] = ..., ais_heard: _Optional[_Union[AisHeard, _Mapping]] = ..., gap: _Optional[_Union[Gap, _Mapping]] = ..., fault: _Optional[_Union[Fault, _Mapping]] = ..., scan: _Optional[_Union[Scan, _Mapping]] = ..., tick: _Optional[_Union[Tick, _Mapping]] = ..., echo: _Optional[_Union[Echo, _Mapping]] = ..., packet: _Optional[_Union[Packet, _Mapping]] = ..., recall: _Optional[_Union[Recall, _Mapping]] = ...) -> None: ...

class Platform(_message.Message):
    __slots__ = ("platform", "elements_m", "sound_speed_m_s", "mount_deg", "heading_sd_deg", "mmsi", "mount_pitch_deg", "mount_roll_deg", "gains", "deviation_deg", "machines_m", "sensitivity_db")
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    ELEMENTS_M_FIELD_NUMBER: _ClassVar[int]
    SOUND_SPEED_M_S_FIELD_NUMBER: _ClassVar[int]
    MOUNT_DEG_FIELD_NUMBER: _ClassVar[int]
    HEADING_SD_DEG_FIELD_NUMBER: _ClassVar[int]
    MMSI_FIELD_NUMBER: _ClassVar[int]
    MOUNT_PITCH_DEG_FIELD_NUMBER: _ClassVar[int]
    MOUNT_ROLL_DEG_FIELD_NUMBER: _ClassVar[int]
    GAINS_FIELD_NUMBER: _ClassVar[int]
    DEVIATION_DEG_FIELD_NUMBER: _ClassVar[int]
    MACHINES_M_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITY_DB_FIELD_NUMBER: _ClassVar[int]
    platform: str
    elements_m: _containers.RepeatedCompositeFieldContainer[Element]
    sound_speed_m_s: float
    mount_deg: float
    heading_sd_deg: float
    mmsi: int
    mount_pitch_deg: float
    mount_roll_deg: float
    gains: _containers.RepeatedScalarFieldContainer[float]
    deviation_deg: _containers.RepeatedScalarFieldContainer[float]
    machines_m: _containers.RepeatedCompositeFieldContainer[Element]
    sensitivity_db: float
    def __init__(self, platform: _Optional[str] = ..., elements_m: _Optional[_Iterable[_Union[Element, _Mapping]]] = ..., sound_speed_m_s: _Optional[float] = ..., mount_deg: _Optional[float] = ..., heading_sd_deg: _Optional[float] = ..., mmsi: _Optional[int] = ..., mount_pitch_deg: _Optional[float] = ..., mount_roll_deg: _Optional[float] = ..., gains: _Optional[_Iterable[float]] = ..., deviation_deg: _Optional[_Iterable[float]] = ..., machines_m: _Optional[_Iterable[_Union[Element, _Mapping]]] = ..., sensitivity_db: _Optional[float] = ...) -> None: ...

class Element(_message.Message):
    __slots__ = ("forward", "starboard", "down")
    FORWARD_FIELD_NUMBER: _ClassVar[int]
    STARBOARD_FIELD_NUMBER: _ClassVar[int]
    DOWN_FIELD_NUMBER: _ClassVar[int]
    forward: float
    starboard: float
    down: float
    def __init__(self, forward: _Optional[float] = ..., starboard: _Optional[float] = ..., down: _Optional[float] = ...) -> None: ...

class Samples(_message.Message):
    __slots__ = ("channels", "encoding", "data")
    class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FLOAT32: _ClassVar[Samples.Encoding]
        INT16: _ClassVar[Samples.Encoding]
        INT32: _ClassVar[Samples.Encoding]
    FLOAT32: Samples.Encoding
    INT16: Samples.Encoding
    INT32: Samples.Encoding
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    channels: int
    encoding: Samples.Encoding
    data: bytes
    def __init__(self, channels: _Optional[int] = ..., encoding: _Optional[_Union[Samples.Encoding, str]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Audio(_message.Message):
    __slots__ = ("platform", "rate_hz", "samples", "sensitivity_db")
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    RATE_HZ_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITY_DB_FIELD_NUMBER: _ClassVar[int]
    platform: str
    rate_hz: float
    samples: Samples
    sensitivity_db: float
    def __init__(self, platform: _Optional[str] = ..., rate_hz: _Optional[float] = ..., samples: _Optional[_Union[Samples, _Mapping]] = ..., sensitivity_db: _Optional[float] = ...) -> None: ...

class Beams(_message.Message):
    __slots__ = ("platform", "rate_hz", "samples", "bearings_deg", "relative", "tracks", "ranges_m", "sensitivity_db")
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    RATE_HZ_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    BEARINGS_DEG_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_FIELD_NUMBER: _ClassVar[int]
    TRACKS_FIELD_NUMBER: _ClassVar[int]
    RANGES_M_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITY_DB_FIELD_NUMBER: _ClassVar[int]
    platform: str
    rate_hz: float
    samples: Samples
    bearings_deg: _containers.RepeatedScalarFieldContainer[float]
    relative: bool
    tracks: _containers.RepeatedScalarFieldContainer[str]
    ranges_m: _containers.RepeatedScalarFieldContainer[float]
    sensitivity_db: float
    def __init__(self, platform: _Optional[str] = ..., rate_hz: _Optional[float] = ..., samples: _Optional[_Union[Samples, _Mapping]] = ..., bearings_deg: _Optional[_Iterable[float]] = ..., relative: _Optional[bool] = ..., tracks: _Optional[_Iterable[str]] = ..., ranges_m: _Optional[_Iterable[float]] = ..., sensitivity_db: _Optional[float] = ...) -> None: ...

class Echo(_message.Message):
    __slots__ = ("platform", "rate_hz", "samples", "bearing_deg", "range_m", "relative", "bearing_sd_deg", "ping")
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    RATE_HZ_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    BEARING_DEG_FIELD_NUMBER: _ClassVar[int]
    RANGE_M_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_FIELD_NUMBER: _ClassVar[int]
    BEARING_SD_DEG_FIELD_NUMBER: _ClassVar[int]
    PING_FIELD_NUMBER: _ClassVar[int]
    platform: str
    rate_hz: float
    samples: Samples
    bearing_deg: float
    range_m: float
    relative: bool
    bearing_sd_deg: float
    ping: Samples
    def __init__(self, platform: _Optional[str] = ..., rate_hz: _Optional[float] = ..., samples: _Optional[_Union[Samples, _Mapping]] = ..., bearing_deg: _Optional[float] = ..., range_m: _Optional[float] = ..., relative: _Optional[bool] = ..., bearing_sd_deg: _Optional[float] = ..., ping: _Optional[_Union[Samples, _Mapping]] = ...) -> None: ...

class Pose(_message.Message):
    __slots__ = ("platform", "lat", "lon", "heading_deg", "pitch_deg", "roll_deg", "depth_m", "moored", "dead_reckoned", "position_sd_m")
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    LAT_FIELD_NUMBER: _ClassVar[int]
    LON_FIELD_NUMBER: _ClassVar[int]
    HEADING_DEG_FIELD_NUMBER: _ClassVar[int]
    PITCH_DEG_FIELD_NUMBER: _ClassVar[int]
    ROLL_DEG_FIELD_NUMBER: _ClassVar[int]
    DEPTH_M_FIELD_NUMBER: _ClassVar[int]
    MOORED_FIELD_NUMBER: _ClassVar[int]
    DEAD_RECKONED_FIELD_NUMBER: _ClassVar[int]
    POSITION_SD_M_FIELD_NUMBER: _ClassVar[int]
    platform: str
    lat: float
    lon: float
    heading_deg: float
    pitch_deg: float
    roll_deg: float
    depth_m: float
    moored: bool
    dead_reckoned: bool
    position_sd_m: float
    def __init__(self, platform: _Optional[str] = ..., lat: _Optional[float] = ..., lon: _Optional[float] = ..., heading_deg: _Optional[float] = ..., pitch_deg: _Optional[float] = ..., roll_deg: _Optional[float] = ..., depth_m: _Optional[float] = ..., moored: _Optional[bool] = ..., dead_reckoned: _Optional[bool] = ..., position_sd_m: _Optional[float] = ...) -> None: ...

class Nmea(_message.Message):
    __slots__ = ("lines", "platform")
    LINES_FIELD_NUMBER: _ClassVar[int]
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    lines: bytes
    platform: str
    def __init__(self, lines: _Optional[bytes] = ..., platform: _Optional[str] = ...) -> None: ...

class Packet(_message.Message):
    __slots__ = ("data", "name")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    name: str
    def __init__(self, data: _Optional[bytes] = ..., name: _Optional[str] = ...) -> None: ...

class VesselReport(_message.Message):
    __slots__ = ("mmsi", "lat", "lon", "sog_kn", "cog_deg", "class_b", "coarse")
    MMSI_FIELD_NUMBER: _ClassVar[int]
    LAT_FIELD_NUMBER: _ClassVar[int]
    LON_FIELD_NUMBER: _ClassVar[int]
    SOG_KN_FIELD_NUMBER: _ClassVar[int]
    COG_DEG_FIELD_NUMBER: _ClassVar[int]
    CLASS_B_FIELD_NUMBER: _ClassVar[int]
    COARSE_FIELD_NUMBER: _ClassVar[int]
    mmsi: int
    lat: float
    lon: float
    sog_kn: float
    cog_deg: float
    class_b: bool
    coarse: bool
    def __init__(self, mmsi: _Optional[int] = ..., lat: _Optional[float] = ..., lon: _Optional[float] = ..., sog_kn: _Optional[float] = ..., cog_deg: _Optional[float] = ..., class_b: _Optional[bool] = ..., coarse: _Optional[bool] = ...) -> None: ...

class VesselDetails(_message.Message):
    __slots__ = ("mmsi", "name", "ship_type", "length_m")
    MMSI_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHIP_TYPE_FIELD_NUMBER: _ClassVar[int]
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    mmsi: int
    name: str
    ship_type: int
    length_m: float
    def __init__(self, mmsi: _Optional[int] = ..., name: _Optional[str] = ..., ship_type: _Optional[int] = ..., length_m: _Optional[float] = ...) -> None: ...

class AisHeard(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Gap(_message.Message):
    __slots__ = ("platform", "duration_s")
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    platform: str
    duration_s: float
    def __init__(self, platform: _Optional[str] = ..., duration_s: _Optional[float] = ...) -> None: ...

class Fault(_message.Message):
    __slots__ = ("reason", "message", "platform", "repeats")
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    reason: str
    message: str
    platform: str
    repeats: int
    def __init__(self, reason: _Optional[str] = ..., message: _Optional[str] = ..., platform: _Optional[str] = ..., repeats: _Optional[int] = ...) -> None: ...

class Scan(_message.Message):
    __slots__ = ("platform", "observations", "lat", "lon", "position_sd_m", "heading_deg", "relative", "resolution_deg", "mmsi", "noise", "heading_sd_deg", "moored", "calibrated")
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    LAT_FIELD_NUMBER: _ClassVar[int]
    LON_FIELD_NUMBER: _ClassVar[int]
    POSITION_SD_M_FIELD_NUMBER: _ClassVar[int]
    HEADING_DEG_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_DEG_FIELD_NUMBER: _ClassVar[int]
    MMSI_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    HEADING_SD_DEG_FIELD_NUMBER: _ClassVar[int]
    MOORED_FIELD_NUMBER: _ClassVar[int]
    CALIBRATED_FIELD_NUMBER: _ClassVar[int]
    platform: str
    observations: _containers.RepeatedCompositeFieldContainer[Observation]
    lat: float
    lon: float
    position_sd_m: float
    heading_deg: float
    relative: bool
    resolution_deg: float
    mmsi: int
    noise: _containers.RepeatedCompositeFieldContainer[NoiseSource]
    heading_sd_deg: float
    moored: bool
    calibrated: bool
    def __init__(self, platform: _Optional[str] = ..., observations: _Optional[_Iterable[_Union[Observation, _Mapping]]] = ..., lat: _Optional[float] = ..., lon: _Optional[float] = ..., position_sd_m: _Optional[float] = ..., heading_deg: _Optional[float] = ..., relative: _Optional[bool] = ..., resolution_deg: _Optional[float] = ..., mmsi: _Optional[int] = ..., noise: _Optional[_Iterable[_Union[NoiseSource, _Mapping]]] = ..., heading_sd_deg: _Optional[float] = ..., moored: _Optional[bool] = ..., calibrated: _Optional[bool] = ...) -> None: ...

class NoiseSource(_message.Message):
    __slots__ = ("kind", "bearing_deg", "width_deg", "level_db", "range_m")
    KIND_FIELD_NUMBER: _ClassVar[int]
    BEARING_DEG_FIELD_NUMBER: _ClassVar[int]
    WIDTH_DEG_FIELD_NUMBER: _ClassVar[int]
    LEVEL_DB_FIELD_NUMBER: _ClassVar[int]
    RANGE_M_FIELD_NUMBER: _ClassVar[int]
    kind: str
    bearing_deg: float
    width_deg: float
    level_db: float
    range_m: float
    def __init__(self, kind: _Optional[str] = ..., bearing_deg: _Optional[float] = ..., width_deg: _Optional[float] = ..., level_db: _Optional[float] = ..., range_m: _Optional[float] = ...) -> None: ...

class Observation(_message.Message):
    __slots__ = ("track", "masses", "bearing_deg", "bearing_sd_deg", "mirror_deg", "range_m", "range_sd_m", "level_db", "received_db", "snr_db", "coasting", "shaft_hz", "blades", "tonals_hz", "elevation_deg", "frequency_hz", "lobes_deg", "lines", "spectrum", "known_as", "geometry")
    class MassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Mass
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Mass, _Mapping]] = ...) -> None: ...
    TRACK_FIELD_NUMBER: _ClassVar[int]
    MASSES_FIELD_NUMBER: _ClassVar[int]
    BEARING_DEG_FIELD_NUMBER: _ClassVar[int]
    BEARING_SD_DEG_FIELD_NUMBER: _ClassVar[int]
    MIRROR_DEG_FIELD_NUMBER: _ClassVar[int]
    RANGE_M_FIELD_NUMBER: _ClassVar[int]
    RANGE_SD_M_FIELD_NUMBER: _ClassVar[int]
    LEVEL_DB_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_DB_FIELD_NUMBER: _ClassVar[int]
    SNR_DB_FIELD_NUMBER: _ClassVar[int]
    COASTING_FIELD_NUMBER: _ClassVar[int]
    SHAFT_HZ_FIELD_NUMBER: _ClassVar[int]
    BLADES_FIELD_NUMBER: _ClassVar[int]
    TONALS_HZ_FIELD_NUMBER: _ClassVar[int]
    ELEVATION_DEG_FIELD_NUMBER: _ClassVar[int]
    FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    LOBES_DEG_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    SPECTRUM_FIELD_NUMBER: _ClassVar[int]
    KNOWN_AS_FIELD_NUMBER: _ClassVar[int]
    GEOMETRY_FIELD_NUMBER: _ClassVar[int]
    track: str
    masses: _containers.MessageMap[str, Mass]
    bearing_deg: float
    bearing_sd_deg: float
    mirror_deg: float
    range_m: float
    range_sd_m: float
    level_db: float
    received_db: float
    snr_db: float
    coasting: bool
    shaft_hz: float
    blades: int
    tonals_hz: _containers.RepeatedScalarFieldContainer[float]
    elevation_deg: float
    frequency_hz: float
    lobes_deg: _containers.RepeatedScalarFieldContainer[float]
    lines: _containers.RepeatedCompositeFieldContainer[Line]
    spectrum: LineSpectrum
    known_as: str
    geometry: Geometry
    def __init__(self, track: _Optional[str] = ..., masses: _Optional[_Mapping[str, Mass]] = ..., bearing_deg: _Optional[float] = ..., bearing_sd_deg: _Optional[float] = ..., mirror_deg: _Optional[float] = ..., range_m: _Optional[float] = ..., range_sd_m: _Optional[float] = ..., level_db: _Optional[float] = ..., received_db: _Optional[float] = ..., snr_db: _Optional[float] = ..., coasting: _Optional[bool] = ..., shaft_hz: _Optional[float] = ..., blades: _Optional[int] = ..., tonals_hz: _Optional[_Iterable[float]] = ..., elevation_deg: _Optional[float] = ..., frequency_hz: _Optional[float] = ..., lobes_deg: _Optional[_Iterable[float]] = ..., lines: _Optional[_Iterable[_Union[Line, _Mapping]]] = ..., spectrum: _Optional[_Union[LineSpectrum, _Mapping]] = ..., known_as: _Optional[str] = ..., geometry: _Optional[_Union[Geometry, _Mapping]] = ...) -> None: ...

class Geometry(_message.Message):
    __slots__ = ("range_m", "range_sd_m", "depth_m", "speed_kn", "cpa_m", "cpa_time")
    RANGE_M_FIELD_NUMBER: _ClassVar[int]
    RANGE_SD_M_FIELD_NUMBER: _ClassVar[int]
    DEPTH_M_FIELD_NUMBER: _ClassVar[int]
    SPEED_KN_FIELD_NUMBER: _ClassVar[int]
    CPA_M_FIELD_NUMBER: _ClassVar[int]
    CPA_TIME_FIELD_NUMBER: _ClassVar[int]
    range_m: float
    range_sd_m: float
    depth_m: float
    speed_kn: float
    cpa_m: float
    cpa_time: float
    def __init__(self, range_m: _Optional[float] = ..., range_sd_m: _Optional[float] = ..., depth_m: _Optional[float] = ..., speed_kn: _Optional[float] = ..., cpa_m: _Optional[float] = ..., cpa_time: _Optional[float] = ...) -> None: ...

class LineSpectrum(_message.Message):
    __slots__ = ("band_hz", "peaks_hz", "levels_db", "errors_hz")
    BAND_HZ_FIELD_NUMBER: _ClassVar[int]
    PEAKS_HZ_FIELD_NUMBER: _ClassVar[int]
    LEVELS_DB_FIELD_NUMBER: _ClassVar[int]
    ERRORS_HZ_FIELD_NUMBER: _ClassVar[int]
    band_hz: float
    peaks_hz: _containers.RepeatedScalarFieldContainer[float]
    levels_db: _containers.RepeatedScalarFieldContainer[float]
    errors_hz: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, band_hz: _Optional[float] = ..., peaks_hz: _Optional[_Iterable[float]] = ..., levels_db: _Optional[_Iterable[float]] = ..., errors_hz: _Optional[_Iterable[float]] = ...) -> None: ...

class Line(_message.Message):
    __slots__ = ("frequency_hz", "level_db", "wander_hz", "age_s")
    FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    LEVEL_DB_FIELD_NUMBER: _ClassVar[int]
    WANDER_HZ_FIELD_NUMBER: _ClassVar[int]
    AGE_S_FIELD_NUMBER: _ClassVar[int]
    frequency_hz: float
    level_db: float
    wander_hz: float
    age_s: int
    def __init__(self, frequency_hz: _Optional[float] = ..., level_db: _Optional[float] = ..., wander_hz: _Optional[float] = ..., age_s: _Optional[int] = ...) -> None: ...

class Mass(_message.Message):
    __slots__ = ("surface", "underwater", "uncertain")
    SURFACE_FIELD_NUMBER: _ClassVar[int]
    UNDERWATER_FIELD_NUMBER: _ClassVar[int]
    UNCERTAIN_FIELD_NUMBER: _ClassVar[int]
    surface: float
    underwater: float
    uncertain: float
    def __init__(self, surface: _Optional[float] = ..., underwater: _Optional[float] = ..., uncertain: _Optional[float] = ...) -> None: ...

class Tick(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Recall(_message.Message):
    __slots__ = ("events", "platform", "ids", "learnt")
    class IdsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    LEARNT_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[Event]
    platform: str
    ids: _containers.ScalarMap[str, str]
    learnt: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., platform: _Optional[str] = ..., ids: _Optional[_Mapping[str, str]] = ..., learnt: _Optional[_Iterable[float]] = ...) -> None: ...
