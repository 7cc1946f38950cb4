"""A folder into which a modem or a dock server drops thin-link packets. Its files are left as they are."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from halocline.config import PACKET_BYTES
from halocline.events import Event, Fault, Packet
from halocline.feeds.listing import Listing
from halocline.feeds.paths import natural

SUFFIXES = (".sbd", ".bin", ".pkt")
PATIENCE = 5  # looks, before a file is called unreadable and not merely locked by its writer
RECHECKED = 100  # of the files that have been taken, at each look and in turn, in case one is written again


def packet_of(path: Path, source: str = "") -> Packet:
    with path.open("rb") as file:
        return Packet(time=time.time(), source=source, data=file.read(PACKET_BYTES[1] + 1), name=path.name)


class Inbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listing = Listing(folder)
        self._waiting: dict[Path, tuple[int, int] | None] = {}  # each with its size and date at the last look
        self._taken: dict[Path, tuple[int, int]] = {}
        self._failures: Counter[Path] = Counter()

    def look(self) -> Iterator[Event]:
        """Each file that is new or changed, and has stood still since the last look. A missing folder is an OSError."""
        added, removed = self._listing.changes()
        for path in removed:
            self._waiting.pop(path, None)
            self._taken.pop(path, None)
        self._waiting |= {path: None for path in added if path.suffix.lower() in SUFFIXES}
        failures = self._failures
        self._failures = Counter()
        source = f"watch:{self.folder}"
        for path in sorted([*self._waiting, *islice(self._taken, RECHECKED)], key=natural):
            try:
                status = path.stat()
                state = status.st_size, status.st_mtime_ns
                if self._taken.pop(path, None) != state:
                    still = status.st_size and self._waiting.get(path) == state
                    self._waiting[path] = state
                    if not still:
                        continue
                    yield packet_of(path, source)
                    del self._waiting[path]
                self._taken[path] = state
            except OSError as error:
                self._failures[path] = failures[path] + 1
                if self._failures[path] == PATIENCE:
                    message = f"{path} cannot be read: {error.strerror}. It is tried again."
                    yield Fault(time=time.time(), source=source, reason="unreadable_file", message=message)
