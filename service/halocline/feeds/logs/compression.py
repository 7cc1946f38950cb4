"""A log's bytes or lines, whether it is compressed or not, and as far as it can be read."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from halocline.errors import InputError

CHUNK_BYTES = 1 << 16
MAX_ROW_CHARS = 1 << 16  # a longer line is cut into rows that are refused

DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
ARCHIVED_LOGS = ("", ".csv", ".txt", ".nmea", ".log", ".ais")
UNREAD = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is UTF-16 text. Save it with the encoding UTF-8.",
    (b"\x28\xb5\x2f\xfd",): "is packed with Zstandard. Unpack it with `zstd -d`.",
    (b"\xd0\xcf\x11\xe0",): "is a workbook. Save it as CSV.",
}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


class LogFile:
    """Can be read any number of times. A read ends at damage, and notes what it was."""

    def __init__(self, opener: Callable[[], Any]) -> None:
        self._opener = opener
        self.damage: str | None = None
        self.notes: list[str] = []
        """What its reader took it for: the format, and then the columns."""

    def chunks(self) -> Iterator[bytes]:
        with self._noting_damage(), self._opener() as file:
            yield file.read1(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
            yield from iter(partial(file.read1, CHUNK_BYTES), b"")
        yield b"\n"

    def lines(self) -> Iterator[str]:
        with self._noting_damage(), self._opener() as file:
            text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
            yield from iter(partial(text.readline, MAX_ROW_CHARS), "")

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            self.damage = f"cannot be read to its end: {error}."


def open_logs(path: Path) -> list[LogFile]:
    """One for a file, or one for each log in a zip archive. An InputError's message follows on from the path."""
    if not path.is_file():
        raise InputError('is not a file. A serial port is given as "serial:///dev/ttyUSB0".')
    try:
        with path.open("rb") as file:
            magic = file.read(8)
        if magic.startswith(b"PK\x03\x04"):
            return [LogFile(partial(_member, path, name)) for name in _archived(path)]
    except DAMAGE as error:
        raise InputError(f"cannot be read: {error}.") from None
    for starts, advice in UNREAD.items():
        if magic.startswith(starts):
            raise InputError(advice)
    for start, opener in DECOMPRESSORS.items():
        if magic.startswith(start):
            return [LogFile(partial(opener, path))]
    return [LogFile(partial(path.open, "rb"))]


def _archived(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        members = [info for info in archive.infolist() if not info.is_dir() and "/." not in f"/{info.filename}"]
    if any(info.flag_bits & 1 for info in members):
        raise InputError("is locked with a password. Unpack it first.")
    names = sorted(info.filename for info in members if Path(info.filename).suffix.lower() in ARCHIVED_LOGS)
    if not names:
        raise InputError("holds no NMEA logs or CSV files. Save a workbook as CSV.")
    return names


@contextmanager
def _member(path: Path, name: str) -> Iterator[Any]:
    with zipfile.ZipFile(path) as archive, archive.open(name) as file:
        yield file
