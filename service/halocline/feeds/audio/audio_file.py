"""One audio file, in blocks of float32, whatever state a power cut left it in."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import soundfile

from halocline.arrays import Floats
from halocline.config import RATES_HZ
from halocline.errors import InputError
from halocline.feeds.audio.pcm import PcmDecoder

SUFFIXES = frozenset((".wav", ".flac", ".mp3", ".ogg", ".aif", ".aiff", ".w64", ".rf64", ".bwf", ".caf", ".au"))

WAVE_FORMATS = {(1, 1): "u8", (1, 2): "s16le", (1, 3): "s24le", (1, 4): "s32le", (3, 4): "f32le", (3, 8): "f64le"}
EXTENSIBLE = 0xFFFE
MAX_CHUNKS = 64  # before the samples; recorders write a handful
UNKNOWN_LENGTH = 1 << 62  # libsndfile gives the largest count there is for a FLAC that was never closed
SALVAGE_FRAMES = 1024  # a read that meets damage yields nothing, so reads near damage are short


@dataclass(frozen=True, slots=True)
class AudioFile:
    path: Path
    rate_hz: int
    channels: int
    frames: int
    warning: str | None = None
    """Says that the header was not to be believed, if so."""
    raw: tuple[int, str] | None = None
    """Where the samples begin and their format, if they are read without the header."""

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz

    def blocks(self, size: int | None = None, skip: int = 0) -> Iterator[Floats]:
        """Shape (samples, channels): `size` samples at a time, by default a second, from sample `skip` on.

        Damage in the middle of a file is an InputError, after all that came before it.
        """
        size = size or self.rate_hz
        if self.raw is None:
            yield from _decoded_blocks(self.path, size, skip, self.frames)
            return
        offset, format = self.raw
        decoder = PcmDecoder(format, self.channels)
        with self.path.open("rb") as file:
            file.seek(offset + skip * decoder.frame_bytes)
            for first in range(skip, self.frames, size):
                yield decoder.decode(file.read(min(size, self.frames - first) * decoder.frame_bytes))


def open_audio(path: str | Path) -> AudioFile:
    """Reads the header. A file that is missing or holds no sound that can be read is an InputError."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            audio = _cut_wave(path, file)
        audio = audio or _whole_file(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except soundfile.LibsndfileError as error:
        advice = " Unpack it with SoundTrap Host first." if path.suffix.lower() == ".sud" else ""
        raise InputError(f"{path} is not audio that can be read: {error.error_string}{advice}") from None
    if not RATES_HZ[0] <= audio.rate_hz <= RATES_HZ[1]:
        raise InputError(f"{path} is sampled at {audio.rate_hz} Hz, outside {RATES_HZ[0]} to {RATES_HZ[1]} Hz.")
    return audio


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read of a seekable file, which is slow in FLAC and fails at a cut end."""

    def seekable(self) -> bool:
        return False


def _whole_file(path: Path) -> AudioFile:
    with _Stream(path) as file:
        rate_hz = file.samplerate
        channels = file.channels
        frames = file.frames
    if frames < UNKNOWN_LENGTH:
        return AudioFile(path, rate_hz, channels, frames)
    frames = 0
    try:
        for block in _decoded_blocks(path, rate_hz, 0, UNKNOWN_LENGTH):
            frames += len(block)
    except InputError:
        pass  # the last block is expected to be cut
    return AudioFile(path, rate_hz, channels, frames, _cut_warning(path, frames / rate_hz))


def _decoded_blocks(path: Path, size: int, skip: int, frames: int) -> Iterator[Floats]:
    at = 0
    try:
        with _Stream(path) as file:
            if skip and file.format not in ("FLAC", "MP3"):  # these seek badly in a file that is not whole
                at = file.seek(skip)
            while at < frames:
                wanted = min(size, (skip if at < skip else frames) - at)
                block = file.read(wanted, dtype="float32", always_2d=True)
                if not len(block):
                    return
                if at >= skip:
                    yield block
                at += len(block)
    except soundfile.LibsndfileError as error:
        if size > SALVAGE_FRAMES:
            yield from _decoded_blocks(path, SALVAGE_FRAMES, max(at, skip), frames)
        raise InputError(f"{path} is damaged after {at} samples: {error.error_string}") from None


def _cut_warning(path: Path, duration_s: float) -> str:
    return f"{path} was never closed, so its header has the wrong length. Using the {duration_s:.1f} s that are there."


def _cut_wave(path: Path, file: BinaryIO) -> AudioFile | None:
    """A WAV or RF64 file whose header disagrees with its size. None for any other file."""
    if file.read(4) not in (b"RIFF", b"RF64") or file.read(8)[4:] != b"WAVE":
        return None
    chunks: dict[bytes, bytes] = {}
    for _ in range(MAX_CHUNKS):
        head = file.read(8)
        name = head[:4]
        size = int.from_bytes(head[4:], "little")
        offset = file.tell()
        if name == b"data" or len(head) < 8:
            break
        chunks[name] = file.read(min(size, 40))
        file.seek(offset + size + size % 2)
    layout = chunks.get(b"fmt ", b"")
    if name != b"data" or len(layout) < 16:
        return None
    tag, channels, rate_hz, _, frame_bytes = struct.unpack_from("<HHIIH", layout)
    if tag == EXTENSIBLE:
        tag = int.from_bytes(layout[24:26], "little")
    if b"ds64" in chunks:
        size = int.from_bytes(chunks[b"ds64"][8:16], "little")
    format = WAVE_FORMATS.get((tag, frame_bytes // channels)) if channels and rate_hz else None
    present = path.stat().st_size - offset
    if format is None or (size <= present and _only_chunks_follow(file, offset + size, offset + present)):
        return None
    frames = present // frame_bytes
    return AudioFile(path, rate_hz, channels, frames, _cut_warning(path, frames / rate_hz), (offset, format))


def _only_chunks_follow(file: BinaryIO, at: int, end: int) -> bool:
    """Whether what comes after the samples is metadata, and not more samples."""
    if end - at < 8:
        return True
    for start in (at + at % 2, at):  # not every writer pads an odd length
        file.seek(start)
        head = file.read(8)
        named = head[:4].replace(b" ", b"").isalnum()
        if head[:3] in (b"ID3", b"TAG") or (named and start + 8 + int.from_bytes(head[4:], "little") <= end):
            return True
    return False


def expanded(paths: list[Path]) -> Iterator[Path]:
    """A folder gives its audio files. One with none gives itself, and is then refused."""
    for path in paths:
        inside = (file for file in path.rglob("[!.]*") if file.suffix.lower() in SUFFIXES) if path.is_dir() else ()
        yield from sorted(inside) or [path]
