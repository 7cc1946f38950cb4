from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import halocline
from halocline.cli._options import CaFile, TokenFile, read_token


def command(
    config: Annotated[Path, Argument(help="Names the platform's sound and navigation, live or recorded.")],
    to: Annotated[str | None, Option(help="The service's address.", show_default="only fill the outbox")] = None,
    outbox: Annotated[Path, Option(help="Where scans and packets wait to be sent.")] = Path("halocline-outbox"),
    token_file: TokenFile = None,
    ca_file: CaFile = None,
) -> None:
    """Run the onboard half: sound in, Observations out, or packets if the config names a thin link."""
    import signal
    from threading import Event

    from halocline.onboard.listening import listen
    from halocline.runtime import logging_setup

    client = halocline.Client(to, read_token(token_file), ca_file, quiet=True) if to else None
    logging_setup.configure()
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    done = listen(config, outbox, client, stop)

    packets = "" if done["packets"] is None else f" Packets made: {done['packets']}."
    rest = f"{to} has it all." if done["delivered"] else f"What is not yet sent waits in {outbox}."
    print(f"Sound heard: {done['heard_s']} s.{packets} {rest}")
    if done["left_out_s"]:
        advice = "To send them, name another --outbox."
        print(f"Left out: {done['left_out_s']} s from before where this outbox had come to. {advice}")
