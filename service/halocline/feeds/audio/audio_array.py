"""An array of samples, read as a file is."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from halocline.arrays import Floats
from halocline.config.clips import Clip
from halocline.feeds.audio.audio_file import AudioFile
from halocline.wire.pcm import to_float


@dataclass(frozen=True, slots=True, kw_only=True)
class AudioArray(AudioFile):
    """Its `path` is only a name for messages."""

    clip: Clip

    def blocks(self, size: int | None = None, skip: int = 0) -> Iterator[Floats]:
        """Each is a copy, so that a long array or a memory map is never converted whole."""
        size = size or self.rate_hz
        samples = self.clip.samples[self.first_frame :][: self.frames]
        for first in range(skip, self.frames, size):
            yield to_float(samples[first : first + size])


def open_clip(clip: Clip, name: str = "<array>") -> AudioArray:
    frames, channels = clip.samples.shape
    return AudioArray(path=Path(name), rate_hz=clip.rate_hz, channels=channels, frames=frames, clip=clip)
