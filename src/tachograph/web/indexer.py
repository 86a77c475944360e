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
_AUDIT_SECONDS = 10


class Indexer:
    def __init__(self, store: Store) -> None:
        self.left = 0
        """How many sessions wait to be indexed."""
        self.revision = 0
        """Grows whenever the index changes."""
        self._store = store
        self._hashes: dict[str, str] = {}
        self._readers = 0
        self._no_reader = threading.Condition()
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
        """A reader beside a busy thread would wait for the interpreter's lock at every row, so indexing gives way."""
        with self._no_reader:
            self._readers += 1
        try:
            yield
        finally:
            with self._no_reader:
                self._readers -= 1
                self._no_reader.notify()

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
        for left in indexing.update(self._store, heads):
            self.left, self.revision = left, self.revision + 1
            with self._no_reader:
                self._no_reader.wait_for(lambda: not self._readers, _AUDIT_SECONDS)
            if self._stop.is_set():
                return
