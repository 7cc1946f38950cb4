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
    from halocline.client import Client
    from halocline.onboard.listening import forward
    from halocline.runtime import logging_setup

    logging_setup.configure()
    with Client(to, read_token(token_file), ca_file, quiet=True) as client:
        sent = forward(outbox, client)
    print(f"{client.url} has it all. Events and packets sent: {sent}.")
