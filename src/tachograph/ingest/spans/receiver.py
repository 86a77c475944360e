"""Stores the spans that one sender posts."""

import threading
import time
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from tachograph.ingest.spans import edits
from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.mapper import SpanMapper, span_key
from tachograph.ingest.spans.span import Span
from tachograph.ingest.spans.traces import Traces, moved_key
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import Gap, Note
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
        super().__init__(store, "otlp" if sender else LOOPBACK)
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
                self.store.drop_bookmarks(_folder(0), _folder(week - 1))
                self._week = week
            try:
                with self.store.transaction():
                    # All notes first, so that another server cannot put the same trace in another session.
                    for session, name, drafts in list(self.place(spans)):
                        if drafts:
                            self._writer(session, name).append([*drafts, *self._naming])
                    self.store.sync()  # The sender drops what it has been told is safe.
            except BaseException:
                self.mapper = SpanMapper(self.mapper.route)  # It remembers requests that were not stored after all.
                raise
            return self.unrelated

    def session_id(self, name: str, exported: bool) -> str:
        return self.store.keys.first.mac("session", f"{self._prefix}\0{name}".encode(errors="backslashreplace"))[:16]

    def expect(self, conversations: Mapping[str, str | None]) -> None:
        self.store.read_ahead(bookmarks=(name for trace in conversations for name in self._bookmarks(trace)))
        expect_writers(self.store, {self.session_id(name or trace, False) for trace, name in conversations.items()})
        known = {trace: session for trace in conversations if (session := self.recall(trace))}
        self.store.read_ahead(bookmarks=(name for trace in known for name in self._bookmarks(moved_key(trace))))
        expect_writers(self.store, set(known.values()))

    def drafts(self, readings: list[Reading], session: str) -> Iterator[Draft]:
        """The first copy of a span stands. Nobody can alter it by sending another."""
        spans = {stable_id(session, span_key(one.span.trace, one.span.id)): one for one in readings}
        held = {event.key for event in self.store.versions(session, spans)}
        for id, one in spans.items():
            if id not in held:
                yield from self.mapper.drafts(one, session)
        if held:
            yield from self._edits([one for id, one in spans.items() if id in held], session)

    def _edits(self, readings: list[Reading], session: str) -> Iterator[Draft]:
        mapper = SpanMapper(self.mapper.route)  # No later call may continue a version that was not stored.
        again = {span_key(one.span.trace, one.span.id): (one.span, mapper.drafts(one, session)) for one in readings}
        keys = (
            one for key, (_, drafts) in again.items() for one in edits.own_keys(key) + edits.quote_keys(key, drafts)
        )
        stored = edits.stored_under(self.store, session, session, keys)
        for key, (span, drafts) in again.items():
            if not (end := edits.end_of(key, stored)):
                continue
            notes = [*edits.in_what_was_said(key, stored, drafts), *edits.in_the_result(end, drafts)]
            if span.start == stored[key].time:
                yield from notes
            elif notes:  # No edit: a program that seeds its random numbers draws the same ids in each run.
                gap = Gap(1, "a span was left out, as it has the ids of an earlier one")
                yield Draft(gap, notes[0].origin, f"{key}/again/{span.start}")

    def recall(self, key: str) -> str | None:
        return next(filter(None, map(self.store.bookmark, self._bookmarks(key))), None)

    def note(self, key: str, value: str) -> None:
        self.store.set_bookmark(self._bookmarks(key)[0], value)

    def _bookmarks(self, key: str) -> list[str]:
        """Notes are filed by the week, and only this week's and the last are kept."""
        id = stable_id(self._prefix, key)
        return [_folder(self._week) + id, _folder(self._week - 1) + id]


def _folder(week: int) -> str:
    return f"otlp/{week:06}/"
