"""What a sender may say: the limits of the wire format, and the range of each field."""

import re
from typing import Any

from halocline.config import (
    DEVIATION_TERMS,
    MAX_CHANNELS,
    MAX_MACHINES,
    MAX_SAMPLES_HZ,
    RATES_HZ,
    SENSITIVITIES_DB,
)
from halocline.errors import InputError
from halocline.events import (
    MAX_LINES,
    MAX_LOBES,
    MAX_PEAKS,
    Audio,
    Beams,
    Echo,
    Event,
    LineSpectrum,
    Platform,
    Pose,
    Scan,
    Sound,
)

MAX_FRAME_BYTES = 16 << 20  # a second of eight float channels at 384 kHz fits
MAX_FRAME_EVENTS = 10_000
MAX_FRAME_FIELDS = 400_000  # at any depth. Each can take some hundred bytes once it is read
MAX_SOUND_S = 120.0  # of one event, which the engine cannot interrupt
LARGE_ARRAY = 16  # elements. An event with more holds at most
MAX_LARGE_SOUND_S = 10.0
MAX_OBSERVATIONS = 1024
MAX_TEXT = 1000
PLATFORM_ID = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
CRAFT_NAME = r"(?!\s)[^\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]{1,64}(?<!\s)"

_TURN = (-360.0, 720.0)  # senders count from -180 or from 0
_RANGES: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("time", "cpa_time"), (0.0, 7_258_118_400.0)),  # to 2200: milliseconds sent for seconds fall beyond
    "rate_hz": RATES_HZ,
    "sensitivity_db": SENSITIVITIES_DB,
    "sound_speed_m_s": (300.0, 2000.0),  # arrays are tried in air, too
    "elements_m": (-10_000.0, 10_000.0),
    "machines_m": (-10_000.0, 10_000.0),
    "lat": (-90.0, 90.0),
    "lon": (-180.0, 180.0),
    "depth_m": (-1000.0, 12_000.0),
    "pitch_deg": (-180.0, 180.0),
    "mmsi": (0, 2**30),
    **dict.fromkeys(("sog_kn", "speed_kn"), (0.0, 1100.0)),
    "length_m": (0.0, 2000.0),
    "duration_s": (0.0, 1e10),
    **dict.fromkeys(("level_db", "levels_db", "received_db", "snr_db"), (-1000.0, 1000.0)),
    **dict.fromkeys(("band_hz", "peaks_hz"), (1.0, 384_000.0)),
    "errors_hz": (0.0, 384_000.0),
    "masses": (0.0, 1.000001),
    "serial": (0, 2**53),
    "elevation_deg": (-90.0, 90.0),
    "gains": (-1000.0, 1000.0),
    "deviation_deg": (-180.0, 180.0),
    "blades": (0, 100),
    **dict.fromkeys(("mount_deg", "mount_pitch_deg", "mount_roll_deg", "roll_deg", "heading_deg", "cog_deg"), _TURN),
    **dict.fromkeys(("bearing_deg", "bearings_deg", "mirror_deg", "lobes_deg"), _TURN),
    **dict.fromkeys(("heading_sd_deg", "bearing_sd_deg", "resolution_deg", "width_deg"), (0.0, 360.0)),
    **dict.fromkeys(("range_m", "range_sd_m", "ranges_m", "position_sd_m", "cpa_m"), (0.0, 2e7)),
    **dict.fromkeys(("shaft_hz", "tonals_hz", "frequency_hz", "wander_hz"), (0.0, 384_000.0)),
}
_COUNTS = {
    "observations": MAX_OBSERVATIONS,
    "tonals_hz": 64,
    "lobes_deg": MAX_LOBES,
    "lines": MAX_LINES,
    **dict.fromkeys(("peaks_hz", "levels_db", "errors_hz"), MAX_PEAKS),
    "masses": 8,
    "noise": 64,
    "deviation_deg": DEVIATION_TERMS,
    "machines_m": MAX_MACHINES,
}
_NAMES = {
    "platform": (re.compile(PLATFORM_ID), "up to 64 letters, digits, '_', '.' and '-'"),
    "known_as": (re.compile(CRAFT_NAME), "up to 64 characters on one line, with no space at either end"),
    "kind": (re.compile("own|sector"), "own or sector"),
    "reason": (re.compile(r"[a-z0-9_]{1,64}"), "a name in snake case"),
}
_MASS_TOLERANCE = 0.01  # masses rounded to three decimals pass


def check_count(name: str, count: int) -> None:
    limit = _COUNTS.get(name, MAX_CHANNELS)
    if count > limit:
        raise InputError(f"`{name}` has {count} entries, and the limit is {limit}.")


def check_field(name: str, value: Any) -> None:
    """Raises unless the value, or each value inside it, is one that the field can have."""
    if isinstance(value, tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            check_field(name, part)
    elif name in _RANGES:
        low, high = _RANGES[name]
        if value is not None and not low <= value <= high:
            raise InputError(f"`{name}` is {value:g}, but must lie between {low:.10g} and {high:.10g}.")
    elif name in _NAMES:
        pattern, wanted = _NAMES[name]
        if not pattern.fullmatch(value):
            raise InputError(f"`{name}` is {value[:70]!r}, but must be {wanted}.")
    elif isinstance(value, str) and len(value) > MAX_TEXT:
        raise InputError(f"`{name}` has {len(value)} characters, and the limit is {MAX_TEXT}.")


def check_event(event: Event) -> None:
    """Raises unless the fields agree with each other."""
    if isinstance(event, Sound):
        _check_sound(event)
    if isinstance(event, Platform) and event.gains:
        _check_gains(event)
    if isinstance(event, Echo) and any(each is not None and each.shape[1] > 1 for each in (event.samples, event.ping)):
        raise InputError("An echo and its ping have one channel each.")
    if isinstance(event, Pose | Scan) and (event.lat is None) != (event.lon is None):
        raise InputError("Give both `lat` and `lon`, or neither.")
    if isinstance(event, Scan):
        _check_distinct([observation.track for observation in event.observations])
        for observation in event.observations:
            if observation.lobes_deg and observation.bearing_deg is None:
                raise InputError(f"Track {observation.track!r} has `lobes_deg`. Give the likeliest as `bearing_deg`.")
            if observation.spectrum:
                _check_spectrum(observation.spectrum)
            for source, mass in observation.masses.items():
                check_field("source", source)
                if abs(sum(mass) - 1) > _MASS_TOLERANCE:
                    raise InputError(f"The {source!r} mass of track {observation.track!r} must sum to 1, not {mass}.")


def _check_spectrum(spectrum: LineSpectrum) -> None:
    if not len(spectrum.peaks_hz) == len(spectrum.levels_db) == len(spectrum.errors_hz):
        raise InputError("A `spectrum` needs one entry in `levels_db` and in `errors_hz` for each of its `peaks_hz`.")


def _check_gains(platform: Platform) -> None:
    if len(platform.gains) != len(platform.elements_m):
        raise InputError(f"It has {len(platform.elements_m)} elements, but {len(platform.gains)} entries in `gains`.")
    if not any(platform.gains):
        raise InputError("Its `gains` are all 0, which leaves every channel out.")


def _check_sound(sound: Sound) -> None:
    channels = sound.samples.shape[1]
    if channels > MAX_CHANNELS:
        raise InputError(f"It has {channels} channels, and the limit is {MAX_CHANNELS}.")
    if channels * sound.rate_hz > MAX_SAMPLES_HZ:
        raise InputError(
            f"It has {channels} channels at {sound.rate_hz:g} Hz, and the limit is {MAX_SAMPLES_HZ:,} samples a second "
            "in all. Lower the rate."
        )
    seconds = len(sound.samples) / sound.rate_hz
    most_s = MAX_LARGE_SOUND_S if isinstance(sound, Audio) and channels > LARGE_ARRAY else MAX_SOUND_S
    if seconds > most_s:
        raise InputError(f"It holds {seconds:.0f} s of sound, and the limit is {most_s:.0f} s. Send it in parts.")
    if isinstance(sound, Beams):
        for name in ("bearings_deg", "tracks", "ranges_m"):
            count = len(getattr(sound, name))
            if count not in (0, channels):
                raise InputError(f"It has {channels} channels, but {count} entries in `{name}`.")
        _check_distinct(list(sound.tracks))


def _check_distinct(tracks: list[str]) -> None:
    if len(set(tracks)) < len(tracks):
        raise InputError("Two of its tracks have the same name.")
