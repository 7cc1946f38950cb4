"""Alarms, kept until they are acknowledged and after.

Raising, acknowledging or reopening one takes the next cursor, by which clients resume. An update takes none, so a
client that acts on each open alarm that it is sent does so once.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from math import inf
from typing import Any, Literal, cast

from halocline.engine.alarms import PRIORITY, AlarmState, Notice
from halocline.picture import stamp
from halocline.store.database import Database, Statement

RECENT = 1000  # served from memory, as are all that a full disk has not taken
PAGE = 500
MAX_FOLLOWED = 10_000  # alarms that may still be updated: those raised or updated last


class Alarm(AlarmState):
    type: Literal["alarm"]
    id: int
    cursor: int
    priority: int
    """From 1, which only `underwater` has, to 3."""
    acknowledged: str | None


_COLUMNS = (
    "id",
    "cursor",
    "kind",
    "time",
    "message",
    "platform",
    "contact",
    "count",
    "updated",
    "ended",
    "acknowledged",
)
_REPLACE = f"REPLACE INTO alarms ({', '.join(_COLUMNS)}, stored) VALUES ({', '.join('?' * (len(_COLUMNS) + 1))})"
_PRIORITY = "CASE kind " + " ".join(f"WHEN '{kind}' THEN {rank}" for kind, rank in PRIORITY.items()) + " END"
SELECT = f"SELECT 'alarm' AS type, {_PRIORITY} AS priority, {', '.join(_COLUMNS)} FROM alarms"


class AlarmLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.last_id = database.counter("alarm") or 0
        self.cursor = database.counter("alarm_cursor") or 0
        self._recent: tuple[int, list[Alarm]] = (self.cursor, [])
        """A cursor, and every change after it. The pair is replaced whole, as other threads read it."""
        self.revision = 0
        """Counts updates."""
        self._ids: dict[str, int] = {}
        """By the key of each alarm's notices."""
        self._followed: dict[int, tuple[int, Alarm]] = {}
        """By id: the revision of each alarm's last update, or 0, and the alarm."""
        self._resumable: dict[tuple[str, str | None], int] = {}
        """Ids, by kind and contact."""
        self._earlier_counts: dict[int, int] = {}
        """By id: how many beginnings of a resumed alarm's cause its notices do not count."""
        self._counted_until: dict[int, float] = {}
        """By id: the time up to which a resumed alarm has counted them. Scans that were lost come again up to then."""
        self._unmatched: set[str] = set()
        """The keys of notices that were fused a second time, and fit no alarm."""
        self.raised = 0
        """In this run."""
        self._count_ids()
        self._restore([_alarm(values) for values in database.waiting(_REPLACE)])

    def _restore(self, waiting: list[Alarm]) -> None:
        """Those that a full disk kept the last run from storing are served from memory, with all changes since."""
        if waiting:
            floor = min(alarm["cursor"] for alarm in waiting) - 1
            changed = {each["id"]: each for each in (*self._select("cursor > ?", [floor], -1), *waiting)}
            self._recent = floor, sorted(changed.values(), key=lambda alarm: alarm["cursor"])

    def _count_ids(self) -> None:
        self._database.count_ids("alarm", self.last_id)
        self._database.count_ids("alarm_cursor", self.cursor)

    def add(self, notice: Notice) -> Alarm:
        if notice["key"] in self._unmatched and notice["updated"]:  # to the operator, it begins now
            self._unmatched.remove(notice["key"])
            self._earlier_counts[self.last_id + 1] = 1 - notice["count"]
            notice = {**notice, "time": notice["updated"], "count": 1, "updated": None}
        alarm = Alarm(
            type="alarm",
            id=self.last_id + 1,
            cursor=self.cursor + 1,
            priority=PRIORITY[notice["kind"]],
            **state_of(notice),
            acknowledged=None,
        )
        self._follow(notice["key"], alarm, 0)
        self._database.keep(*storing(alarm), key=alarm["id"])
        self.raised += 1
        self._remember(alarm)
        return alarm

    def update(self, notice: Notice) -> bool:
        """False if the notice is no update of an alarm that was added."""
        if not ((notice["updated"] is not None and notice["key"] in self._ids) or self._adopt(notice)):
            return False
        earlier = self._followed[self._ids[notice["key"]]][1]
        alarm: Alarm = {**earlier, **state_of(notice), "time": earlier["time"]}
        if _seconds(notice["updated"] or notice["time"]) <= self._counted_until.get(alarm["id"], -inf):
            self._align_counts(earlier, notice)
        alarm["count"] = max(earlier["count"], notice["count"] + self._earlier_counts.get(alarm["id"], 0))
        self._database.keep(*storing(alarm), key=alarm["id"])
        self._follow(notice["key"], alarm, self.revision + 1)
        self.revision += 1
        return True

    def resume(self, platform: str, until: float, notices: Iterable[Notice]) -> list[Notice]:
        """Takes the notices of scans that were fused a second time, up to `until`, and gives those that are new.

        Each of the others goes on with the alarm of its kind and contact. So will a notice of the scans that follow,
        if that alarm was open then, or was raised later by scans that a full disk has lost.
        """
        alarms = [each for each in self.latest(RECENT)[::-1] if each["platform"] == platform and each["contact"]]
        # A contact may have had several alarms of a kind. They are paired with its notices from the newest back.
        ids: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for each in alarms:
            ids[each["kind"], each["contact"]].append(each["id"])
        self._resumable |= {key: each.pop() for key, each in ids.items()}
        notices = list(notices)[::-1]
        # The lost scans may have passed an alarm on to a later contact of its target.
        named = {(notice["kind"], notice["contact"]) for notice in notices}
        moved = [each for each in alarms if _is_after(each["updated"], until) and not _is_after(each["time"], until)]
        moved = [each for each in moved if (each["kind"], each["contact"]) not in named]
        new = []
        for notice in notices:
            fitting = [each for each in moved if each["kind"] == notice["kind"] and not notice["ended"]]
            key = notice["kind"], notice["contact"]
            if key not in self._resumable and ids[key]:
                self._resumable[key] = ids[key].pop()
            alarm = self._adopt(notice)
            if alarm is None and len(fitting) == 1:
                alarm = self._adopt({**notice, "contact": fitting[0]["contact"]})
            if alarm is None:
                new.append(notice)
                self._unmatched.add(notice["key"])
            else:
                self._counted_until[alarm["id"]] = _seconds(alarm["updated"] or alarm["time"])
                self._align_counts(alarm, notice)
        over = {each["id"] for each in alarms if each["ended"] and not _is_after(each["ended"], until - 1)}
        self._resumable = {key: alarm_id for key, alarm_id in self._resumable.items() if alarm_id not in over}
        return new[::-1]

    def _align_counts(self, alarm: Alarm, notice: Notice) -> None:
        self._earlier_counts[alarm["id"]] = max(alarm["count"] - notice["count"], 0)

    def _adopt(self, notice: Notice) -> Alarm | None:
        alarm_id = self._resumable.pop((notice["kind"], notice["contact"]), None)
        alarm = None if alarm_id is None else self._find(alarm_id)
        if alarm:
            self._ids = {key: each for key, each in self._ids.items() if each != alarm_id}
            self._follow(notice["key"], alarm, 0)
        return alarm

    def _find(self, alarm_id: int) -> Alarm | None:
        return next((each for each in self.latest(1, before=alarm_id + 1) if each["id"] == alarm_id), None)

    def updates(self, revision: int) -> list[Alarm]:
        """Each alarm that was updated after a revision, as it is now."""
        return [alarm for number, alarm in self._followed.copy().values() if number > revision]

    def _follow(self, key: str, alarm: Alarm, revision: int) -> None:
        if self._ids.get(key, alarm["id"]) != alarm["id"]:  # the same moment has come again
            del self._followed[self._ids[key]]
        self._ids.pop(key, None)
        self._ids[key] = alarm["id"]
        self._followed[alarm["id"]] = revision, alarm
        if len(self._ids) > MAX_FOLLOWED:
            del self._followed[self._ids.pop(next(iter(self._ids)))]

    def acknowledge(self, alarm_id: int, acknowledged: bool = True) -> Alarm | None:
        """Or reopens it. Returns once it is on the disk, and raises StoreError if it cannot be."""
        alarm = self._find(alarm_id)
        if alarm and bool(alarm["acknowledged"]) != acknowledged:
            alarm = alarm.copy()
            alarm["acknowledged"] = stamp(time.time()) if acknowledged else None
            alarm["cursor"] = self.cursor + 1
            self._database.write(storing(alarm))
            if alarm_id in self._followed:
                self._followed[alarm_id] = self._followed[alarm_id][0], alarm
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
        self._count_ids()

    def changes(self, cursor: int) -> list[Alarm]:
        """The next alarms raised or acknowledged after a cursor, in order."""
        floor, recent = self._recent
        stored = self._select("cursor > ? AND cursor <= ? ORDER BY cursor", [cursor, floor]) if cursor < floor else []
        return stored or [self._current(each) for each in recent if each["cursor"] > cursor]

    def following(self, alarm_id: int, priority: int | None = None) -> Alarm | None:
        """The alarm that was raised next."""
        found = self._merged(self._select("id > ? AND coalesce(? = priority, 1) ORDER BY id", [alarm_id, priority], 1))
        return next((each for each in found if each["id"] > alarm_id and priority in (None, each["priority"])), None)

    def latest(
        self, limit: int, before: int | None = None, acknowledged: bool | None = None, priority: int | None = None
    ) -> list[Alarm]:
        """Newest first."""
        before = self.last_id + 1 if before is None else min(before, self.last_id + 1)
        where = "id < ? AND coalesce(? = (acknowledged IS NOT NULL), 1) AND coalesce(? = priority, 1) ORDER BY id DESC"
        found = reversed(self._merged(self._select(where, [before, acknowledged, priority], limit)))
        fitting = (each for each in found if each["id"] < before and acknowledged in (None, bool(each["acknowledged"])))
        return [each for each in fitting if priority in (None, each["priority"])][:limit]

    def prune(self, before: float) -> None:
        self._database.queue("DELETE FROM alarms WHERE stored < ? AND acknowledged IS NOT NULL", [before])

    def _merged(self, stored: list[Alarm]) -> list[Alarm]:
        by_id = {each["id"]: each for each in (*stored, *self._recent[1])}
        return [self._current(by_id[key]) for key in sorted(by_id)]

    def _current(self, alarm: Alarm) -> Alarm:
        """With its last update, which may not be stored yet."""
        followed = self._followed.get(alarm["id"])
        return {**alarm, **state_of(followed[1])} if followed else alarm

    def _select(self, where: str, values: list[Any], limit: int = PAGE) -> list[Alarm]:
        return cast(list[Alarm], self._database.recall(f"{SELECT} WHERE {where} LIMIT ?", [*values, limit]))


def state_of(alarm: AlarmState) -> AlarmState:
    return cast(AlarmState, {name: alarm.get(name) for name in AlarmState.__annotations__})


def _is_after(moment: str | None, time: float) -> bool:
    return moment is not None and _seconds(moment) > time


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def _alarm(values: Sequence[Any]) -> Alarm:
    stored = dict(zip(_COLUMNS, values, strict=False))
    return cast(Alarm, {"type": "alarm", "priority": PRIORITY[stored["kind"]], **stored})


def storing(alarm: Alarm) -> Statement:
    return _REPLACE, [*map(alarm.get, _COLUMNS), time.time()]
