from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from halocline.cli._options import CaFile, TokenFile, read_token

GRACE_S = 2.0  # for the last delivery, once stopped


def command(
    config: Annotated[Path, Argument(help="Names the platform's sound and navigation, live or recorded.")],
    to: Annotated[str | None, Option(help="The service's address.", show_default="only fill the outbox")] = None,
    outbox: Annotated[Path, Option(help="Where scans and packets wait to be sent.")] = Path("halocline-outbox"),
    token_file: TokenFile = None,
    ca_file: CaFile = None,
) -> None:
    """Run the onboard half: sound in, Observations out, or packets if the config names a thin link."""
    import asyncio
    import signal
    from concurrent.futures import ThreadPoolExecutor, wait
    from contextlib import ExitStack, closing
    from threading import Event

    from halocline.client import Client
    from halocline.config import load
    from halocline.errors import InputError
    from halocline.feeds.recorded import recorded
    from halocline.onboard.forwarding import forward
    from halocline.onboard.outbox import Outbox
    from halocline.onboard.run import OnboardRun, run_live
    from halocline.runtime import logging_setup
    from halocline.runtime.queue import batches
    from halocline.runtime.replay import ticked

    # The outbox knows files by their paths, which must not depend on where the command is run.
    settings = load(config.resolve() if config.is_dir() else config.parent.resolve() / config.name)
    finite = {each.recorded or not each.audio for each in settings.platforms if each.audio or each.echoes}
    if len(finite) != 1:
        advice = "Give the files and the live sources a config each." if finite else "Add a [[platform]] with `audio`."
        raise InputError(f"{config} must name sound that is all live or all recorded. {advice}")
    client = Client(to, read_token(token_file), ca_file, quiet=True) if to else None
    logging_setup.configure()
    stopped, finished, abandoned = Event(), Event(), Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())

    with closing(Outbox(outbox)) as box, ThreadPoolExecutor(1) as thread, ExitStack() as ending:
        run = OnboardRun(settings, box, queued=bool(client))
        sending = client and thread.submit(forward, box, client, abandoned, finished.is_set)
        if sending:
            sending.add_done_callback(lambda _: stopped.set())  # before the end only a failure does, which is raised
        if client:
            ending.callback(client.close)  # wakes a sender that waits on a dead link
            ending.callback(abandoned.set)
        if finite.pop():
            for batch in batches(ticked(recorded(settings))):
                run.step(batch)
                if stopped.is_set():
                    break
        else:
            asyncio.run(run_live(settings, run, stopped.is_set))
        run.finish()
        finished.set()
        while sending and wait([sending], GRACE_S).not_done and not stopped.is_set():
            pass
        if delivered := sending and sending.done():
            sending.result()

    counts = run.counts
    made = f"Sound heard: {counts['scans']} s." + (f" Packets made: {counts['packets']}." if settings.link else "")
    print(made, f"{to} has it all." if delivered else f"What is not yet sent waits in {outbox}.")
    if counts["before"]:
        advice = "To send them, name another --outbox."
        print(f"Left out: {counts['before']} s from before where this outbox had come to. {advice}")
