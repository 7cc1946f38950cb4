"""Runs a job on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import TypeVar

from halocline.errors import InputError
from halocline.runtime import spreading

Item = TypeVar("Item")
Result = TypeVar("Result")
Workers = int | str | None
"""A number of processes, or the address of a Dask scheduler. None is a process for each core."""


def spread(
    function: Callable[[Item], Result], items: Iterable[Item], count: int, workers: Workers
) -> Generator[Result, None, None]:
    """The results of at most `count` items, in any order. Only a few items are drawn ahead."""
    if not isinstance(workers, str):
        yield from spreading.spread(function, items, count, workers)
        return
    try:
        from halocline.cluster import dask
    except ModuleNotFoundError as error:
        raise InputError(f"--dask needs the cluster extra ({error}): pip install '.[cluster]'") from error
    yield from dask.spread((partial(function, item) for item in items), workers)
