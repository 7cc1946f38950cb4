"""Events to protobuf and back. A message and its dataclass share their field names, so one table joins them."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import MISSING, fields
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from halocline import events as ev
from halocline.arrays import Floats
from halocline.errors import InputError
from halocline.picture import LABELS
from halocline.wire import ingest_pb2 as pb
from halocline.wire.checks import (
    MAX_FRAME_BYTES,
    MAX_FRAME_EVENTS,
    MAX_FRAME_FIELDS,
    MAX_TEXT,
    check_count,
    check_event,
    check_field,
)
from halocline.wire.fields import has_more_fields
from halocline.wire.pcm import to_float

KINDS: dict[str, type[ev.Event]] = {
    field.name: getattr(ev, field.message_type.name)
    for field in pb.Event.DESCRIPTOR.oneofs_by_name["kind"].fields
    if field.message_type
}
KIND_NAMES = {kind: name for name, kind in KINDS.items()}
REFUSALS = ("bad_frame", "bad_event", "too_large")

_DTYPES = {pb.Samples.FLOAT32: "<f4", pb.Samples.INT16: "<i2", pb.Samples.INT32: "<i4"}
_ENVELOPE = {field.name for field in fields(ev.Event)}
_NEED_TIME = (ev.Sound, ev.Echo, ev.Scan, ev.Gap)
_PLACES = ("elements_m", "machines_m")
_PARTS: dict[tuple[type, str], tuple[type, type]] = {  # fields that hold messages: their container and their kind
    (ev.Scan, "observations"): (list, ev.Observation),
    (ev.Scan, "noise"): (list, ev.NoiseSource),
    (ev.Observation, "lines"): (tuple, ev.Line),
}
_SINGLE_PARTS: dict[str, type] = {"spectrum": ev.LineSpectrum, "geometry": ev.Geometry}


class Frame(NamedTuple):
    events: list[ev.Event]
    acknowledge: bool


def encode(events: Iterable[ev.Event], acknowledge: bool = False) -> bytes:
    return pb.Frame(events=map(pack, events), acknowledge=acknowledge).SerializeToString()


def encode_all(events: Iterable[ev.Event]) -> Iterator[bytes]:
    """As many frames as it takes to stay well within the limits."""
    frame = pb.Frame()
    size = 0
    for packed in map(pack, events):
        frame.events.append(packed)
        size += packed.ByteSize()
        if size >= MAX_FRAME_BYTES // 16 or len(frame.events) >= MAX_FRAME_EVENTS // 10:
            yield frame.SerializeToString()
            frame.Clear()
            size = 0
    if frame.events:
        yield frame.SerializeToString()


def decode(data: bytes, source: str, arrival: float) -> Frame:
    """Reads a sender's frame, and never raises: a Fault stands in the place of whatever is refused."""

    def refusal(reason: str, message: str) -> ev.Fault:
        return ev.Fault(time=arrival, source=source, reason=reason, message=message)

    if has_more_fields(data, pb.Frame, MAX_FRAME_FIELDS):
        message = f"The frame has over {MAX_FRAME_FIELDS:,} fields, which is the limit. Send it in parts."
        return Frame([refusal("too_large", message)], True)  # its sender may be waiting for a receipt
    try:
        frame = pb.Frame.FromString(data)
    except DecodeError:
        frame = pb.Frame()
    if data and not frame.events and not frame.acknowledge:
        return Frame([refusal("bad_frame", "This is not a protobuf `halocline.v1.Frame`.")], False)
    if len(frame.events) > MAX_FRAME_EVENTS:
        message = f"The frame has {len(frame.events)} events, and the limit is {MAX_FRAME_EVENTS}."
        return Frame([refusal("too_large", message)], frame.acknowledge)

    events: list[ev.Event] = []
    for number, packed in enumerate(frame.events, 1):
        try:
            if packed.WhichOneof("kind") in ("tick", "recall"):
                raise InputError("Only the service makes ticks and recalls.")
            event = unpack(packed, arrival)
            event.source = event.source[:MAX_TEXT] or source
            event.received = None
            events.append(event)
        except InputError as error:
            events.append(refusal("bad_event", f"Event {number} ({packed.WhichOneof('kind') or 'empty'}): {error}"))
    return Frame(events, frame.acknowledge)


def pack(event: ev.Event) -> pb.Event:
    body: dict[str, Any] = {KIND_NAMES[type(event)]: _pack_fields(event)}
    return pb.Event(time=event.time, source=event.source, received=event.received, serial=event.serial, **body)


def unpack(packed: pb.Event, arrival: float | None = None) -> ev.Event:
    """With a time of arrival, the event is a sender's and is checked. Without, it is the service's own."""
    name = packed.WhichOneof("kind")
    if name is None:
        raise InputError("It is of no kind that this version knows.")
    kind = KINDS[name]
    checked = arrival is not None
    if not packed.HasField("time") and issubclass(kind, _NEED_TIME):
        raise InputError("`time` is missing.")
    event = kind(
        time=packed.time if arrival is None or packed.HasField("time") else arrival,
        source=packed.source,
        received=packed.received if packed.HasField("received") else None,
        serial=packed.serial or None,
        **_unpack_fields(kind, getattr(packed, name), checked),
    )
    if checked:
        check_field("time", event.time)
        check_field("serial", event.serial)
        check_event(event)
    return event


@cache
def _own_fields(kind: type[Any]) -> dict[str, bool]:
    """The fields that a kind's own message carries, and whether each is required."""
    own = (field for field in fields(kind) if field.name not in _ENVELOPE)
    return {field.name: field.default is MISSING and field.default_factory is MISSING for field in own}


def _pack_fields(
    item: ev.Event | ev.Observation | ev.NoiseSource | ev.Line | ev.LineSpectrum | ev.Geometry,
) -> dict[str, Any]:
    kind: type = type(item)
    values = {}
    for name in _own_fields(kind):
        value = getattr(item, name)
        if (kind, name) in _PARTS:
            values[name] = list(map(_pack_fields, value))
        elif value is not None:
            values[name] = _PACKERS[name](value) if name in _PACKERS else value
    return values


def _unpack_fields(kind: type, message: Any, checked: bool) -> dict[str, Any]:
    values = {}
    for field, value in message.ListFields():
        name = field.name
        if field.is_repeated and checked:
            check_count(name, len(value))
        if (kind, name) in _PARTS:
            container, part = _PARTS[kind, name]
            value = container(part(**_unpack_fields(part, each, checked)) for each in value)
        elif name in _SINGLE_PARTS:
            value = _SINGLE_PARTS[name](**_unpack_fields(_SINGLE_PARTS[name], value, checked))
        elif name in _UNPACKERS:
            value = _UNPACKERS[name](value)
        elif field.is_repeated:
            value = tuple(value)
        if checked:
            check_field(name, value)
        values[name] = value
    for name, required in _own_fields(kind).items():
        if required and name not in values:
            raise InputError(f"`{name}` is missing.")
    return values


def _pack_samples(samples: Floats) -> pb.Samples:
    """Sound from a 16-bit converter goes as 16 bits, which halves it and loses nothing."""
    with np.errstate(invalid="ignore", over="ignore"):
        scaled = samples * np.float32(2**15)
        whole = scaled.astype("<i2")
    if np.array_equal(whole, scaled):
        return pb.Samples(channels=samples.shape[1], encoding=pb.Samples.INT16, data=whole.tobytes())
    return pb.Samples(channels=samples.shape[1], data=samples.astype("<f4", copy=False).tobytes())


def _unpack_samples(samples: pb.Samples) -> Floats:
    data = samples.data
    channels = samples.channels
    if samples.encoding not in _DTYPES:
        raise InputError(f"The encoding {samples.encoding} is unknown.")
    dtype = np.dtype(_DTYPES[samples.encoding])
    if not data or not channels or len(data) % (channels * dtype.itemsize):
        raise InputError(f"{len(data)} bytes are no whole number of {dtype.name} samples on {channels} channels.")
    return to_float(np.frombuffer(data, dtype).reshape(-1, channels))


_PACKERS: dict[str, Callable[[Any], Any]] = {
    "samples": _pack_samples,
    "ping": _pack_samples,
    "events": lambda events: list(map(pack, events)),
    **dict.fromkeys(_SINGLE_PARTS, _pack_fields),
    **dict.fromkeys(_PLACES, lambda places: [pb.Element(forward=x, starboard=y, down=z) for x, y, z in places]),
    "ranges_m": lambda ranges: [math.nan if each is None else each for each in ranges],
    "masses": lambda masses: {name: pb.Mass(**dict(zip(LABELS, mass, strict=True))) for name, mass in masses.items()},
}
_UNPACKERS: dict[str, Callable[[Any], Any]] = {
    "samples": _unpack_samples,
    "ping": _unpack_samples,
    "events": lambda events: list(map(unpack, events)),
    "ids": dict,
    **dict.fromkeys(_PLACES, lambda places: tuple((each.forward, each.starboard, each.down) for each in places)),
    "ranges_m": lambda ranges: tuple(None if math.isnan(each) else each for each in ranges),
    "masses": lambda masses: {  # sorted, since a protobuf map's order changes from run to run
        name: (mass.surface, mass.underwater, mass.uncertain) for name, mass in sorted(masses.items())
    },
}
