"""A platform has one sender at a time. The sound or scans of two, mixed, would break every track."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

from halocline.events import Event, Fault, Gap, Scan, Sound
from halocline.sonar.framing import JOIN_S
from halocline.wire.receipt import IN_USE

SILENT_S = 15.0  # a sender that has been silent this long gives way to another
PATIENT_S = 60.0  # or this long, to one with serials, which can send again. `listen` reconnects within half of it
FIRM_S = 5.0  # a refusal of serials stands for the rest of their batch: else a later one would mark it as taken
MAX_REMEMBERED = 1024


@dataclass(slots=True, eq=False)
class Connection:
    """A sender's socket. Two programs on one machine differ in nothing else, unless they name their sources."""

    closed: bool = False
    finished: bool = False
    """The sender closed it, and not a failure."""


@dataclass(slots=True)
class _Claim:
    source: str
    connection: Connection | None
    numbered: bool
    heard: float
    """On the monotonic clock."""
    end: float
    """Of its data."""

    @property
    def given_up(self) -> bool:
        return bool(self.connection and (self.connection.finished if self.numbered else self.connection.closed))


class Claims:
    def __init__(self, last_scan: Callable[[str], Scan | None]) -> None:
        """`last_scan` gives a platform's last from before this run, so that a restart changes no owner."""
        self._last_scan = last_scan
        self._started = time.monotonic()
        self._claims: dict[str, _Claim] = {}
        self._rivals: dict[tuple[str, str, Connection | None], float] = {}
        """When each sender was last refused or displaced."""

    def screen(self, event: Event, connection: Connection | None) -> Event:
        """The event, or a Fault in its place if its platform is another sender's."""
        if not isinstance(event, Sound | Scan | Gap) or (isinstance(event, Gap) and not event.serial):
            return event
        now = time.monotonic()
        platform = event.platform
        claim = self._claims.get(platform) or self._earlier_claim(event)
        rival_s = now - self._rivals.get((platform, event.source, connection), -inf)
        if claim and not _is_owner(claim, event, connection):
            if event.serial and rival_s < FIRM_S:
                return _refusal(event, claim)
            if not claim.given_up and now - claim.heard < (PATIENT_S if event.serial else SILENT_S):
                # A sender that goes on where the last one stopped is that one, on a new connection or address.
                if event.serial or rival_s < PATIENT_S or event.time < claim.end - JOIN_S:
                    self._rivals[platform, event.source, connection] = now
                    _trim(self._rivals)
                    return _refusal(event, claim)
                self._rivals[platform, claim.source, claim.connection] = now
        end = event.end if isinstance(event, Sound) else event.time + 1
        self._claims[platform] = _Claim(event.source, connection, bool(event.serial), now, end)
        _trim(self._claims)
        return event

    def _earlier_claim(self, event: Sound | Scan | Gap) -> _Claim | None:
        """It only keeps out a backlog that would take the platform back in time."""
        last = self._last_scan(event.platform) if event.serial else None
        if last and last.serial and event.time <= last.time:
            return _Claim(last.source, None, True, self._started, last.time + 1)
        return None


def _is_owner(claim: _Claim, event: Event, connection: Connection | None) -> bool:
    same_socket = connection is None or claim.connection in (connection, None)
    return claim.source == event.source and (same_socket or bool(event.serial))


def _refusal(event: Sound | Scan | Gap, claim: _Claim) -> Fault:
    message = (
        f"Two senders use the platform id {event.platform}: {claim.source} is heard, and {event.source} is refused. "
        "Stop one of them, or give each its own id."
    )
    return Fault.of(event, IN_USE, message)


def _trim(entries: dict[Any, Any]) -> None:
    while len(entries) > MAX_REMEMBERED:
        del entries[next(iter(entries))]
