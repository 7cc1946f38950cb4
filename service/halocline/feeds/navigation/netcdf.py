"""NetCDF by the CF conventions: IOOS, OG1, pyglider, Seaglider and ERDDAP files."""

import re
import warnings
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from math import nan
from typing import Any

import numpy as np

from halocline.arrays import Floats
from halocline.config import Log
from halocline.errors import InputError
from halocline.feeds.logs.compression import LogFile
from halocline.feeds.logs.header import Header, plain
from halocline.feeds.navigation.columns import Columns, Series
from halocline.feeds.navigation.contents import contents
from halocline.feeds.navigation.exports import Export

SIGNATURE = rb"CDF[\x01\x02\x05]|\x89HDF\r\n"
MAX_VALUES = 20_000_000  # of one variable: eight months at one a second
BAD_FLAG = 4  # in QARTOD, Argo and OG1 alike
STANDARD_NAMES = {
    "time": "time",
    "latitude": "lat",
    "longitude": "lon",
    "depth": "depth",
    "sea_water_pressure": "depth",
    "platform_orientation": "heading",
    "platform_heading_angle": "heading",
    "platform_pitch": "pitch",
    "platform_pitch_angle": "pitch",
    "platform_pitch_fore_up": "pitch",
    "platform_pitch_fore_down": "pitch",
    "platform_roll": "roll",
    "platform_roll_angle": "roll",
    "platform_roll_starboard_down": "roll",
    "platform_roll_starboard_up": "roll",
}
DESCRIPTIONS = "long_name comment description source source_sensor sensor_name sensor reference reference_datum"
# The first that a heading's description has gives its north. pyglider tells it only by naming Slocum's sensor.
NORTHS = {
    r"(not |un)(corrected|adjusted) for (\w+ )?(declination|variation)|not true|(get|obtain) (the )?true": "magnetic",
    r"\btrue\b|(?<!not )\b(corrected|adjusted)\b.{0,30}(declination|variation)|(declination|variation).corr": "true",
    r"\bm_heading|magnetic": "magnetic",
}
CALENDARS = ("standard", "gregorian", "proleptic_gregorian")
JULIAN_UNTIL = -12_219_292_800  # 15 October 1582. CF's standard calendar is the Julian one before it

Variable = Any


def read(file: LogFile, log: Log) -> tuple[Columns, Series]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of limits that a file gives as text, which are then not applied
            import netCDF4  # takes a tenth of a second

            with file.path.open("rb") as raw:
                unpacked = None if re.match(SIGNATURE, raw.read(8)) else contents(file)
            with netCDF4.Dataset(file.path.resolve(), memory=unpacked) as dataset:
                return _read(dataset.variables, log)
    except (OSError, RuntimeError) as error:
        raise InputError(f"is a NetCDF or HDF5 file that cannot be read: {error}.") from None


def _read(variables: dict[str, Variable], log: Log) -> tuple[Columns, Series]:
    numeric = [each for each in variables.values() if getattr(each.dtype, "kind", "S") in "iuf"]
    numeric.sort(key=lambda each: -each.size)  # so that a name means the samples, and not one value for each dive
    standard: defaultdict[str, str] = defaultdict(str)
    for each in numeric:
        if each.ndim and (quantity := STANDARD_NAMES.get(_text(each, "standard_name"))):
            standard[quantity] += f" {plain(each.name)}"
    columns = Columns(Header([each.name for each in numeric], list(map(_unit, numeric))), log, Export("", standard))
    chosen = {quantity: numeric[at] for quantity, at in columns.header.columns.items() if quantity != "date"}
    time = chosen.pop("time")
    # Each dimension has its own times. A single value, such as a mooring's latitude, holds at all of them.
    groups: defaultdict[tuple[str, ...], dict[str, Variable]] = defaultdict(dict)
    for quantity, each in chosen.items():
        groups[_axes(each) or _axes(time)][quantity] = each
    parts = []
    for axes, group in groups.items():
        clocks = (each for each in (time, *numeric) if _axes(each) == axes and (each is time or "since" in _unit(each)))
        if (clock := next(clocks, None)) is None:
            name = next(iter(group.values())).name
            raise InputError(f"is a NetCDF file whose {name} has no times. Name another variable in `columns`.")
        header = columns.header if clock is time else replace(columns.header, units={"time": _unit(clock)})
        step_s, origin = header.epoch() or (1, 0)
        seconds = _origin(clock, origin) + step_s * _values(clock, variables)
        values = {quantity: _values(each, variables) for quantity, each in group.items()}
        parts.append({"time": seconds} | {name: np.resize(values.get(name, nan), len(seconds)) for name in chosen})
    series = {quantity: np.concatenate([part[quantity] for part in parts]) for quantity in parts[0]}
    order = np.argsort(series["time"], kind="stable")
    return columns, {quantity: values[order] for quantity, values in series.items()}


def _origin(clock: Variable, gregorian: float) -> float:
    """What a variable's times count from, given its date as read in today's calendar."""
    import netCDF4

    calendar = _text(clock, "calendar").lower() or "standard"
    if calendar not in CALENDARS:
        raise InputError(f'is a NetCDF file in the calendar "{calendar[:40]}". Save it in the standard one.')
    if gregorian >= JULIAN_UNTIL or calendar == "proleptic_gregorian":
        return gregorian
    unix = datetime(1970, 1, 1)  # noqa: DTZ001 - cftime takes no zone
    return -float(netCDF4.date2num(unix, f"seconds since {unix + timedelta(seconds=gregorian)}", calendar))


def _axes(variable: Variable) -> tuple[str, ...]:
    return tuple(name for name, size in zip(variable.dimensions, variable.shape, strict=True) if size != 1)


def _text(variable: Variable, attribute: str) -> str:
    return str(variable.getncattr(attribute)).strip() if attribute in variable.ncattrs() else ""


def _unit(variable: Variable) -> str:
    """With the sense that the attributes give, or the north of a heading."""
    unit = _text(variable, "units")
    standard_name = _text(variable, "standard_name")
    if found := re.search(r"(?:pitch_fore|roll)_(down|starboard_up)$", standard_name):
        return f"{unit} {found[1].replace('_', ' ')}"
    if standard_name == "depth" or plain(variable.name) == "depth":
        return unit + " up" * (_text(variable, "positive").lower() == "up")
    if not re.search("head|yaw|orientation", f"{variable.name} {standard_name}", re.IGNORECASE):
        return unit
    words = " ".join(_text(variable, attribute) for attribute in DESCRIPTIONS.split()).lower()
    return next((f"{unit} {north}" for said, north in NORTHS.items() if re.search(said, words)), unit)


def _values(variable: Variable, variables: dict[str, Variable]) -> Floats:
    """Scaled, with NaN for those that are missing or flagged as bad."""
    if variable.size > MAX_VALUES:
        raise InputError(f"is a NetCDF file with over {MAX_VALUES:,} values of {variable.name}. Split it with `ncks`.")
    values: Floats = np.ma.filled(np.ma.asarray(variable[...], float), nan).ravel()
    linked = [name for name in _text(variable, "ancillary_variables").split() if re.search("(?i)qc|qartod", name)]
    position = ["POSITION_QC"] * (variable.name == "LATITUDE")  # in Argo and EGO files
    for name in (f"{variable.name}_qc", f"{variable.name}_QC", *linked, *position):
        if name in variables and variables[name].shape == variable.shape:
            values[np.ma.filled(variables[name][...] == BAD_FLAG, False).ravel()] = nan
    return values
