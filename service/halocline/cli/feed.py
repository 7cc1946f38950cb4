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
    from contextlib import closing

    from rich.console import Console

    from halocline import terminal
    from halocline.cli._summary import show_faults
    from halocline.client import Client
    from halocline.config import load
    from halocline.feeds.recorded import span
    from halocline.offline.feeding import feed

    settings = load(config)
    start, end = span(settings)
    with closing(Client(to, read_token(token_file), ca_file, quiet=True)) as client, terminal.progress() as bar:
        task = bar.add_task("Reading the logs", total=None)
        faults = feed(
            settings, client, speed, lambda share: bar.update(task, description="Feeding", total=1, completed=share)
        )
    show_faults(faults, Console(stderr=True))
    print(f"{client.url} has processed the {end - start:.0f} s of {config}.")
