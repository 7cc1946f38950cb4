from typing import Annotated

from typer import Option

from halocline.cli._options import BindHost, BindPort, CaFile, Speed, TokenFile, read_token


def command(
    host: BindHost = "127.0.0.1",
    port: BindPort = 8000,
    speed: Speed = 1.0,
    scenario: Annotated[str, Option(help="Any that `halocline simulate` knows.")] = "demo",
    seed: Annotated[int, Option(min=0)] = 0,
    to: Annotated[str | None, Option(help="Feed this running service, in place of starting one.")] = None,
    token_file: TokenFile = None,
    ca_file: CaFile = None,
) -> None:
    """Stream a simulated mission through the real ingest path, over and over, and serve the console."""
    import asyncio
    import time
    from collections.abc import Iterator
    from itertools import chain, repeat
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from halocline.client import Client
    from halocline.events import Event
    from halocline.runtime import logging_setup
    from halocline.runtime.pacing import paced
    from halocline.simulator import scenarios
    from halocline.simulator.mission import events

    mission = scenarios.scenario(scenario, seed)
    logging_setup.configure()

    def groups(start: int) -> Iterator[list[Event]]:
        return (group for _, group in paced(events(scenarios.scenario(scenario, seed, start=start)), speed))

    if to:
        starts = repeat(int(time.time()))  # the same times again, so that the service starts the platform afresh
        with Client(to, read_token(token_file), ca_file) as client:
            client.deliver(chain.from_iterable(map(groups, starts)))
        return

    from halocline.api.host import Host
    from halocline.config import Config, ServiceSettings

    def stream() -> None:
        with Client(server.url, server.policy.tokens.get("write")) as client:
            for group in groups(int(time.time())):
                client.send(group)

    async def feed() -> None:
        print(f"{mission.story}\nThe console is at {server.url}. Ctrl+C stops it.")
        print("The demo keeps nothing: its history, labels and notes go when it stops.", flush=True)
        while True:
            await asyncio.to_thread(stream)
            await server.service.reset()

    with TemporaryDirectory(prefix="halocline-demo-") as data:
        server = Host(
            Config(service=ServiceSettings(data=Path(data))), host, port, name=f"Simulated {scenario}", kept=False
        )
        server.run(feed)
