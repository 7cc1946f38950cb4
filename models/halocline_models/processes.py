"""Work on every core."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

MOST = 60
"""Windows allows no more in one pool."""


@contextmanager
def processes(count: int | None) -> Iterator[Executor | None]:
    """By default one for each core, and no pool for one. When a run is stopped, work not yet begun is dropped."""
    count = count or min(os.cpu_count() or 1, MOST)
    if count == 1:
        yield None
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
