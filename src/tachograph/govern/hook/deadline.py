"""Runs work that may stall or crash, and keeps whatever it had concluded when time ran out."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

Step = tuple[Any, float]
"""The answer so far, as plain JSON, and the seconds that the work may take to better it."""


def latest(work: Callable[[], Iterable[Step]], seconds: float) -> tuple[Any, bool]:
    """The last answer, or None, and whether the work ended in time.

    The work runs in a child process. A thread would do only where there is no `fork`: it cannot be stopped, and a crash
    or an endless loop in C would take the answer with it.
    """
    reading, writing = os.pipe()

    def report() -> None:
        with os.fdopen(writing, "w") as pipe:
            for step in work():
                print(json.dumps(step), file=pipe, flush=True)

    child = 0
    if not hasattr(os, "fork"):
        threading.Thread(target=report, daemon=True).start()
    elif child := os.fork():
        os.close(writing)
    else:
        try:
            for stream in (1, 2):  # A policy's `print` must not spoil the answer.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            report()
        finally:
            os._exit(0)

    answer, ends = None, time.monotonic() + seconds
    news = threading.Condition()

    def listen() -> None:
        nonlocal answer, ends
        with os.fdopen(reading) as pipe:
            for line in pipe:
                with news:
                    answer, more = json.loads(line)
                    ends = time.monotonic() + more
                    news.notify()
        with news:
            ends = 0
            news.notify()

    threading.Thread(target=listen, daemon=True).start()
    with news:
        while (left := ends - time.monotonic()) > 0:
            news.wait(left)
        found, finished = answer, ends == 0
    if child:
        if not finished:
            os.kill(child, 9)
        os.waitpid(child, 0)
    return found, finished
