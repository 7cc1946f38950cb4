"""Pictures and alarms for any number of clients, each at its own pace. None holds up another, or costs memory."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator

from halocline.engine.alarms import PRIORITY
from halocline.picture import Picture, serialise
from halocline.store.alarms import Alarm, AlarmLog

KEEP_S = 10.0  # a client that falls further behind skips to the current picture
KEEP_BYTES = 32 << 20
OPEN_ALARMS = 1000  # of each priority: the most that a client with no cursor is told of


class Broadcast:
    def __init__(self, picture: Picture, alarms: AlarmLog) -> None:
        self.picture, self.text = picture, serialise(picture).decode()
        self._alarms = alarms
        self.alarm_cursor = alarms.cursor
        self._revision = alarms.revision
        self._texts: deque[tuple[float, str]] = deque()
        self._count = self._bytes = self._seeks = 0
        self._news = asyncio.Event()

    def publish(self, picture: Picture, texts: list[str], sought: bool = False) -> None:
        """Makes `picture` the current one, sends the texts that led up to it, and any alarms that are new.

        It is `sought` if a replay has jumped to it.
        """
        self._seeks += sought
        now = time.monotonic()
        if picture is not self.picture:
            self.picture, self.text = picture, texts[-1] if texts else serialise(picture).decode()
        self._texts.extend((now, text) for text in texts)
        self._count, self._bytes = self._count + len(texts), self._bytes + sum(map(len, texts))
        while self._texts and (self._bytes > KEEP_BYTES or now - self._texts[0][0] > KEEP_S):
            self._bytes -= len(self._texts.popleft()[1])
        if texts or self.alarm_cursor != self._alarms.cursor or self._revision != self._alarms.revision:
            self._revision = self._alarms.revision
            self.alarm_cursor = self._alarms.cursor
            self._news.set()
            self._news = asyncio.Event()

    async def news(self) -> None:
        await self._news.wait()

    async def follow(self, cursor: int | None, updates: bool = False) -> AsyncGenerator[str, None]:
        """The current picture; the alarms since the cursor, or with none those still open; then all that is new."""
        sent, known = self._count, self.alarm_cursor
        revision = self._revision
        seeks = self._seeks
        yield self.text
        if cursor is None or cursor > known:  # a cursor from another data folder means nothing here
            cursor = known
            for alarm in await asyncio.to_thread(self._open_alarms):
                if alarm["cursor"] <= cursor:
                    yield serialise(alarm).decode()
        while True:
            if updates and seeks < self._seeks:
                seeks = self._seeks
                sent = self._count
                yield serialise({"type": "seek", "last_alarm": self._alarms.last_id}).decode()
                yield self.text
            elif cursor < (known := self.alarm_cursor):
                changes = self._alarms.changes(cursor)
                for alarm in changes:
                    yield serialise(alarm).decode()
                cursor = changes[-1]["cursor"] if changes else known
            elif updates and revision < self._revision:
                updated = self._alarms.updates(revision)
                revision = self._revision
                for alarm in updated:
                    yield serialise({**alarm, "type": "alarm_update"}).decode()
            elif (behind := self._count - sent) > len(self._texts):
                sent = self._count
                yield self.text
            elif behind:
                sent += 1
                yield self._texts[-behind][1]
            else:
                await self.news()

    def _open_alarms(self) -> list[Alarm]:
        groups = (
            self._alarms.latest(OPEN_ALARMS, acknowledged=False, priority=each) for each in set(PRIORITY.values())
        )
        return sorted((alarm for group in groups for alarm in group), key=lambda alarm: alarm["id"])
