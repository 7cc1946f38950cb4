"""AIS sentences to events. pyais decodes the fields; it is given only whole messages of the right length."""

from itertools import accumulate
from typing import Any

from pyais import bit_vector
from pyais.messages import MSG_CLASS, MessageType24PartA, MessageType24PartB
from pyais.util import is_auxiliary_craft

from halocline.ais import stations
from halocline.events import AisHeard, Event, Fault, Pose, VesselDetails, VesselReport
from halocline.feeds import duplicates
from halocline.feeds.nmea.sentences import Reject, station

FRAGMENT_LIFE_S = 10.0  # the parts of a message are sent in adjacent slots, and logged within a second or two
MAX_UNFINISHED = 100  # bounds memory, and stands in for age in a log with no times

ARMOUR = bytes([*range(48, 88), *range(96, 120)])
# Characters of payload, of six bits each. Transponders are known to send type 5 short and type 27 in a full slot.
LENGTHS = {1: (28, 30), 2: (28, 30), 3: (28, 30), 5: (70, 73), 18: (28, 30), 19: (52, 54), 24: (27, 30), 27: (16, 30)}
SHORTEST = 7  # a type and an MMSI

Key = tuple[bytes, bytes, bytes, bytes, bytes]
"""What the fragments of one message share: talker, count, sequence id, channel and receiver."""


def _layout(message: Any) -> dict[str, tuple[int, int]]:
    """The first bit and the width of each field, from pyais's description of a message."""
    widths = {field.name: field.metadata["width"] for field in message.fields()}
    return dict(zip(widths, zip(accumulate(widths.values(), initial=0), widths.values(), strict=False), strict=True))


LAYOUTS = {
    (5, 0): _layout(MSG_CLASS[5]),
    (19, 0): _layout(MSG_CLASS[19]),
    (24, 0): _layout(MessageType24PartA),
    (24, 1): _layout(MessageType24PartB),
}
"""By type and part."""
PART = LAYOUTS[24, 0]["partno"]
MMSI = LAYOUTS[5, 0]["mmsi"]
SECONDS = {kind: _layout(MSG_CLASS[kind])["second"] for kind in (1, 2, 3, 18, 19)}


def fix_second(body: bytes) -> int | None:
    """The second of the minute at which a position report's fix was made. None for any other sentence."""
    fields = body.split(b",")
    if len(fields) < 7 or fields[1] != b"1" or len(fields[5]) < LENGTHS[1][0] or fields[5].translate(None, ARMOUR):
        return None
    place = SECONDS.get(fields[5][0] - 48)
    second = bit_vector(fields[5]).get(*place) if place else 60
    return second if second < 60 else None


class AisDecoder:
    """Keeps what one source's sentences need of each other: fragments, recent payloads and the own MMSI."""

    def __init__(self, source: str, platform: str | None) -> None:
        self._source = source
        self._platform = platform
        self._unfinished: dict[Key, tuple[float, list[bytes]]] = {}
        self._duplicates = duplicates.Duplicates()
        self._own_mmsi: int | None = None

    def decode(self, body: bytes, prefix: bytes, trailer: bytes, time: float, events: list[Event]) -> None:
        """Adds the events of a VDM or VDO sentence whose checksum is right."""
        fields = body.split(b",")
        if len(fields) < 7:  # some plotters write more; the first six are the same
            raise Reject("malformed", "An AIS sentence has seven fields")
        payload = fields[5]
        if fields[1] != b"1":
            joined = self._join(fields, station(prefix, trailer), time, events)
            if joined is None:
                return
            time, payload = joined
        if len(payload) < SHORTEST:
            raise Reject("bad_length", "The AIS payload is cut short")
        if payload.translate(None, ARMOUR):
            raise Reject("malformed", "The AIS payload holds characters that AIS does not use")
        kind = payload[0] - 48
        own = fields[0][-1:] == b"O"
        if kind not in LENGTHS:
            if kind not in MSG_CLASS or not kind:
                raise Reject("unknown_type", "AIS has no message of this type")
            if not own:
                events.append(AisHeard(time=time, source=self._source))
            return
        shortest, longest = LENGTHS[kind]
        if not shortest <= len(payload) <= longest:
            raise Reject("bad_length", f"An AIS message of type {kind} is not {len(payload)} characters long")
        if not own and self._duplicates.seen(payload, time):
            events.append(Fault(time=time, source=self._source, reason="duplicate", message=duplicates.MESSAGE))
            return
        bits = bit_vector(payload)
        if not own and not stations.is_ship(bits.get(*MMSI)):
            events.append(AisHeard(time=time, source=self._source))
            return
        if kind in stations.POSITION_TYPES:
            message: Any = MSG_CLASS[kind].from_vector(bits)
            if own:
                self._own_ship(kind, message, time, events)
            elif message.mmsi == self._own_mmsi:
                raise Reject("own_ship", "The platform's own report came back as another vessel's")
            else:
                self._report(kind, message, time, events)
        if kind in stations.NAMING_TYPES and not own:
            events.append(self._details(kind, bits, time))

    def _join(
        self, fields: list[bytes], receiver: bytes, time: float, events: list[Event]
    ) -> tuple[float, bytes] | None:
        """The first fragment's time and the whole payload, once every fragment has come."""
        talker, count, number, sequence, channel, payload = fields[:6]
        if not (len(count) == len(number) == 1 and b"1" <= number <= count <= b"9"):
            raise Reject("malformed", "The AIS fragment's number does not fit its count")
        for key, (since, _) in list(self._unfinished.items()):
            if abs(time - since) > FRAGMENT_LIFE_S or len(self._unfinished) > MAX_UNFINISHED:
                self._abandon(key, time, events)
        key = (talker, count, sequence, channel, receiver)
        if number == b"1":
            if key in self._unfinished:
                self._abandon(key, time, events)
            self._unfinished[key] = (time, [])
        elif key not in self._unfinished and not receiver:  # some feeds name the receiver only once
            key = next((other for other in reversed(self._unfinished) if other[:4] == key[:4]), key)
        since, parts = self._unfinished.get(key, (time, []))
        if len(parts) != int(number) - 1:
            raise Reject("lost_fragment", "An earlier part of this AIS message never came")
        parts.append(payload)
        if number != count:
            return None
        del self._unfinished[key]
        return since, b"".join(parts)

    def _abandon(self, key: Key, time: float, events: list[Event]) -> None:
        del self._unfinished[key]
        message = "The rest of an AIS message in several parts never came."
        events.append(Fault(time=time, source=self._source, reason="lost_fragment", message=message))

    def _report(self, kind: int, message: Any, time: float, events: list[Event]) -> None:
        lat = message.lat
        lon = message.lon
        speed = message.speed
        course = message.course
        if not (-90 <= lat <= 90 and -180 <= lon <= 180):
            events.append(AisHeard(time=time, source=self._source))
            raise Reject("no_position", f"Vessel {message.mmsi} reports that it has no position")
        long_range = kind == stations.LONG_RANGE_TYPE
        no_speed_kn = stations.NO_LONG_RANGE_SPEED_KN if long_range else stations.NO_SPEED_KN
        events.append(
            VesselReport(
                time=time,
                source=self._source,
                mmsi=message.mmsi,
                lat=lat,
                lon=lon,
                sog_kn=speed if speed < no_speed_kn else None,
                cog_deg=course if course < 360 else None,
                class_b=kind in stations.CLASS_B_TYPES,
                coarse=long_range or message.second in stations.NO_FIX_SECONDS,
            )
        )

    def _details(self, kind: int, bits: bit_vector, time: float) -> VesselDetails:
        """Only the fields that are wanted: decoding a whole message's text takes as long as five positions."""
        layout = LAYOUTS.get((kind, bits.get(*PART) if kind == 24 else 0))
        if layout is None:
            raise Reject("malformed", "An AIS message of type 24 is part A or part B")
        details = VesselDetails(time=time, source=self._source, mmsi=bits.get(*MMSI))
        if "shipname" in layout:
            details.name = bits.get_str(*layout["shipname"]).partition("@")[0].strip() or None
        if "ship_type" in layout:
            details.ship_type = bits.get(*layout["ship_type"]) or None
            if kind != 24 or not is_auxiliary_craft(details.mmsi):  # a ship's boat gives its mother's MMSI instead
                details.length_m = float(bits.get(*layout["to_bow"]) + bits.get(*layout["to_stern"])) or None
        return details

    def _own_ship(self, kind: int, message: Any, time: float, events: list[Event]) -> None:
        """A transponder reports its own position even with no aerial, so this does not show that AIS is received."""
        if self._platform is None:
            raise Reject("own_ship", "VDO is the receiver's own ship. To use its position, give this source as `nav`")
        self._own_mmsi = message.mmsi
        if kind != stations.LONG_RANGE_TYPE and -90 <= message.lat <= 90 and -180 <= message.lon <= 180:
            heading_deg = float(message.heading) if message.heading < 360 else None
            events.append(
                Pose(
                    time=time,
                    source=self._source,
                    platform=self._platform,
                    lat=message.lat,
                    lon=message.lon,
                    dead_reckoned=message.second in stations.NO_FIX_SECONDS,
                    heading_deg=heading_deg,
                )
            )
