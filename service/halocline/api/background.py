"""The service in a thread of a Python program, such as a notebook."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from halocline.api.host import Host
from halocline.client import Client
from halocline.config import Config, ConfigSource, load

POLL_S = 0.02  # uvicorn has only a flag to say that it has started


@contextmanager
def serve(config: ConfigSource | None = None, host: str = "127.0.0.1", port: int = 8000) -> Iterator[Client]:
    """Runs the live service for as long as the `with` block, and gives a client of it. The console is at its `url`.

    Port 0 takes any that is free. The command's other options are the keys of the config's `service` table.
    """
    settings = Config() if config is None else load(config)
    server = Host(settings, host, port)
    with ThreadPoolExecutor(1, "halocline") as thread:
        running = thread.submit(server.run)
        try:
            while not server.server.started and wait([running], POLL_S).not_done:
                pass
            with Client(server.url, server.policy.tokens.get("write"), settings.service.tls_cert) as client:
                yield client
        finally:
            server.stop()
            running.result()
