"""Raw interleaved samples to float32."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from halocline.arrays import Floats
from halocline.wire.pcm import to_float


class PcmDecoder:
    """Takes any cut of a byte stream, and carries a split sample over to the next. Formats are named as in ffmpeg."""

    def __init__(self, format: str, channels: int) -> None:
        self._kind = {"s": "i", "u": "u", "f": "f"}[format[0]]
        self._width = int(format[1:3]) // 8
        self._order = ">" if format.endswith("be") else "<"
        self._channels = channels
        self._rest = b""
        self.frame_bytes = self._width * channels

    def decode(self, data: bytes) -> Floats:
        """Shape (samples, channels), with full scale at 1."""
        data = self._rest + data
        whole = len(data) - len(data) % self.frame_bytes
        self._rest = data[whole:]
        return to_float(self._numbers(data, whole // self._width)).reshape(-1, self._channels)

    def _numbers(self, data: bytes, count: int) -> NDArray[Any]:
        if self._width != 3:
            return np.frombuffer(data, f"{self._order}{self._kind}{self._width}", count)
        # NumPy has no such type. Each sample is read as the top of a 32-bit one, whose lowest byte is its neighbour's.
        padded = b"\0" + data if self._order == "<" else data + b"\0"
        overlapping = np.ndarray(count, f"{self._order}{self._kind}4", padded, strides=3)
        return np.asarray(overlapping & ~overlapping.dtype.type(0xFF))
