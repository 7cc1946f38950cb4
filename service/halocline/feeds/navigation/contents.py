"""The whole of a file, for formats that cannot be read as a stream."""

from halocline.errors import InputError
from halocline.feeds.logs.compression import DAMAGE, LogFile

MAX_BYTES = 1 << 27
TOO_LARGE = f"holds over {MAX_BYTES >> 20} MB, which is the limit for such a file. Unpack it, or split it."


def contents(file: LogFile) -> bytes:
    try:
        with file.open() as stream:
            data: bytes = stream.read(MAX_BYTES + 1)
    except DAMAGE as error:
        raise InputError(f"cannot be read: {error}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(TOO_LARGE)
    return data
