"""Writes a file so that a reader sees the old one or the whole new one, even after a crash."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Gives a hidden draft to write. It replaces `path` when the block ends, or is deleted if the block raises.

    The folder is made if it is missing. Each process has its own draft, so several may write the same path.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield draft
        with draft.open("r+b") as file:
            flush(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def flush(descriptor: int) -> None:
    """Returns once a file's data would outlast a power cut. On macOS, `fsync` leaves it in the drive's cache."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # network drives do not have it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def aside(path: Path) -> Path:
    """An unused name under which to keep a damaged file. Nothing reads or deletes files of such names."""
    names = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
    return next(name for name in names if not name.exists())
