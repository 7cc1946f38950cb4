"""Starts the outputs that a config names."""

import time
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from halocline.outputs import cot, sockets, tll, webhook
from halocline.runtime.service import Service

ENCODERS: dict[str, Callable[[], sockets.Encoder]] = {
    "tll": lambda: tll.Targets().sentences,
    "cot": lambda: lambda contacts: cot.events(contacts, time.time()),
}
"""For each key of `[outputs]`, what makes the encoder of one address."""


def outputs(service: Service) -> Iterator[Coroutine[Any, Any, None]]:
    """Each runs for ever."""
    for name, new_encoder in ENCODERS.items():
        for address in getattr(service.config.outputs, name):
            yield sockets.send(address, new_encoder(), service.broadcast)
    if url := service.config.alarms.webhook:
        stored = service.worker.database.counter("webhook")
        yield webhook.deliver(str(url), service, service.worker.alarms.last_id if stored is None else stored)
