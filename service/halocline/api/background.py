"""The service in a thread of a Python program, such as a notebook."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from halocline.api.host import DEFAULT_DATA, Host
from halocline.api.replay_host import ReplayHost
from halocline.client import Client
from halocline.config import Config, ConfigSource, load
from halocline.picture import Profile

POLL_S = 0.02  # uvicorn has only a flag to say that it has started


@contextmanager
def serve(config: ConfigSource | None = None, host: str = "127.0.0.1", port: int = 8000) -> Iterator[Client]:
    """Runs the live service for as long as the `with` block, and gives a client of it. The console is at its `url`.

    Port 0 takes any that is free. The command's other options are the keys of the config's `service` table.
    """
    with _running(Host(Config() if config is None else load(config), host, port)) as client:
        yield client


@contextmanager
def serve_replay(
    config: ConfigSource, profile: Profile | None = None, host: str = "127.0.0.1", port: int = 8000
) -> Iterator[Client]:
    """As `serve`, for `halocline replay --serve`. An operator's labels outlast the block only if `config` is a path."""
    with TemporaryDirectory(prefix="halocline-replay-") as scratch:
        data = DEFAULT_DATA if isinstance(config, str | PathLike) else Path(scratch)
        with _running(ReplayHost(config, profile, host, port, data)) as client:
            yield client


@contextmanager
def _running(server: Host) -> Iterator[Client]:
    certificate = server.service.config.service.tls_cert
    with ThreadPoolExecutor(1, "halocline") as thread:
        running = thread.submit(server.run)
        try:
            while not server.server.started and wait([running], POLL_S).not_done:
                pass
            with Client(server.url, server.policy.tokens.get("write"), certificate) as client:
                yield client
        finally:
            server.stop()
            running.result()
