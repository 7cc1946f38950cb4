"""The service on a socket, from the first bind to a clean end."""

import asyncio
import hashlib
import logging
import signal
import socket
import ssl
import threading
from collections.abc import Callable, Coroutine, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import uvicorn

from halocline.api import access, report
from halocline.api.app import create_app
from halocline.api.library import follow_file
from halocline.coastline.file import read as read_coastline
from halocline.config import Config, ServiceSettings
from halocline.errors import InputError
from halocline.feeds.live import follow
from halocline.outputs.run import outputs
from halocline.runtime.service import Service
from halocline.runtime.worker import Worker
from halocline.store.database import FolderInUseError
from halocline.wire.checks import MAX_FRAME_BYTES

DEFAULT_DATA = Path("halocline-data")
GRACE_S = 2  # for clients to leave at shutdown
PONG_S = 120.0  # a sender's pong waits in line behind its frames

log = logging.getLogger(__name__)


class Host:
    """Making one binds the port and loads the models, so that a mistake shows before anything is served."""

    worker = Worker
    default_data = DEFAULT_DATA

    def __init__(
        self, config: Config, host: str = "127.0.0.1", port: int = 8000, *, name: str | None = None, kept: bool = True
    ) -> None:
        """A console shows the mission's `name`, and says so if nothing is `kept`."""
        settings = config.service
        _check_tls(settings)
        coastline = read_coastline(config.coastline) if config.coastline else None
        with ExitStack() as undo:
            self._socket = undo.enter_context(_bind(host, port))
            port = self._socket.getsockname()[1]
            self.service, self.data = self._open(config, port)
            undo.callback(self.service.worker.close)
            self.policy = access.policy(settings, host, port, self.data)
            undo.pop_all()
        report.remove_leftovers(self.data)
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http{'s' * bool(settings.tls_cert)}://{f'[{reachable}]' if ':' in reachable else reachable}:{port}"
        framing = " ".join(["frame-ancestors 'self'", *sorted(self.policy.origins)])
        key = hashlib.sha256(bytes(self.data.resolve())).hexdigest()[:12]
        self.app = create_app(self.service, self.policy, access.Mission(name=name, key=key, kept=kept))
        self.app.state.coastline = coastline
        self.server = uvicorn.Server(
            uvicorn.Config(
                self.app,
                lifespan="off",
                log_config=None,
                access_log=False,
                server_header=False,
                headers=[
                    ("Cache-Control", "no-cache"),
                    ("X-Content-Type-Options", "nosniff"),
                    ("Content-Security-Policy", framing),
                ],
                ws_max_size=MAX_FRAME_BYTES,
                ws_per_message_deflate=False,  # it costs thirty times the rest of ingest
                ws_ping_timeout=PONG_S,
                timeout_graceful_shutdown=GRACE_S,
                ssl_certfile=settings.tls_cert,
                ssl_keyfile=settings.tls_key,
            )
        )

    def run(self, *alongside: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Serves until SIGINT, SIGTERM or `stop`. If a task that runs alongside fails, it stops and raises that."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):  # else uvicorn raises them again, before the stores close
                signal.signal(number, self.server.handle_exit)
        asyncio.run(self._serve(alongside))

    def stop(self) -> None:
        self.server.should_exit = True

    def _open(self, config: Config, port: int) -> tuple[Service, Path]:
        data = config.service.data or self.default_data
        try:
            return Service(config, data, self.worker), data
        except FolderInUseError:
            if config.service.data:
                raise
        own = data / f"port-{port}"
        log.warning("Another service is using %s, so this one keeps its data in %s.", data, own)
        return Service(config, own, self.worker), own

    async def _serve(self, alongside: Iterable[Callable[[], Coroutine[Any, Any, None]]]) -> None:
        failures: list[BaseException] = []

        def ended(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()) and not self.server.should_exit:
                failures.append(error)
                self.stop()

        service = self.service
        async with service.running() as sequencer:
            following = follow(service.config, service.queue.emit, heard_until=service.worker.heard_until)
            tasks = [asyncio.create_task(work) for work in (following, *outputs(service), *(f() for f in alongside))]
            tasks.append(asyncio.create_task(follow_file(service)))
            for task in (sequencer, *tasks):
                task.add_done_callback(ended)
            details = {"url": self.url, "data": self.data, "provider": service.worker.classifier.provider}
            log.info("Halocline is at %(url)s, with its data in %(data)s, on %(provider)s.", details, extra=details)
            try:
                await self.server.serve([self._socket])
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks, timeout=GRACE_S)  # the outputs say that their contacts have ended
        if failures:
            raise failures[0]
        log.info("Halocline has stopped.")


def _bind(host: str, port: int) -> socket.socket:
    try:
        bound = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port or --host.") from None
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def _check_tls(settings: ServiceSettings) -> None:
    if settings.tls_key and not settings.tls_cert:
        raise InputError("A TLS key needs its certificate: add --tls-cert.")
    if settings.tls_cert:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key, "")
        except OSError as error:
            files = " and ".join(map(str, filter(None, (settings.tls_cert, settings.tls_key))))
            raise InputError(f"{files}: no PEM certificate with its unencrypted key ({error.strerror}).") from None
