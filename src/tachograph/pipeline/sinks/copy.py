"""The sink that is another store, holding whole sessions under the seal that they were given."""

import time
from collections.abc import Iterable
from contextlib import closing
from itertools import groupby

from msgspec.structs import replace

from tachograph.evidence.chain import Head, Remark, Sealed, commit_to
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Erasure
from tachograph.pipeline.sinks.base import Batch
from tachograph.pipeline.sinks.files import FileSink
from tachograph.pipeline.sparing import Sparing
from tachograph.store import reading
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of
from tachograph.store.sqlite import SQLiteStore
from tachograph.store.writer import Writer

_SPARED = "personal data was redacted in this copy"
"""The reason in the remark that says so, and the name of the bookmark by which a later erasure knows to go on."""


class SqliteSink(FileSink, tag="sqlite", kw_only=True):
    endings = (".db", ".sqlite", ".sqlite3")
    only_events = True
    takes_sealed = True

    def write(self, batch: Batch) -> None:
        with closing(SQLiteStore(self.file, batch.store.keys, create=True)) as store:
            with store.transaction():
                if batch.sparing.is_on:
                    store.set_bookmark(_SPARED, "yes")
                copy = Copy(store, batch.store)
                for session, events in groupby(batch.sealed, lambda event: event.session):
                    copy.extend(session, list(events))
            copy.erase_likewise({event.session for event in batch.sealed if event.kind == "erasure"})


class Copy:
    """Links and marks are copied as they are, so that what was altered in the original does not verify in the copy."""

    def __init__(self, store: Store, original: Store) -> None:
        self._store, self._original = store, original
        self._sparing = Sparing(original.keys.first, is_on=bool(store.bookmark(_SPARED)))
        self._altered: dict[str, set[int | None]] = {}

    def extend(self, session: str, events: list[Sealed]) -> None:
        """Inside a transaction."""
        if (original := head_of(self._original, session)) is None:
            return
        head = self._head(original)
        if events[0].sequence > head.length:  # A chain verifies only from its first link.
            events = list(self._original.sealed(original.session))
        if new := [event for event in events if event.sequence >= head.length]:
            if head.length and new[0].link(head.hash) != new[0].hash:
                raise TachographError(f"it holds another record of session {session}; move it away to start a new one")
            head.length, head.hash = new[-1].sequence + 1, new[-1].hash
            head.doubted = head.doubted or (original.doubted if original.holds(self._original.keys) else head.length)
            head.attestation = original.attestation if head.length == original.length else head.attestation
            new = self._spared(new, head, original)
            self._store.append(new, head.vouch(self._original.keys.current))

    def erase_likewise(self, sessions: Iterable[str]) -> None:
        """A copy verifies only with the notes of erasure, so it gets all the events up to those."""
        changed = []
        for original in filter(None, (head_of(self._original, session) for session in sessions)):
            events = list(self._original.sealed(original.session))
            if any(event.kind == "erasure" for event in events) or original.margin:
                with self._store.transaction():
                    self.extend(original.session, events)
                    head = self._head(original)
                    head.name = self._sparing.name(original)
                    erased = self._spared([event for event in events if not event.is_original], head, original)
                    self._store.append([], head.vouch(self._original.keys.current))
                    self._store.rewrite(head.session, erased)
                changed.append(head.session)
        if changed:
            self._store.scrub(changed)

    def _head(self, original: Head) -> Head:
        return Writer(self._store, self._sparing.session(original.session), self._sparing.name(original)).head()

    def _spared(self, events: list[Sealed], head: Head, original: Head) -> list[Sealed]:
        """The events as the copy holds them. A last remark in the head vouches for those that lost personal data."""
        ours = [one.payload for one in head.remarks if one.payload.reason == _SPARED]
        commitments = dict(ours[-1].commitments) if ours and isinstance(ours[-1], Erasure) else {}
        spared = [replace(self._sparing.event(event), session=head.session) for event in events]
        for was, now in zip(events, spared, strict=True):
            commitments.pop(was.sequence, None)
            if now.content != was.content and not self._was_altered(was):
                commitments[now.sequence] = commit_to(now.salt, now.content)
        head.margin = original.margin
        if commitments:
            note = Erasure(commitments=sorted(commitments.items()), reason=_SPARED, secrets=True)
            head.remarks = [*head.remarks, Remark(head.length, time.time(), note)]
        return spared

    def _was_altered(self, event: Sealed) -> bool:
        """The remark must not vouch for it then."""
        if event.is_original:
            return False
        if event.session not in self._altered:
            problems = reading.verify(self._original, event.session).problems
            self._altered[event.session] = {problem.sequence for problem in problems}
        return event.sequence in self._altered[event.session]
