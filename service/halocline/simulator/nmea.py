"""NMEA as receivers write it. AIS is packed here, bit by bit, so that it shares no code with its decoder."""

from base64 import b64encode
from datetime import UTC, datetime
from functools import reduce
from operator import xor

from halocline.simulator.motion import Kinematics
from halocline.simulator.scene import Vessel

Field = tuple[int, int]
"""A value and its width in bits."""

ARMOUR = bytes.maketrans(
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", bytes([*range(48, 88), *range(96, 120)])
)
"""AIS payloads are base 64 with another alphabet."""
FRAGMENT_CHARACTERS = 60
NO_RATE_OF_TURN = -128
NO_HEADING = 511
UNDER_WAY = 0
AT_ANCHOR = 1


def position_report(vessel: Vessel, time: int, fix: Kinematics, sog_kn: float, cog_deg: float) -> bytes:
    """Type 1, or 18 for class B."""
    motion = [(round(10 * sog_kn), 10), (1, 1), *_position(fix), (round(10 * cog_deg) % 3600, 12)]
    if vessel.class_b:
        return _vdm(time, 18, vessel.mmsi, [(0, 8), *motion, (NO_HEADING, 9), (time % 60, 6), (0, 2), (1, 1), (0, 26)])
    moving = vessel.route.speed_m_s > 0
    state = [(UNDER_WAY if moving else AT_ANCHOR, 4), (NO_RATE_OF_TURN, 8)]
    heading = round(cog_deg) % 360 if moving else NO_HEADING
    return _vdm(time, 1, vessel.mmsi, [*state, *motion, (heading, 9), (time % 60, 6), (0, 25)])


def static_report(vessel: Vessel, time: int) -> bytes:
    """Type 5, or both parts of type 24 for class B."""
    length = round(vessel.length_m)
    half_beam = max(1, round(vessel.length_m / 13))
    name = _text(vessel.name, 20)
    kind = (vessel.ship_type, 8)
    call_sign = _text(f"SIM{vessel.mmsi % 10_000}", 7)
    size = [(length // 2, 9), (length - length // 2, 9), (half_beam, 6), (half_beam, 6)]
    if vessel.class_b:
        parts = [(0, 2), name], [(1, 2), kind, (0, 42), call_sign, *size, (0, 6)]
        return b"".join(_vdm(time, 24, vessel.mmsi, part) for part in parts)
    no_voyage = [(0, 9), (24, 5), (60, 6), (0, 8), _text("", 20), (0, 2)]
    return _vdm(time, 5, vessel.mmsi, [(0, 32), call_sign, name, kind, *size, (1, 4), *no_voyage])


def base_station_report(mmsi: int, time: int, fix: Kinematics) -> bytes:
    """Type 4."""
    clock = zip(datetime.fromtimestamp(time, UTC).timetuple(), (14, 4, 5, 5, 6, 6), strict=False)
    return _vdm(time, 4, mmsi, [*clock, (1, 1), *_position(fix), (7, 4), (0, 30)])


def own_position(time: int, fix: Kinematics, sog_kn: float, cog_deg: float, by_gps: bool) -> bytes:
    """RMC, in mode A by GPS and in mode E by dead reckoning."""
    moment = datetime.fromtimestamp(time, UTC)
    where = f"{_minutes(fix.lat, 2, 'NS')},{_minutes(fix.lon, 3, 'EW')}"
    motion = f"{sog_kn:.1f},{round(cog_deg, 1) % 360:.1f}"
    return _line("$", f"GPRMC,{moment:%H%M%S}.00,A,{where},{motion},{moment:%d%m%y},,,{'A' if by_gps else 'E'}")


def own_attitude(heading_deg: float, pitch_deg: float, roll_deg: float, depth_m: float) -> bytes:
    """HDT and XDR."""
    heading = _line("$", f"HEHDT,{round(heading_deg, 1) % 360:.1f},T")
    return heading + _line("$", f"IIXDR,A,{pitch_deg:.1f},D,PTCH,A,{roll_deg:.1f},D,ROLL,D,{depth_m:.1f},M,DEPTH")


def _vdm(time: int, kind: int, mmsi: int, fields: list[Field]) -> bytes:
    packed = width = 0
    for value, bits in [(kind, 6), (0, 2), (mmsi, 30), *fields]:
        packed = packed << bits | value & (1 << bits) - 1
        width = width + bits
    padding = -width % 24
    payload = b64encode((packed << padding).to_bytes((width + padding) // 8)).translate(ARMOUR).decode()
    payload = payload[: -(-width // 6)]
    pieces = [payload[at : at + FRAGMENT_CHARACTERS] for at in range(0, len(payload), FRAGMENT_CHARACTERS)]
    sequence = (mmsi + time) % 10 if len(pieces) > 1 else ""
    channel = "AB"[(mmsi + time // 7) % 2]
    tag = f"\\{_checked(f'c:{time}')}\\"
    lines = b""
    for number, piece in enumerate(pieces, 1):
        fill = -width % 6 if number == len(pieces) else 0
        lines += _line(f"{tag}!", f"AIVDM,{len(pieces)},{number},{sequence},{channel},{piece},{fill}")
    return lines


def _position(fix: Kinematics) -> list[Field]:
    return [(round(fix.lon * 600_000), 28), (round(fix.lat * 600_000), 27)]


def _text(text: str, characters: int) -> Field:
    codes = text.upper().encode("ascii")[:characters].ljust(characters, b"@")
    return reduce(lambda packed, code: packed << 6 | code & 63, codes, 0), 6 * characters


def _minutes(degrees: float, digits: int, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 5), 60)
    return f"{whole:0{digits}.0f}{minutes:08.5f},{hemispheres[degrees < 0]}"


def _checked(body: str) -> str:
    return f"{body}*{reduce(xor, body.encode()):02X}"


def _line(start: str, body: str) -> bytes:
    return f"{start}{_checked(body)}\r\n".encode()
