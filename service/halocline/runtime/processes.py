"""Worker processes, for work that would hold the GIL.

A worker is a fresh interpreter at the end of a pipe. So it never imports the caller's `__main__`, starts the same way
on every system, and ends when the pipe closes, however its parent has ended.
"""

import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from operator import methodcaller
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any, NamedTuple, cast

from halocline.errors import InputError

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class WorkerDiedError(OSError):
    pass


class _Raised(NamedTuple):
    error: Exception


def cores(workers: int | None = None) -> int:
    """As many as are asked for, or else all that the CPU affinity and a container's limit allow."""
    if workers:
        return workers
    import joblib  # it takes a fifth of a second, so ask only when there is work to share

    return int(joblib.cpu_count())


def check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise InputError(f"Give one worker or more, and not {workers}.")


class Process:
    """Holds the object `make(*arguments)` in a worker, and calls its methods in the order asked."""

    def __init__(self, make: Callable[..., object], *arguments: object) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            process_group=0,  # Ctrl-C is for the parent, which ends its workers
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.closed = False
        self._calls: SimpleQueue[tuple[bytes, Future[Any]] | None] = SimpleQueue()
        Thread(target=self._exchange, daemon=True).start()  # a daemon, so that calls still queued hold up no exit
        self.ready = self._ask(partial(make, *arguments))

    def call(self, method: str, *arguments: object) -> Future[Any]:
        """Returns at once. The future gives what the method returns or raises, or a WorkerDiedError."""
        return self._ask(methodcaller(method, *arguments))

    def close(self) -> None:
        self.closed = True
        self._child.kill()
        self._child.wait()
        self._calls.put(None)

    def _ask(self, request: object) -> Future[Any]:
        future: Future[Any] = Future()
        if self.closed:
            future.set_exception(self._death())
        else:
            self._calls.put((pickle.dumps(request, pickle.HIGHEST_PROTOCOL), future))
        return future

    def _exchange(self) -> None:
        pipes = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
        with suppress(OSError), pipes[0] as requests, pipes[1] as answers:  # a request may be left half written
            for request, future in iter(self._calls.get, None):
                try:
                    _send(request, requests)
                    answer = pickle.load(answers)
                except Exception:
                    self._child.kill()
                    answer = _Raised(self._death())
                if isinstance(answer, _Raised):
                    future.set_exception(answer.error)
                else:
                    future.set_result(answer)

    def _death(self) -> WorkerDiedError:
        status = self._child.wait()
        return WorkerDiedError(f"A worker process ended with status {status}. If memory is short, use fewer workers.")


def serve() -> None:
    """A worker's whole life."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends it to every process, while the service still drains
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever is printed stays out of the pipe
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_read_until_closed, args=(requests,), daemon=True).start()
    with suppress(BrokenPipeError):
        held = _answer(requests.get())
        failure = held if isinstance(held, _Raised) else None
        _send(failure, answers)
        while True:
            request = requests.get()
            _send(failure or _answer(request, held), answers)
    os._exit(0)


def _answer(request: bytes, *arguments: object) -> object:
    try:
        return pickle.loads(request)(*arguments)
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return _Raised(error)


def _read_until_closed(requests: SimpleQueue[bytes]) -> None:
    try:
        with open(0, "rb") as pipe:
            while True:
                requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _send(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
