"""Pause, speed and seek, over the seconds that have been read."""

import asyncio
import math
import time
from array import array
from bisect import bisect_right
from contextlib import suppress
from itertools import islice

from halocline.errors import InputError
from halocline.picture import Picture, serialise
from halocline.runtime.display_buffer import Placed
from halocline.runtime.pacing import MAX_PAUSE_S
from halocline.runtime.playback.reading import Reading
from halocline.runtime.playback.tape import Tape
from halocline.runtime.playback.worker import ReplayWorker
from halocline.runtime.service import Service

AHEAD_S = 6 * 3600  # reading stays within this of the point shown, so that a month's archive does not fill the disk
PIECE_S = 16  # so many seconds are stored at a time, which is as long as a request waits


class Player:
    """Call it from the event loop, and run `read` and `play` side by side."""

    def __init__(self, tape: Tape, service: Service) -> None:
        assert isinstance(service.worker, ReplayWorker)
        self.tape = tape
        self._service = service
        self._worker = service.worker
        self.time = tape.start
        self.speed = 1.0
        self.paused = False
        self.target: int | None = None
        """The point that is being sought."""
        self._seconds = array("q")
        """Those that have been read."""
        self.is_read = False
        self._touched = asyncio.Event()
        self._moved = asyncio.Event()

    @property
    def end(self) -> int:
        return max([self.tape.end, *self._seconds[-1:]])

    @property
    def read_until(self) -> int:
        return self.end if self.is_read else max([self.tape.start, *self._seconds[-1:]])

    @property
    def ended(self) -> bool:
        return self.is_read and self.target is None and self._following() is None

    def set(self, paused: bool | None, speed: float | None, time: float | None) -> None:
        """None leaves a thing as it is."""
        self.paused = self.paused if paused is None else paused
        self.speed = speed or self.speed
        if time is not None:
            self.target = math.floor(min(max(time, self.tape.start + 1), self.end))
        self._touched.set()
        self._moved.set()

    async def read(self) -> None:
        seconds = Reading(self.tape).seconds()
        while piece := await asyncio.to_thread(lambda: list(islice(seconds, PIECE_S))):
            try:
                await self._service.call(lambda _: self._worker.keep(piece))
            except OSError as error:
                raise InputError(f"The replay cannot store what it has read: {error}. Free some disk space.") from None
            self._seconds.extend(second.number for second in piece)
            self._touched.set()
            while self.read_until > (self.target or self.time) + AHEAD_S:
                self._moved.clear()
                await self._moved.wait()
        await self._service.call(lambda _: self._worker.finish_reading())
        self.is_read = True
        self._touched.set()

    async def play(self) -> None:
        began = time.monotonic()  # when the second that is shown was due
        while True:
            following = self._following()
            if (target := self.target) is not None and target <= self.read_until:
                await self._show(target, after=None)
                self.target = None if self.target == target else self.target
                began = time.monotonic()
            elif target is not None or self.paused or following is None:
                await self._touch(None)
                began = time.monotonic()
            elif (late_s := time.monotonic() - began - (wait_s := self._wait_s(following))) < 0:
                await self._touch(-late_s)
            else:
                began = time.monotonic() - min(late_s, wait_s)
                await self._show(following, after=self.time)

    def _following(self) -> int | None:
        index = bisect_right(self._seconds, self.time)
        return self._seconds[index] if index < len(self._seconds) else None

    def _wait_s(self, second: int) -> float:
        return min(second - self.time, MAX_PAUSE_S) / self.speed

    async def _show(self, second: int, after: int | None) -> None:
        """Goes on from the second `after`, or with None has jumped."""
        display = self._service.display
        heard = display.selection

        def show() -> tuple[Picture, list[Placed]]:
            self._worker.show(second)
            return self._worker.picture, self._worker.situation.displayed(after, heard)

        picture, placed = await self._service.call(lambda _: show())
        self.time = second
        display.put(placed, {contact["id"] for contact in picture["contacts"]}, afresh=after is None)
        self._service.broadcast.publish(picture, [serialise(picture).decode()], sought=after is None)
        self._moved.set()

    async def _touch(self, timeout_s: float | None) -> None:
        self._touched.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._touched.wait(), timeout_s)
