"""Stores the spans that one sender posts."""

import threading
import time
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from tachograph.ingest.spans.mapper import SpanMapper, span_key
from tachograph.ingest.spans.span import Span
from tachograph.ingest.spans.traces import Traces
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import Note
from tachograph.store.contention import retried
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer, expect_writers

LOOPBACK = "otlp-loopback"
"""The route of events that some program on this machine sent with no token."""

_OPEN_SESSIONS = 1024
_WEEK = 7 * 86400


class Receiver(Traces):
    """Session ids are keyed hashes of the sender and the name, so a sender cannot reach anyone else's session."""

    def __init__(self, store: Store, sender: str | None = None) -> None:
        """`sender` is who the server found it to be. None is any program on this machine."""
        super().__init__("otlp" if sender else LOOPBACK)
        self._store = store
        self._lock = threading.Lock()
        self._prefix = f"otlp/{stable_id(sender or '')}"
        self._naming = [Draft(Note("sender", sender), Origin("otlp"), "sender")] if sender else []
        self._week = 0
        # A writer remembers its session's secrets, and finds them again in later spans.
        self._writer = lru_cache(_OPEN_SESSIONS)(lambda session, name: Writer(store, session, name))

    @retried
    def receive(self, spans: Collection[Span]) -> int:
        """Returns, once all are committed, how many were left out as no agent's."""
        with self._lock:
            self.unrelated = 0
            if (week := int(time.time() // _WEEK)) != self._week:
                self._store.drop_bookmarks(_folder(0), _folder(week - 1))
                self._week = week
            try:
                with self._store.transaction():
                    # All notes first, so that another server cannot put the same trace in another session.
                    for session, name, drafts in list(self.place(spans)):
                        if drafts:
                            self._writer(session, name).append([*drafts, *self._naming])
                    self._store.sync()  # The sender drops what it has been told is safe.
            except BaseException:
                self.mapper = SpanMapper(self.mapper.route)  # It remembers requests that were not stored after all.
                raise
            return self.unrelated

    def session_id(self, name: str, exported: bool) -> str:
        return self._store.keys.first.mac("session", f"{self._prefix}\0{name}".encode(errors="backslashreplace"))[:16]

    def expect(self, conversations: Mapping[str, str | None]) -> None:
        self._store.read_ahead(bookmarks=(name for trace in conversations for name in self._bookmarks(trace)))
        likely = (self.recall(trace) or self.session_id(name or trace, False) for trace, name in conversations.items())
        expect_writers(self._store, set(likely))

    def held(self, session: str, spans: Iterable[Span]) -> Collection[str]:
        """The first copy of a span stands. Nobody can alter it by sending another."""
        ids = {stable_id(session, span_key(span.trace, span.id)): span.id for span in spans}
        return {ids[event.key] for event in self._store.versions(session, ids) if event.key}

    def recall(self, key: str) -> str | None:
        return next(filter(None, map(self._store.bookmark, self._bookmarks(key))), None)

    def note(self, key: str, value: str) -> None:
        self._store.set_bookmark(self._bookmarks(key)[0], value)

    def _bookmarks(self, key: str) -> list[str]:
        """Notes are filed by the week, and only this week's and the last are kept."""
        id = stable_id(self._prefix, key)
        return [_folder(self._week) + id, _folder(self._week - 1) + id]


def _folder(week: int) -> str:
    return f"otlp/{week:06}/"
