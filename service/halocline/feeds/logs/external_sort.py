"""Sorts any number of logged events by time, in memory that does not grow with them."""

import heapq
import pickle
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import islice
from operator import attrgetter, itemgetter
from typing import IO, Any

from halocline.events import AisHeard, Event, Fault, Pose, VesselDetails, VesselReport

RUN = 100_000  # events sorted at once, about 30 MB
BATCH = 250  # events of each run that are in memory during the merge

Row = tuple[Any, ...]
"""An event's fields, time first, and then its type. Rows are stored several times faster than events."""

_KINDS: tuple[type[Event], ...] = (VesselReport, VesselDetails, AisHeard, Pose, Fault)
_FIELDS = {kind: [field.name for field in fields(kind)] for kind in _KINDS}
_ROWS = {kind: attrgetter(*names, "__class__") for kind, names in _FIELDS.items()}


def in_order(events: Iterable[Event]) -> Iterator[Event]:
    """Reads all the events now. Ties keep their order. More than one run of them waits in a temporary file."""
    events = iter(events)
    run = sorted(islice(events, RUN), key=attrgetter("time"))
    if len(run) < RUN:
        return iter(run)
    spill = tempfile.TemporaryFile()  # noqa: SIM115 - the merge closes it
    extents = []
    while run:
        begin = spill.tell()
        for first in range(0, len(run), BATCH):
            rows = [_ROWS[type(event)](event) for event in run[first : first + BATCH]]
            compressed = zlib.compress(pickle.dumps(rows), level=1)
            spill.write(len(compressed).to_bytes(4) + compressed)
        extents.append((begin, spill.tell()))
        run.clear()
        run = sorted(islice(events, RUN), key=attrgetter("time"))
    return _merge(spill, extents)


def _rows(spill: IO[bytes], at: int, end: int) -> Iterator[Row]:
    while at < end:
        spill.seek(at)
        compressed = spill.read(int.from_bytes(spill.read(4)))
        at = spill.tell()
        yield from pickle.loads(zlib.decompress(compressed))


def _merge(spill: IO[bytes], extents: list[tuple[int, int]]) -> Iterator[Event]:
    with spill:
        for row in heapq.merge(*(_rows(spill, *extent) for extent in extents), key=itemgetter(0)):
            yield row[-1](**dict(zip(_FIELDS[row[-1]], row, strict=False)))
