"""AIS on the disk, by the half hour. The engine holds only some in memory, and none after a restart."""

import math
import time
from collections.abc import Iterable

from halocline.ais.store import BUCKET_S, MAX_VESSELS
from halocline.events import AisHeard, Event, VesselDetails, VesselReport
from halocline.store.database import Database

_REPORT = ("time", "mmsi", "lat", "lon", "sog_kn", "cog_deg", "class_b", "coarse")
_ADD_REPORT = f"REPLACE INTO ais ({', '.join(_REPORT)}) VALUES ({', '.join('?' * len(_REPORT))})"
_ADD_ALIVE = "INSERT OR IGNORE INTO ais (time, mmsi) VALUES (?, -1)"  # a second in which anything else was decoded
_ADD_DETAILS = """INSERT INTO vessels VALUES (?, ?, ?, ?, ?) ON CONFLICT (mmsi) DO UPDATE SET stored = excluded.stored,
    name = coalesce(excluded.name, name), ship_type = coalesce(excluded.ship_type, ship_type),
    length_m = coalesce(excluded.length_m, length_m)"""


class AisLog:
    def __init__(self, database: Database, keep_s: float) -> None:
        self._database = database
        self._keep_s = keep_s

    def add(self, events: Iterable[VesselReport | VesselDetails | AisHeard]) -> None:
        now = time.time()
        numbers: dict[int, None] = {}
        for event in events:
            if isinstance(event, VesselReport):
                self._database.queue(_ADD_REPORT, [getattr(event, name) for name in _REPORT])
            else:
                self._database.queue(_ADD_ALIVE, [math.ceil(event.time)])
            if isinstance(event, VesselDetails):
                values = [event.mmsi, event.name or None, event.ship_type or None, event.length_m or None, now]
                self._database.queue(_ADD_DETAILS, values)
            numbers[half_hour(event.time)] = None
        for number in numbers:
            self._database.queue("REPLACE INTO ais_half_hours VALUES (?, ?)", [number, now])

    def read(self, number: int) -> list[Event]:
        """One half hour, with the latest details of its vessels."""
        span = [number * BUCKET_S, (number + 1) * BUCKET_S]
        events: list[Event] = []
        times = {}
        for row in self._database.recall("SELECT * FROM ais WHERE time >= ? AND time < ? ORDER BY time", span):
            if row["lat"] is None:
                events.append(AisHeard(time=row["time"]))
            else:
                row.update(class_b=bool(row["class_b"]), coarse=bool(row["coarse"]))
                events.append(VesselReport(**row))
                times[row["mmsi"]] = row["time"]
        described = self._database.recall("SELECT mmsi, name, ship_type, length_m FROM vessels") if times else []
        return events + [VesselDetails(time=times[row["mmsi"]], **row) for row in described if row["mmsi"] in times]

    def last_written(self) -> list[int]:
        """The half hour that was, if there is any."""
        rows = self._database.recall("SELECT number FROM ais_half_hours ORDER BY stored DESC, number DESC LIMIT 1")
        return [row["number"] for row in rows]

    def prune(self, now: float) -> bool:
        """Deletes one half hour, and says whether there was one to delete.

        It must have been written over `keep_s` ago, and be older than `keep_s` of other AIS. So neither an upload nor
        a long stop costs the newest day.
        """
        sql = """SELECT number FROM ais_half_hours WHERE stored < ? AND number NOT IN
            (SELECT number FROM ais_half_hours WHERE number <= ? ORDER BY number DESC LIMIT ?) LIMIT 1"""
        rows = self._database.recall(sql, [now - self._keep_s, half_hour(now), math.ceil(self._keep_s / BUCKET_S) + 1])
        for row in rows:
            start = row["number"] * BUCKET_S
            self._database.queue("DELETE FROM ais WHERE time >= ? AND time < ?", [start, start + BUCKET_S])
            self._database.queue("DELETE FROM ais_half_hours WHERE number = ?", [row["number"]])
            surplus = "SELECT mmsi FROM vessels ORDER BY stored DESC LIMIT -1 OFFSET ?"
            self._database.queue(f"DELETE FROM vessels WHERE mmsi IN ({surplus})", [MAX_VESSELS])
        return bool(rows)


def half_hour(time: float) -> int:
    """Its number, from 1970."""
    return int(time // BUCKET_S)
