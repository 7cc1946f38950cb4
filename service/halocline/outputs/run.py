"""Starts the outputs that a config names."""

import time
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from halocline.config import OutputSettings
from halocline.engine.engine import Results
from halocline.outputs import cot, sockets, tll, webhook
from halocline.runtime.service import Service
from halocline.wire.geojson import Places

ENCODERS: dict[str, Callable[[OutputSettings, Places], sockets.Encoder]] = {
    "tll": lambda settings, platforms: tll.Targets(*settings.tll_numbers).sentences,
    "cot": lambda settings, platforms: cot.Markers(platforms, time.time).events,
}
"""For each key of `[outputs]`, what makes the encoder of one address."""


def outputs(service: Service) -> Iterator[Coroutine[Any, Any, None]]:
    """Each runs for ever."""
    settings = service.config.outputs
    platforms: dict[str, tuple[float | None, float | None]] = {}

    def note_places(results: Results) -> None:
        platforms.update({scan.platform: (scan.lat, scan.lon) for scan, _ in results.scans})

    service.subscribers.append(note_places)
    for name, new_encoder in ENCODERS.items():
        for address in getattr(settings, name):
            yield sockets.send(address, new_encoder(settings, platforms), service.broadcast, settings.tls)
    if url := service.config.alarms.webhook:
        yield webhook.Webhook(url, service).deliver()
