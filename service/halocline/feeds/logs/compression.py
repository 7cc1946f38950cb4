"""A log's bytes or lines, whether it is compressed or not, and as far as it can be read."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from halocline.errors import InputError
from halocline.feeds.paths import natural

CHUNK_BYTES = 1 << 16
MAX_ROW_CHARS = 1 << 20  # a longer line is cut into rows that are refused
MAX_MEMBER_BYTES = 1 << 30  # of a tar archive, whose members are unpacked to disk one at a time

ZIP = b"PK\x03\x04"
TAR = rb"(?s).{257}ustar"
HIDDEN = r"(^|/)\.\w"
DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
WORKBOOK = "is a workbook. Save it as CSV."
UNREAD = {
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text. Save it with the encoding UTF-8.",
    rb"\x28\xb5\x2f\xfd": "is packed with Zstandard. Unpack it with `zstd -d`.",
    rb"\x04\x22\x4d\x18": "is packed with LZ4. Unpack it with `lz4 -d`.",
    rb"7z\xbc\xaf": "is a 7-Zip archive. Unpack it with `7z x`.",
    rb"Rar!": "is a RAR archive. Unpack it with `unrar x`.",
    rb".{257}ustar": "is a tar archive inside an archive. Unpack it first.",
    rb"PK\x03\x04": "is a zip archive or a workbook inside an archive. Unpack it first.",
    rb"\xd0\xcf\x11\xe0": WORKBOOK,
    rb"version https://git-lfs": "is only a Git LFS pointer. Fetch the file with `git lfs pull`.",
}
"""By the first bytes."""
UNREAD_ARCHIVES = {
    r"xl/workbook\.|content\.xml$": WORKBOOK,
    r".*\.gdbtable$": "is a file geodatabase. Convert it with `ogr2ogr out.csv in.gdb -lco GEOMETRY=AS_WKT`.",
}
"""By the name of a member."""
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, NotImplementedError)


class LogFile:
    """A file, or a member of an archive. It can be read any number of times.

    A read ends at damage, and notes what it was. One of a kind that is never read is an InputError.
    """

    def __init__(self, opener: Callable[[], Any], path: Path = Path(), member: str | None = None) -> None:
        self.path = path
        self.member = member
        self.damage: str | None = None
        self.notes: list[str] = []
        """What its reader took it for: the format, and then the columns."""
        self._opener = opener

    def __str__(self) -> str:
        return f"{self.member} in {self.path}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return f"{self.member} in {self.path.name}" if self.member else self.path.name

    @contextmanager
    def open(self) -> Iterator[Any]:
        """A binary file of the unpacked bytes."""
        with self._opener() as packed, _unpacked(packed) as file:
            magic = _magic(file)
            for pattern, advice in UNREAD.items():
                if re.match(pattern, magic, re.DOTALL):
                    raise InputError(advice)
            yield file

    def chunks(self) -> Iterator[bytes]:
        with self._noting_damage(), self.open() as file:
            yield file.read1(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
            yield from iter(partial(file.read1, CHUNK_BYTES), b"")
        yield b"\n"

    def blocks(self, size: int) -> Iterator[bytes]:
        """About `size` bytes each, of whole lines that end in LF, in valid UTF-8."""
        held = bytearray()
        for chunk in self.chunks():
            held += chunk
            if len(held) >= size:
                end = held.rfind(b"\n") + 1 or held.rfind(b"\r") + 1 or len(held)
                yield _mended(held[:end])
                del held[:end]
        yield _mended(held)

    def lines(self) -> Iterator[str]:
        with self._noting_damage(), self.open() as file:
            text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
            yield from iter(partial(text.readline, MAX_ROW_CHARS), "")

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            self.damage = f"cannot be read to its end: {error}."


def open_logs(path: Path) -> Iterator[LogFile]:
    """One for a file, or one for each member of an archive, to be read before the next is asked for.

    An InputError's message follows on from the path.
    """
    if not path.is_file():
        raise InputError('is not a file. A serial port is given as "serial:///dev/ttyUSB0".')
    try:
        with path.open("rb") as packed, _unpacked(packed) as file:
            magic = _magic(file)
            if re.match(TAR, magic):
                yield from _tar_members(file, path)
                return
        if magic.startswith(ZIP):
            yield from _zip_members(path)
        else:
            yield LogFile(partial(path.open, "rb"), path)
    except DAMAGE as error:
        raise InputError(f"cannot be read: {error}.") from None


def _tar_members(file: Any, path: Path) -> Iterator[LogFile]:
    """Each is copied out, since to read one again in a packed archive would unpack all that lies before it."""
    with tarfile.open(fileobj=file, mode="r|") as archive, tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "member")
        for info in archive:
            if info.size > MAX_MEMBER_BYTES:
                raise InputError(f"holds {info.name}, of over {MAX_MEMBER_BYTES >> 30} GB. Unpack it with `tar xf`.")
            if info.isfile() and not re.search(HIDDEN, info.name) and (member := archive.extractfile(info)):
                with copy.open("wb") as out:
                    shutil.copyfileobj(member, out)
                yield LogFile(partial(copy.open, "rb"), path, info.name)


def _zip_members(path: Path) -> list[LogFile]:
    archive = zipfile.ZipFile(path)  # it closes with the last of its members
    members = [info for info in archive.infolist() if not info.is_dir() and not re.search(HIDDEN, info.filename)]
    if any(info.flag_bits & 1 for info in members):
        raise InputError("is locked with a password. Unpack it first.")
    for pattern, advice in UNREAD_ARCHIVES.items():
        if any(re.match(pattern, info.filename) for info in members):
            raise InputError(advice)
    members.sort(key=lambda info: natural(info.filename))
    return [LogFile(partial(archive.open, info), path, info.filename) for info in members]


def _unpacked(file: Any) -> Any:
    magic = _magic(file)
    return next((unpack(file) for start, unpack in DECOMPRESSORS.items() if magic.startswith(start)), file)


def _magic(file: Any) -> bytes:
    magic: bytes = file.read1(512)
    file.seek(0)
    return magic


def _mended(block: bytearray) -> bytes:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return bytes(block) if block.isascii() else block.decode(errors="replace").encode()
