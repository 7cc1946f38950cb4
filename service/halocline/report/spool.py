"""A list on the disk, so that a month takes no more memory than an hour."""

import os
import pickle
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkstemp
from typing import Generic, TypeVar

T = TypeVar("T")
BATCH = 200


class Spool(Generic[T]):
    def __init__(self, folder: Path) -> None:
        """`folder` is a temporary one, whose owner removes it."""
        descriptor, name = mkstemp(dir=folder)
        os.close(descriptor)
        self._path = Path(name)
        self._batches = 0
        self._waiting: list[T] = []

    def append(self, item: T) -> None:
        self._waiting.append(item)
        if len(self._waiting) == BATCH:
            with self._path.open("ab") as file:
                pickle.dump(self._waiting, file)
            self._batches += 1
            self._waiting = []

    def __len__(self) -> int:
        return self._batches * BATCH + len(self._waiting)

    def __iter__(self) -> Iterator[T]:
        with self._path.open("rb") as file:
            for _ in range(self._batches):
                yield from pickle.load(file)
        yield from self._waiting
