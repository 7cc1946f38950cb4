"""Reports for a link of a few hundred bytes. docs/thin-link.md has the layout; `FIELDS` is its definition."""

import math
import re
from binascii import crc_hqx
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from halocline.config import PACKET_BYTES
from halocline.errors import InputError
from halocline.wire.checks import PLATFORM_ID

VERSION = 1
TAGS = 16
LONGEST_S = 2**16 - 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """One contact at one time, with as much of its past as it takes to match it against AIS."""

    time: int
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
    range_m: float | None = None
    half_back: float | None = None
    full_back: float | None = None
    """The bearing halfway back through the window and at its start, less the last. With no bearing, the level."""
    lofar_surface: float | None = None
    lofar_underwater: float | None = None
    demon_surface: float | None = None
    demon_underwater: float | None = None
    echo_surface: float | None = None
    echo_underwater: float | None = None
    label: int | None = None
    """By sound alone: 0 for surface, 1 for underwater. A label that stands is kept on a smaller margin."""
    shaft_hz: float | None = None
    blades: int | None = None
    tonal_hz: float | None = None

    @property
    def key(self) -> int:
        """The same in every summary of one contact."""
        return (self.time - self.held_s) * TAGS + self.tag


class BitField(NamedTuple):
    """Code n stands for `low + n * step`, or with `ratio` for `low * step ** n`. What lies beyond takes the last."""

    bits: int
    low: float = 0
    step: float = 1
    ratio: bool = False
    optional: bool = True
    near_bits: int | None = None
    """A code this near to the previous summary's goes as the difference."""

    def code(self, value: float | None) -> int | None:
        if value is None or not math.isfinite(value):
            return None
        steps = math.log(max(value / self.low, 1), self.step) if self.ratio else (value - self.low) / self.step
        return round(steps) % 2**self.bits if self is _ANGLE else min(max(round(steps), 0), 2**self.bits - 1)

    def value(self, code: int) -> float:
        return round(self.low * self.step**code if self.ratio else self.low + code * self.step, 4)


_ANGLE, _SPEED, _MASS = BitField(10, 0, 360 / 1024), BitField(7, -6.4, 0.1), BitField(6, 0, 1 / 63)
FIELDS = {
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
    "range_m": BitField(8, 10, 1.035, ratio=True),
    "half_back": BitField(9, -102.4, 0.4),
    "full_back": BitField(10, -204.8, 0.4),
    **{f"{source}_{kind}": _MASS for source in ("lofar", "demon", "echo") for kind in ("surface", "underwater")},
    "label": BitField(1),
    "shaft_hz": BitField(8, 0.5, 1.02, ratio=True),
    "blades": BitField(3, 1),
    "tonal_hz": BitField(10, 10, 1.008, ratio=True),
}
SPARE = (
    ("tonal_hz",),
    ("shaft_hz", "blades"),
    ("north_m_s", "east_m_s"),
    ("half_back", "full_back"),
    ("mmsi",),
    ("position_sd_m", "bearing_sd_deg"),
    ("range_m",),
    ("demon_surface", "demon_underwater"),
)
"""What a packet too small for one whole summary leaves out, in this order."""
FULLEST = Summary(**dict.fromkeys(FIELDS, 1))


def encode(platform: str, summaries: Sequence[Summary], size: int) -> tuple[bytes, int]:
    """A packet of at most `size` bytes, and how many of the summaries it holds: the first few, and one at least."""
    bits = f"{VERSION:04b}{len(platform) - 1:06b}" + "".join(f"{ord(letter):07b}" for letter in platform)
    room, first = 8 * (size - 2), summaries[0]
    for names in SPARE:
        if len(bits + _bits(first, None)) > room:
            unknown: dict[str, Any] = dict.fromkeys(names)
            first = replace(first, **unknown)
    count, previous = 0, None
    for summary in (first, *summaries[1:]):
        if len(longer := bits + _bits(summary, previous)) > room:
            break
        bits, count, previous = longer, count + 1, summary
    if not count:
        raise InputError(f'No contact fits in {size} bytes beside the id "{platform}". Shorten it, or send more bytes.')
    body = int(bits + "0" * (-len(bits) % 8), 2).to_bytes(math.ceil(len(bits) / 8)).rstrip(b"\0")
    return _check(body) + body, count


def decode(packet: bytes) -> tuple[str, list[Summary]]:
    """The platform and its summaries. Zeros that a modem has padded it with change nothing."""
    body = packet[2:].rstrip(b"\0")
    if len(packet) > PACKET_BYTES[1]:
        raise InputError(f"This is no thin-link packet: it is over {PACKET_BYTES[1]} bytes.")
    if not body or packet[:2] != _check(body):
        raise InputError("This is no thin-link packet, or it is damaged: its checksum does not fit.")
    bits = iter("".join(f"{byte:08b}" for byte in body))

    def read(count: int) -> int:
        return int("0" + "".join(next(bits, "0") for _ in range(count)), 2)

    if (version := read(4)) != VERSION:
        raise InputError(f"The packet has format {version}, and this Halocline reads {VERSION}.")
    platform = "".join(chr(read(7)) for _ in range(read(6) + 1))
    summaries, codes = [], dict[str, int | None]()
    while read(1):
        values: dict[str, Any] = {}
        for name, field in FIELDS.items():
            before = codes.get(name)
            if field.optional and not read(1):
                code = None
            elif field.near_bits is not None and before is not None and read(1):
                code = before + read(field.near_bits) - 2**field.near_bits // 2
            else:
                code = read(field.bits)
            codes[name], values[name] = code, None if code is None else field.value(code)
        summaries.append(Summary(**values))
    if not re.fullmatch(PLATFORM_ID, platform) or not all(map(_possible, summaries)):
        raise InputError("The packet's checksum fits, but it holds values that cannot be.")
    return platform, summaries


def _bits(summary: Summary, previous: Summary | None) -> str:
    bits = "1"
    for name, field in FIELDS.items():
        code = field.code(getattr(summary, name))
        bits += str(int(code is not None)) * field.optional
        if code is None:
            continue
        width, before = field.bits, field.code(getattr(previous, name, None))
        if field.near_bits is not None and before is not None:
            near = 0 <= (difference := code - before + 2**field.near_bits // 2) < 2**field.near_bits
            bits += str(int(near))
            code, width = (difference, field.near_bits) if near else (code, width)
        bits += f"{code:0{width}b}" if width else ""
    return bits


def _check(body: bytes) -> bytes:
    return crc_hqx(body, 0xFFFF).to_bytes(2)


def _possible(summary: Summary) -> bool:
    lat, lon = summary.lat, summary.lon
    placed = lat is lon if lat is None or lon is None else abs(lat) <= 90 and abs(lon) <= 180
    return placed and 0 <= summary.held_s <= summary.time
