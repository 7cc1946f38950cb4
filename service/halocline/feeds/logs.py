"""Files of AIS or navigation, in the order in which they were written."""

import gzip
import zlib
from collections.abc import Iterator
from math import isnan, nan
from pathlib import Path

from halocline.config import Log, PlatformConfig
from halocline.errors import InputError
from halocline.events import Event, Fault
from halocline.feeds.nmea import NmeaReader


def reader(source: str, log: Log, platform: PlatformConfig | None, near: float = nan) -> NmeaReader:
    return NmeaReader(
        source,
        platform.id if platform else None,
        variation_deg=platform.variation_deg if platform else None,
        clock_offset_s=log.clock_offset_s,
        day_first=log.day_first,
        near=near,
    )


def read_log(log: Log, platform: PlatformConfig | None) -> Iterator[Event]:
    nmea = reader(log.source, log, platform)
    with open(log.source, "rb") as file:
        while data := file.read(1 << 16):
            yield from nmea.read(data)
    yield from nmea.read(b"\n")
