"""A folder into which a modem or a dock server drops thin-link packets. Its files are left as they are."""

import time
from collections.abc import Iterator
from pathlib import Path

from halocline.config import PACKET_BYTES
from halocline.events import Event, Packet
from halocline.feeds.paths import find_files

SUFFIXES = (".sbd", ".bin", ".pkt")


def packet_of(path: Path, source: str = "") -> Packet:
    with path.open("rb") as file:
        return Packet(time=time.time(), source=source, data=file.read(PACKET_BYTES[1] + 1), name=path.name)


class Inbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._looked: dict[Path, tuple[int, int]] = {}
        self._taken: dict[Path, tuple[int, int]] = {}

    def look(self) -> Iterator[Event]:
        """Each file that is new or changed, and has stood still since the last look. A missing folder is an OSError."""
        if not self.folder.is_dir():
            raise OSError("the folder does not exist")
        before = self._looked
        self._looked = {}
        for path in find_files(str(self.folder), lambda path: path.suffix.lower() in SUFFIXES):
            try:
                status = path.stat()
                self._looked[path] = state = status.st_size, status.st_mtime_ns
                if status.st_size and before.get(path) == state != self._taken.get(path):
                    yield packet_of(path, f"watch:{self.folder}")
                    self._taken[path] = state
            except OSError:  # it was moved away, or is still locked by its writer
                continue
        self._taken = {path: state for path, state in self._taken.items() if path in self._looked}
