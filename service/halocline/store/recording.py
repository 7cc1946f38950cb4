"""Every input event, in the engine's order, as MCAP files of protobuf messages with a topic for each kind.

Each write ends with the file's footer and the next starts on top of it, so a file can be opened at any time: while
it grows, and after a crash.
"""

import os
import shutil
import struct
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message import DecodeError
from mcap.data_stream import RecordBuilder
from mcap.exceptions import EndOfFile, McapError
from mcap.opcode import Opcode
from mcap.records import Channel, DataEnd, Footer, Header, McapRecord, Message, Metadata, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC

from halocline.atomic import atomic_write
from halocline.errors import InputError
from halocline.events import Event
from halocline.wire import ingest_pb2 as pb
from halocline.wire.frames import KIND_NAMES, pack, unpack
from halocline.wire.latched import LatchedEvents

VERSION = "1"
ROTATE_BYTES = 256 << 20
ROTATE_S = 3600.0
RESERVE_BYTES = 100 << 20  # left free for history and alarms, which matter more
RETRY_S = 5.0

_NAMES = f"halocline-{'[0-9]' * 6}-{'[0-9]' * 8}T{'[0-9]' * 6}Z.mcap"  # a copy under another name is the user's own
_CHANNELS = {kind: number for number, kind in enumerate(KIND_NAMES, 1)}
_RECORD_HEAD = struct.Struct("<BQ")


def _bytes(records: Iterable[McapRecord]) -> bytes:
    builder = RecordBuilder()
    for record in records:
        record.write(builder)
    return bytes(builder.end())  # type: ignore[no-untyped-call]


_TRAILER = _bytes([DataEnd(0), Footer(0, 0, 0)]) + MCAP0_MAGIC


class Recorder:
    def __init__(self, folder: Path, settings: dict[str, str]) -> None:
        """`settings` is what a replay needs to repeat the run. It heads every file."""
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.error: str | None = None
        """Why events are not being recorded."""
        self._settings = {"version": VERSION, "run": datetime.now(UTC).isoformat(), **settings}
        self._latched = LatchedEvents()
        self._file: FileIO | None = None
        self._end = self._number = 0
        self._opened = self._retry_at = 0.0
        if earlier := sorted(folder.glob(_NAMES)):
            self._number = int(earlier[-1].name.split("-")[1])
            _repair(earlier[-1])

    def write(self, events: list[Event]) -> None:
        """Hands the events to the system, or sets `error`. It never raises."""
        now = time.monotonic()
        if now >= self._retry_at:
            try:
                if shutil.disk_usage(self.folder).free < RESERVE_BYTES:
                    raise OSError(f"less than {RESERVE_BYTES >> 20} MB is free")
                if self._end >= ROTATE_BYTES or now - self._opened >= ROTATE_S:
                    self.close()
                self._file = self._file or self._begin()
                self._append(self._file, _bytes(map(_message, events)))
                self.error = None
            except (OSError, ValueError) as error:  # the second: a value that the wire format cannot hold
                self.error = f"Recording to {self.folder} has stopped: {error}."
                self._retry_at = now + RETRY_S
        for event in events:
            self._latched.note(event)

    def _begin(self) -> FileIO:
        """A file repeats the latched events of earlier ones, so that it can be replayed without them."""
        descriptors = FileDescriptorSet()
        descriptors.file.add().ParseFromString(pb.DESCRIPTOR.serialized_pb)
        head = [
            Header(profile="", library="halocline"),
            Metadata("halocline", self._settings),
            Schema(id=1, name="halocline.v1.Event", encoding="protobuf", data=descriptors.SerializeToString()),
            *(Channel(number, f"/{KIND_NAMES[kind]}", "protobuf", {}, 1) for kind, number in _CHANNELS.items()),
            *(_message(event, repeated=True) for event in self._latched),
        ]
        path = self.folder / f"halocline-{self._number + 1:06d}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.mcap"
        with atomic_write(path) as draft:
            size = draft.write_bytes(MCAP0_MAGIC + _bytes(head) + _TRAILER)
        self._number += 1
        self._end = size - len(_TRAILER)
        self._opened = time.monotonic()
        return FileIO(path, "r+")

    def _append(self, file: FileIO, data: bytes) -> None:
        """A kill can cut a long write short. So the new footer goes first, and the old one is covered last."""
        whole = memoryview(data + _TRAILER)
        size = len(_TRAILER)
        last = max(len(data), size)
        try:
            for start, stop in ((last, len(whole)), (size, last), (0, size)):
                file.seek(self._end + start)
                while start < stop:
                    start += file.write(whole[start:stop])
        except OSError:
            _finish(file, self._end)
            raise
        self._end += len(data)

    def prune(self, before: float) -> None:
        """Deletes files last written before a wall time, but never the newest."""
        for path in sorted(self.folder.glob(_NAMES))[:-1]:
            with suppress(OSError):
                if path.stat().st_mtime < before:
                    path.unlink()

    def close(self) -> None:
        file = self._file
        self._file = None
        self._end = 0
        if file:
            with file, suppress(OSError):
                os.fsync(file.fileno())


def _message(event: Event, repeated: bool = False) -> Message:
    packed = pack(event)
    if repeated:
        packed.ClearField("received")  # it would turn the replay's clock back
    log_time = round((time.time() if repeated or event.received is None else event.received) * 1e9)
    return Message(_CHANNELS[type(event)], log_time, packed.SerializeToString(), log_time, 0)


def _finish(file: FileIO, end: int) -> None:
    file.seek(end)
    file.write(_TRAILER)
    file.truncate()


def _repair(path: Path) -> None:
    """Cuts off whatever a crash or a power cut left after the last whole record, and puts the footer there."""
    size = path.stat().st_size
    end = len(MCAP0_MAGIC)
    with path.open("rb") as file:
        while end + _RECORD_HEAD.size <= size:
            file.seek(end)
            opcode, length = _RECORD_HEAD.unpack(file.read(_RECORD_HEAD.size))
            if opcode in (0, Opcode.DATA_END) or end + _RECORD_HEAD.size + length > size:
                break
            end += _RECORD_HEAD.size + length
        file.seek(end)
        if file.read(len(_TRAILER) + 1) == _TRAILER:
            return
    if end == len(MCAP0_MAGIC):
        path.rename(path.with_suffix(".damaged"))  # no record reached the disk, and it must not stop a replay
        return
    with FileIO(path, "r+") as raw:
        _finish(raw, end)


def runs(path: Path) -> list[tuple[dict[str, str], list[Path]]]:
    """The runs of the service that a file or folder holds, each as its settings and its files."""
    found: dict[str, tuple[dict[str, str], list[Path]]] = {}
    for file in sorted(path.glob("*.mcap")) if path.is_dir() else [path]:
        metadata = (each.metadata for each in _records(file) if isinstance(each, Metadata) and each.name == "halocline")
        settings = next(metadata, None)
        if settings is None:
            raise InputError(f"{file} was not recorded by `halocline serve --record`.")
        version = settings.get("version")
        if version != VERSION:
            raise InputError(f"{file} has format {version}, and this Halocline reads {VERSION}. Install a newer one.")
        found.setdefault(settings["run"], (settings, []))[1].append(file)
    return list(found.values())


def read(path: Path) -> Iterator[Event]:
    """A file's events. One that was cut short gives those that are whole."""
    last: Message | None = None
    for record in _records(path):
        if last:  # only the record after it shows that a message is whole
            try:
                yield unpack(pb.Event.FromString(last.data))
            except (DecodeError, InputError) as error:
                raise InputError(f"{path} is damaged: {error}") from None
        last = record if isinstance(record, Message) else None


def _records(path: Path) -> Iterator[McapRecord]:
    with path.open("rb") as file:
        try:
            yield from StreamReader(file, record_size_limit=ROTATE_BYTES).records
        except (EndOfFile, struct.error):
            return
        except (McapError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not a whole MCAP file: {error}") from None
