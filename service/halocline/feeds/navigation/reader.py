"""Tells what kind of navigation a file holds, and reads it."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from halocline.config import Log, PlatformConfig
from halocline.errors import InputError
from halocline.events import Event, Fault
from halocline.feeds.logs.compression import LogFile
from halocline.feeds.logs.tables import Table, find_header
from halocline.feeds.navigation import gpx, moos, netcdf, slocum, text
from halocline.feeds.navigation.columns import Columns, Series
from halocline.feeds.navigation.exports import NAMES
from halocline.feeds.navigation.poses import Poses
from halocline.feeds.navigation.unread import refuse_known
from halocline.feeds.timestamps import EPOCH_S, TimeWindow
from halocline.feeds.variation import Locate

Read = Callable[[LogFile, Log], tuple[Columns, Series]]
"""Gives a file's columns, with the numbers that it has in them. Times are seconds since 1970."""


class NavigationReader:
    """Reads the files of one source, other than NMEA."""

    def __init__(self, log: Log, platform: PlatformConfig, window: TimeWindow, locate: Locate) -> None:
        self._log = log
        self._platform = platform
        self._poses = Poses(log, platform, window, locate)
        self._formats: dict[str, tuple[bytes, Read]] = {
            "Slocum binary": (slocum.SIGNATURE, partial(slocum.read, lists={})),
            "NetCDF": (netcdf.SIGNATURE, netcdf.read),
            "MOOS log": (moos.SIGNATURE, moos.read),
            "GPX": (gpx.SIGNATURE, gpx.read),
        }

    def events(self, file: LogFile, head: bytes, has_nmea: bool) -> Iterator[Event] | None:
        """None if the file can only be NMEA. One that cannot be understood is an InputError."""
        for name, (signature, read) in self._formats.items():
            if re.match(signature, head, re.DOTALL):
                return self._whole(file, name, read)
        refuse_known(head, has_nmea, bool(self._log.columns.given()))
        header = None if has_nmea else find_header(file.lines(), NAMES, self._log)
        return self._table(file, Columns(header, self._log)) if header else None

    def _whole(self, file: LogFile, name: str, read: Read) -> Iterator[Event]:
        columns, series = read(file, self._log)
        time = series["time"]
        timed = (time >= EPOCH_S[0]) & (time < EPOCH_S[1])
        if timed.any():
            series = {quantity: values[timed] for quantity, values in series.items()}
            series["time"] += self._log.clock_offset_s
            yield from self._poses.of(columns, series)
        elif len(time):
            raise InputError(
                f"has {columns.header.name('time')}, which gives no time after 1979. Say what it counts, "
                'as in `units = { time = "days since 1950-01-01" }`.'
            )
        file.notes = list(columns.notes(name))

    def _table(self, file: LogFile, columns: Columns) -> Iterator[Event]:
        day_first = next((export.day_first for export in columns.exports.values() if export.day_first), None)
        table = Table(file.lines, columns.header, self._log, self._platform.id, day_first)
        for block in text.blocks(table, self._platform):
            yield from [block] if isinstance(block, Fault) else self._poses.of(columns, block)
        file.notes = list(columns.notes("table"))
