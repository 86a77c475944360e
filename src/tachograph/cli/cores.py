"""Spreading a large import, or its diagnosis, over every core. Each process opens the store for itself."""

import gc
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from tachograph.model.errors import TachographError
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store
from tachograph.store.sqlite import SQLiteStore

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_PROCESSES = 8
"""They take turns to write, so more would only wait."""


def processes(store: Store, jobs: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    is_shared = isinstance(store, SQLiteStore) and store.path and any(store.keys) and not store.read_only
    return min(cores, jobs, _MOST_PROCESSES) if is_shared else 1


@contextmanager
def spread(store: Store, work: Callable[[Store, Job], Result], jobs: Sequence[Job]) -> Iterator[Iterator[Result]]:
    """The results in order. They end early if a process dies or fails, and the caller then does the rest itself."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor  # Slow to import.

    def results(coming: Iterator[Result]) -> Iterator[Result]:
        with suppress(BrokenProcessPool, TachographError):
            yield from coming

    assert isinstance(store, SQLiteStore) and store.path
    pool = ProcessPoolExecutor(processes(store, len(jobs)), initializer=_begin)
    try:
        yield results(pool.map(partial(_do, store.path, work), jobs))
    finally:
        pool.shutdown(cancel_futures=True)


def _begin() -> None:
    """A worker ends at Ctrl-C, and with the command, however that ends."""
    import multiprocessing
    import threading

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
    gc.set_threshold(100_000)


def _do(path: Path, work: Callable[[Store, Job], Result], job: Job) -> Result:
    return work(_opened(path), job)


_opened = cache(open_store)
