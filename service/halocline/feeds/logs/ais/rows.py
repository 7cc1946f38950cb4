"""Many rows of AIS at once, for those who count or select them. An event for each takes several times as long."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halocline.arrays import Bools, Floats, Ints
from halocline.events import AisHeard, Event, VesselDetails, VesselReport

DETAILS_EVERY_S = 1800.0  # each row repeats the name, which is given once in each such stretch: the store forgets it
MAX_NAMED = 100_000  # details that are remembered: more than there are vessels at sea

Named = dict[tuple[int, float], tuple[object, float]]
"""By MMSI and stretch of time, the details that were last given, and their time."""


@dataclass(slots=True, kw_only=True)
class AisRows(Event):
    """Each array has an entry for each row. An unknown number is NaN. `time` is that of one of the rows."""

    times: Floats
    mmsi: Ints
    placed: Bools
    """The row is a ship's position report."""
    described: Bools
    """The row gives a ship's name, type or length. One that is neither only shows that the feed is alive."""
    lat: Floats
    lon: Floats
    sog_kn: Floats
    cog_deg: Floats
    class_b: Bools
    coarse: Bools
    name: NDArray[np.object_]
    ship_type: Ints
    """0 if it is unknown."""
    length_m: Floats

    def where(self, kept: Bools | Ints) -> "AisRows":
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {key: each[kept] for key, each in values.items() if isinstance(each, np.ndarray)}
        return replace(self, **arrays)

    def last_of_each(self, among: Bools) -> "AisRows":
        """A row for each vessel."""
        backwards = np.flatnonzero(among)[::-1]
        return self.where(backwards[np.unique(self.mmsi[backwards], return_index=True)[1]])


def one_by_one(events: Iterable[Event]) -> Iterator[Event]:
    """The same events, with each row as an event of its own."""
    named: Named = {}
    for event in events:
        if type(event) is AisRows:
            if len(named) > MAX_NAMED:
                named.clear()
            yield from _events(event, named)
        else:
            yield event


def _events(rows: AisRows, named: Named) -> Iterator[Event]:
    source = rows.source
    kinds = (each.tolist() for each in (rows.times, rows.mmsi, rows.placed, rows.described))
    places = (each.tolist() for each in (rows.lat, rows.lon, rows.class_b, rows.coarse))
    motions = zip(*places, _or_none(rows.sog_kn), _or_none(rows.cog_deg), strict=True)
    details = zip(rows.name.tolist(), rows.ship_type.tolist(), _or_none(rows.length_m), strict=True)
    for time, mmsi, placed, described, motion, told in zip(*kinds, motions, details, strict=True):
        if placed:
            lat, lon, class_b, coarse, sog_kn, cog_deg = motion
            yield VesselReport(
                time=time,
                source=source,
                mmsi=mmsi,
                lat=lat,
                lon=lon,
                sog_kn=sog_kn,
                cog_deg=cog_deg,
                class_b=class_b,
                coarse=coarse,
            )
        elif not described:
            yield AisHeard(time=time, source=source)
        if described:
            key = mmsi, time // DETAILS_EVERY_S
            known, since = named.get(key, (None, time))
            if not placed or told != known or time < since:
                named[key] = told, time
                name, kind, length_m = told
                yield VesselDetails(
                    time=time, source=source, mmsi=mmsi, name=name, ship_type=kind or None, length_m=length_m
                )


def _or_none(values: Floats) -> list[Any]:
    listed = values.astype(object)
    listed[np.isnan(values)] = None
    return list(listed)
