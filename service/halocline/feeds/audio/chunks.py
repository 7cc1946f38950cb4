"""The named chunks of metadata in a WAV, RF64 or FLAC file."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO

MAX_CHUNKS = 64  # recorders write a handful
MAX_CHUNK_BYTES = 4 << 20  # a HARP's longest list of stretches fits
FLAC_APPLICATION = 2
FLAC_COMMENTS = 4
FLAC_TAGS = {b"COMMENT": b"ICMT", b"DESCRIPTION": b"ICMT", b"DATE": b"ICRD"}  # what converters make of a WAV's INFO


@dataclass(slots=True)
class Chunks:
    named: dict[bytes, bytes] = field(default_factory=dict)
    """The entries of an INFO list count as chunks."""
    data: tuple[int, int] | None = None
    """Where a WAV's samples begin, and how many bytes of them its header claims."""


def read_chunks(file: BinaryIO) -> Chunks:
    """Empty for a file of any other format."""
    magic = file.read(4)
    if magic == b"fLaC":
        return Chunks(_of_flac(file))
    chunks = Chunks()
    if magic not in (b"RIFF", b"RF64") or file.read(8)[4:] != b"WAVE":
        return chunks
    for _ in range(MAX_CHUNKS):
        name, size = _head(file)
        offset = file.tell()
        if name == b"data" and chunks.data is None:
            if b"ds64" in chunks.named:
                size = int.from_bytes(chunks.named[b"ds64"][8:16], "little")
            chunks.data = (offset, size)
        elif name:
            chunks.named = _unpacked(name, file.read(min(size, MAX_CHUNK_BYTES))) | chunks.named
        if not name or not _step_over(file, offset, size, strict=chunks.data is not None):
            break
    return chunks


def metadata_follows(file: BinaryIO, offset: int, size: int) -> bool:
    """Whether what comes after a chunk is metadata or nothing, and not more samples."""
    end = file.seek(0, io.SEEK_END)
    if end - offset - size < 8:
        return offset + size <= end
    file.seek(offset + size)
    tagged = file.read(4).lstrip(b"\0")[:3] in (b"ID3", b"TAG")
    return tagged or _step_over(file, offset, size, strict=True)


def _head(file: BinaryIO) -> tuple[bytes, int]:
    """The name is empty at the end of the file."""
    head = file.read(8)
    return head[:4] if len(head) == 8 else b"", int.from_bytes(head[4:], "little")


def _step_over(file: BinaryIO, offset: int, size: int, strict: bool) -> bool:
    """Goes to the next chunk, if there is one. `strict` asks that it has a name and fits, as samples seldom would."""
    end = file.seek(0, io.SEEK_END)
    for start in (offset + size + size % 2, offset + size):  # not every writer pads an odd length
        file.seek(min(start, end))
        name, length = _head(file)
        if name.replace(b" ", b"").isalnum() and (start + 8 + length <= end or not strict):
            file.seek(start)
            return True
    file.seek(min(offset + size + size % 2, end))
    return not strict


def _unpacked(name: bytes, body: bytes) -> dict[bytes, bytes]:
    return dict(islice(_info(body), MAX_CHUNKS)) if name == b"LIST" and body[:4] == b"INFO" else {name: body}


def _info(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    file = io.BytesIO(body[4:])
    while True:
        name, size = _head(file)
        if not name:
            return
        offset = file.tell()
        yield name, file.read(size)
        _step_over(file, offset, size, strict=False)


def _of_flac(file: BinaryIO) -> dict[bytes, bytes]:
    """Its comments, and the chunks that `flac --keep-foreign-metadata` has kept. The layout is that of RFC 9639."""
    named: dict[bytes, bytes] = {}
    for _ in range(MAX_CHUNKS):
        head = file.read(4)
        if len(head) < 4:
            break
        kind = head[0] & 0x7F
        body = file.read(int.from_bytes(head[1:]))
        if kind == FLAC_APPLICATION and body[:4] == b"riff":
            named |= _unpacked(body[4:8], body[12:])
        elif kind == FLAC_COMMENTS:
            named = dict(_comments(body)) | named
        if head[0] & 0x80:  # the last
            break
    return named


def _comments(body: bytes) -> Iterator[tuple[bytes, bytes]]:
    file = io.BytesIO(body)
    file.read(int.from_bytes(file.read(4), "little") + 4)  # the encoder's name, and the count
    for _ in range(MAX_CHUNKS):
        key, value = file.read(int.from_bytes(file.read(4), "little")).partition(b"=")[::2]
        if key.upper() in FLAC_TAGS:
            yield FLAC_TAGS[key.upper()], value
