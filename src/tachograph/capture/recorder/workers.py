"""Threads and tasks: which one is running, what it inherits, and whose work it takes from a queue."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, NamedTuple
from weakref import WeakSet

from tachograph.capture.patching import when_imported
from tachograph.capture.recorder.harmless import harmless

started_with: ContextVar[object] = ContextVar("tachograph_started_with", default=None)
"""What the running thread inherited, unless it belongs to a pool."""


class Worker(NamedTuple):
    pid: int
    thread: int
    task: int | None

    @property
    def is_alone(self) -> bool:
        """Whether it is the main thread of the main process, and in no task that counts."""
        multiprocessing = sys.modules.get("multiprocessing")
        is_a_child = multiprocessing and multiprocessing.parent_process()
        return self.thread == threading.main_thread().ident and not (self.task or is_a_child)


def current_task() -> Any:
    asyncio = sys.modules.get("asyncio")  # Slow to import, and a program with tasks has done so.
    return asyncio.current_task() if asyncio and asyncio._get_running_loop() else None


def running(*, sole_task_counts: bool = True) -> Worker:
    task = current_task()
    counts = task and (sole_task_counts or len(sys.modules["asyncio"].all_tasks()) > 1)
    return Worker(os.getpid(), threading.get_ident(), id(task) if counts else None)


def follow_threads(get: Callable[[], Any], switch: Callable[[Any], Any]) -> None:
    """Python starts a thread, and an executor's job, with an empty context. This passes one value on."""
    from concurrent.futures import ThreadPoolExecutor

    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    def run_thread(value: Any, thread: threading.Thread, run: Callable[[], None]) -> None:
        del vars(thread)["run"]  # It would keep the thread alive in a cycle.
        started_with.set(value)
        switch(value)  # Never left, so that the hook for an unhandled exception finds it.
        run()

    def run_job(value: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        started_with.set(None)
        before = switch(value)
        try:
            return function(*args, **kwargs)
        finally:
            switch(before)

    @wraps(start)
    def start_with_value(thread: threading.Thread) -> None:
        if value := get():
            vars(thread)["run"] = partial(run_thread, value, thread, thread.run)
        start(thread)

    @wraps(submit)  # type: ignore[arg-type]
    def submit_with_value(executor: ThreadPoolExecutor, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if type(executor).__name__ == "InterpreterPoolExecutor":  # It would have to pickle the value.
            return submit(executor, function, *args, **kwargs)
        return submit(executor, partial(run_job, get(), function), *args, **kwargs)

    threading.Thread.start = start_with_value  # type: ignore[method-assign, assignment]
    ThreadPoolExecutor.submit = submit_with_value  # type: ignore[method-assign, assignment]


class _Traffic:
    def __init__(self) -> None:
        self.senders: deque[object] = deque()
        """Those of the queue's last items."""
        self.takers: WeakSet[Any] = WeakSet()
        """The threads and tasks that have taken an item and put none since, as they would in a pool of connections."""


def follow_queues(sender: Callable[[], object], took: Callable[[Any, bool], None]) -> None:
    """Tell `took` who sent each item of a first-in, first-out queue, and whether its taker keeps coming back."""
    when_imported("queue", lambda module: _follow(module.Queue, "queue", sender, took))
    when_imported("asyncio.queues", lambda module: _follow(module.Queue, "_queue", sender, took))


def _follow(kind: Any, contents: str, sender: Callable[[], object], took: Callable[[Any, bool], None]) -> None:
    put, get = kind._put, kind._get

    def put_with_sender(items: Any, item: Any) -> None:
        put(items, item)
        with harmless:
            traffic = _traffic_of(items)
            traffic.senders.append(sender())
            traffic.takers.discard(current_task() or threading.current_thread())

    def get_with_sender(items: Any) -> Any:
        with harmless:
            traffic, taker = _traffic_of(items), current_task() or threading.current_thread()
            waiting = len(getattr(items, contents))
            while len(traffic.senders) > waiting:  # The program has emptied it by hand.
                traffic.senders.popleft()
            took(traffic.senders.popleft() if len(traffic.senders) == waiting else None, taker in traffic.takers)
            traffic.takers.add(taker)
        return get(items)

    kind._put, kind._get = put_with_sender, get_with_sender


def _traffic_of(items: Any) -> _Traffic:
    fields = vars(items)
    found: _Traffic = fields.get("_tachograph_traffic") or fields.setdefault("_tachograph_traffic", _Traffic())
    return found
