"""A replay's alarms: numbered once, as the mission is read, and shown as they stood at any second."""

import time
from bisect import bisect_right
from typing import Any

from halocline.engine.alarms import PRIORITY, Notice
from halocline.picture import stamp
from halocline.store.alarms import Alarm, AlarmLog, state_of, storing
from halocline.store.database import Database
from halocline.store.remarks import Remarks


class ReplayAlarms(AlarmLog):
    """The table holds each alarm as it ends up, and clients are served from memory.

    An acknowledgement holds at every second, and in later replays. The alarms of a known contact count as acknowledged.
    """

    def __init__(self, database: Database, remarks: Remarks) -> None:
        database.write(("DELETE FROM alarms", []))
        super().__init__(database)
        self.last_id = self.cursor = 0
        self._recent = 0, []
        self._remarks = remarks
        self._acknowledged = {row["key"]: row["time"] for row in database.recall("SELECT * FROM acknowledgements")}
        self._keys: list[str] = []
        """Of each alarm's first notice, in the order of the ids."""
        self._versions: list[tuple[int, Alarm]] = []
        """Each second in which an alarm was raised or updated, and the alarm then."""
        self._last: dict[int, Alarm] = {}
        self._passed = 0
        """How many of the versions lie at or before the second that is shown."""
        self._told: dict[int, Alarm] = {}
        """Each alarm that has been shown, as it last was."""

    def take(self, second: int, notices: list[Notice]) -> None:
        for notice in notices:
            alarm_id = self._updated_by(notice)
            if alarm_id is None and notice["ended"]:
                continue
            if alarm_id is None:
                self._keys.append(notice["key"])
                alarm_id = len(self._keys)
            self._ids[notice["key"]] = alarm_id
            state = state_of(notice)
            state["time"] = self._last.get(alarm_id, notice)["time"]
            priority = PRIORITY[notice["kind"]]
            alarm = Alarm(type="alarm", id=alarm_id, cursor=alarm_id, priority=priority, **state, acknowledged=None)
            self._versions.append((second, alarm))
            self._store(alarm)
        self._database.count_ids("alarm", len(self._keys))
        self._database.count_ids("alarm_cursor", len(self._keys))

    def show(self, second: float) -> None:
        passed = bisect_right(self._versions, second, key=lambda version: version[0])
        if passed != self._passed:
            self._passed = passed
            self._refresh()

    def acknowledge(self, alarm_id: int, acknowledged: bool = True) -> Alarm | None:
        if alarm_id not in self._last:
            return None
        key = self._keys[alarm_id - 1]
        if not acknowledged:
            self._database.write(("DELETE FROM acknowledgements WHERE key = ?", [key]))
            self._acknowledged.pop(key, None)
        elif key not in self._acknowledged:
            now = stamp(time.time())
            self._database.write(("REPLACE INTO acknowledgements VALUES (?, ?)", [key, now]))
            self._acknowledged[key] = now
        self._store(self._last[alarm_id])
        self._database.commit()
        self._refresh()
        return self._find(alarm_id) or self._last[alarm_id]

    def follow_remarks(self) -> None:
        for alarm in list(self._last.values()):
            if self._acknowledged_at(alarm["id"]) != alarm["acknowledged"]:
                self._store(alarm)
        self._refresh()

    def _updated_by(self, notice: Notice) -> int | None:
        """After a restart in a recording, an alarm goes on under another key."""
        if notice["updated"] is None:
            return None
        cause = notice["kind"], notice["platform"], notice["contact"]
        same = (
            each["id"]
            for each in reversed(self._last.values())
            if (each["kind"], each["platform"], each["contact"]) == cause
        )
        return self._ids.get(notice["key"]) or next(same, None)

    def _acknowledged_at(self, alarm_id: int) -> str | None:
        key = self._keys[alarm_id - 1]
        return self._acknowledged.get(key) or self._remarks.known_since(self._last[alarm_id]["contact"])

    def _store(self, alarm: Alarm) -> None:
        alarm = self._last[alarm["id"]] = alarm.copy()
        alarm["acknowledged"] = self._acknowledged_at(alarm["id"])
        self._database.keep(*storing(alarm), key=alarm["id"])

    def _refresh(self) -> None:
        """An alarm takes a cursor when it is first shown, acknowledged or reopened. Any other change is an update."""
        followed = {}
        for alarm_id, version in {each["id"]: each for _, each in self._versions[: self._passed]}.items():
            alarm: Alarm = {**version, "acknowledged": self._acknowledged_at(alarm_id)}
            told = self._told.get(alarm_id)
            revision, before = self._followed.get(alarm_id, (0, None))
            if told is None or bool(told["acknowledged"]) != bool(alarm["acknowledged"]):
                self.cursor = alarm["cursor"] = self.cursor + 1
            else:
                alarm["cursor"] = told["cursor"]
                if alarm != before:
                    self.revision = revision = self.revision + 1
            self._told[alarm_id] = alarm
            followed[alarm_id] = revision, alarm
        self._followed = followed
        self._recent = 0, sorted((alarm for _, alarm in followed.values()), key=lambda alarm: alarm["cursor"])
        self.last_id = self.raised = len(followed)

    def _select(self, where: str, values: list[Any], limit: int = 0) -> list[Alarm]:
        return []
