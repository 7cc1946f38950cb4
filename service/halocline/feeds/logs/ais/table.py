"""Blocks of cells to rows of AIS: which are ships' positions, which are their names, and which cannot be used."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from math import nan
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halocline.ais import stations
from halocline.arrays import Bools, Floats, Ints
from halocline.config import Log
from halocline.errors import InputError
from halocline.events import Event, Fault
from halocline.feeds import duplicates
from halocline.feeds.logs import coordinates
from halocline.feeds.logs.ais import cells, exports
from halocline.feeds.logs.ais.cells import Column, Rejects
from halocline.feeds.logs.ais.rows import AisRows
from halocline.feeds.logs.ais.scales import Units
from halocline.feeds.logs.header import TWELVE_HOURS, Header, plain
from halocline.feeds.logs.tables import CUT_TO_MINUTES, NO_SECONDS
from halocline.feeds.nmea.reader import MAX_FAULTS
from halocline.feeds.nmea.sentences import Reject
from halocline.feeds.timestamps import TimeWindow

MAX_LENGTH_M = 10_000
COPY_WITHIN_S = 1.0  # the same position a second later may be a new fix, which a table cannot show


@dataclass(slots=True)
class Block:
    """Some of a table's rows."""

    cells: dict[str, Column]
    """By quantity."""
    numbers: Ints
    """Of each row, as its file counts them."""
    rejects: Rejects = field(default_factory=dict)

    def __getitem__(self, quantity: str) -> Column:
        return self.cells[quantity] if quantity in self.cells else pa.nulls(len(self.numbers), pa.string())


@dataclass(slots=True)
class Cells:
    """A table in any format."""

    header: Header
    blocks: Iterator[Block]
    row: str
    """What its file calls a row."""
    day_first: bool | None


class AisTable:
    def __init__(self, table: Cells, log: Log, window: TimeWindow) -> None:
        self.units = Units(table.header)
        self._table = table
        self._header = table.header
        self._log = log
        self._window = window
        self._described: Ints = np.zeros(0, int)

    def events(self) -> Iterator[Event]:
        """AisRows and Faults. A table that cannot be understood is an InputError."""
        blocks = (block for block in self._table.blocks if len(block.numbers))
        first = next(blocks, None)
        if first is None:
            return
        doubts = list(self._doubts(first))
        first_reject = None
        good = False
        for block in chain([first], blocks):
            time = self._times(block)
            wanted = self._window.includes(time)
            rows, unused = self._rows(block, time, wanted) if wanted.any() else (None, {})
            if not good and len(block.rejects) < len(time):
                good = True
                yield from (self._fault(_any_known(time[wanted]), *doubt) for doubt in doubts)
            if block.rejects and not first_reject:
                first_reject = self._place(block, min(block.rejects)) + f"{block.rejects[min(block.rejects)].args[1]}."
            if rows and len(rows.times):
                yield rows
            if good:
                yield from self._faults(block, time, {**unused, **block.rejects}, wanted)
            else:
                doubts.append(("malformed", f"{len(time):,} rows cannot be read, such as {first_reject}"))
        if not good:
            raise InputError(f"has no row that can be read; {first_reject}")

    def _doubts(self, first: Block) -> Iterator[tuple[str, str]]:
        """Settles the units. Yields a reason and a message for whatever in the table as a whole may be wrong."""
        senders = _senders(first)
        values = {quantity: each[senders.ship] for quantity, each in _numbers(first).items()}
        time = self._times(first)
        self._header.check_epoch(time)
        for message in self.units.settle(senders.mmsi[senders.ship], time[senders.ship], values):
            yield "doubtful_unit", message
        if NO_SECONDS.search(self._when(first)[0].as_py() or ""):
            yield "no_seconds", CUT_TO_MINUTES

    def _when(self, block: Block) -> Column:
        """The times as text, also if the date has a column of its own."""
        when = block["time"]
        if "am_pm" in block.cells:
            with_half = pc.binary_join_element_wise(when, block["am_pm"], " ", null_handling="replace")
            when = pc.if_else(pc.match_substring_regex(when, TWELVE_HOURS), with_half, when)
        if self._header.columns.get("date") in (None, self._header.columns.get("time")):
            return when
        dated = pc.binary_join_element_wise(block["date"], when, " ")
        return pc.if_else(pc.match_substring_regex(when, r"^\d\d?:"), dated, when)

    def _times(self, block: Block) -> Floats:
        if "time" not in block.cells and "time" not in self._header.columns:
            return np.full(len(block.numbers), nan)
        refused: Rejects = {}
        time = cells.times(self._when(block), block["time_zone"], self._header, self._table.day_first, refused)
        if doubtful := [index for index, reject in refused.items() if reject.args[0] == cells.IN_DOUBT]:
            raise InputError(self._place(block, min(doubtful)) + refused[min(doubtful)].args[1])
        block.rejects = refused | block.rejects
        return time + self._log.clock_offset_s

    def _rows(self, block: Block, time: Floats, wanted: Bools) -> tuple[AisRows, Rejects]:
        """Also says why a ship's position is not used."""
        mmsi, ship, message, class_b = _senders(block)
        lat, lon, sog_kn, cog_deg = (self.units.scaled(*each) for each in _numbers(block).items())
        kept = wanted.copy()
        kept[list(block.rejects)] = False

        reporting = ship & np.isin(message, (0, *stations.POSITION_TYPES))
        long_range = message == stations.LONG_RANGE_TYPE
        on_earth = coordinates.on_earth(lat, lon)
        copy = _copies(mmsi, time, lat, lon, kept & reporting & on_earth)

        name = cells.each(block["name"], cells.name, object)
        ship_type = cells.each(block["ship_type"], lambda text: exports.code(text, exports.SHIP_TYPES), int)
        length_m = self.units.scaled("length", cells.numbers(block["length"]))
        length_m = np.where(length_m > 0, length_m, cells.numbers(block["bow"]) + cells.numbers(block["stern"]))
        sized = (length_m > 0) & (length_m < MAX_LENGTH_M)
        described = ship & (name.astype(bool) | (ship_type > 0) | sized)

        no_speed_kn = np.where(long_range, stations.NO_LONG_RANGE_SPEED_KN, stations.NO_SPEED_KN - 0.01)
        rows = AisRows(
            time=_any_known(time[kept]),
            source=self._log.source,
            times=time,
            mmsi=mmsi,
            placed=reporting & on_earth,
            described=described,
            lat=lat,
            lon=coordinates.within_180(lon),
            sog_kn=np.where((sog_kn >= 0) & (sog_kn < no_speed_kn), sog_kn, nan),
            cog_deg=np.where((cog_deg >= 0) & (cog_deg < 360), cog_deg, nan),
            class_b=class_b,
            coarse=long_range | np.isin(cells.numbers(block["second"]), stations.NO_FIX_SECONDS),
            name=name,
            ship_type=ship_type,
            length_m=np.where(sized, length_m, nan),
        )
        only_details = described & np.isnan(lat) & np.isnan(lon) & (message == 0)
        unused = dict.fromkeys(np.flatnonzero(copy).tolist(), Reject("duplicate", duplicates.MESSAGE.rstrip(".")))
        unplaced = np.flatnonzero(reporting & ~on_earth & ~only_details)
        unused |= dict.fromkeys(unplaced.tolist(), Reject("no_position", "A vessel has no position"))
        return rows.where(self._needed(rows, kept & ~copy)), unused

    def _needed(self, rows: AisRows, kept: Bools) -> Bools:
        """Of the rows from before the tracks that are wanted, only one for each vessel's name, type and length."""
        early = rows.times < self._window.tracks_from
        telling = np.flatnonzero(kept & early & rows.described)
        told = rows.mmsi * 8 + rows.name.astype(bool) * 4 + (rows.ship_type > 0) * 2 + (rows.length_m > 0)
        keys, firsts = np.unique(told[telling], return_index=True)
        new = ~np.isin(keys, self._described, assume_unique=True)
        self._described = np.append(self._described, keys[new])
        needed = kept & ~early
        needed[telling[firsts[new]]] = True
        return needed

    def _faults(self, block: Block, time: Floats, rejects: Rejects, wanted: Bools) -> Iterator[Fault]:
        """Past MAX_FAULTS of one reason, the last stands for the rest."""
        faults: dict[str, list[Fault]] = {}
        nearby = _any_known(time)
        for index in sorted(each for each in rejects if wanted[each]):
            reason, message = rejects[index].args
            earlier = faults.setdefault(reason, [])
            if len(earlier) == MAX_FAULTS:
                earlier[-1].repeats += 1
            else:
                when = nearby if np.isnan(time[index]) else float(time[index])
                earlier.append(self._fault(when, reason, f"{self._place(block, index)}{message}."))
        return chain.from_iterable(faults.values())

    def _fault(self, time: float, reason: str, message: str) -> Fault:
        return Fault(time=time, source=self._log.source, reason=reason, message=message)

    def _place(self, block: Block, index: int) -> str:
        return f"{self._table.row} {block.numbers[index]}: "


class Senders(NamedTuple):
    """Each array has an entry for each row."""

    mmsi: Ints
    ship: Bools
    message_type: Ints
    """0 if it is unknown."""
    class_b: Bools


def _senders(block: Block) -> Senders:
    mmsi = np.nan_to_num(cells.mmsis(block["mmsi"], block.rejects)).astype(np.int64)
    message = cells.each(block["message_type"], lambda text: exports.code(text, exports.MESSAGE_TYPES), int)
    station = cells.each(block["station"], lambda text: plain(text).removeprefix("class")[:2], str)
    ship = stations.are_ships(mmsi, as_ships=(message > 0) | np.isin(station, ("a", "b")))
    ship &= np.isin(message, (0, *stations.POSITION_TYPES, *stations.NAMING_TYPES))
    for quantity in ("station", "ship_type"):
        ship &= ~cells.each(block[quantity], exports.is_no_ship, bool)
    return Senders(mmsi, ship, message, class_b=(station == "b") | np.isin(message, stations.CLASS_B_TYPES))


def _numbers(block: Block) -> dict[str, Floats]:
    """In the table's own units."""
    found = {}
    for quantity, side in (("lat", "north_south"), ("lon", "east_west")):
        values = cells.numbers(block[quantity], block.rejects, coordinates.coordinate)
        found[quantity] = coordinates.on_side(values, cells.each(block[side], coordinates.side))
    if "lat" not in block.cells:
        found["lat"], found["lon"] = cells.points(block["point"], block.rejects)
    return found | {quantity: cells.numbers(block[quantity], block.rejects) for quantity in ("sog", "cog")}


def _any_known(times: Floats) -> float:
    return float(np.fmin.reduce(times, initial=nan))


def _copies(mmsi: Ints, time: Floats, lat: Floats, lon: Floats, among: Bools) -> Bools:
    """The reports that another receiver has given already."""
    rows = np.flatnonzero(among)
    order = rows[np.lexsort((time[rows], mmsi[rows]))]
    earlier, later = order[:-1], order[1:]
    same = (mmsi[earlier] == mmsi[later]) & (lat[earlier] == lat[later]) & (lon[earlier] == lon[later])
    copy = np.zeros(len(time), bool)
    copy[later[same & (time[later] - time[earlier] < COPY_WITHIN_S)]] = True
    return copy
