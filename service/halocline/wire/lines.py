"""A long body of NMEA lines, in parts."""

from collections.abc import Iterator
from dataclasses import replace

from halocline.events import Nmea


def cut_lines(nmea: Nmea, size: int) -> Iterator[Nmea]:
    """Parts of about `size` bytes, each of whole lines."""
    start = 0
    while end := nmea.lines.find(b"\n", start + size, -1) + 1:
        yield replace(nmea, lines=nmea.lines[start:end])
        start = end
    yield replace(nmea, lines=nmea.lines[start:])
