"""Navigation in a table of text: CSV, Slocum's dbd2asc, SeaExplorer, LSTS and ERDDAP."""

import re
from array import array
from collections.abc import Callable, Iterator
from math import nan

import numpy as np

from halocline.config import PlatformConfig
from halocline.errors import InputError
from halocline.events import Fault
from halocline.feeds.logs.coordinates import coordinate, side
from halocline.feeds.logs.header import ABSENT, plain
from halocline.feeds.logs.inventory import listed
from halocline.feeds.logs.tables import Table, number
from halocline.feeds.navigation.columns import Series

BLOCK_ROWS = 100_000  # held and judged at one time, so that memory does not grow with the file
NOT_NUMBERS = ("time", "date", "am_pm", "time_zone", "mmsi", "vehicle")
FLAGS = {"true": 1, "yes": 1, "1": 1, "1.0": 1}


def blocks(table: Table, platform: PlatformConfig) -> Iterator[Series | Fault]:
    """The numbers of the platform's own rows, and a Fault for each row that cannot be read."""
    columns = {quantity: at for quantity, at in table.header.columns.items() if quantity not in NOT_NUMBERS}
    cells = [(at, CELL_READERS.get(quantity, number)) for quantity, at in columns.items()]
    is_own = _own_rows(table, platform)

    def take(row: list[str], time: float) -> Iterator[list[float]]:
        if is_own(row):
            yield [time, *(nan if (value := read(row[at])) is None else value for at, read in cells)]

    def block() -> Series:
        return dict(zip(("time", *columns), np.array(held).reshape(-1, 1 + len(columns)).T, strict=True))

    held = array("d")
    for values in table.read(take):
        if isinstance(values, Fault):
            yield values
            continue
        held.extend(values)
        if len(held) >= BLOCK_ROWS * len(values):
            yield block()
            del held[:]
    if held:
        yield block()


def _own_rows(table: Table, platform: PlatformConfig) -> Callable[[list[str]], bool]:
    """A table may hold several vehicles, of which the platform is the one with its MMSI or its id."""
    columns = table.header.columns
    at = columns.get("mmsi", columns.get("vehicle"))
    if at is None:
        return lambda row: True
    vehicles = {row[at] for _, row in table.rows() if len(row) == len(table.header.cells)}
    vehicles = {name for name in vehicles if name.strip().lower() not in ABSENT}
    wanted = (_vehicle(platform.id), str(platform.mmsi))
    others = {name for name in vehicles if _vehicle(name) not in wanted}
    if others == vehicles:
        if len(set(map(_vehicle, vehicles))) > 1 or (vehicles and platform.mmsi and "mmsi" in columns):
            remedy = "Give it as `ais`, or give the platform's own `mmsi`."
            if "mmsi" not in columns:
                remedy = "Give the platform the `id` of its own."
            raise InputError(
                f"holds other vehicles: {listed(sorted(name.strip()[:40] for name in vehicles))}. {remedy}"
            )
        return lambda row: True
    return lambda row: row[at] not in others


def _vehicle(text: str) -> str:
    """Without what a spreadsheet does to a number."""
    return plain(re.sub(r"[.,]00?$", "", text.strip())).lstrip("0")


def _flag(text: str) -> float | None:
    return FLAGS.get(text.strip().lower(), 0)


CELL_READERS = dict.fromkeys(("lat", "lon", "gps_lat", "gps_lon", "variation"), coordinate)
CELL_READERS |= {"north_south": side, "east_west": side, "dead_reckoned": _flag}
