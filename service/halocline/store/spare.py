"""A file that takes its room while there is some, and is written in place. So it can be written on a full disk."""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from halocline.atomic import flush

VERSION = 1
SIZE_BYTES = 1 << 20  # over 10,000 alarms


class SpareFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.content: dict[str, Any] = {}
        """What it holds. A missing or damaged file holds nothing."""
        with suppress(OSError, zlib.error, ValueError):
            version, content = json.loads(zlib.decompress(path.read_bytes()))
            self.content = content if version == VERSION else {}

    def write(self, content: dict[str, Any]) -> None:
        """Does what it can. Content that has outgrown the file is left out, so that the last stays whole."""
        if content == self.content:
            return
        data = zlib.compress(json.dumps([VERSION, content]).encode())
        if len(data) > SIZE_BYTES:
            return
        with suppress(OSError):
            self._path.touch()
            with self._path.open("r+b", buffering=0) as file:
                if file.write(data) == len(data):
                    flush(file.fileno())
                    self.content = content
                # Random, since a file system that compresses would keep no room for zeros.
                file.write(os.urandom(max(SIZE_BYTES - file.seek(0, os.SEEK_END), 0)))
