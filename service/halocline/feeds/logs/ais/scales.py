"""The units of a table's numbers: as it states them, as its export has them, or as its own tracks show them."""

from collections.abc import Iterator

import numpy as np

from halocline.ais.stations import NO_LONG_RANGE_SPEED_KN, NO_SPEED_KN
from halocline.arrays import Floats, Ints, wrap_deg
from halocline.errors import InputError
from halocline.feeds.logs import units
from halocline.feeds.logs.ais import exports
from halocline.feeds.logs.coordinates import MINUTES, OFF_AFRICA, could_be_radians, from_minutes, on_earth
from halocline.feeds.logs.header import Header
from halocline.geodesy import KNOT_M_S, inverse

WANTED = {"lat": "deg", "lon": "deg", "sog": "knot", "cog": "deg", "length": "m"}
SPEED_UNITS = {"knot": 1.0, "0.1 knot": 0.1, "m/s": 1 / KNOT_M_S, "km/h": 1 / 1.852}
COURSE_UNITS = {"deg": 1.0, "0.1 deg": 0.1, "rad": 180 / np.pi}
"""Those that a column may turn out to have, each in the unit that is wanted."""

LEG_S = (5.0, 900.0)  # over a shorter one the times are too coarse, and over a longer one the vessel may have turned
UNDER_WAY_KN = (3.0, 60.0)
LEAST_LEGS = 10
LEAST_VALUES = 3  # a column with fewer different ones may fit a unit by chance
AGREEING = 0.75  # of the legs
SPEED_WITHIN = 0.15  # of the speed made good
COURSE_WITHIN_DEG = 15.0
FULL_TURN_RAD = 6.3  # with room for rounding
TWELVE_BITS_DEG = 409.6  # old MarineCadastre files read the twelve bits of the course as signed
NO_COURSE = -1


class Units:
    def __init__(self, header: Header) -> None:
        self.taken = {} if header.units.get("sog") else {"sog": "knots"}
        """Those that the table does not state, and why they were taken."""
        self._header = header
        for given, other in (("lat", "lon"), ("lon", "lat")):
            unit = header.units.get(given, "")
            if header.units.get(other) == "" and units.bare(unit) != "-1 deg":
                header.units[other] = unit
        self._turn_deg = TWELVE_BITS_DEG
        self._stated = {quantity for quantity, unit in header.units.items() if unit}
        self._in_minutes = ("lat", "lon") if MINUTES.fullmatch(header.units.get("lat", "")) else ()
        scaled = WANTED.keys() - self._in_minutes
        self._scales = {quantity: header.scale(quantity, WANTED[quantity]) for quantity in sorted(scaled)}

    def scaled(self, quantity: str, values: Floats) -> Floats:
        """Rounded, so that 146 tenths are 14.6."""
        if quantity in self._in_minutes:
            return from_minutes(values)
        scaled = values if self._scales[quantity] == 1 else np.round(values * self._scales[quantity], 7)
        if quantity == "cog":
            return np.where((values < 0) & (values != NO_COURSE), np.round(scaled + self._turn_deg, 7), scaled)
        return scaled

    def settle(self, mmsi: Ints, time: Floats, values: dict[str, Floats]) -> Iterator[str]:
        """From the first rows of ships. Yields a message wherever its header alone would mislead."""
        export = exports.identify(self._header)
        counted = export.counts.keys() - self._stated
        if all(_are_whole(values[quantity]) for quantity in export.counts):
            for quantity in counted:
                self._take(quantity, export.counts[quantity], f"as {export.title} writes it")
        if "lat" in self._header.columns.keys() - self._stated:
            yield from self._settle_positions(mmsi, time, values)
        lat = self.scaled("lat", values["lat"])
        lon = self.scaled("lon", values["lon"])
        placed = on_earth(lat, lon)
        beyond = (abs(lat) > 91) | (abs(lon) > 181)  # those two stand for no position
        if beyond.any() and not placed.any():
            raise InputError(
                f"has positions such as {lat[beyond][0]:g}, {lon[beyond][0]:g}, which are not a latitude and a "
                'longitude in degrees. Give the source `columns`, or `units` such as `{ lat = "1/600000 deg" }`.'
            )
        sog = values["sog"][placed]
        cog = values["cog"][placed]
        sized = {quantity: unit for quantity, unit in _by_size(sog, cog).items() if quantity not in self._stated}
        shown = _by_tracks(mmsi[placed], time[placed], lat[placed], lon[placed], sog, cog)
        for quantity, unit in (sized | shown).items():
            if not unit or np.isclose((SPEED_UNITS | COURSE_UNITS)[unit], self._scales[quantity], rtol=SPEED_WITHIN):
                continue
            why = "by the vessels' tracks" if quantity in shown else "by the size of its numbers"
            sure = sized.get(quantity) == unit or len(np.unique(values[quantity][placed])) >= LEAST_VALUES
            column = self._header.name(quantity)
            if sure and quantity not in self._stated:
                self._take(quantity, unit, why)
                doubt = f'{column} is read in "{unit}", {why}.'
            else:
                taken = self._header.units[quantity] or WANTED[quantity]
                doubt = f'{column} is read in "{taken}", which is wrong {why}.'
            yield f'{doubt} To settle it, give the source `units = {{ {quantity} = "{unit}" }}`.'
        course_deg = abs(cog * self._scales["cog"])
        past_south = ((course_deg > 180.1) & (course_deg < 360)).any()
        if self._scales["cog"] > 1 or not (past_south or export.title == "MarineCadastre"):
            self._turn_deg = 360  # any negative course runs anticlockwise from north

    def _settle_positions(self, mmsi: Ints, time: Floats, values: dict[str, Floats]) -> Iterator[str]:
        """Positions that could be radians are in the unit in which the vessels make their own speeds."""
        lat = self.scaled("lat", values["lat"])
        lon = self.scaled("lon", values["lon"])
        given = on_earth(lat, lon) & ((lat != 0) | (lon != 0))
        if not could_be_radians(lat[given], lon[given]):
            return
        given &= abs(lat) <= np.pi / 2

        def fits(size: float) -> bool:
            motion = values["sog"][given], values["cog"][given]
            return "sog" in _by_tracks(mmsi[given], time[given], size * lat[given], size * lon[given], *motion)

        if fits(1):
            return
        if not fits(COURSE_UNITS["rad"]):
            raise self._header.doubt("lat", OFF_AFRICA, "deg")
        for quantity in ("lat", "lon"):
            self._take(quantity, "rad", "by the vessels' tracks")
        setting = '`units = { lat = "rad" }`'
        yield f'Positions are read in "rad", by the vessels\' tracks. To settle it, give the source {setting}.'

    def _take(self, quantity: str, unit: str, why: str) -> None:
        self._header.units[quantity] = unit
        self._scales[quantity] = self._header.scale(quantity, WANTED[quantity])
        self.taken[quantity] = f"{unit}, {why}"


def _by_tracks(mmsi: Ints, time: Floats, lat: Floats, lon: Floats, sog: Floats, cog: Floats) -> dict[str, str]:
    """For `sog` and `cog`, the unit in which they fit the legs between each vessel's positions. Empty if two do."""
    order = np.lexsort((time, mmsi))
    leg_s = np.diff(time[order])
    legs = np.flatnonzero((np.diff(mmsi[order]) == 0) & (leg_s >= LEG_S[0]) & (leg_s <= LEG_S[1]))
    start = order[legs]
    end = order[legs + 1]
    leg_m, track_deg = inverse(lat[start], lon[start], lat[end], lon[end])
    made_kn = leg_m / leg_s[legs] / KNOT_M_S
    moving = (made_kn > UNDER_WAY_KN[0]) & (made_kn < UNDER_WAY_KN[1])
    found = {}
    for unit, size in SPEED_UNITS.items():
        if _fits((sog[start[moving]] * size / made_kn[moving] - 1) / SPEED_WITHIN):
            found["sog"] = unit
    for unit in ("rad", "deg") if (abs(cog) < FULL_TURN_RAD).sum() > AGREEING * np.isfinite(cog).sum() else ():
        if _fits(wrap_deg(cog[start] * COURSE_UNITS[unit] - track_deg)[moving] / COURSE_WITHIN_DEG):
            found["cog"] = "" if "cog" in found else unit  # both fit a course due north
    return found


def _fits(misfit: Floats) -> bool:
    return bool((abs(misfit) < 1).sum() >= max(LEAST_LEGS, AGREEING * np.isfinite(misfit).sum()))


def _by_size(sog: Floats, cog: Floats) -> dict[str, str]:
    """Whole numbers of which many are too large for knots or degrees are tenths, as AIS itself sends them.

    Courses that are all under 2π, and finer than AIS's tenths of a degree, are radians.
    """
    unknown = np.isin(sog, (NO_LONG_RANGE_SPEED_KN, int(NO_SPEED_KN), 999))
    speeds = sog[(sog > 0) & (sog < 10 * NO_SPEED_KN) & ~unknown]
    courses = cog[(cog > 0) & (cog < 3600) & ~np.isin(cog, (511, 999))]
    limits = {"sog": (speeds, UNDER_WAY_KN[1], "0.1 knot"), "cog": (courses, 360, "0.1 deg")}
    found = {
        quantity: unit
        for quantity, (values, limit, unit) in limits.items()
        if _are_whole(values) and (values > limit).sum() > max(1, (1 - AGREEING) * len(values))
    }
    angles = cog[(abs(cog) < 360) & (cog != NO_COURSE)]
    if (abs(angles) < FULL_TURN_RAD).all() and (abs(angles - angles.round(1)) > 1e-4).any():
        found["cog"] = "rad"
    return found


def _are_whole(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and (known % 1 == 0).all())
