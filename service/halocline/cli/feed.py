from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from halocline.cli._options import CaFile, Speed, TokenFile, read_token


def command(
    config: Annotated[Path, Argument(help="Names the recorded files.")],
    to: Annotated[str, Option(help="The service's address.")] = "http://127.0.0.1:8000",
    speed: Speed = 1.0,
    token_file: TokenFile = None,
    ca_file: CaFile = None,
) -> None:
    """Stream recorded files into a running service, and exit once they are processed."""
    from collections.abc import Iterator
    from contextlib import closing

    from rich.console import Console

    from halocline import terminal
    from halocline.cli._summary import show_faults
    from halocline.client import Client
    from halocline.config import load
    from halocline.events import Event
    from halocline.feeds.recorded import left_out, recorded, span
    from halocline.runtime.playback import paced
    from halocline.wire.receipt import Tally

    settings = load(config)
    start, end = span(settings)
    client = Client(to, read_token(token_file), ca_file, quiet=True)

    def groups() -> Iterator[list[Event]]:
        task = bar.add_task("Reading the logs", total=None)
        mission = recorded(settings)
        bar.update(task, description="Feeding", total=end - start)
        for moment, events in paced(mission, speed):
            yield events
            bar.update(task, completed=moment and moment - start)

    with closing(client), terminal.progress() as bar:
        faults = client.deliver(groups())
    skipped = Tally()
    skipped.count(left_out(settings))
    show_faults(skipped.take() + faults, Console(stderr=True))
    print(f"{client.url} has processed the {end - start:.0f} s of {config}.")
