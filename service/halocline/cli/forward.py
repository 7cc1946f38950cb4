from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from halocline.cli._options import CaFile, TokenFile, read_token


def command(
    outbox: Annotated[Path, Argument(help="The folder that `listen` wrote.")],
    to: Annotated[str, Option(help="The service's address.")] = "http://127.0.0.1:8000",
    token_file: TokenFile = None,
    ca_file: CaFile = None,
) -> None:
    """Send what waits in an outbox to a service, and exit once it is all there."""
    from contextlib import closing
    from threading import Event

    from halocline.client import Client
    from halocline.errors import InputError
    from halocline.onboard.forwarding import forward
    from halocline.onboard.outbox import NAME, Outbox
    from halocline.runtime import logging_setup

    if not (outbox / NAME).exists():
        raise InputError(f"{outbox} is no outbox: it has no {NAME}. `halocline listen --outbox` makes one.")
    logging_setup.configure()
    client = Client(to, read_token(token_file), ca_file, quiet=True)
    with closing(Outbox(outbox)) as box, client:
        sent = forward(box, client, Event(), finished=lambda: True)
    print(f"{client.url} has it all. Events and packets sent: {sent}.")
