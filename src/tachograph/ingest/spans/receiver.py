"""Stores the spans that one sender posts."""

import threading
from collections.abc import Iterable
from functools import lru_cache

from tachograph.ingest.spans.mapper import SpanMapper, span_key
from tachograph.ingest.spans.span import Span
from tachograph.ingest.spans.traces import Traces
from tachograph.model.event import stable_id
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer

LOOPBACK = "otlp-loopback"
"""The route of events that some program on this machine sent with no token."""

_OPEN_SESSIONS = 1024


class Receiver(Traces):
    """Session ids are keyed hashes of the sender and the name, so a sender cannot reach anyone else's session."""

    def __init__(self, store: Store, sender: str | None = None) -> None:
        """`sender` is who the server found it to be. None is any program on this machine."""
        super().__init__("otlp" if sender else LOOPBACK)
        self._store = store
        self._lock = threading.Lock()
        self._prefix = f"otlp/{stable_id(sender or '')}"
        # A writer remembers its session's secrets, and finds them again in later spans.
        self._writer = lru_cache(_OPEN_SESSIONS)(lambda session, name: Writer(store, session, name))

    def receive(self, spans: Iterable[Span]) -> int:
        """Commit all of them or none. Returns how many were left out as no agent's."""
        with self._lock:
            self.unrelated = 0
            try:
                with self._store.transaction():
                    for session, name, drafts in self.place(spans):
                        if drafts:
                            self._writer(session, name).append(drafts)
            except BaseException:
                self.mapper = SpanMapper(self.mapper.route)  # It remembers requests that were not stored after all.
                raise
            return self.unrelated

    def session_id(self, name: str, exported: bool) -> str:
        return self._store.keys.first.mac("session", f"{self._prefix}\0{name}".encode(errors="backslashreplace"))[:16]

    def holds(self, session: str, span: Span) -> bool:
        """The first copy of a span stands. Nobody can alter it by sending another."""
        return bool(self._store.versions(session, stable_id(session, span_key(span.trace, span.id))))

    def recall(self, key: str) -> str | None:
        return self._store.bookmark(f"{self._prefix}/{stable_id(key)}")

    def note(self, key: str, value: str) -> None:
        self._store.set_bookmark(f"{self._prefix}/{stable_id(key)}", value)
