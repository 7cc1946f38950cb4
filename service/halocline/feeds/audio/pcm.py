"""Raw interleaved samples to float32."""

import numpy as np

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
        raw = np.frombuffer(data, np.uint8, whole)
        width = self._width
        if width == 3:  # NumPy has no such type, so each sample becomes the top of a 32-bit one
            wide = np.zeros((whole // 3, 4), np.uint8)
            wide[:, slice(1, 4) if self._order == "<" else slice(0, 3)] = raw.reshape(-1, 3)
            raw = wide.reshape(-1)
            width = 4
        return to_float(raw.view(f"{self._order}{self._kind}{width}")).reshape(-1, self._channels)
