"""Keeps the index fresh while the console is served."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tachograph.analysis import indexing
from tachograph.evidence.chain import Head
from tachograph.store.protocol import Store

_POLL_SECONDS = 0.25
_LULL_SECONDS = 0.04
_AUDIT_SECONDS = 10


class Indexer:
    def __init__(self, store: Store) -> None:
        self.left = 0
        """How many sessions wait to be indexed."""
        self.revision = 0
        """Grows whenever the index changes."""
        self._store = store
        self._hashes: dict[str, str] = {}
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
        position, audit_due, rest, complaint = -1, 0.0, 0.0, ""
        while not self._stop.wait(rest):
            began = time.monotonic()
            try:
                latest = self._store.last_position()
                if began >= audit_due:
                    self._changed()
                    heads = indexing.outdated(self._store)
                    audit_due = time.monotonic() + max(_AUDIT_SECONDS, 100 * (time.monotonic() - began))
                    self._update(heads)
                elif latest != position:
                    self._update(self._changed())
                position = latest
            except Exception as error:  # The store may be busy or away. The next audit makes up for what was missed.
                if complaint != (complaint := str(error)):
                    logging.getLogger("tachograph").warning("tachograph: cannot index: %s", complaint)
            # A long session that keeps growing should not take a whole core.
            rest = min(max(_POLL_SECONDS, time.monotonic() - began), _AUDIT_SECONDS / 2)

    def _changed(self) -> list[Head]:
        before, heads = self._hashes, self._store.heads()
        self._hashes = {head.session: head.hash for head in heads}
        return [head for head in heads if before.get(head.session) != head.hash]

    def _update(self, heads: list[Head]) -> None:
        self.left = len(heads)
        self._give_way()
        for left in indexing.update(self._store, heads):
            self.left, self.revision = left, self.revision + 1
            self._give_way()
            if self._stop.is_set():
                return

    def _give_way(self) -> None:
        """Requests come in runs, so wait for a lull, but not for ever."""
        deadline = time.monotonic() + _AUDIT_SECONDS / 2
        while (now := time.monotonic()) < deadline and (self._requests or now < self._last_request + _LULL_SECONDS):
            time.sleep(_LULL_SECONDS / 2)
