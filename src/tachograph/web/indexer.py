"""Keeps the index fresh while the console is served."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tachograph.analysis.index import indexing
from tachograph.evidence.chain import Head
from tachograph.store.protocol import Store

_POLL_SECONDS = 0.25
_LULL_SECONDS = 0.04
_AUDIT_SECONDS = 10


class Indexer:
    def __init__(
        self,
        store: Store,
        mine: Callable[[str], bool] = lambda session: True,
        batch_seconds: float = indexing.BATCH_SECONDS,
    ) -> None:
        """Where several share the work, `mine` says which sessions are this one's."""
        self.left = 0
        """How many sessions wait to be indexed."""
        self.revision = 0
        """Grows whenever the index changes."""
        self._store = store
        self._mine = mine
        self._batch_seconds = batch_seconds
        self._requests: set[object] = set()
        self._last_request = 0.0
        self._stop = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._run, name="tachograph-indexer", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stop.set()
            thread.join(2)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A request beside a busy thread would wait for the interpreter's lock at every row, so indexing gives way."""
        self._requests.add(request := object())
        try:
            yield
        finally:
            self._last_request = time.monotonic()
            self._requests.remove(request)

    def _run(self) -> None:
        mark, epoch, audit_due, rest, complaint = None, -1, 0.0, 0.0, ""
        while not self._stop.wait(rest):
            began = time.monotonic()
            try:
                (grown, latest), erasures = self._store.news(mark), self._store.index.epoch()
                if began >= audit_due or erasures != epoch:
                    heads = [head for head in indexing.outdated(self._store) if self._mine(head.session)]
                    audit_due = time.monotonic() + max(_AUDIT_SECONDS, 100 * (time.monotonic() - began))
                    self._update(heads)
                elif grown:
                    self._update(self._heads(grown))
                mark, epoch = latest, erasures
            except Exception as error:  # The store may be busy or away. The next audit makes up for what was missed.
                if complaint != (complaint := str(error)):
                    logging.getLogger("tachograph").warning("tachograph: cannot index: %s", complaint)
            # A long session that keeps growing should not take a whole core.
            rest = min(max(_POLL_SECONDS, time.monotonic() - began), _AUDIT_SECONDS / 2)

    def _heads(self, sessions: list[str]) -> list[Head]:
        return [head for id in filter(self._mine, sessions) if (head := self._store.head(id))]

    def _update(self, heads: list[Head]) -> None:
        self.left = len(heads)
        self._give_way()
        for left in indexing.update(self._store, heads, self._batch_seconds):
            self.left, self.revision = left, self.revision + 1
            self._give_way()
            if self._stop.is_set():
                return

    def _give_way(self) -> None:
        """Requests come in runs, so wait for a lull, but not for ever."""
        deadline = time.monotonic() + _AUDIT_SECONDS / 2
        while (now := time.monotonic()) < deadline and (self._requests or now < self._last_request + _LULL_SECONDS):
            time.sleep(_LULL_SECONDS / 2)
