"""`map` on several cores."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from itertools import islice
from threading import Event, Lock, Thread
from typing import TypeVar

from halocline.runtime.processes import Process, cores

PATIENCE_S = 0.5
"""A job gains a worker after each such time, so that a short one starts none."""

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    count: int,
    workers: int | None,
    here: Callable[[Item], Result] | None = None,
) -> Generator[Result, None, None]:
    """The results of at most `count` items, in order. This process is one of the `workers`, and calls `here` if given.

    A worker takes its first item only once it has loaded `function`, so no item waits for one to start.
    """
    remaining = iter(items)
    results: deque[Future[Result]] = deque()
    processes: list[Process] = []
    lock = Lock()
    ended = Event()

    def work(call: Callable[[Item], Result]) -> None:
        """Does the next item. The first error ends the job, and a cancelled result marks the end of the items."""
        nonlocal count
        result: Future[Result] = Future()
        try:
            with lock:
                results.append(result)
                count -= 1
                drawn = list(islice(remaining, 1))
            if drawn:
                result.set_result(call(*drawn))
                return
            result.cancel()
        except Exception as error:
            result.set_exception(error)
        ended.set()

    def hire() -> None:
        """Starts a worker and feeds it, while a new thread waits to start the next."""
        if ended.wait(PATIENCE_S) or 1 + len(processes) >= cores(workers):
            return
        with lock:
            if ended.is_set() or count < 1:
                return
            process = Process(partial, function)
            processes.append(process)
        Thread(target=hire, daemon=True).start()
        while not (process.ready.exception() or ended.is_set()):
            work(lambda item: process.call("__call__", item).result())

    if count > 1:
        Thread(target=hire, daemon=True).start()
    try:
        with suppress(CancelledError):
            while True:
                if ended.is_set() or (results and results[0].done()):
                    yield results.popleft().result()
                else:
                    work(here or function)
    finally:
        ended.set()
        with lock:
            for process in processes:
                process.close()
