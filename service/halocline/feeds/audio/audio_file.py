"""One audio file, in blocks of float32, whatever state a power cut left it in."""

import logging
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import soundfile

from halocline.arrays import Floats
from halocline.config import RATES_HZ
from halocline.errors import InputError
from halocline.feeds.audio import formats, mp3
from halocline.feeds.audio.chunks import Chunks, metadata_follows, read_chunks
from halocline.feeds.audio.formats import SUFFIXES as SUFFIXES
from halocline.feeds.audio.headers import Header, harp_bursts, read_header
from halocline.feeds.audio.pcm import PcmDecoder
from halocline.feeds.paths import find_files

WAVE_FORMATS = {(1, 1): "u8", (1, 2): "s16le", (1, 3): "s24le", (1, 4): "s32le", (3, 4): "f32le", (3, 8): "f64le"}
EXTENSIBLE = 0xFFFE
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
    """Where the samples begin and their format, if they are read without libsndfile."""
    count: mp3.Count | None = None
    header: Header = Header()  # noqa: RUF009 - it is frozen
    bursts: tuple[tuple[float, int], ...] = ((0.0, 0),)
    """For each stretch that was recorded without a pause: the seconds since the file's start, and its first frame."""
    first_frame: int = 0
    """Of a part, within its file."""

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz

    def parts(self) -> Iterator[tuple[float, "AudioFile"]]:
        """Each burst as a file of its own, after its seconds since the start."""
        for (after_s, first), (_, end) in pairwise([*self.bursts, (0.0, self.frames)]):
            if first < min(end, self.frames):
                part = replace(self, frames=min(end, self.frames) - first, first_frame=first, bursts=((0.0, 0),))
                yield after_s, part if end >= self.frames else replace(part, warning=None)

    def blocks(self, size: int | None = None, skip: int = 0) -> Iterator[Floats]:
        """Shape (samples, channels): `size` samples at a time, by default a second, from sample `skip` on.

        Damage in the middle of a file is an InputError, after all that came before it.
        """
        size = size or self.rate_hz
        first = self.first_frame + skip
        end = self.first_frame + self.frames
        if self.raw is None:
            yield from _decoded_blocks(self, size, first, end)
            return
        offset, format = self.raw
        decoder = PcmDecoder(format, self.channels)
        with _opened(self.path) as file:
            file.seek(offset + first * decoder.frame_bytes)
            for at in range(first, end, size):
                block = decoder.decode(file.read(min(size, end - at) * decoder.frame_bytes))
                if not len(block):  # the file has shrunk since its header was read
                    return
                yield block


def open_audio(path: str | Path) -> AudioFile:
    """Reads the header. A file that is missing or holds no sound that can be read is an InputError."""
    path = Path(path)
    if path.is_dir():
        raise InputError(formats.no_audio(path, find_files(str(path))))
    try:
        with _opened(path) as file:
            chunks = read_chunks(file)
            audio = _with_header(_wave(path, file, chunks) or _whole_file(path), chunks)
    except (soundfile.LibsndfileError, TypeError) as error:  # for a .raw file, soundfile asks for the sample rate
        why = formats.ADVICE.get(path.suffix.lower()) or getattr(error, "error_string", "")
        raise InputError(f"{path} is not audio that can be read. {why}") from None
    if not RATES_HZ[0] <= audio.rate_hz <= RATES_HZ[1]:
        raise InputError(f"{path} is sampled at {audio.rate_hz} Hz, outside {RATES_HZ[0]} to {RATES_HZ[1]} Hz.")
    return audio


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _with_header(audio: AudioFile, chunks: Chunks) -> AudioFile:
    audio = replace(audio, header=read_header(chunks.named))
    frame_bytes = int.from_bytes(chunks.named.get(b"fmt ", b"")[12:14], "little")
    if not (frame_bytes and (harp := harp_bursts(chunks.named))):
        return audio
    bursts, rate_hz = harp
    starts = tuple((burst.after_s, burst.first_byte // frame_bytes) for burst in bursts)
    return replace(audio, rate_hz=rate_hz or audio.rate_hz, bursts=starts)


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read of a seekable file, which is slow in FLAC and fails at a cut end."""

    def seekable(self) -> bool:
        return False


@contextmanager
def _stream(path: Path, count: mp3.Count | None) -> Iterator[_Stream]:
    with ExitStack() as stack:
        yield stack.enter_context(_Stream(stack.enter_context(mp3.CountedFile(path, count)) if count else path))


def _whole_file(path: Path) -> AudioFile:
    count = mp3.count_frames(path) if path.suffix.lower() == ".mp3" and path.stat().st_size else None
    with _stream(path, count) as file:
        audio = AudioFile(path, file.samplerate, file.channels, file.frames, count=count)
    if audio.frames < UNKNOWN_LENGTH:
        return audio
    frames = 0
    with suppress(InputError):  # the last block is expected to be cut
        for block in audio.blocks():
            frames += len(block)
    return replace(audio, frames=frames, warning=_cut_warning(path, frames / audio.rate_hz))


def _decoded_blocks(audio: AudioFile, size: int, first: int, end: int) -> Iterator[Floats]:
    at = 0
    try:
        with ExitStack() as stack:
            file = stack.enter_context(_stream(audio.path, audio.count))
            if first and file.format != "MP3":  # its frames lean on earlier ones
                try:
                    at = file.seek(first)
                except soundfile.LibsndfileError:  # a FLAC that is not whole is read from its start
                    file = stack.enter_context(_stream(audio.path, audio.count))
            while at < end:
                block = file.read(min(size, (first if at < first else end) - at), dtype="float32", always_2d=True)
                if not len(block):
                    return
                if at >= first:
                    yield block
                at += len(block)
    except soundfile.LibsndfileError as error:
        if size > SALVAGE_FRAMES:
            yield from _decoded_blocks(audio, SALVAGE_FRAMES, max(at, first), end)
        raise InputError(f"{audio.path} is damaged after {at} samples: {error.error_string}") from None


def _cut_warning(path: Path, duration_s: float) -> str:
    return f"{path} was never closed, so its header has the wrong length. Using the {duration_s:.1f} s that are there."


def _wave(path: Path, file: BinaryIO, chunks: Chunks) -> AudioFile | None:
    """A WAV or RF64 file of plain samples, whole or cut. NumPy reads it several times as fast as libsndfile."""
    layout = chunks.named.get(b"fmt ", b"")
    if chunks.data is None or len(layout) < 16:
        return None
    offset, size = chunks.data
    tag, channels, rate_hz, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", layout)
    if tag == EXTENSIBLE:
        tag = int.from_bytes(layout[24:26], "little")
    format = WAVE_FORMATS.get((tag, frame_bytes // channels)) if channels and rate_hz else None
    if format is None:
        return None
    if metadata_follows(file, offset, size):
        is_packed = channels * bits == 8 * frame_bytes
        return AudioFile(path, rate_hz, channels, size // frame_bytes, raw=(offset, format)) if is_packed else None
    frames = (path.stat().st_size - offset) // frame_bytes
    return AudioFile(path, rate_hz, channels, frames, _cut_warning(path, frames / rate_hz), (offset, format))


def expanded(paths: list[Path]) -> Iterator[Path]:
    """A folder gives its audio files, and a warning of sound in other formats. One with none gives itself."""
    for path in paths:
        inside = find_files(str(path)) if path.is_dir() else []
        files = sorted(filter(formats.is_audio, inside))
        for message in formats.unconverted(inside, files).values() if files else ():
            logging.getLogger(__name__).warning(message)
        yield from files or [path]
