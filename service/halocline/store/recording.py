"""Every input event, in the engine's order, as MCAP files of protobuf messages with a topic for each kind.

Each write ends with the file's footer and the next starts on top of it, so a file can be opened at any time: while
it grows, and after a crash.
"""

import re
import shutil
import struct
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from io import BytesIO, FileIO
from mmap import ACCESS_READ, mmap
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message import DecodeError
from mcap.data_stream import RecordBuilder
from mcap.exceptions import EndOfFile, McapError
from mcap.opcode import Opcode
from mcap.records import Channel, DataEnd, Footer, Header, McapRecord, Message, Metadata, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC

from halocline.atomic import aside, atomic_write, flush
from halocline.errors import InputError
from halocline.events import Event, Fault
from halocline.wire import ingest_pb2 as pb
from halocline.wire.frames import KIND_NAMES, pack, unpack
from halocline.wire.latched import LatchedEvents

VERSION = "2"  # which added the event `Recall`
READABLE = ("1", VERSION)
ROTATE_BYTES = 256 << 20
ROTATE_S = 3600.0
RESERVE_BYTES = 100 << 20  # left free for history and alarms, which matter more
RETRY_S = 5.0
SECTOR_BYTES = 512  # the least that a disk loses

_NAMES = f"halocline-{'[0-9]' * 6}-{'[0-9]' * 8}T{'[0-9]' * 6}Z.mcap"  # a copy under another name is the user's own
_CHANNELS = {kind: number for number, kind in enumerate(KIND_NAMES, 1)}
_RECORD_HEAD = struct.Struct("<BQ")
# A message as we write it: opcode, length, channel, a sequence of 0, and one time twice. By this it is found in debris.
_MESSAGE_HEAD = re.compile(rb"\x05.{4}\0{4}[^\0]\0{5}((?!\0{8}).{8})\1", re.DOTALL)
_OPCODES = set(Opcode)
_UNREADABLE = (McapError, struct.error, UnicodeDecodeError)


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
        self.damage: list[str] = []
        """A message for each file that was salvaged, for the owner to take and pass on."""
        self._settings = {"version": VERSION, "run": datetime.now(UTC).isoformat(), **settings}
        self._latched = LatchedEvents()
        self._file: FileIO | None = None
        self._end = self._number = 0
        self._opened = self._retry_at = 0.0
        if earlier := sorted(folder.glob(_NAMES)):
            self._number = int(earlier[-1].name.split("-")[1])
            self._repair(earlier[-1])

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
        head = [*_head(self._settings), *(_message(event, repeated=True) for event in self._latched)]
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

    def _repair(self, path: Path) -> None:
        """Makes the last run's last file one that any reader opens. A file that had lost records is kept as it was."""
        try:
            extents = list(_extents(path))
            if all(extents) and (footer := extents[-1]) and _long_messages_decode(path, filter(None, extents)):
                if path.stat().st_size != footer.stop + len(MCAP0_MAGIC):  # a kill came as the next footer was written
                    with FileIO(path, "r+") as file:
                        _finish(file, footer.stop + len(MCAP0_MAGIC) - len(_TRAILER))
                return
            kept = aside(path)
            settings = _settings(path) or {**self._settings, "run": path.name}
            with atomic_write(path) as draft:
                with draft.open("wb") as salvaged:
                    salvaged.write(MCAP0_MAGIC + _bytes(_head(settings)))
                    salvaged.writelines(_bytes([_message(event)]) for event in read(path))
                    salvaged.write(_TRAILER)
                path.rename(kept)
            self.damage.append(f"{path} was damaged, and has been salvaged. The damaged file is kept as {kept.name}.")
        except OSError as error:
            self.damage.append(f"{path} may be damaged, and is left as it is: {error}. A replay reads what it can.")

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
                flush(file.fileno())


def _head(settings: dict[str, str]) -> list[McapRecord]:
    descriptors = FileDescriptorSet()
    descriptors.file.add().ParseFromString(pb.DESCRIPTOR.serialized_pb)
    return [
        Header(profile="", library="halocline"),
        Metadata("halocline", settings),
        Schema(id=1, name="halocline.v1.Event", encoding="protobuf", data=descriptors.SerializeToString()),
        *(Channel(number, f"/{KIND_NAMES[kind]}", "protobuf", {}, 1) for kind, number in _CHANNELS.items()),
    ]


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


def runs(path: Path) -> list[tuple[dict[str, str], list[Path]]]:
    """The runs of the service that a file or folder holds, each as its settings and its files."""
    found: dict[str, tuple[dict[str, str], list[Path]]] = {}
    settings = {"version": VERSION, "run": "", "config": "{}", "first_number": "1"}
    for file in sorted(path.glob("*.mcap")) if path.is_dir() else [path]:
        if own := _settings(file):
            settings = own
        elif not file.match(_NAMES):  # one of ours that has lost its head goes with the file before it
            raise InputError(f"{file} is no MCAP file that was recorded by `halocline serve --record`.")
        if (version := settings.get("version")) not in READABLE:
            raise InputError(f"{file} has format {version}, and this Halocline reads {VERSION}. Install a newer one.")
        found.setdefault(settings["run"], (settings, []))[1].append(file)
    return list(found.values())


def read(path: Path) -> Iterator[Event]:
    """A file's events. A Fault stands in the place of each part that is damaged or cut off."""
    time = 0.0
    last: Message | None = None
    for record in _records(path):
        event = _event(last) if last and record else None  # only the record after it shows that a message is whole
        if event:
            time = event.time
            yield event
        elif last or not record:
            message = f"Events are missing from {path.name}, which is damaged or cut short."
            yield Fault(time=time, source=path.name, reason="unreadable_file", message=message)
        last = record if isinstance(record, Message) else None


def _long_messages_decode(path: Path, extents: Iterable[range]) -> bool:
    """A lost sector may lie wholly within one. Within samples of sound it cannot be told from silence."""
    with path.open("rb") as file:
        for extent in (each for each in extents if len(each) > SECTOR_BYTES):
            file.seek(extent.start)
            record = file.read(len(extent))
            try:
                if head := _MESSAGE_HEAD.match(record):
                    pb.Event.FromString(record[head.end() :])
            except DecodeError:
                return False
    return True


def _event(message: Message) -> Event | None:
    try:
        return unpack(pb.Event.FromString(message.data))
    except (DecodeError, InputError):
        return None


def _settings(path: Path) -> dict[str, str] | None:
    with path.open("rb") as file, suppress(*_UNREADABLE):
        for record in StreamReader(file, record_size_limit=ROTATE_BYTES).records:
            if isinstance(record, Metadata) and record.name == "halocline":
                return record.metadata
    return None


def _records(path: Path) -> Iterator[McapRecord | None]:
    """With None wherever some are missing."""
    with path.open("rb") as file:
        for extent in _extents(path):
            if extent is None:
                yield None
                continue
            file.seek(extent.start)
            try:
                yield from StreamReader(BytesIO(file.read(len(extent))), skip_magic=True).records
            except EndOfFile:
                continue
            except _UNREADABLE:
                yield None


def _extents(path: Path) -> Iterator[range | None]:
    """The bytes that each record takes. After damage it gives None, and goes on at the next message that it finds."""
    if not path.stat().st_size:
        yield None
        return
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        at = len(MCAP0_MAGIC)
        while True:
            opcode, length = _RECORD_HEAD.unpack(data[at : at + _RECORD_HEAD.size].ljust(_RECORD_HEAD.size, b"\xff"))
            end = at + _RECORD_HEAD.size + length
            whole = opcode in _OPCODES and length and end <= len(data)
            if whole:
                yield range(at, end)
            if whole and opcode != Opcode.FOOTER:
                at = end
            elif found := _MESSAGE_HEAD.search(data, at + 1):
                at = found.start()
                yield None
            else:
                if not whole and path.stat().st_size == len(data):  # a file that has grown has moved its footer
                    yield None
                return
