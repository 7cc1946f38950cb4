"""Packets for a link of a few hundred bytes.

A packet starts with a big-endian CRC-16/CCITT-FALSE. The rest is bits, most significant first. Trailing zero bytes are
omitted, are outside the CRC, and may be added as padding. The header is the format (4 bits), the platform's id and, in
a format with further sources, their count less one (6 bits) and their names. A name is its length less one (6 bits),
and then 7-bit ASCII.

Each summary is a 1 bit, and then the fields of `_layout` in order. An `optional` field starts with a "known" bit. If a
field has `near_bits` and the previous summary had that field, one more bit selects the short form: the difference of
the codes, plus half of the range of those bits. With 0 bits that means "unchanged".

Format 1 holds the masses of the usual evidence sources. Format 2 adds the names of further ones to the header, format 3
adds lobes to each summary, and format 4 adds both. Formats 5 to 8 are those with the contact's motion as well.
A packet has the lowest format that holds it.
"""

import math
import re
from binascii import crc_hqx
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from bitarray import bitarray
from bitarray.util import ba2int, int2ba

from halocline.config import PACKET_BYTES
from halocline.errors import InputError
from halocline.events import MAX_LOBES
from halocline.wire.checks import PLATFORM_ID

VERSION = 8
USUAL_SOURCES = ("lofar", "demon", "echo")  # part of format 1, so this never changes
TAGS = 16
LONGEST_S = 2**16 - 1

_CHECKSUM_BYTES = 2
_VERSION_BITS = 4
_FURTHER, _WITH_LOBES, _WITH_MOTION = 1, 2, 4  # a format is 1 and the sum of those that it has
_COUNT_BITS = 6  # of the letters in a name, or of the further sources; less one
_LETTER_BITS = 7  # ASCII
_LEAST_SUMMARY_BYTES = 4  # its flags and its time take more than this


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """One contact at one time, with as much of its past as it takes to match it against AIS."""

    time: int
    """When it was last heard, in seconds since 1970."""
    held_s: int
    tag: int
    """Tells apart contacts that began in the same second."""
    lat: float | None = None
    lon: float | None = None
    position_sd_m: float | None = None
    north_m_s: float | None = None
    east_m_s: float | None = None
    mmsi: int | None = None
    """These six are the platform's."""
    relative: int = 0
    bearing_deg: float | None = None
    bearing_sd_deg: float | None = None
    mirror_deg: float | None = None
    lobes_deg: tuple[float, ...] = ()
    range_m: float | None = None
    half_back: float | None = None
    full_back: float | None = None
    """The bearing halfway back through the window and at its start, less the last. With no bearing, the level."""
    masses: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Each evidence source's mass for surface and for underwater. The rest is uncertain."""
    label: int | None = None
    """By sound alone: 0 for surface, 1 for underwater. Once given, a label is kept on a smaller margin."""
    shaft_hz: float | None = None
    blades: int | None = None
    tonal_hz: float | None = None
    analysed_m: float | None = None
    """The range by motion analysis, where `range_m` holds no measured one."""
    range_sd_m: float | None = None
    course_deg: float | None = None
    speed_kn: float | None = None
    cpa_m: float | None = None
    cpa_s: float | None = None
    """From `time` to the closest approach."""
    depth_m: float | None = None

    @property
    def key(self) -> int:
        """The same in every summary of one contact."""
        return (self.time - self.held_s) * TAGS + self.tag


class BitField(NamedTuple):
    """Code n stands for `low + n * step`, or with `ratio` for `low * step ** n`. Values beyond the ends are clipped."""

    bits: int
    low: float = 0
    step: float = 1
    ratio: bool = False
    circular: bool = False
    optional: bool = True
    near_bits: int | None = None
    """A code that differs from the previous summary's by what fits in so many bits is sent as that difference."""

    def code(self, value: float | None) -> int | None:
        if value is None or not math.isfinite(value):
            return None
        steps = math.log(max(value / self.low, 1), self.step) if self.ratio else (value - self.low) / self.step
        codes = 1 << self.bits
        return round(steps) % codes if self.circular else min(max(round(steps), 0), codes - 1)

    def value(self, code: int) -> float:
        return round(self.low * self.step**code if self.ratio else self.low + code * self.step, 4)

    def write(self, bits: bitarray, code: int | None, previous: int | None) -> None:
        if self.optional:
            bits.append(code is not None)
        if code is None:
            return
        if self.near_bits is not None and previous is not None:
            difference = code - previous + (1 << self.near_bits) // 2
            near = 0 <= difference < 1 << self.near_bits
            bits.append(near)
            if near:
                _write(bits, difference, self.near_bits)
                return
        _write(bits, code, self.bits)

    def read(self, bits: Iterator[int], previous: int | None) -> int | None:
        if self.optional and not _read(bits, 1):
            return None
        if self.near_bits is not None and previous is not None and _read(bits, 1):
            return previous + _read(bits, self.near_bits) - (1 << self.near_bits) // 2
        return _read(bits, self.bits)


_ANGLE = BitField(10, 0, 360 / 1024, circular=True)
_SPEED = BitField(7, -6.4, 0.1)
_MASS = BitField(6, 0, 1 / 63)
_RANGE = BitField(8, 10, 1.035, ratio=True)
_KINEMATICS = {
    "time": BitField(32, optional=False, near_bits=15),
    "held_s": BitField(16, optional=False, near_bits=11),
    "tag": BitField(4, optional=False, near_bits=0),
    "lat": BitField(21, -90, 1e-4, near_bits=10),
    "lon": BitField(22, -180, 1e-4, near_bits=11),
    "position_sd_m": BitField(4, 5, 1.7, ratio=True, near_bits=0),
    "north_m_s": _SPEED,
    "east_m_s": _SPEED,
    "mmsi": BitField(30, near_bits=0),
    "relative": BitField(1, optional=False),
    "bearing_deg": _ANGLE,
    "bearing_sd_deg": BitField(4, 0.5, 1.3, ratio=True),
    "mirror_deg": _ANGLE,
    "range_m": _RANGE,
    "half_back": BitField(9, -102.4, 0.4),
    "full_back": BitField(10, -204.8, 0.4),
}
_SIGNATURE = {
    "label": BitField(1),
    "shaft_hz": BitField(8, 0.5, 1.02, ratio=True),
    "blades": BitField(3, 1),
    "tonal_hz": BitField(10, 10, 1.008, ratio=True),
}
_LOBES = {f"lobe {number}": _ANGLE for number in range(MAX_LOBES)}
CPA_S = (-1280, 3830)
_MOTION = {
    "analysed_m": _RANGE,
    "range_sd_m": BitField(5, 5, 1.25, ratio=True),
    "course_deg": BitField(7, 0, 360 / 128, circular=True),
    "speed_kn": BitField(8, 0, 0.2),
    "cpa_m": _RANGE,
    "cpa_s": BitField(9, CPA_S[0], 10),
    "depth_m": BitField(7, 1, 1.06, ratio=True),
}
_SPARE_FIELDS = (
    ("tonal_hz",),
    ("shaft_hz", "blades"),
    ("course_deg", "speed_kn"),
    ("cpa_m", "cpa_s"),
    ("analysed_m", "range_sd_m", "depth_m"),
    ("north_m_s", "east_m_s"),
    ("half_back", "full_back"),
    ("mmsi",),
    ("position_sd_m", "bearing_sd_deg"),
    ("range_m",),
)
_ONES: dict[str, Any] = dict.fromkeys(_KINEMATICS | _SIGNATURE, 1)
FULLEST = Summary(**_ONES, masses=dict.fromkeys(USUAL_SOURCES, (1, 1)))


def encode(platform: str, summaries: Sequence[Summary], size: int) -> tuple[bytes, int]:
    """A packet of at most `size` bytes, and how many of the summaries it holds: the first few, and one at least."""
    room = 8 * (size - _CHECKSUM_BYTES)
    first = next((each for each in _shortened(summaries[0]) if len(_body(platform, [each])) <= room), None)
    if first is None:
        raise InputError(f'No contact fits in {size} bytes beside the id "{platform}". Shorten it, or send more bytes.')
    offered = [first, *summaries[1 : size // _LEAST_SUMMARY_BYTES]]
    count = bisect_right(range(1, len(offered) + 1), room, key=lambda n: len(_body(platform, offered[:n])))
    body = _body(platform, offered[:count]).tobytes().rstrip(b"\0")
    return _checksum(body) + body, count


def decode(packet: bytes) -> tuple[str, list[Summary]]:
    """The platform and its summaries. Zeros that a modem has padded it with change nothing."""
    body = packet[_CHECKSUM_BYTES:].rstrip(b"\0")
    if len(packet) > PACKET_BYTES[1]:
        raise InputError(f"This is no thin-link packet: it is over {PACKET_BYTES[1]} bytes.")
    if not body or packet[:_CHECKSUM_BYTES] != _checksum(body):
        raise InputError("This is no thin-link packet, or it is damaged: its checksum does not fit.")
    bits = iter(bitarray(buffer=body))
    version = _read(bits, _VERSION_BITS)
    if not 1 <= version <= VERSION:
        raise InputError(f"The packet has format {version}, and this Halocline reads 1 to {VERSION}.")
    extras = version - 1
    platform = _read_name(bits)
    further = [_read_name(bits) for _ in range(_read(bits, _COUNT_BITS) + 1)] if extras & _FURTHER else []
    layout = _layout(further, extras)
    codes: dict[str, int | None] = {}
    summaries = []
    while _read(bits, 1):
        codes = {name: form.read(bits, codes.get(name)) for name, form in layout.items()}
        values = {name: layout[name].value(code) for name, code in codes.items() if code is not None}
        summaries.append(_summary(values, further))
    if not re.fullmatch(PLATFORM_ID, platform) or not all(map(_possible, summaries)):
        raise InputError("The packet's checksum fits, but it holds values that cannot be.")
    return platform, summaries


def _layout(further: Sequence[str], extras: int) -> dict[str, BitField]:
    """The fields of each summary, in order, in a packet whose header names these further sources."""
    masses = {name: _MASS for source in (*USUAL_SOURCES, *further) for name in _mass_fields(source)}
    lobes = _LOBES if extras & _WITH_LOBES else {}
    return _KINEMATICS | masses | _SIGNATURE | lobes | (_MOTION if extras & _WITH_MOTION else {})


def _mass_fields(source: str) -> tuple[str, str]:
    return f"{source} surface", f"{source} underwater"


def _further_sources(summaries: Iterable[Summary]) -> list[str]:
    return sorted({source for each in summaries for source in each.masses}.difference(USUAL_SOURCES))


def _shortened(summary: Summary) -> Iterator[Summary]:
    """The summary, and then ever less of it, for a packet that is too small for a whole one."""
    yield summary
    for names in _SPARE_FIELDS:
        unknown: dict[str, Any] = dict.fromkeys(names)
        summary = replace(summary, **unknown)
        yield summary
    spares = (*_further_sources([summary]), "demon")
    for spare in spares:
        if len(summary.masses) > 1:
            summary = _without_source(summary, spare)
            yield summary
    # Without its lobes a bearing would look sure, and without its last mass a contact says nothing.
    if summary.lobes_deg or _further_sources([summary]):
        summary = replace(summary, lat=None, lon=None)
        yield summary
    for spare in spares:
        summary = _without_source(summary, spare)
        yield summary


def _without_source(summary: Summary, source: str) -> Summary:
    return replace(summary, masses={name: mass for name, mass in summary.masses.items() if name != source})


def _body(platform: str, summaries: Sequence[Summary]) -> bitarray:
    further = _further_sources(summaries)
    has_lobes = any(each.lobes_deg for each in summaries)
    has_motion = any(getattr(each, name) is not None for each in summaries for name in _MOTION)
    extras = _FURTHER * bool(further) + _WITH_LOBES * has_lobes + _WITH_MOTION * has_motion
    bits = int2ba(1 + extras, _VERSION_BITS)
    _write_name(bits, platform)
    if further:
        _write(bits, len(further) - 1, _COUNT_BITS)
        for source in further:
            _write_name(bits, source)
    layout = _layout(further, extras)
    previous: dict[str, int | None] = {}
    for summary in summaries:
        values = _values(summary)
        bits.append(1)
        for name, form in layout.items():
            code = form.code(values.get(name))
            form.write(bits, code, previous.get(name))
            previous[name] = code
    return bits


def _values(summary: Summary) -> dict[str, float | None]:
    values = {name: getattr(summary, name) for name in _KINEMATICS | _SIGNATURE | _MOTION}
    for source, mass in summary.masses.items():
        values.update(zip(_mass_fields(source), mass, strict=True))
    values.update(zip(_LOBES, summary.lobes_deg, strict=False))
    return values


def _summary(values: dict[str, Any], further: Sequence[str]) -> Summary:
    masses = {}
    for source in (*USUAL_SOURCES, *further):
        surface, underwater = (values.pop(name, None) for name in _mass_fields(source))
        if surface is not None and underwater is not None:
            masses[source] = surface, underwater
    lobes_deg = tuple(values.pop(name) for name in _LOBES if name in values)
    return Summary(**values, masses=masses, lobes_deg=lobes_deg)


def _write(bits: bitarray, number: int, width: int) -> None:
    if width:
        bits.extend(int2ba(number, width))


def _read(bits: Iterator[int], width: int) -> int:
    """Past the end it reads zeros, since a packet's trailing zero bytes are left off."""
    taken = bitarray(islice(bits, width))
    return ba2int(taken) << (width - len(taken)) if taken else 0


def _write_name(bits: bitarray, name: str) -> None:
    if not (name.isascii() and 1 <= len(name) <= 2**_COUNT_BITS):
        raise InputError(f"A packet cannot hold the name {name!r}. Use 1 to {2**_COUNT_BITS} ASCII characters.")
    _write(bits, len(name) - 1, _COUNT_BITS)
    for letter in name:
        _write(bits, ord(letter), _LETTER_BITS)


def _read_name(bits: Iterator[int]) -> str:
    length = _read(bits, _COUNT_BITS) + 1
    return "".join(chr(_read(bits, _LETTER_BITS)) for _ in range(length))


def _checksum(body: bytes) -> bytes:
    """CRC-16/CCITT-FALSE."""
    return crc_hqx(body, 0xFFFF).to_bytes(_CHECKSUM_BYTES)


def _possible(summary: Summary) -> bool:
    lat, lon = summary.lat, summary.lon
    placed = lat is lon if lat is None or lon is None else abs(lat) <= 90 and abs(lon) <= 180
    return placed and 0 <= summary.held_s <= summary.time
