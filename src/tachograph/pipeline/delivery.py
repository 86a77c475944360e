"""One sink's own reading of the store.

A sink gets each of its pipeline's sessions as it stands when it joins, and from then on follows the store by position.
A cursor for each session keeps the two from overlapping. Nothing is saved until the sink has taken the batch.
"""

import math
import os
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from threading import RLock

from msgspec import Struct
from msgspec.structs import replace

from tachograph.analysis.case import Case
from tachograph.analysis.chapters.structure import Structure, refined_summary
from tachograph.analysis.chapters.structure import structure as structure_of
from tachograph.evidence.chain import Sealed
from tachograph.model.diagnosis import Finding, Severity
from tachograph.model.event import stable_id
from tachograph.model.session import Session
from tachograph.model.values import Json, counted
from tachograph.pipeline.alerts import Examiner
from tachograph.pipeline.enricher import Enricher
from tachograph.pipeline.erasing import Outlet, register, sweep
from tachograph.pipeline.progress import Bookkeeper, key_of, log
from tachograph.pipeline.rates import Counted, Window
from tachograph.pipeline.refusals import Refusals
from tachograph.pipeline.sinks.base import Alert, Batch, Busy, Item, Refused, Sink
from tachograph.pipeline.sinks.local import ConsoleSink
from tachograph.pipeline.sparing import Sparing
from tachograph.store.reading import load

QUIET_SECONDS = 2.0
"""A session is summed up and diagnosed once it has been silent for this long."""

_PATIENCE_SECONDS = 30.0
_PAGE = 500
_BATCH_SIZE = 4 * 2**20
_LIVE_SESSIONS = 1000
_MOST_REFUSED_AGAIN = 4


class Place(Struct):
    position: int
    stream: str
    """Sets this sink's batches apart from those of other runs and machines in the same folder or bucket."""
    members: int = 0
    batches: int = 0
    sent: int = 0
    unsettled: dict[str, tuple[float, float]] = {}
    """Sessions that await summing up, with the times at which they first and last stirred."""
    refused: int = 0
    not_before: float = 0.0
    """Until when the receiver has asked to be left alone."""
    windows: dict[str, Window] = {}


class _Cursor(Struct):
    first: int
    next: int
    unordered: bool = False
    """Spans arrive in any order, so their turns can be told only from the session as a whole."""
    open_turns: list[str] = []
    told: dict[str, Json] = {}
    """The turn summaries and findings that were sent."""
    counted: dict[str, Counted] = {}


class Delivery:
    def __init__(
        self,
        sink: Sink,
        bookkeeper: Bookkeeper,
        enricher: Enricher,
        whole_store: str | None = None,
        *,
        personal: bool = False,
    ) -> None:
        """With `whole_store`, which says where to start, every session is the sink's."""
        self.sink = sink
        self.sent = self.refused = 0
        self._sparing = Sparing(bookkeeper.store.keys.first, personal)
        self.failing = False
        self.unread = False
        """True once the sink is a pipe whose reader has gone, as with `| head`."""
        self._bookkeeper, self._store, self._key = bookkeeper, bookkeeper.store, key_of(sink)
        self._refusals = Refusals(bookkeeper, self._key)
        self._enricher, self._examiner = enricher, Examiner(self._store, Severity(sink.min_severity))
        self._whole_store = whole_store
        self._lock = RLock()
        self._rounds = 0
        self._opened = math.inf
        """When the batch got its first item."""
        self._cursors: dict[str, _Cursor] = {}
        self._taught: dict[str, int] = {}
        """For each live session, the sequence that the enricher expects next."""
        self._outlet = Outlet.of(sink)
        self._erased: set[str] = set()
        """Sessions that lost content after the sink had taken it."""
        register(self._store, self._outlet)
        saved = place_of(sink, bookkeeper)
        stream = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{os.urandom(4).hex()}"
        self._place = saved or Place(0 if whole_store == "beginning" else self._store.last_position(), stream)
        if not saved:
            bookkeeper.set(f"{self._key}/place", self._place)
        self._start_batch(retried=saved is not None)

    def catch_up(self, *, flush: bool = False, finished: bool = False) -> None:
        """Never raises. `flush` waits for no batch to fill and no session to go quiet; `finished` ends open turns."""
        with self._lock:
            if time.time() < self._place.not_before:
                return
            self._rounds += 1
            if self._rounds > 1:  # A callback has pushed something. The loop that called it will go round again.
                return
            error = None
            try:
                while self._rounds:
                    if self.failing:
                        self._send()
                    self._offer_again()
                    self._take_events()
                    self._settle(flush, finished)
                    if flush or not self._count() or time.monotonic() - self._opened >= self.sink.flush_seconds:
                        self._send()
                    self._rounds = min(self._rounds - 1, 1)
            except Exception as raised:
                error = raised
            finally:
                self._rounds = 0
            self.failing = error is not None
            self.unread = isinstance(error, BrokenPipeError) and isinstance(self.sink, ConsoleSink)
            if not self.unread:
                self._bookkeeper.report(self.sink, error)

    def _take_events(self) -> None:
        """A place moves only once an event is taken, so after a failure this can simply begin again."""
        while True:
            if not self._whole_store and self._place.members < self._bookkeeper.members():
                events = self._joining(self._bookkeeper.member(self._place.members))
            elif rows := self._store.since(self._place.position, _PAGE):
                events = self._following(rows)
            else:
                return
            for sealed in events:
                self._take(sealed)
                if self._full():
                    self._send()

    def _joining(self, session: str | None) -> Iterator[Sealed]:
        """A member whose id was erased has none."""
        if session:
            first, head = self._bookkeeper.first(session) or 0, self._store.head(session)
            cursor = self._cursors[session] = self._cursor(session) or _Cursor(first, first)
            if head and head.length > cursor.next:
                yield from list(self._store.sealed(session))  # A list, so that no slow sink holds the store.
        self._place.members += 1
        self._unsaved = True

    def _following(self, rows: list[tuple[int, Sealed]]) -> Iterator[Sealed]:
        strangers = set()
        for position, sealed in rows:
            if sealed.session not in strangers:
                if self._cursor(sealed.session):
                    yield sealed
                elif self._whole_store:
                    self._cursors[sealed.session] = _Cursor(sealed.sequence, sealed.sequence)
                    yield sealed
                else:
                    strangers.add(sealed.session)
            self._place.position = position
            self._unsaved = True

    def _cursor(self, session: str) -> _Cursor | None:
        if session not in self._cursors and (saved := self._bookkeeper.get(f"{self._key}/cursor/{session}", _Cursor)):
            self._cursors[session] = saved
        return self._cursors.get(session)

    def _take(self, sealed: Sealed) -> None:
        session, cursor = sealed.session, self._cursor(sealed.session)
        if cursor is None or sealed.sequence < cursor.next:
            return
        if sealed.kind == "erasure" and self._outlet.path and not self.sink.takes_sealed:
            self._erased.add(session)
        wants_events, wants_summaries = self.sink.wants("events"), self.sink.wants("turn_summaries")
        if wants_summaries or (wants_events and not self.sink.takes_sealed):
            self._teach(session, sealed.sequence)
            event = sealed.event()
            enriched = self._enricher.process(event)
            self._taught[session] = sealed.sequence + 1
            cursor.unordered = cursor.unordered or bool(event.origin.unordered)
            if wants_summaries:
                refined, structure = refined_summary(event.payload), self._enricher.structure(session)
                cursor.open_turns = list(dict.fromkeys([*cursor.open_turns, (refined or enriched.metadata).turn_id]))
                if refined:
                    self._sum_up(structure, cursor, [refined.turn_id])
                if not cursor.unordered:
                    self._sum_up(structure, cursor, _over(structure, cursor.open_turns))
            if wants_events:
                self._add(enriched)
        if wants_events:
            self._batch.sealed.append(sealed)
            self._size += len(sealed.content)
            self._opened = min(self._opened, time.monotonic())
        if wants_summaries or self.sink.wants("findings") or self.sink.rates:
            self._place.unsettled[session] = self._place.unsettled.get(session, (time.time(),))[0], time.time()
        cursor.next = sealed.sequence + 1

    def _teach(self, session: str, until: int) -> None:
        """After a restart, or at the end of a log, the enricher must first see what came before."""
        taught = self._taught.pop(session, 0)
        if taught < until:
            for sealed in list(self._store.sealed(session)):
                if taught <= sealed.sequence < until:
                    self._enricher.structure(session).add(sealed.event())
        self._taught[session] = until
        if len(self._taught) > _LIVE_SESSIONS:
            oldest = next(iter(self._taught))
            self._enricher.forget(oldest)
            del self._taught[oldest]

    def _settle(self, flush: bool, finished: bool) -> None:
        now = time.time()
        if finished and self.sink.wants("turn_summaries"):
            self._place.unsettled |= dict.fromkeys(self._taught, (now, now))
        for session, (first, last) in list(self._place.unsettled.items()):
            quiet = flush or abs(now - last) >= QUIET_SECONDS  # The clock may have been set back.
            if (quiet or abs(now - first) >= _PATIENCE_SECONDS) and (cursor := self._cursor(session)):
                if quiet and self.sink.wants("turn_summaries"):
                    self._close_turns(session, cursor, finished)
                if self.sink.wants("findings") or self.sink.rates:
                    self._alert(session, cursor)
                self._place.unsettled[session] = now, last
                if quiet:
                    del self._place.unsettled[session]
                self._unsaved = True
                if self._full():
                    self._send()
        for rate in self.sink.rates:
            window = self._place.windows.setdefault(rate.key, Window())
            was = window.exceeded
            if alert := rate.alert(window, now):
                self._add(alert)
            self._unsaved |= window.exceeded != was

    def _close_turns(self, session: str, cursor: _Cursor, finished: bool) -> None:
        if cursor.unordered:
            structure = structure_of(Case(load(self._store, session)))
            cursor.open_turns = [summary.turn_id for summary in structure.summaries]
        else:
            self._teach(session, cursor.next)
            structure = self._enricher.structure(session)
        over = set(_over(structure, cursor.open_turns))
        turns = [turn for turn in cursor.open_turns if finished or turn in over or structure.answered(turn)]
        self._sum_up(structure, cursor, turns)

    def _sum_up(self, structure: Structure, cursor: _Cursor, turns: list[str]) -> None:
        """A turn that goes on after it was summed up is summed up again, in a higher version."""
        for turn in turns:
            cursor.open_turns.remove(turn)
            if update := structure.summary(turn):
                version, digest = cursor.told.get(turn, (0, ""))
                if update.version > version or digest != stable_id(update.summary):
                    update = replace(update, version=max(update.version, version + 1))
                    cursor.told[turn] = update.version, stable_id(update.summary)
                    self._add(update)

    def _alert(self, session: str, cursor: _Cursor) -> None:
        title, findings, anchors = self._examiner.examine(session)
        if self.sink.rates:
            self._count_rates(load(self._store, session), findings, cursor)
        for finding, anchor in zip(findings, anchors, strict=True) if self.sink.wants("findings") else ():
            # By place rather than by id, which changes when the event is revised.
            id = stable_id(session, finding.type, finding.severity, anchor.origin.file, anchor.position)
            if anchor.sequence >= cursor.first and id not in cursor.told:
                cursor.told[id] = None
                self._add(Alert(id, session, title, finding))

    def _count_rates(self, session: Session, findings: list[Finding], cursor: _Cursor) -> None:
        for rate in self.sink.rates:
            window = self._place.windows.setdefault(rate.key, Window())
            before = cursor.counted.get(rate.key, {})
            cursor.counted[rate.key] = rate.count(window, before, session, findings, time.time())

    def _add(self, item: Item) -> None:
        self._batch.items.append(self._sparing.value(item))
        self._opened = min(self._opened, time.monotonic())

    def _full(self) -> bool:
        return self._count() >= self.sink.batch_size or self._size >= _BATCH_SIZE

    def _count(self) -> int:
        return len(self._batch.sealed if self.sink.takes_sealed else self._batch.items)

    def _offer_again(self) -> None:
        """One that is refused again goes to the back, in halves, lest its size or one event in it be the cause."""
        if not self._refusals.are_due:
            return
        refused = 0
        while self._refusals and refused < _MOST_REFUSED_AGAIN:
            events = self._refusals.first()
            batch = Batch(self._store, self._sparing, self._batch.name, retried=True, sealed=events)
            refusal = self._write(batch) if events else None
            if refusal and refusal.later:
                refused, half = refused + 1, len(events) // 2
                for part in filter(None, (events[:half], events[half:])):
                    self._refusals.add(part)
            self._refusals.drop_first()
            taken = len(events) - (refusal.count if refusal else 0)
            self._note_sent(taken)
            self._place.refused -= taken
            self.refused = max(0, self.refused - taken)
        if refused:
            self._refusals.put_off()

    def _write(self, batch: Batch) -> Refused | None:
        try:
            self.sink.write(batch)
        except Refused as refusal:
            log.warning("%s refused %s: %s", self.sink.label, counted(refusal.count, "record"), refusal)
            return refusal
        except Busy as busy:
            self._pause_until(time.time() + busy.seconds)
            raise
        finally:
            batch.retried = True
        return None

    def _note_sent(self, count: int) -> None:
        self.sent += count
        self._place.sent += count
        self._unsaved = True

    def _send(self) -> None:
        if count := self._count():
            if refusal := self._write(self._batch):
                if refusal.later:
                    self._refusals.add(self._batch.sealed)
                self.refused += refusal.count
                self._place.refused += refusal.count
                count -= refusal.count
            self._note_sent(count)
            self._place.batches += 1
            self._start_batch(retried=False)
        if self._erased and Path(self._outlet.path or "").exists():
            sweep(self._store, self._outlet, self._erased)
        self._erased.clear()
        if self._unsaved:
            with self._store.transaction():
                self._bookkeeper.set(f"{self._key}/place", self._place)
                for session, cursor in self._cursors.items():
                    self._bookkeeper.set(f"{self._key}/cursor/{session}", cursor)
            self._cursors.clear()
            self._unsaved = False

    def _pause_until(self, moment: float) -> None:
        """A restart waits too. The rest of the saved place must not move, as the batch has not been taken."""
        self._place.not_before = moment
        if saved := place_of(self.sink, self._bookkeeper):
            self._bookkeeper.set(f"{self._key}/place", replace(saved, not_before=moment))

    def _start_batch(self, *, retried: bool) -> None:
        self._batch = Batch(self._store, self._sparing, f"{self._place.stream}-{self._place.batches:08}", retried)
        self._size, self._opened, self._unsaved = 0, math.inf, True


def _over(structure: Structure, turns: list[str]) -> list[str]:
    """Those that a later turn has followed."""
    latest = set(structure.latest_turns())
    return [turn for turn in turns if turn not in latest]


def backlog(sink: Sink, bookkeeper: Bookkeeper, whole_store: bool) -> int:
    """How many events the sink has yet to read."""
    if whole_store:
        place = place_of(sink, bookkeeper)
        return bookkeeper.store.last_position() - (place.position if place else 0)
    waiting = 0
    for session in filter(None, map(bookkeeper.member, range(bookkeeper.members()))):
        head, cursor = bookkeeper.store.head(session), bookkeeper.get(f"{key_of(sink)}/cursor/{session}", _Cursor)
        waiting += head.length - (cursor.next if cursor else bookkeeper.first(session) or 0) if head else 0
    return waiting


def place_of(sink: Sink, bookkeeper: Bookkeeper) -> Place | None:
    return bookkeeper.get(f"{key_of(sink)}/place", Place)
