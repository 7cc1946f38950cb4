"""Each platform's last scans with their contacts' ids, from which a restart picks the contacts up again."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from google.protobuf.message import DecodeError

from halocline.errors import InputError
from halocline.events import Event, Scan
from halocline.store.database import Database
from halocline.wire import ingest_pb2 as pb
from halocline.wire.frames import pack, unpack

DENSE_S = 90  # every second is kept for so long, which lets a belief settle
SPARSE_STEP_S = 10
SPARSE_S = 1000  # and one scan in each step for so long, in which a target that returns is known to have alarmed
SLOTS = DENSE_S + SPARSE_S // SPARSE_STEP_S

_ADD_SCAN = "REPLACE INTO scans (platform, slot, event, ids, stored) VALUES (?, ?, ?, ?, ?)"
_ADD_TRACK = "REPLACE INTO new_tracks (platform, source, track, id) VALUES (?, ?, ?, ?)"


@dataclass(frozen=True, slots=True)
class KeptScan:
    scan: Scan
    ids: dict[str, str]
    """By track."""


class ScanLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, kept: KeptScan, sparse: bool, mark: str | None) -> None:
        """A scan that has a serial is stored with its `mark`, so that the log ends where its sender would go on."""
        platform = kept.scan.platform
        second = int(kept.scan.time)
        slot = DENSE_S + second % SPARSE_S // SPARSE_STEP_S if sparse else second % DENSE_S
        values = [platform, slot, _packed(kept.scan), json.dumps(kept.ids), time.time()]
        self._database.vouch(mark, ("scan", platform, slot), (_ADD_SCAN, values))
        if mark:
            forget = "DELETE FROM new_tracks WHERE platform = ? AND source = ?"
            self._database.vouch(mark, ("new_tracks", platform), (forget, [platform, kept.scan.source]))

    def set_learnt(self, scan: Scan, sensor: int, learnt: tuple[float, ...], mark: str | None) -> None:
        """What had been learnt by about this scan. It holds while the platform's description has this digest."""
        statement = "REPLACE INTO learnt VALUES (?, ?, ?)", [scan.platform, sensor, json.dumps(learnt)]
        self._database.vouch(mark, ("learnt", scan.platform), statement)

    def learnt(self, platform: str, sensor: int) -> tuple[float, ...] | None:
        """None if the platform is described differently now."""
        for row in self._database.recall("SELECT * FROM learnt WHERE platform = ?", [platform]):
            with suppress(ValueError):
                return tuple(json.loads(row["numbers"])) if row["sensor"] == sensor else None
        return ()

    def add_track(self, scan: Scan, track: str, contact_id: str) -> None:
        """If a full disk loses the scans of a track, it gets this id again when they are sent again."""
        self._database.keep(_ADD_TRACK, [scan.platform, scan.source, track, contact_id])

    def new_tracks(self, platform: str, source: str) -> dict[str, str]:
        """The ids of tracks that began after the last stored scan."""
        sql = "SELECT track, id FROM new_tracks WHERE platform = ? AND source = ?"
        ids = {row["track"]: row["id"] for row in self._database.recall(sql, [platform, source])}
        waiting = self._database.waiting(_ADD_TRACK)
        return ids | {track: contact_id for *sender, track, contact_id in waiting if sender == [platform, source]}

    def last(self, platform: str, count: int = SLOTS) -> list[KeptScan]:
        """Oldest first. They start after the last time that the platform's clock went back."""
        sql = "SELECT event, ids FROM scans WHERE platform = ? ORDER BY rowid DESC LIMIT ?"
        found: list[KeptScan] = []
        for row in self._database.recall(sql, [platform, count]):
            scan = _unpacked(row["event"])
            if not isinstance(scan, Scan):
                continue
            if found and not found[0].scan.time - SPARSE_S < scan.time < found[-1].scan.time:
                break
            with suppress(ValueError):
                found.append(KeptScan(scan, json.loads(row["ids"])))
        return found[::-1]

    def set_held(self, events: Iterable[Event]) -> None:
        """Stores the events that were taken, but wait to go through the stages."""
        self._database.vouch(None, "held", ("DELETE FROM held", []))
        for number, event in enumerate(events):
            self._database.vouch(None, ("held", number), ("INSERT INTO held (event) VALUES (?)", [_packed(event)]))

    def held(self) -> list[Event]:
        rows = self._database.recall("SELECT event FROM held ORDER BY rowid")
        return [event for row in rows if (event := _unpacked(row["event"]))]

    def prune(self, before: float) -> None:
        self._database.queue("DELETE FROM scans WHERE stored < ?", [before])


def _packed(event: Event) -> bytes:
    return pack(event).SerializeToString()


def _unpacked(data: bytes) -> Event | None:
    try:
        return unpack(pb.Event.FromString(data))
    except (DecodeError, InputError, TypeError):
        return None
