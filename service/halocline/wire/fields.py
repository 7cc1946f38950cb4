"""Counts a protobuf message's fields without building it.

Two bytes can stand for a whole message, so a frame of 16 MiB can grow to gigabytes when it is parsed.
The encoding is described at https://protobuf.dev/programming-guides/encoding/.
"""

from google.protobuf.message import Message

LEAST_FIELD_BYTES = 2  # a tag, and a value or a length
_VARINT = 0
_DELIMITED = 2
_FIXED_BYTES = {1: 8, 5: 4}  # by wire type
_MOST_VARINT_BYTES = 10


def has_more_fields(data: bytes, kind: type[Message], limit: int) -> bool:
    """Counts those of nested messages too. Where the encoding is broken, the parser will stop as well."""
    if len(data) <= limit * LEAST_FIELD_BYTES:
        return False
    open_messages = [(kind.DESCRIPTOR, len(data))]
    at = 0
    for _ in range(limit):
        tag, at = _varint(data, at)
        if tag & 7 == _VARINT:
            _, at = _varint(data, at)
        elif tag & 7 == _DELIMITED:
            size, at = _varint(data, at)
            field = open_messages[-1][0].fields_by_number.get(tag >> 3 & 0x1FFFFFFF)
            if field and field.message_type:
                open_messages.append((field.message_type, at + size))
            else:
                at += size
        else:
            at += _FIXED_BYTES.get(tag & 7, 0)
        if at >= len(data):
            return False
        while at >= open_messages[-1][1]:
            open_messages.pop()
    return True


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for place, byte in enumerate(data[at : at + _MOST_VARINT_BYTES]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    return value, len(data)
