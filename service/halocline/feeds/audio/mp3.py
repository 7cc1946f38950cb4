"""The true length of an MP3.

With no Xing header to count its frames, libsndfile guesses the length from the first frame's bit rate and reads no
further. So the frames are counted here, and the decoder is shown a header that holds the count.
"""

import io
import mmap
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

MPEG_1 = 3
RATES_HZ = {MPEG_1: (44_100, 48_000, 32_000), 2: (22_050, 24_000, 16_000), 0: (11_025, 12_000, 8000)}  # by version
MPEG_1_KBIT_S = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
LATER_KBIT_S = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
LAYER_3 = 1
MONO = 3
TAG_BYTES = 128  # of an ID3v1 tag at the end
MAX_JUNK_BYTES = 1 << 20  # between frames, as the tags of files that were joined


@dataclass(frozen=True, slots=True)
class Count:
    xing: bytes
    """A frame that says how many follow."""
    offset: int
    """Where they begin in the file."""


class CountedFile(io.RawIOBase):
    """An MP3's frames, after their count."""

    def __init__(self, path: Path, count: Count) -> None:
        self._file = path.open("rb")
        self._xing = count.xing
        self._shift = count.offset - len(count.xing)
        self._size = path.stat().st_size - self._shift
        self._at = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        data = self._xing[self._at : self._at + len(buffer)]
        self._file.seek(max(self._at, len(self._xing)) + self._shift)
        data += self._file.read(len(buffer) - len(data))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()


def count_frames(path: Path) -> Count | None:
    """None if the file's own count fits its size, or if it has no frames of layer III."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        first = _next_frame(data, 0)
        if first is None:
            return None
        head = data[first : first + 4]
        tag = first + _tag_offset(head)
        stated = None
        if data[tag : tag + 4] in (b"Xing", b"Info"):
            stated, size = (int.from_bytes(data[at : at + 4]) for at in (tag + 8, tag + 12))
            if 0 <= len(data) - first - size <= TAG_BYTES:
                return None
            first += _frame_bytes(head[:3])
        frames = 0
        at: int | None = first
        while at is not None:
            size = _frame_bytes(data[at : at + 3])
            frames += 0 < size <= len(data) - at
            at = at + size if size else _next_frame(data, at)
    return None if frames == stated else Count(_xing(head, frames), first)


@lru_cache(maxsize=1024)
def _frame_bytes(head: bytes) -> int:
    """By the first three bytes of a frame (ISO 11172-3). 0 if they begin none of layer III."""
    if len(head) < 3 or head[0] != 0xFF or head[1] >> 5 != 7 or head[1] >> 1 & 3 != LAYER_3:
        return 0
    version = head[1] >> 3 & 3
    bit_rate = head[2] >> 4
    rate = head[2] >> 2 & 3
    if version not in RATES_HZ or bit_rate in (0, 15) or rate == 3:
        return 0
    samples, kbit_s = (1152, MPEG_1_KBIT_S) if version == MPEG_1 else (576, LATER_KBIT_S)
    padding = head[2] >> 1 & 1
    return samples * kbit_s[bit_rate - 1] * 1000 // (8 * RATES_HZ[version][rate]) + padding


def _next_frame(data: mmap.mmap, at: int) -> int | None:
    """The next place where one frame leads to another, past any ID3v2 tag."""
    if data[at : at + 3] == b"ID3":
        at += 10 + sum(byte << 7 * place for place, byte in enumerate(data[at + 6 : at + 10][::-1]))
    end = at + MAX_JUNK_BYTES
    while (at := data.find(b"\xff", at, end)) >= 0:
        size = _frame_bytes(data[at : at + 3])
        if size and data[at + size : at + size + 2] == data[at : at + 2]:
            return at
        at += 1
    return None


def _tag_offset(head: bytes) -> int:
    """Past the header and the side information."""
    mono = head[3] >> 6 == MONO
    return 4 + ((17 if mono else 32) if head[1] >> 3 & 3 == MPEG_1 else (9 if mono else 17))


def _xing(head: bytes, frames: int) -> bytes:
    head = bytes([0xFF, head[1] | 1, 0x80 | head[2] & 0x0C, head[3]])  # no checksum, and a bit rate with room for it
    frame = head.ljust(_tag_offset(head), b"\0") + b"Xing" + (1).to_bytes(4) + frames.to_bytes(4)
    return frame.ljust(_frame_bytes(head[:3]), b"\0")
