"""Empties an outbox into a service. An event leaves it only once the service has stored what came of it."""

import logging
import time
from collections.abc import Callable
from threading import Event

from halocline import events as ev
from halocline.client import Client
from halocline.engine.admission import CROWDED
from halocline.errors import InputError
from halocline.feeds.packet_inbox import packet_of
from halocline.onboard.outbox import Outbox, platform_of
from halocline.wire.receipt import NOT_STORED, Tally

BATCH = 500  # events to an acknowledgement
LOOK_S = 0.25
RETRY_S = (0.5, 30.0)  # the wait doubles from the first to the second

log = logging.getLogger(__name__)


def forward(outbox: Outbox, client: Client, stop: Event, finished: Callable[[], bool]) -> int:
    """Runs until `stop`, or until the outbox is empty and its writer has `finished`. Returns how many events it sent.

    While the writer is at work it outlasts any refusal. After that, one that may well last is an InputError.
    It logs each kind of refusal once, so give it a quiet client.
    """
    delivery, wait_s = _Delivery(outbox, client), 0.0
    while not stop.is_set():
        last_round = finished()
        if not (events := delivery.due()) and delivery.shown is None:
            if last_round and delivery.crowded:
                raise InputError(delivery.no_room())
            if last_round:
                break
            stop.wait(LOOK_S)
            continue
        try:
            delivery.send(events)
        except (OSError, InputError) as error:
            client.close()
            delivery.rewind()
            if last_round and isinstance(error, InputError):
                raise
            if not wait_s:
                log.warning("What is heard waits in %s, and will be sent. %s", outbox.folder, error)
            wait_s = min(max(2 * wait_s, RETRY_S[0]), RETRY_S[1])
            stop.wait(wait_s)
            continue
        if wait_s:
            log.info("%s is taking the outbox again.", client.url)
        wait_s = 0.0
        if not events:  # it only asked whether the disk has space again
            stop.wait(RETRY_S[0])
    return delivery.sent


class _Delivery:
    """Packet files go first, and stay where they are: they may be a modem's to delete."""

    def __init__(self, outbox: Outbox, client: Client) -> None:
        self.sent = 0
        self.crowded: set[str] = set()
        """The platforms for which the service has no room. Packets go by the empty name."""
        self.shown: int | None = None
        """While the service cannot store: the last serial that was sent all the same, to keep its picture alive."""
        self._outbox, self._client = outbox, client
        self._files: list[ev.Event] = [packet_of(path) for path in sorted(outbox.folder.glob("*.sbd"))]
        self._seated: set[str] = set()
        self._told = Tally()
        self._retry_at = 0.0

    def rewind(self) -> None:
        """Starts again from the oldest event that waits."""
        self.crowded.clear()
        self._seated.clear()
        self.shown = None

    def due(self) -> list[ev.Event]:
        if self.shown is None:
            if self.crowded and time.monotonic() >= self._retry_at:
                self.rewind()
            if self._files and "" not in self.crowded:
                return self._files
        events = self._outbox.oldest(BATCH, but=self.crowded, after=self.shown or 0)
        # A platform asks for room with one event. Were a later one the first to be taken, the rest would be repeats.
        asking = (n for n, each in enumerate(events, 1) if _needs_room(each) and platform_of(each) not in self._seated)
        return events[: next(asking, None)]

    def send(self, events: list[ev.Event]) -> None:
        self._client.send(events)
        reports = self._client.flush()
        for report in reports:
            if crowded := report["reason"] == CROWDED[0]:
                self.crowded.add(report["platform"] or "")
                self._retry_at = time.monotonic() + RETRY_S[1]
            if self._told.add(report):
                log.warning("%s: %s", report["reason"], self.no_room() if crowded else report["message"])
        taken = [each for each in events if platform_of(each) not in self.crowded]
        self._seated.update(map(platform_of, filter(_needs_room, taken)))
        if any(report["reason"] == NOT_STORED for report in reports):
            self.shown = max([self.shown or 0, *(each.serial or 0 for each in events)])
        elif self.shown is not None:
            log.info("%s is storing again.", self._client.url)
            self._told.take()
            self.rewind()  # only the service knows what it has lost meanwhile, and it passes over the rest
        else:
            self.sent += len(taken)
            if events is not self._files:
                self._outbox.discard(taken)
            elif taken:
                self._files = []

    def no_room(self) -> str:
        names = ", ".join(sorted(name or "its packets" for name in self.crowded))
        return (
            f"{self._client.url} has no room for {names}. {CROWDED[1]} What it refused waits in {self._outbox.folder}: "
            "forward that to another service, or to this one once a platform has left."
        )


def _needs_room(event: ev.Event) -> bool:
    return isinstance(event, ev.Scan | ev.Gap)
