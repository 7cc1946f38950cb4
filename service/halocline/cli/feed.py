from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from halocline.cli._options import CaFile, Speed, TokenFile


def command(
    config: Annotated[Path, Argument(help="Names the recorded files.")],
    to: Annotated[str, Option(help="The service's address.")] = "http://127.0.0.1:8000",
    speed: Speed = 1.0,
    token_file: TokenFile = None,
    ca_file: CaFile = None,
) -> None:
    """Stream recorded files into a running service, and exit once they are processed."""
    from rich.console import Console

    from halocline import terminal
    from halocline.cli._summary import show_faults
    from halocline.client import Client
    from halocline.config import load
    from halocline.feeds.recorded import left_out, recorded, span
    from halocline.runtime.playback import paced
    from halocline.wire.receipt import Tally

    settings = load(config)
    start, end = span(settings)
    client = Client(to, token_file.read_text() if token_file else None, ca_file, quiet=True)
    with client, terminal.progress() as bar:
        client.flush()
        task = bar.add_task("Reading the logs", total=None)
        mission = recorded(settings)
        bar.update(task, description="Feeding", total=end - start)
        for moment, events in paced(mission, speed):
            client.send(events)
            bar.update(task, completed=moment and moment - start)
        faults = client.flush()
    (skipped := Tally()).count(left_out(settings))
    show_faults(skipped.take() + faults, Console(stderr=True))
    print(f"{client.url} has processed the {end - start:.0f} s of {config}.")
