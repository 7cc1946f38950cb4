"""Runs tasks on a Dask cluster, which gives a lost worker's tasks to another."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from itertools import islice
from typing import TypeVar

from distributed import Client, KilledWorker, as_completed
from distributed.comm.core import CommClosedError

from halocline.errors import InputError

log = logging.getLogger(__name__)

T = TypeVar("T")
CONNECT_S = 10
AHEAD = 2
"""Tasks sent ahead for each of the cluster's threads, so that none waits and an archive is never all in memory."""


def spread(tasks: Iterable[Callable[[], T]], address: str) -> Iterator[T]:
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        advice = "Start one with `dask scheduler`, and give its address, such as tcp://127.0.0.1:8786."
        raise InputError(f"No Dask scheduler answers at {address}. {advice}") from error
    with client:
        try:
            if not client.nthreads():
                log.warning("The scheduler at %s has no workers yet. Waiting for one.", address)
            yield from _results(client, iter(tasks))
        except (KilledWorker, CancelledError, CommClosedError) as error:
            kept = "The finished slices are kept: run the same command again to go on."
            raise InputError(f"The cluster gave up on a slice ({error}). {kept}") from error


def _results(client: Client, tasks: Iterator[Callable[[], T]]) -> Iterator[T]:
    running = as_completed(loop=client.loop)
    while True:
        room = AHEAD * max(sum(client.nthreads().values()), 1) - running.count()
        for task in islice(tasks, max(room, 0)):
            running.add(client.submit(task, pure=False))
        if running.is_empty():
            return
        yield next(running).result()
