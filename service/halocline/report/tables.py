"""The rows of a report's CSV files."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from halocline.atomic import atomic_write
from halocline.engine.explanation import known
from halocline.events import VesselDetails
from halocline.passive.level_meter import PERCENTILES, band_percentiles_db, unit_of
from halocline.picture import Label, stamp
from halocline.report.findings import Findings, Unheard, approach, furthest_m
from halocline.report.passage import Passage
from halocline.report.survey import PlatformLog
from halocline.sonar.levels import centres_hz
from halocline.wire import spreadsheet

SHIP_TYPES = {30: "fishing", 31: "towing", 32: "towing", 33: "dredger", 34: "diving", 35: "military", 36: "sailing"}
SHIP_TYPES |= {37: "pleasure", 50: "pilot", 51: "rescue", 52: "tug", 53: "tender", 55: "law enforcement"}
SHIP_GROUPS = {4: "high-speed craft", 6: "passenger", 7: "cargo", 8: "tanker"}
"""AIS ship types (ITU-R M.1371), by their number and by its first digit."""


class PassageRow(TypedDict):
    passage: int
    platform: str
    first_time: str
    last_time: str
    label: Label
    surface: float | None
    underwater: float | None
    uncertain: float | None
    dark: bool
    mmsi: int | None
    name: str | None
    type: str | None
    ship_type: int | None
    length_m: float | None
    known_as: str | None
    speed_kn: float | None
    cpa_m: float | None
    cpa_time: str | None
    cpa_by: str | None
    furthest_m: float | None
    first_bearing_deg: float | None
    last_bearing_deg: float | None
    depth_m: float | None
    received_db: float | None
    level_unit: str | None
    level_time: str | None
    level_range_m: float | None
    radiated_db: float | None
    shaft_hz: float | None
    blades: int | None
    tonals_hz: list[float]
    reason: str
    contacts: list[str]
    operator_label: Label | None
    operator_note: str | None


class UnheardRow(TypedDict):
    platform: str
    mmsi: int
    name: str | None
    type: str | None
    ship_type: int | None
    length_m: float | None
    speed_kn: float | None
    cpa_m: float | None
    cpa_time: str
    closest_recorded_m: float | None
    why: str


def passage_row(passage: Passage, found: Findings) -> PassageRow:
    contact = passage.best.contact
    vessel = passage.vessel
    details = passage.transit.details if vessel and passage.transit else VesselDetails(time=0, mmsi=0)
    nearest = approach(passage)
    level = found.levels.get(passage)
    bearings_deg = [deg for _, deg in passage.bearings]
    shaft_hz, blades = _propeller(passage.propellers)
    if passage.best.excess_db is not None and contact["shaft_hz"]:  # at other times it may have been another craft's
        shaft_hz, blades = contact["shaft_hz"], contact["blades"]
    surface, underwater, uncertain = (known(each, 3) for each in passage.belief)
    return PassageRow(
        passage=passage.number,
        platform=passage.platform,
        first_time=stamp(round(passage.first)),
        last_time=stamp(round(passage.last)),
        label=passage.label,
        surface=surface,
        underwater=underwater,
        uncertain=uncertain,
        dark=passage.dark,
        mmsi=vessel["mmsi"] if vessel else None,
        name=details.name or (vessel["name"] if vessel else None),
        type=_type(details.ship_type),
        ship_type=details.ship_type,
        length_m=known(details.length_m, 1),
        known_as=next((name for name, _ in passage.known_as.most_common(1)), None),
        speed_kn=known(nearest.speed_kn, 1) if nearest else None,
        cpa_m=known(nearest.closest.range_m, 0) if nearest else None,
        cpa_time=stamp(round(nearest.closest.time)) if nearest else None,
        cpa_by=nearest.by if nearest else None,
        furthest_m=known(furthest_m(passage), 0),
        first_bearing_deg=next(iter(bearings_deg), None),
        last_bearing_deg=next(reversed(bearings_deg), None),
        depth_m=(passage.ranged or passage.best).contact["depth_m"],
        received_db=known(level.received_db, 1) if level else None,
        level_unit=unit_of(level.calibrated) if level else None,
        level_time=stamp(round(level.time)) if level else None,
        level_range_m=known(level.range_m, 0) if level else None,
        radiated_db=known(level.radiated_db, 1) if level else None,
        shaft_hz=shaft_hz,
        blades=blades,
        tonals_hz=contact["tonals_hz"],
        reason=passage.reason,
        contacts=list(passage.contacts) if not found.log.sampled else [],
        operator_label=next((each["label"] for each in reversed(passage.operator) if each["label"]), None),
        operator_note=" / ".join(dict.fromkeys(each["note"] for each in passage.operator if each["note"])) or None,
    )


def unheard_row(unheard: Unheard, platform: str) -> UnheardRow:
    details = unheard.transit.details
    return UnheardRow(
        platform=platform,
        mmsi=details.mmsi,
        name=details.name,
        type=_type(details.ship_type),
        ship_type=details.ship_type,
        length_m=known(details.length_m, 1),
        speed_kn=known(float(unheard.transit.speeds_kn(np.array(unheard.closest.time))), 1),
        cpa_m=known(unheard.closest.range_m, 0),
        cpa_time=stamp(round(unheard.closest.time)),
        closest_recorded_m=known(unheard.recorded.range_m, 0) if unheard.recorded else None,
        why=unheard.why,
    )


def write_rows(path: Path, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with atomic_write(path) as draft, draft.open("wb") as file:
        file.write(spreadsheet.header(columns))
        for row in rows:
            file.write(spreadsheet.lines([row]))


def write_levels(minutes_path: Path, percentiles_path: Path, logs: list[PlatformLog]) -> None:
    """A row for each minute; and for each band, the levels that shares of all the minutes stay under."""
    count = max((len(minute.bands_db) for log in logs for minute in log.all_minutes), default=0)
    bands = [f"band_{float(f'{hz:.3g}'):g}_hz" for hz in centres_hz(count)]
    shares = [f"p{share}_db" for share in PERCENTILES]
    columns = ["platform", "time", "duration_s", "unit", "broadband_db", *shares, *bands]
    write_rows(minutes_path, columns, (_padded(row, len(columns)) for log in logs for row in _minute_rows(log)))
    columns = ["platform", "unit", "percentile", *bands]
    write_rows(percentiles_path, columns, (_padded(row, len(columns)) for log in logs for row in _percentile_rows(log)))


def _minute_rows(log: PlatformLog) -> Iterator[list[object]]:
    for each in log.all_minutes:
        levels_db = np.r_[each.broadband_db, each.percentiles_db, each.bands_db].round(2).tolist()
        yield [log.platform, stamp(each.time), round(each.duration_s, 1), each.unit, *levels_db]


def _percentile_rows(log: PlatformLog) -> Iterator[list[object]]:
    if len(log.minutes):
        for share, bands_db in zip(PERCENTILES, band_percentiles_db(log.minutes), strict=True):
            yield [log.platform, unit_of(log.calibrated), share, *bands_db.round(2).tolist()]


def _padded(row: list[object], length: int) -> list[object]:
    return row + [None] * (length - len(row))


def _type(code: int | None) -> str | None:
    return SHIP_TYPES.get(code) or SHIP_GROUPS.get(code // 10, "other") if code else None


def _propeller(readings: Counter[tuple[float, int | None]]) -> tuple[float | None, int | None]:
    """The median shaft rate, and the blade count that was read most often with about that rate."""
    if not readings:
        return None, None
    rates_hz = sorted(hz for hz, _ in readings.elements())
    shaft_hz = rates_hz[len(rates_hz) // 2]
    counts = Counter(blades for hz, blades in readings.elements() if blades and abs(hz / shaft_hz - 1) < 0.1)
    return shaft_hz, next((blades for blades, _ in counts.most_common(1)), None)
