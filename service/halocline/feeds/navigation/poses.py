"""From a file's columns to poses, with a true heading and with fixes told from dead reckoning."""

from collections.abc import Iterator
from math import isnan, nan

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.config import Log, PlatformConfig
from halocline.events import Event, Fault, Pose
from halocline.feeds.logs.coordinates import on_earth, within_180
from halocline.feeds.navigation import plausibility
from halocline.feeds.navigation.columns import Columns, Series
from halocline.feeds.navigation.exports import ERDDAP
from halocline.feeds.timestamps import TimeWindow
from halocline.feeds.variation import MODEL_EVERY_S, Locate, model_variation_deg
from halocline.geodesy import offset
from halocline.picture import stamp

FIELDS = ("lat", "lon", "depth", "heading", "pitch", "roll")
SUBMERGED_M = 10.0  # a file may begin under water, with the last fix in its first row
BATCH = 10_000  # rows that are Python's own numbers at one time


class Poses:
    """Of one source. It remembers the last position, since a glider's short file may hold none."""

    def __init__(self, log: Log, platform: PlatformConfig, window: TimeWindow, locate: Locate) -> None:
        self._log = log
        self._platform = platform
        self._window = window
        self._locate = locate
        self._place: tuple[float, float] | None = None

    def of(self, columns: Columns, raw: Series) -> Iterator[Event]:
        """A pose for each row that tells anything, and Faults for what was left out or is in doubt."""
        series = columns.converted(raw)
        for lat, lon in (("lat", "lon"), ("gps_lat", "gps_lon")):
            if lat in series and lon in series:
                yield from self._screen(series, lat, lon)
        unknown = np.full(len(series["time"]), nan)
        reckoned = _merge_positions(columns, series)
        track = {quantity: series.get(quantity, unknown) for quantity in ("time", *FIELDS, "variation", "applied")}
        if "heading" in series:
            yield from self._make_true(columns, track)
        for reason, message in plausibility.doubts(track, "pitch" not in series or bool(columns.unit("pitch"))):
            yield self._fault(reason, message)
        if len(placed := np.flatnonzero(~np.isnan(track["lat"]))):
            self._place = track["lat"][placed[-1]], track["lon"][placed[-1]]
        rows = np.flatnonzero(~np.all([np.isnan(track[quantity]) for quantity in FIELDS], axis=0))
        for first in range(0, len(rows), BATCH):
            yield from self._events(track, reckoned, rows[first : first + BATCH].tolist())

    def _events(self, track: Series, reckoned: Bools, rows: list[int]) -> Iterator[Pose]:
        table = np.column_stack([track[quantity][rows] for quantity in ("time", *FIELDS)]).tolist()
        for (time, *values), dead_reckoned in zip(table, reckoned[rows].tolist(), strict=True):
            if not self._window.excludes(time):
                lat, lon, depth_m, heading_deg, pitch_deg, roll_deg = (None if isnan(each) else each for each in values)
                yield Pose(
                    time=time,
                    source=self._log.source,
                    platform=self._platform.id,
                    lat=lat,
                    lon=lon,
                    dead_reckoned=dead_reckoned,
                    depth_m=depth_m,
                    heading_deg=heading_deg,
                    pitch_deg=pitch_deg,
                    roll_deg=roll_deg,
                )

    def _fault(self, reason: str, message: str, count: int = 1) -> Fault:
        """It has no time, since it speaks of the whole file."""
        source = self._log.source
        return Fault(
            time=nan, source=source, platform=self._platform.id, reason=reason, message=message, repeats=count - 1
        )

    def _screen(self, series: Series, lat: str, lon: str) -> Iterator[Fault]:
        """Leaves out positions that are not on earth, and then those that are far from their neighbours."""

        def leave(rows: Bools, reason: str, why: str) -> Iterator[Fault]:
            if rows.any():
                at = np.argmax(rows)
                place = f"{series[lat][at]:.9g}, {series[lon][at]:.9g} at {stamp(series['time'][at])}"
                yield self._fault(reason, f"{place} {why}, and is left out.", int(rows.sum()))
                series[lat] = np.where(rows, nan, series[lat])
                series[lon] = np.where(rows, nan, series[lon])

        yield from leave(~np.isnan(series[lat]) & ~on_earth(series[lat], series[lon]), "no_fix", "is no position")
        series[lon] = within_180(series[lon])
        far = plausibility.spikes(series["time"], series[lat], series[lon])
        yield from leave(far, "position_jump", "is far from the positions around it")

    def _make_true(self, columns: Columns, track: Series) -> Iterator[Fault]:
        given_deg = self._platform.variation_deg
        heading_deg = track["heading"]
        # A SeaExplorer adds the declination that its pilot has set. If none is set, its heading is magnetic.
        applied = columns.north is None and "applied" in columns.header.columns
        if columns.north == "enu":
            heading_deg = 90 - heading_deg
            how = "anticlockwise from east"
        elif columns.north == "true":
            how = "true"
        elif given_deg is not None:
            heading_deg = heading_deg + given_deg - (np.nan_to_num(track["applied"]) if applied else 0)
            how = "magnetic, plus `variation_deg`"
        elif columns.north is None and (not applied or np.nan_to_num(track["applied"]).any()):
            how = "taken as true"
        elif np.nan_to_num(track["variation"]).any():
            heading_deg = heading_deg + _between(track["time"], track["variation"])
            how = f"magnetic, plus {columns.header.name('variation')}"
        elif (variation_deg := self._modelled(track)) is not None:
            heading_deg = heading_deg + variation_deg
            how = "magnetic, plus the World Magnetic Model's variation"
        else:
            if count := np.count_nonzero(~np.isnan(heading_deg)):
                message = "The heading is magnetic, and no position tells the variation. Give `variation_deg`."
                yield self._fault("no_variation", message, int(count))
            heading_deg = np.full_like(heading_deg, nan)
            how = "magnetic, with no variation"
        track["heading"] = heading_deg % 360 % 360  # the first gives 360 for a tiny negative angle
        columns.taken["heading"] += f", {how}"

    def _modelled(self, track: Series) -> Floats | None:
        time = track["time"]
        placed = np.flatnonzero(~np.isnan(track["lat"]))
        rows = placed if len(placed) else np.arange(len(time))
        rows = rows[np.unique(np.floor(time[rows] / MODEL_EVERY_S), return_index=True)[1]]
        variation_deg = []
        for at in rows:
            place = (track["lat"][at], track["lon"][at]) if len(placed) else self._place or self._locate(time[at])
            if place is None:
                return None
            variation_deg.append(model_variation_deg(place[0], place[1], time[at]))
        return np.interp(time, time[rows], np.unwrap(variation_deg, period=360))


def _between(time: Floats, values: Floats) -> Floats:
    """With the gaps filled from the rows around them."""
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[np.argsort(time[rows])]
    return np.interp(time, time[rows], values[rows])


def _changes(lat: Floats, lon: Floats) -> Bools:
    """The rows whose position differs from the last one given."""
    rows = np.flatnonzero(~np.isnan(lat))
    flags = np.zeros(len(lat), bool)
    flags[rows] = np.diff(lat[rows] + 1j * lon[rows], prepend=nan) != 0
    return flags


def _merge_positions(columns: Columns, series: Series) -> Bools:
    """Leaves each row's best position in `lat` and `lon`, and tells which are dead-reckoned.

    Where GPS has columns of its own, a new value in them is a fix, and the other columns are dead reckoning.
    """
    reckoned = np.zeros(len(series["time"]), bool)
    if "gps_lat" in series and "gps_lon" in series:
        fix = ~reckoned
        if "lat" in series:
            stale = (series.get("depth", nan) > SUBMERGED_M) & ~np.isnan(series["lat"])
            fix = _changes(series["gps_lat"], series["gps_lon"]) & ~stale
        for quantity in ("lat", "lon"):
            series[quantity] = np.where(fix, series[f"gps_{quantity}"], series.get(quantity, nan))
        reckoned = ~fix
    if "lat" not in series:
        return reckoned
    if "dead_reckoned" in series:
        reckoned = series["dead_reckoned"] > 0
    if "north" in series and "east" in series:
        series["lat"], series["lon"] = offset(series["lat"], series["lon"], series["north"] + 1j * series["east"])
    if columns.exports["time"] is ERDDAP and columns.header.names.get("lat") == "latitude":
        starts = np.flatnonzero(_changes(series["lat"], series["lon"]))
        middles = (starts + np.append(starts[1:], len(reckoned))) // 2 if len(starts) else starts
        for quantity in ("lat", "lon"):
            series[quantity] = np.where(np.isin(np.arange(len(reckoned)), middles), series[quantity], nan)
    return reckoned & ~np.isnan(series["lat"])
