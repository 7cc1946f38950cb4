"""What `halocline listen` and `halocline forward` do, from the start of a run to its end."""

import asyncio
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from halocline.config import ConfigSource, config_file, load, name_of
from halocline.errors import InputError
from halocline.feeds.recorded import recorded
from halocline.onboard import forwarding
from halocline.onboard.outbox import NAME, Outbox
from halocline.onboard.run import OnboardRun, run_live
from halocline.runtime.batching import batches
from halocline.runtime.replay import ticked

if TYPE_CHECKING:
    from halocline.client import Client

GRACE_S = 2.0  # for the last delivery, once stopped


class Listened(TypedDict):
    heard_s: int
    left_out_s: int
    """Sound from before where the outbox had come to."""
    packets: int | None
    """None with no `[link]`."""
    delivered: bool


def listen(
    config: ConfigSource, outbox: str | PathLike[str], to: "Client | None" = None, stop: Event | None = None
) -> Listened:
    """Runs the onboard half until the sound ends or `stop` is set. With `to`, it also empties the outbox as it goes.

    It closes that client when it ends. For live sources in a notebook, call it in a thread of its own.
    """
    settings = load(_anchored(config))
    finite = {each.recorded or not each.audio for each in settings.platforms if each.audio or each.echoes}
    if len(finite) != 1:
        advice = "Give the files and the live sources a config each." if finite else "Add a [[platform]] with `audio`."
        raise InputError(f"{name_of(config)} must name sound that is all live or all recorded. {advice}")
    stopped, finished, abandoned = stop or Event(), Event(), Event()

    with closing(Outbox(Path(outbox))) as box, ThreadPoolExecutor(1) as thread, ExitStack() as ending:
        run = OnboardRun(settings, box, queued=bool(to))
        sending = to and thread.submit(forwarding.forward, box, to, abandoned, finished.is_set)
        if sending:
            sending.add_done_callback(lambda _: stopped.set())  # before the end only a failure does, which is raised
        if to:
            ending.callback(to.close)  # wakes a sender that waits on a dead link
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
        delivered = bool(sending and sending.done())
        if sending and delivered:
            sending.result()

    packets = run.counts["packets"] if settings.link else None
    return Listened(heard_s=run.counts["scans"], left_out_s=run.counts["before"], packets=packets, delivered=delivered)


def forward(outbox: str | PathLike[str], to: "Client") -> int:
    """Sends all that waits in an outbox, and returns how many events and packets that was."""
    if not Path(outbox, NAME).exists():
        raise InputError(f"{outbox} is no outbox: it has no {NAME}. `halocline listen --outbox` makes one.")
    with closing(Outbox(Path(outbox))) as box:
        return forwarding.forward(box, to, Event(), finished=lambda: True)


def _anchored(config: ConfigSource) -> ConfigSource:
    """The outbox knows files by their paths, which must not depend on where the command is run."""
    if not isinstance(config, str | PathLike):
        return config
    path = config_file(config)
    return path.parent.resolve() / path.name
