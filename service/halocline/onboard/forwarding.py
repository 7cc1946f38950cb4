"""Empties an outbox into a service. An event leaves it only once the service has stored what came of it."""

import logging
import time
from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING, cast

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from halocline import events as ev
from halocline.engine.admission import AT_CAPACITY
from halocline.errors import InputError
from halocline.feeds.packet_inbox import packet_of
from halocline.onboard.outbox import Outbox, platform_of
from halocline.wire.receipt import IN_USE, INTERNAL_ERROR, NOT_STORED, Tally

if TYPE_CHECKING:
    from halocline.client import Client

BATCH = 500  # events to an acknowledgement
POLL_S = 0.25  # between looks at an empty outbox
RETRY_S = (0.5, 30.0)  # the wait doubles from the first to the second

log = logging.getLogger(__name__)


def forward(outbox: Outbox, client: "Client", stop: Event, finished: Callable[[], bool]) -> int:
    """Runs until `stop`, or until the outbox is empty and its writer has `finished`. Returns how many events it sent.

    While the writer runs, every failure is tried again. After that, a refusal that may last is an InputError.
    It logs each kind of refusal once, so give it a quiet client.
    """
    delivery = _Delivery(outbox, client)

    def send_batch() -> bool:
        """False when the work is over. Raises ConnectionError for a failure that is worth another try."""
        if stop.is_set():
            return False
        last_round = finished()
        events = delivery.due()
        if events or delivery.unstored_serial is not None:
            try:
                delivery.send(events)
            except (OSError, InputError) as error:
                client.close()
                delivery.rewind()
                if last_round and isinstance(error, InputError):
                    raise
                raise ConnectionError(error) from error
            if retrying.statistics["attempt_number"] > 1:
                log.info("%s is taking the outbox again.", client.url)
        elif last_round and delivery.refused:
            raise InputError(delivery.why_refused())
        elif last_round:
            return False
        if not events:
            stop.wait(POLL_S)
        return True

    def warn_once(state: RetryCallState) -> None:
        if state.attempt_number == 1 and state.outcome:
            log.warning("What is heard waits in %s, and will be sent. %s", outbox.folder, state.outcome.exception())

    retrying = Retrying(
        retry=retry_if_exception_type(ConnectionError),
        wait=wait_exponential(RETRY_S[0], max=RETRY_S[1]),
        sleep=cast(Callable[[float], None], stop.wait),
        before_sleep=warn_once,
    )
    while retrying(send_batch):
        pass
    return delivery.sent


class _Delivery:
    """Packet files go first, and stay where they are: they may be a modem's to delete."""

    def __init__(self, outbox: Outbox, client: "Client") -> None:
        self.sent = 0
        self.refused: dict[str, str] = {}
        """The platforms that the service does not take now, each with why. Packets go by the empty name."""
        self.unstored_serial: int | None = None
        """While the service cannot store: the last serial that was sent all the same, to keep its picture alive."""
        self._outbox = outbox
        self._client = client
        self._files: list[ev.Event] = [packet_of(path) for path in sorted(outbox.folder.glob("*.sbd"))]
        self._admitted: set[str] = set()
        self._logged = Tally()
        self._retry_at = 0.0
        self._failed_serial = 0
        """The last of the events that were kept for a second try, after the service had failed on one of them."""

    def rewind(self) -> None:
        """Starts again from the oldest event that waits."""
        self.refused.clear()
        self._admitted.clear()
        self.unstored_serial = None

    def due(self) -> list[ev.Event]:
        if self.unstored_serial is None:
            if self.refused and time.monotonic() >= self._retry_at:
                self.rewind()
            if self._files and "" not in self.refused:
                return self._files
        events = self._outbox.oldest(BATCH, but=self.refused, after=self.unstored_serial or 0)
        # A platform asks for room with one event. Were a later one the first to be taken, the rest would be repeats.
        asking = (
            n for n, each in enumerate(events, 1) if _needs_room(each) and platform_of(each) not in self._admitted
        )
        return events[: next(asking, None)]

    def send(self, events: list[ev.Event]) -> None:
        self._client.send(events)
        reports = self._client.flush()
        for report in reports:
            refusal = report["reason"] in (AT_CAPACITY[0], IN_USE)
            if refusal:
                self.refused[report["platform"] or ""] = report["message"]
                self._retry_at = time.monotonic() + RETRY_S[1]
            if self._logged.add(report):
                log.warning("%s: %s", report["reason"], self.why_refused() if refusal else report["message"])
        reasons = {report["reason"] for report in reports}
        taken = [each for each in events if platform_of(each) not in self.refused]
        self._admitted.update(map(platform_of, filter(_needs_room, taken)))
        if NOT_STORED in reasons:
            self.unstored_serial = max([self.unstored_serial or 0, *(each.serial or 0 for each in events)])
        elif self.unstored_serial is not None:
            log.info("%s is storing again.", self._client.url)
            self._logged.take()
            self.rewind()  # only the service knows what it has lost meanwhile, and it passes over the rest
        elif INTERNAL_ERROR in reasons and events and (events[0].serial or 0) > self._failed_serial:
            self._failed_serial = events[-1].serial or 0
        else:
            self.sent += len(taken)
            if events is not self._files:
                self._outbox.discard(taken)
            elif taken:
                self._files = []

    def why_refused(self) -> str:
        names = ", ".join(sorted(name or "its packets" for name in self.refused))
        return (
            f"{self._client.url} has no room for {names}. {' '.join(dict.fromkeys(self.refused.values()))} "
            f"What it refused waits in {self._outbox.folder}: "
            "forward that to another service, or to this one later."
        )


def _needs_room(event: ev.Event) -> bool:
    return isinstance(event, ev.Scan | ev.Gap)
