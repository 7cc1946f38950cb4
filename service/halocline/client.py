"""Sends data to a running service, and follows its picture.

with halocline.Client("http://127.0.0.1:8000") as client:
    client.platform("alpha", elements_m=[(0.6, 0, 0), (0, 0.35, 0), (-0.6, 0, 0), (0, -0.35, 0)])
    client.pose("alpha", time=start, lat=48.4, lon=-125.1, heading_deg=70, moored=True)
    client.audio("alpha", samples, rate_hz=8000, time=start)
    client.flush()
    print(client.picture()["contacts"])
"""

import json
import logging
import os
import ssl
import time as clock
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, Self, cast

import httpx
import numpy as np
from numpy.typing import ArrayLike
from tenacity import Retrying, retry_if_exception_type, wait_fixed
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from halocline.arrays import Floats
from halocline.errors import InputError
from halocline.events import Audio, Beams, Echo, Event, Nmea, Platform, Pose, Sound
from halocline.picture import Picture
from halocline.wire import frames
from halocline.wire.latched import LatchedEvents
from halocline.wire.lines import cut_lines
from halocline.wire.pcm import to_float
from halocline.wire.receipt import Receipt, Report, Tally

PIECE_S = 10.0
PIECE_BYTES = 2 << 20
TIMEOUT_S = 120.0  # a busy service makes a sender wait, but not this long
RECONNECT_S = 1.0
CONFIRM_S = 1.0  # so much of a delivery is kept, to be sent again after a restart

Time = float | datetime
"""Seconds since 1970, or a datetime with its time zone."""

log = logging.getLogger(__name__)


class Client:
    """Sending returns at once unless the service is behind. What the service refuses is logged as a warning.

    A lost connection raises ConnectionError. The next call connects again, and describes the platforms afresh.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        quiet: bool = False,
    ) -> None:
        """The token defaults to $HALOCLINE_TOKEN. `ca_file` is a certificate to trust, such as a self-signed one.

        A `quiet` client logs no refusals, and leaves them to whoever calls `flush`.
        """
        if "@" in url or "?" in url:  # errors and logs show the address
            raise InputError("A service's address holds no login and no query. Put its token in $HALOCLINE_TOKEN.")
        scheme, _, rest = url.strip().rpartition("://")
        if scheme not in ("", "http", "https", "ws", "wss") or not rest:
            raise InputError(f"{url!r} is not the address of a service, such as http://127.0.0.1:8000.")
        secure = scheme in ("https", "wss")
        self.url = f"http{'s' * secure}://{rest.rstrip('/').removesuffix('/ingest')}"
        token = (token or os.environ.get("HALOCLINE_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("A token is one line of ASCII. Copy write.token from the service's data folder.")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._tls = ssl.create_default_context(cafile=ca_file) if secure else None
        self._open = ExitStack()
        self._socket: ClientConnection | None = None
        self._http: httpx.Client | None = None
        self._latched = LatchedEvents()
        self._faults = Tally()
        self._quiet = quiet

    def platform(self, platform: str, elements_m: ArrayLike = (), **settings: Any) -> None:
        """Describes an array: forward, starboard and down for each channel. The settings are those of `Platform`."""
        elements = np.asarray(elements_m, float)
        if elements.size and elements.shape[1:] != (3,):
            raise InputError("Each of `elements_m` is three numbers: forward, starboard and down, in metres.")
        places = tuple((x, y, z) for x, y, z in elements.tolist())
        self.send([Platform(time=clock.time(), platform=platform, elements_m=places, **settings)])

    def audio(self, platform: str, samples: ArrayLike, rate_hz: float, time: Time) -> None:
        """Samples of shape (samples, channels) or (samples,), of any length and number type, the first at `time`."""
        self.send([Audio(time=_seconds(time), platform=platform, rate_hz=rate_hz, samples=_sound(samples))])

    def beams(
        self, platform: str, samples: ArrayLike, rate_hz: float, time: Time, bearings_deg: Sequence[float], **more: Any
    ) -> None:
        """A channel for each bearing. The rest is as in `Beams`: `relative`, `tracks`, `ranges_m`."""
        sound: dict[str, Any] = {"platform": platform, "rate_hz": rate_hz, "samples": _sound(samples)}
        self.send([Beams(time=_seconds(time), bearings_deg=tuple(bearings_deg), **sound, **more)])

    def echo(
        self,
        platform: str,
        samples: ArrayLike,
        rate_hz: float,
        time: Time,
        bearing_deg: float,
        range_m: float,
        **more: Any,
    ) -> None:
        """An active sonar's samples around one detection. The rest is as in `Echo`: `ping`, `relative`."""
        if more.get("ping") is not None:
            more["ping"] = _sound(more["ping"])
        sound: dict[str, Any] = {"platform": platform, "rate_hz": rate_hz, "samples": _sound(samples)}
        self.send([Echo(time=_seconds(time), bearing_deg=bearing_deg, range_m=range_m, **sound, **more)])

    def pose(self, platform: str, time: Time | None = None, **known: Any) -> None:
        """Any of `lat`, `lon`, `heading_deg`, `pitch_deg`, `roll_deg` and `depth_m`; `moored=True` makes it last."""
        self.send([Pose(time=_seconds(time), platform=platform, **known)])

    def nmea(self, lines: str | bytes | Iterable[str], platform: str | None = None, time: Time | None = None) -> None:
        """Whole lines of AIS or, with `platform`, of its navigation too. `time` serves lines that carry none."""
        if not isinstance(lines, bytes):
            lines = (lines if isinstance(lines, str) else "\n".join(lines)).encode()
        self.send([Nmea(time=_seconds(time), lines=lines, platform=platform)])

    def send(self, events: Iterable[Event]) -> None:
        """Sends any of `halocline.events`, cut into frames that the service takes."""
        with self._ingest() as socket:
            for frame in frames.encode_all(piece for event in events for piece in self._pieces(event)):
                socket.send(frame)
            with suppress(TimeoutError):
                while True:
                    self._read_receipt(socket.recv(timeout=0))

    def flush(self) -> list[Report]:
        """Waits until all that was sent is processed and stored. Returns what was refused since the last flush.

        A service whose disk is full reports `not_stored`: keep what was sent.
        """
        self._confirm()
        return self._faults.take()

    def deliver(self, groups: Iterable[list[Event]]) -> list[Report]:
        """Sends each group as it comes, and then flushes. Only a service that is away at first is a ConnectionError.

        After that it waits for a service that restarts, and sends again whatever that had not confirmed.
        """
        self._confirm()
        unconfirmed: list[Event] = []
        due = clock.monotonic() + CONFIRM_S
        for group in groups:
            unconfirmed += group
            with self._resending(unconfirmed):
                self.send(group)
                if clock.monotonic() >= due:
                    self._confirm()
                    unconfirmed.clear()
                    due = clock.monotonic() + CONFIRM_S
        with self._resending(unconfirmed):
            self._confirm()
        return self._faults.take()

    def request(self, method: str, path: str, body: object = None, **query: str | float | None) -> Any:
        """Calls any endpoint, and returns its JSON."""
        self._http = self._http or httpx.Client(
            headers=self._headers, verify=self._tls or True, timeout=TIMEOUT_S, trust_env=False
        )
        given = {name: value for name, value in query.items() if value is not None}
        try:
            response = self._http.request(method, self.url + path, json=body, params=given or None)
        except (httpx.TransportError, httpx.InvalidURL) as error:
            raise self._unreachable(error) from None
        if response.is_error:
            raise self._refused(response.status_code, response.content)
        return response.json() if response.content else None

    def get(self, path: str, **query: str | float | None) -> Any:
        return self.request("GET", path, None, **query)

    def picture(self, platform: str | None = None, label: str | None = None) -> Picture:
        return cast(Picture, self.get("/contacts", platform=platform, label=label))

    def stream(self, cursor: int | None = None) -> Iterator[dict[str, Any]]:
        """Pictures and alarms, for ever. Once connected it reconnects by itself, and misses no alarm."""
        with ExitStack() as connection:

            def join() -> ClientConnection:
                path = "/stream" if cursor is None else f"/stream?cursor={cursor}"
                return connection.enter_context(self._connect(path))

            socket = join()
            if cursor is None and socket.response:
                cursor = int(socket.response.headers["Alarm-Cursor"])
            while True:
                with suppress(ConnectionClosed):
                    for message in map(json.loads, socket):
                        cursor = message.get("cursor", cursor)
                        yield message
                connection.close()
                log.warning("The stream from %s is down. Trying again.", self.url)
                clock.sleep(RECONNECT_S)
                socket = _until_connected()(join)

    def pictures(self) -> Iterator[Picture]:
        return (cast(Picture, message) for message in self.stream() if message["type"] == "picture")

    def close(self) -> None:
        """Closes the connections. Leaving a `with` block flushes first."""
        self._open.close()
        if self._http:
            self._http.close()
        self._socket = self._http = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if self._socket and not error_type:
                self.flush()
        finally:
            self.close()

    def _confirm(self) -> None:
        with self._ingest() as socket:
            socket.send(frames.encode([], acknowledge=True))
            while self._read_receipt(socket.recv())["type"] == "faults":
                pass

    @contextmanager
    def _resending(self, unconfirmed: list[Event]) -> Iterator[None]:
        """If the block loses the connection, this delivers the list once the service is back, and empties it."""
        try:
            yield
        except ConnectionError:
            log.warning("%s is away. Waiting for it to come back.", self.url)
            for attempt in _until_connected():
                with attempt:
                    self.send(unconfirmed)
                    self._confirm()
            unconfirmed.clear()

    def _pieces(self, event: Event) -> Iterator[Event]:
        self._latched.note(event)
        if isinstance(event, Sound) and event.rate_hz > 0 and event.samples.ndim == 2 and event.samples.size:
            size = max(min(round(PIECE_S * event.rate_hz), PIECE_BYTES // event.samples[0].nbytes), 1)
            for at in range(0, len(event.samples), size):
                yield replace(event, time=event.time + at / event.rate_hz, samples=event.samples[at : at + size])
        elif isinstance(event, Nmea):
            yield from cut_lines(event, PIECE_BYTES)
        else:
            yield event

    def _read_receipt(self, message: str | bytes) -> Receipt:
        receipt: Receipt = json.loads(message)
        for report in receipt["faults"]:
            if self._faults.add(report) and not self._quiet:
                log.warning("%s: %s", report["reason"], report["message"])
        return receipt

    @contextmanager
    def _ingest(self) -> Iterator[ClientConnection]:
        try:
            if self._socket is None:
                self._socket = self._open.enter_context(self._connect("/ingest"))
                for frame in frames.encode_all(self._latched):
                    self._socket.send(frame)
            yield self._socket
        except ConnectionClosed as error:
            self.close()
            raise ConnectionError(f"The connection to {self.url} was lost: {error}") from None

    @contextmanager
    def _connect(self, path: str) -> Iterator[ClientConnection]:
        with ExitStack() as stack:
            try:
                options: dict[str, Any] = {"compression": None, "max_size": None, "proxy": None, "close_timeout": 1}
                options |= {"ssl": self._tls, "additional_headers": self._headers, "ping_timeout": TIMEOUT_S}
                socket = stack.enter_context(connect("ws" + self.url.removeprefix("http") + path, **options))
            except InvalidStatus as error:
                raise self._refused(error.response.status_code, bytes(error.response.body or b"")) from None
            except (OSError, ValueError, WebSocketException) as error:
                raise self._unreachable(error) from None
            yield socket

    def _unreachable(self, error: Exception) -> ConnectionError:
        return ConnectionError(f"Cannot reach {self.url}: {error}. Is `halocline serve` running there?")

    def _refused(self, status: int, body: bytes) -> Exception:
        detail = body[:300].decode(errors="replace")
        with suppress(ValueError, KeyError, TypeError):
            detail = json.loads(body)["detail"]
        return (InputError if status < 500 else ConnectionError)(f"{self.url} answered {status}: {detail}")


def _until_connected() -> Retrying:
    return Retrying(retry=retry_if_exception_type(ConnectionError), wait=wait_fixed(RECONNECT_S))


def _seconds(time: Time | None) -> float:
    if not isinstance(time, datetime):
        return clock.time() if time is None else time
    if time.tzinfo is None:
        raise InputError(f"{time} has no time zone. Add one, as with `.replace(tzinfo=datetime.UTC)`.")
    return time.timestamp()


def _sound(samples: ArrayLike) -> Floats:
    """Float32 of shape (samples, channels), with integers scaled so that full scale is 1."""
    given = np.asarray(samples)
    if given.ndim not in (1, 2) or not given.size:
        raise InputError(f"Samples have the shape (samples, channels) or (samples,), not {given.shape}.")
    return to_float(given.reshape(len(given), -1))
