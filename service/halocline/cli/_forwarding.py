"""Empties an outbox into a service. An event leaves it only once the service has stored what came of it."""

import logging
from collections.abc import Callable
from threading import Event

from halocline.client import Client
from halocline.errors import InputError
from halocline.feeds.inbox import packet_of
from halocline.store.outbox import Outbox

BATCH = 500  # events to an acknowledgement
LOOK_S = 0.25
RETRY_S = (0.5, 30.0)  # the wait doubles from the first to the second

log = logging.getLogger(__name__)


def forward(outbox: Outbox, client: Client, stop: Event, finished: Callable[[], bool]) -> int:
    """Runs until `stop`, or until the outbox is empty and its writer has `finished`. Returns how many events it sent.

    While the writer is at work it outlasts any refusal. After that, one that waiting cannot mend is an InputError.
    Packet files go first, and stay where they are: they may be a modem's to delete.
    """
    sent, wait_s = 0, 0.0
    packets = [packet_of(path) for path in sorted(outbox.folder.glob("*.sbd"))]
    while not stop.is_set():
        last_round = finished()
        if not (events := packets or outbox.oldest(BATCH)):
            if last_round:
                break
            stop.wait(LOOK_S)
            continue
        try:
            client.send(events)
            client.flush()
        except (OSError, InputError) as error:
            client.close()
            if last_round and isinstance(error, InputError):
                raise
            if not wait_s:
                log.warning("What is heard waits in %s, and will be sent. %s", outbox.folder, error)
            wait_s = min(max(2 * wait_s, RETRY_S[0]), RETRY_S[1])
            stop.wait(wait_s)
            continue
        if wait_s:
            log.info("%s is taking the outbox again.", client.url)
        if not packets:
            outbox.discard(through=events[-1])
        sent, wait_s, packets = sent + len(events), 0.0, []
    return sent
