"""Alarms, kept until they are acknowledged and after. Each change takes the next cursor, by which clients resume."""

import time
from typing import Any, Literal, cast

from halocline.engine.alarms import Notice
from halocline.picture import stamp
from halocline.store.database import Database

RECENT = 1000  # served from memory, as are all that a full disk has not taken
PAGE = 500


class Alarm(Notice):
    type: Literal["alarm"]
    id: int
    cursor: int
    acknowledged: str | None


_COLUMNS = ("id", "cursor", "kind", "time", "message", "platform", "contact", "acknowledged")
_REPLACE = f"REPLACE INTO alarms VALUES ({', '.join('?' * (len(_COLUMNS) + 1))})"


class AlarmLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.last_id = database.counter("alarm") or 0
        self.cursor = database.counter("alarm_cursor") or 0
        self._recent: tuple[int, list[Alarm]] = (self.cursor, [])
        """A cursor, and every change after it. The pair is replaced whole, as other threads read it."""

    def add(self, notice: Notice) -> Alarm:
        alarm = Alarm(type="alarm", id=self.last_id + 1, cursor=self.cursor + 1, **notice, acknowledged=None)
        self._database.queue(_REPLACE, _values(alarm), keep=True)
        self._database.set_counter("alarm", alarm["id"])
        self._database.set_counter("alarm_cursor", alarm["cursor"])
        self._remember(alarm)
        return alarm

    def acknowledge(self, alarm_id: int) -> Alarm | None:
        """Returns once it is on the disk, and raises StoreError if it cannot be."""
        alarm = next((each for each in self.latest(1, before=alarm_id + 1) if each["id"] == alarm_id), None)
        if alarm and not alarm["acknowledged"]:
            alarm = alarm.copy()
            alarm["acknowledged"] = stamp(time.time())
            alarm["cursor"] = self.cursor + 1
            self._database.set_counter("alarm_cursor", alarm["cursor"])
            self._database.write((_REPLACE, _values(alarm)))
            self._remember(alarm)
        return alarm

    def _remember(self, alarm: Alarm) -> None:
        floor, recent = self._recent
        recent = [*(each for each in recent if each["id"] != alarm["id"]), alarm]
        if len(recent) > RECENT and not self._database.error:
            floor = recent[-RECENT - 1]["cursor"]
            recent = recent[-RECENT:]
        self._recent = floor, recent
        self.cursor = alarm["cursor"]
        self.last_id = max(self.last_id, alarm["id"])

    def changes(self, cursor: int) -> list[Alarm]:
        """The next alarms raised or acknowledged after a cursor, in order."""
        floor, recent = self._recent
        stored = self._select("cursor > ? AND cursor <= ? ORDER BY cursor", [cursor, floor]) if cursor < floor else []
        return stored or [each for each in recent if each["cursor"] > cursor]

    def following(self, alarm_id: int) -> Alarm | None:
        """The alarm that was raised next."""
        found = self._merged(self._select("id > ? ORDER BY id", [alarm_id], 1))
        return next((each for each in found if each["id"] > alarm_id), None)

    def latest(self, limit: int, before: int | None = None, acknowledged: bool | None = None) -> list[Alarm]:
        """Newest first."""
        before = self.last_id + 1 if before is None else min(before, self.last_id + 1)
        where = "id < ? AND coalesce(? = (acknowledged IS NOT NULL), 1) ORDER BY id DESC"
        found = reversed(self._merged(self._select(where, [before, acknowledged], limit)))
        fitting = (each for each in found if each["id"] < before and acknowledged in (None, bool(each["acknowledged"])))
        return list(fitting)[:limit]

    def prune(self, before: float) -> None:
        self._database.queue("DELETE FROM alarms WHERE stored < ? AND acknowledged IS NOT NULL", [before])

    def _merged(self, stored: list[Alarm]) -> list[Alarm]:
        by_id = {each["id"]: each for each in (*stored, *self._recent[1])}
        return [by_id[key] for key in sorted(by_id)]

    def _select(self, where: str, values: list[Any], limit: int = PAGE) -> list[Alarm]:
        sql = f"SELECT 'alarm' AS type, {', '.join(_COLUMNS)} FROM alarms WHERE {where} LIMIT ?"
        return cast(list[Alarm], self._database.rows(sql, [*values, limit]))


def _values(alarm: Alarm) -> list[object]:
    return [*map(alarm.get, _COLUMNS), time.time()]
