"""A folder into which a modem or a dock server drops thin-link packets. Its files are left as they are."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from halocline.config import PACKET_BYTES
from halocline.events import Event, Fault, Packet
from halocline.feeds.paths import find_files

SUFFIXES = (".sbd", ".bin", ".pkt")
PATIENCE = 5  # looks, before a file is called unreadable and not merely locked by its writer


def packet_of(path: Path, source: str = "") -> Packet:
    with path.open("rb") as file:
        return Packet(time=time.time(), source=source, data=file.read(PACKET_BYTES[1] + 1), name=path.name)


class Inbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._looked: dict[Path, tuple[int, int]] = {}
        self._taken: dict[Path, tuple[int, int]] = {}
        self._failures: Counter[Path] = Counter()

    def look(self) -> Iterator[Event]:
        """Each file that is new or changed, and has stood still since the last look. A missing folder is an OSError."""
        if not self.folder.is_dir():
            raise OSError("the folder does not exist")
        before = self._looked
        self._looked = {}
        failures = self._failures
        self._failures = Counter()
        source = f"watch:{self.folder}"
        for path in find_files(str(self.folder), lambda path: path.suffix.lower() in SUFFIXES):
            try:
                status = path.stat()
                self._looked[path] = state = status.st_size, status.st_mtime_ns
                if status.st_size and before.get(path) == state != self._taken.get(path):
                    yield packet_of(path, source)
                    self._taken[path] = state
            except OSError as error:
                self._failures[path] = failures[path] + 1
                if self._failures[path] == PATIENCE:
                    message = f"{path} cannot be read: {error.strerror}. It is tried again."
                    yield Fault(time=time.time(), source=source, reason="unreadable_file", message=message)
        self._taken = {path: state for path, state in self._taken.items() if path in self._looked}
