"""Series of values by the second, in a file that lasts as long as the process."""

import pickle
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any


class Reel:
    """Memory holds only the index, 16 bytes a value. Call it from one thread."""

    def __init__(self, folder: Path) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self.size = 0
        """In bytes."""
        self._index: dict[Hashable, tuple[array[int], array[int]]] = defaultdict(lambda: (array("q"), array("q")))
        """For each series, the second and the place in the file of each value."""

    def add(self, series: Hashable, second: int, value: object) -> None:
        """The seconds of a series must not fall."""
        seconds, places = self._index[series]
        self._file.seek(self.size)
        packed = zlib.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), level=1)
        size = self._file.write(pickle.dumps(packed))  # which gives it a length
        seconds.append(second)
        places.append(self.size)
        self.size += size

    def between(self, series: Hashable, first: float, last: float, most: int) -> list[Any]:
        """The last `most` values from the `first` second to the `last`, oldest first."""
        seconds, places = self._index.get(series) or ((), ())
        end = bisect_right(seconds, last)
        return [self._read(place) for place in places[max(bisect_left(seconds, first), end - most) : end]]

    def last(self, series: Hashable, second: float) -> Any:
        """The value that stands at a second, or None."""
        return next(iter(self.between(series, -float("inf"), second, 1)), None)

    def close(self) -> None:
        self._file.close()

    def _read(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.loads(zlib.decompress(pickle.load(self._file)))
