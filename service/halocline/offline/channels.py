"""The one channel of an audio file that is listened to."""

from collections.abc import Iterator

import numpy as np

from halocline.arrays import Floats
from halocline.errors import InputError
from halocline.feeds.audio.audio_file import AudioFile

DEAD_CHANNEL = 0.1
"""A channel with less than this share of the loudest one's amplitude is passed over."""
CLIPPED = 0.01
"""The share of samples at full scale that is worth a note."""


def chosen(audio: AudioFile, channel: int | None) -> int:
    """With no `channel`, the first that is alive."""
    if channel is None:
        return _live_channel(audio)
    if not 0 <= channel < audio.channels:
        raise InputError(f"{audio.path} has no channel {channel}: its channels are 0 to {audio.channels - 1}.")
    return channel


def _live_channel(audio: AudioFile) -> int:
    if audio.channels > 1:
        for block in audio.blocks():
            spread = np.nan_to_num(block, posinf=0, neginf=0).std(axis=0, dtype=float)
            if spread.any():
                return int((spread >= DEAD_CHANNEL * spread.max()).argmax())
    return 0


def samples(audio: AudioFile, channel: int, notes: list[str]) -> Iterator[Floats]:
    """One channel, as far as it can be read. What is wrong with it is added to `notes` at the end."""
    clipped = broken = 0
    try:
        for block in audio.blocks():
            sound = block[:, channel]
            clipped += int(np.count_nonzero(abs(abs(sound) - 1) < 1e-4))
            broken += int(np.count_nonzero(~np.isfinite(sound)))
            yield sound
    except InputError as error:
        notes.append(f"{error} The sound before that is used.")
    if clipped > CLIPPED * audio.frames:
        notes.append(
            f"{clipped / audio.frames:.0%} of the samples are clipped, which makes false lines. Lower the gain."
        )
    if broken:
        notes.append(f"{broken:,} samples are not numbers, and were taken as zero.")
