"""A file's columns of navigation, brought into degrees and metres. What nothing settles is refused."""

import re
from collections.abc import Iterator
from math import tau

import numpy as np

from halocline.arrays import Bools, Floats
from halocline.config import Log
from halocline.errors import InputError
from halocline.feeds.logs import units
from halocline.feeds.logs.coordinates import MINUTES, OFF_AFRICA, could_be_radians, from_minutes, on_earth, on_side
from halocline.feeds.logs.header import Header
from halocline.feeds.navigation.exports import DEGREES_OR_MINUTES, NAMES, Export, recognise

Series = dict[str, Floats]
"""For each quantity a value in each row, which is NaN if unknown."""

FILLS = (-999, -9999, 9999, -99_999, 99_999, -999_999, 999_999, -32_768, -32_767)  # and their decimals
SLOCUM_NO_FIX = 69_696_969  # or near it, in single precision
NO_HEADING = (511, 999)
NO_LATITUDE = (99, 999)  # of either sign. Nor are they degrees with minutes
HUGE = 1e20  # NetCDF's own fill value is 9.97e36
LIMITS = {"heading": 360.01, "pitch": 90.01, "roll": 360.01, "variation": 180, "applied": 180, "depth": 11_000}
SIDES = {"lat": "north_south", "lon": "east_west", "gps_lat": "north_south", "gps_lon": "east_west"}
HIGHEST_M = 100  # above the sea
ENOUGH_ROWS = 20

# The words in a unit that say that a quantity counts the other way.
_REVERSED = {
    "depth": r"^(?!.*down).*up",
    "pitch": r"^(?!.*up).*down",
    "roll": r"port( side)? down|(starboard|stbd)( side)? up",
}
_NORTHS = {
    "enu": r"(?<![a-z])enu(?![a-z])",
    "magnetic": r"(?<![a-z])mag|(^|°|deg(rees?)?)[ _]?m$",
    "true": r"true|gyro|(^|°|deg(rees?)?)[ _]?t$",
}


class Columns:
    def __init__(self, header: Header, log: Log, *more: Export) -> None:
        self.header = header
        self.exports = recognise(header, log, *more)
        self.taken: dict[str, str] = {}
        """The unit of each column, in words."""
        self._log = log
        self._require_position()
        self.north = self._north() if "heading" in header.columns else None
        """What the heading runs from: "true", "magnetic", "enu" (anticlockwise from east), or None if nothing says."""

    def _require_position(self) -> None:
        """A compass's log has none, nor has a vehicle's own file that holds only its depth."""
        found = self.header.columns.keys()
        pair = ("gps_lat", "gps_lon") if "gps_lat" in found and "lat" not in found else ("lat", "lon")
        known = len(found) > 1 and all(self.exports[quantity].name for quantity in found - {"time"})
        if found & set(pair) or not ("heading" in found or known or self._log.columns.lat == ""):
            self.header.require(NAMES, *pair, log=self._log)

    def _north(self) -> str | None:
        usual = self.exports["heading"].units.get("heading", "")
        for unit in ((self._log.units.heading or "").lower(), *self.header.said("heading"), usual):
            if north := next((north for north, words in _NORTHS.items() if re.search(words, unit)), None):
                return north
        return None

    def unit(self, quantity: str) -> str:
        """As the config or the file states it, or else as the export has it. Empty if nothing settles it."""
        stated = self.header.units[quantity]
        if quantity == "heading" and stated in ("m", "t"):  # magnetic and true
            stated = self.header.said(quantity)[1].strip("mt")
        usual = self.exports[quantity].units.get(quantity, "")
        return stated or (usual if units.bare(usual) else "")

    def notes(self, container: str) -> Iterator[str]:
        """For the inventory: what the file is, and then its columns."""
        named = [export.name for export in self.exports.values() if export.name]
        yield f"{named[0]} {container}" if named and named[0] not in container else container
        yield from self.header.notes(self.taken)

    def converted(self, raw: Series) -> Series:
        """`raw` has times in UTC seconds, and the rest as the file has them."""
        self.header.check_epoch(raw["time"])
        series = {quantity: values if quantity == "time" else _unfilled(values) for quantity, values in raw.items()}
        for whole, minutes in (("lat", "lat_minutes"), ("lon", "lon_minutes")):
            if whole in series and minutes in series and not np.nan_to_num(series[whole] % 1).any():
                series[whole] = series[whole] + np.copysign(series[minutes] / 60, series[whole])
        for lat, lon in (("lat", "lon"), ("gps_lat", "gps_lon")):
            if lat in series and lon in series:
                series[lat], series[lon] = self._degrees(lat, lon, series[lat], series[lon])
        for coordinate, side in SIDES.items():
            if coordinate in series and side in series:
                series[coordinate] = on_side(series[coordinate], series[side])
        for quantity in ("north", "east"):
            if quantity in series:
                series[quantity] = self._scaled(quantity, series[quantity], self.unit(quantity) or "m", "m")
        for quantity in ("heading", "pitch", "roll", "variation", "applied"):
            if quantity in series:
                series[quantity] = self._angles(quantity, series[quantity])
        if "depth" in series:
            series["depth"] = self._depths(series["depth"])
        return series

    def _scaled(self, quantity: str, values: Floats, unit: str, wanted: str) -> Floats:
        self.taken[quantity] = units.bare(unit)
        said = getattr(self._log.units, quantity, None) or " ".join(self.header.said(quantity))
        if quantity in _REVERSED and re.search(_REVERSED[quantity], said.lower()):
            self.taken[quantity] += ", reversed"
            values = -values
        return values * self.header.scale(quantity, wanted, unit)

    def _degrees(self, lat_name: str, lon_name: str, lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
        """Decimal degrees. The whole column decides, so that one wild value does not."""
        lat_unit, lon_unit = self.unit(lat_name), self.unit(lon_name)
        lat_unit = lat_unit or ("" if units.bare(lon_unit) == "-1 deg" else lon_unit)
        lon_unit = lon_unit or ("" if units.bare(lat_unit) == "-1 deg" else lat_unit)
        given = ~(np.isnan(lat) | np.isnan(lon) | ((lat == 0) & (lon == 0)))  # 0, 0 stands before a first fix
        given &= ~np.isin(np.trunc(np.abs(lat)), NO_LATITUDE) & ~((lat == lon) & (np.abs(lat) > 90))
        lat, lon = np.where(given, lat, np.nan), np.where(given, lon, np.nan)
        beyond = _mostly(~on_earth(lat, lon)[given])
        either = self.exports[lat_name].units.get(lat_name) == DEGREES_OR_MINUTES
        if not (lat_unit or lon_unit) and could_be_radians(lat[given], lon[given]):
            raise self.header.doubt(lat_name, OFF_AFRICA, "deg")
        if MINUTES.fullmatch(lat_unit) or (either and beyond and units.bare(lat_unit) in ("deg", DEGREES_OR_MINUTES)):
            self.taken |= dict.fromkeys((lat_name, lon_name), "degrees and minutes")
            return from_minutes(lat), from_minutes(lon)
        lat = self._scaled(lat_name, lat, lat_unit.replace(DEGREES_OR_MINUTES, "") or "deg", "deg")
        lon = self._scaled(lon_name, lon, lon_unit.replace(DEGREES_OR_MINUTES, "") or "deg", "deg")
        wrong = given & ~on_earth(lat, lon) & (lat != 91) & (lon != 181)  # those are AIS's "not available"
        if _mostly(wrong[given]):
            at = np.argmax(wrong)
            if on_earth(lon, lat)[wrong].all():
                names = f'lat = "{self.header.name(lon_name)}", lon = "{self.header.name(lat_name)}"'
                raise InputError(
                    f"seems to have latitude and longitude swapped. If so, give `columns = {{ {names} }}`."
                )
            example = "ddmm" if abs(lat[at]) <= 9000 and abs(lon[at]) <= 18_000 else "1e-7 deg"
            raise self.header.doubt(
                lat_name, f"gives no position in decimal degrees: {lat[at]:.9g}, {lon[at]:.9g}", example
            )
        return lat, lon

    def _angles(self, quantity: str, values: Floats) -> Floats:
        unit = self.unit(quantity)
        if quantity == "heading":
            values = values if units.bare(unit)[:1].isdigit() else np.where(np.isin(values, NO_HEADING), np.nan, values)
            if not unit and _headings_could_be_radians(values[~np.isnan(values)]):
                raise self.header.doubt(
                    "heading", "could be radians, unlike one named heading_rad or heading_deg", "rad"
                )
        elif not unit and quantity in ("pitch", "roll") and self.taken.get("heading", "").startswith("rad"):
            unit = "rad"
        values = self._within_limit(quantity, self._scaled(quantity, values, unit or "deg", "deg"), "deg", unit)
        return np.where(values > 180, values - 360, values) if quantity == "roll" else values

    def _depths(self, values: Floats) -> Floats:
        unit = self.unit("depth")
        depth_m = self._within_limit("depth", self._scaled("depth", values, unit or "m", "m"), "m", unit)
        if np.nansum(depth_m) < -np.count_nonzero(~np.isnan(depth_m)) and _mostly(depth_m[~np.isnan(depth_m)] <= 0):
            self.taken["depth"] += ", negative down"
            depth_m = -depth_m
        return np.where(depth_m > -HIGHEST_M, depth_m, np.nan)

    def _within_limit(self, quantity: str, values: Floats, wanted: str, unit: str) -> Floats:
        """A few values beyond the limit are fill values. Many show that the unit is wrong."""
        beyond = np.abs(values) > LIMITS[quantity]
        if _mostly(beyond[~np.isnan(values)]) and len(np.unique(values[beyond])) > 1:
            example = "deg" if unit.startswith("rad") else {"deg": "0.1 deg", "m": "cm"}[wanted]
            raise self.header.doubt(quantity, f"reaches {np.nanmax(np.abs(values)):.0f} {wanted}", example)
        return np.where(beyond, np.nan, values)


def _mostly(flags: Bools) -> bool:
    return 2 * int(flags.sum()) > len(flags)


def _unfilled(values: Floats) -> Floats:
    filled = np.isin(np.trunc(values), FILLS) | (np.abs(values - SLOCUM_NO_FIX) < 100) | (np.abs(values) > HUGE)
    return np.where(filled, np.nan, values)


def _headings_could_be_radians(values: Floats) -> bool:
    varied = len(values) >= ENOUGH_ROWS and np.ptp(values) > 0
    return bool((varied or (np.round(values, 1) != values).any()) and np.abs(values).max() <= tau + 0.01)
