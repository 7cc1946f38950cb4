"""Runs tasks on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

import joblib

from halocline.errors import InputError

T = TypeVar("T")
Workers = int | str | None
"""A number of processes, or the address of a Dask scheduler. None is a process for each core."""


def spread(tasks: Iterable[Callable[[], T]], count: int, workers: Workers) -> Generator[T, None, None]:
    """The results of at most `count` tasks, as they finish. Only a few tasks are drawn ahead."""
    if isinstance(workers, str):
        try:
            from halocline.cluster import dask
        except ModuleNotFoundError as error:
            raise InputError(f"--dask needs the cluster extra ({error}): pip install '.[cluster]'") from error
        yield from dask.spread(tasks, workers)
        return
    processes = max(min(workers or joblib.cpu_count(), count), 1)
    parallel = joblib.Parallel(processes, batch_size=1, max_nbytes=None, return_as="generator_unordered")
    yield from parallel(joblib.delayed(task)() for task in tasks)
