"""One source's records on their way into the store: the one path for files, databases and streams."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from tachograph.ingest.batches import Batches, Piece, linked
from tachograph.ingest.bearings import Bearings, Progress
from tachograph.ingest.containers import Record
from tachograph.ingest.engine import Mapper
from tachograph.ingest.files import SAMPLED_RECORDS, UnknownFormat, recognise
from tachograph.ingest.imported import Imported
from tachograph.ingest.mapping import Mapping, find_mapping, mappings
from tachograph.ingest.readers import Finished
from tachograph.ingest.trails import Seen, State, Trail
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import REWRITTEN, Gap, Note
from tachograph.model.values import Json, excerpt, plain
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of
from tachograph.store.revisions import Settled
from tachograph.store.writer import Writer

if TYPE_CHECKING:
    from tachograph.analysis.index.outlines import Outliner

# A transaction keeps live recorders waiting, so each takes only this much.
_BATCH_EVENTS = 2000
_BATCH_SIZE = 8 * 2**20


class Feed:
    """Push a source's records in order, all at once or as they come. The events are the same either way.

    A stream that cannot be read again names a `bookmark`. Its `position` is then committed with the events, along with
    all that the mapping remembers, and the next feed with that bookmark goes on from there.
    """

    def __init__(
        self,
        store: Store,
        source: str,
        mapping: Mapping | None = None,
        *,
        bookmark: str | None = None,
        advance: Callable[[int], None] = lambda _: None,
        writers: dict[str, Writer] | None = None,
        rereadable: bool = False,
        outliner: "Outliner | None" = None,
    ) -> None:
        """`source` is a file's resolved path, or a label. Without a mapping, the first records tell the format.

        Feeds that share their `writers` also share what each session's redactor has learnt. A `rereadable` source
        is a file of records, which leaves a trail. It is pushed from its start again, to a new feed, unless that one
        can `resume`.
        """
        self.store = store
        self.source: str = plain(source)
        self.mapping = mapping
        self.imported = Imported()
        """What has come of it so far. Put a new one here to count afresh."""
        self.position: Json = None
        self.bearings = Bearings(store, self.source, rereadable)
        self._batches = Batches(self.bearings, {} if writers is None else writers, outliner)
        self._mapper: Mapper | None = None
        self._bookmark = bookmark
        self._advance = advance
        self._unread: list[Record] = []
        self._held: list[Record] = []
        self._warned_of_time = False
        if bookmark and (saved := store.bookmark(bookmark)):
            self.position, self.bearings.progress = msgspec.json.decode(saved, type=tuple[Json, Progress])
            self.mapping = mapping or find_mapping(self.bearings.progress.format)
            self._mapper = Mapper(self.mapping, self.source, self.bearings.progress.memory)

    def push(self, records: Iterable[Record], position: Json = None, *, last: bool = False) -> None:
        """The first records are held back until they show their format and session, or until the `last` push."""
        coming = iter(records)
        if self.mapping is None:
            self._unread += islice(coming, SAMPLED_RECORDS - len(self._unread))
            self.mapping = recognise(self._unread, mappings(), self.source)
            if self.mapping is None:
                if len(self._unread) >= (1 if last else SAMPLED_RECORDS):
                    self._unread = []
                    raise UnknownFormat(f"{self.source} is in no known format")
                return
            coming, self._unread = chain(self._unread, coming), []
        if self.mapping.reader and self.bearings.rereadable and self._mapper is None:
            coming = self.bearings.traced_for_reader(self.mapping, coming)
        waiting = self.mapping.reshape(coming, self.bearings.known_as, self.store)
        if self._mapper is None:
            self._held += islice(waiting, SAMPLED_RECORDS - len(self._held))
            self._mapper = self.bearings.begin(self.mapping, self._held, last or len(self._held) >= SAMPLED_RECORDS)
            if self._mapper is None:
                return
            waiting, self._held = chain(self._held, waiting), []
        self._store(self._mapper, waiting, position)

    def resume(self, trail: str | None, length: int, names_itself: bool) -> bool:
        """Go on after the records that an earlier feed read, if that can be done."""
        self._mapper = self.bearings.resume(self.mapping, trail, length, names_itself) if self.mapping else None
        return self._mapper is not None

    def _store(self, mapper: Mapper, records: Iterable[Record], position: Json) -> None:
        batch: list[Piece] = []
        events = size = 0
        for record in records:
            for piece in self._placed(mapper, record):
                batch.append(piece)
                events += len(piece.drafts)
            size += record.size
            if events >= _BATCH_EVENTS or size >= _BATCH_SIZE:
                self._commit(batch, size)
                batch, events, size = [], 0, 0
        self._commit(batch, size, position, last=True)
        session = self.bearings.progress.session
        if self.bearings.skips_known and session and (head := head_of(self.store, session)):
            self.imported.sessions.setdefault(head.session, 0)
        if not mapper.mapping.reader and (removals := list(self._removals())):
            self._commit(removals, 0)
        if mapper.odd_time is not None and not self._warned_of_time:
            self._warned_of_time = True
            example = excerpt(plain(mapper.odd_time), 40)
            self.imported.warn(f"{self.source}: times such as {example!r} are not ISO 8601 and were left out")

    def _placed(self, mapper: Mapper, record: Record) -> Iterable[Piece]:
        mapping, trail, progress = mapper.mapping, self.bearings.trail, self.bearings.progress
        settled = Settled.EVERYTHING if mapping.settled else Settled.OUTCOMES if mapping.reader else Settled.RESULTS
        if trail is None or mapping.reader or record.unfinished:
            index = progress.index
            progress.index += not record.unfinished
            return self._pieces(mapper, record, index, settled)
        is_line = record.line is not None and not mapping.is_standalone(record)
        index, seen = trail.place(record, by_position=not is_line)
        if seen is Seen.BEFORE and self.bearings.skips_known:
            self.imported.known_records += 1
            if record.fault is None and index >= (trail.state.length if trail.state and trail.start else 0):
                mapper.map(record, index, "")  # For what the mapping remembers.
            return ()
        if seen is Seen.BEFORE:
            settled = Settled.NOTHING
        elif seen is not Seen.APPENDED and is_line and trail.cover.named:
            settled = Settled.EVERYTHING
        return self._pieces(mapper, record, index, settled)

    def _pieces(self, mapper: Mapper, record: Record, index: int, settled: Settled) -> Iterator[Piece]:
        progress = self.bearings.progress
        key = f"{progress.opening}/{index}"
        if isinstance(record.value, Finished):
            id, finished = record.value
            # An export of ours passes on its own revisions, under a route such as `otel:claude-code`.
            origin = finished and finished.origin
            is_span = origin and origin.trace and origin.route == mapper.mapping.name and not origin.quoted
            yield Piece(id, [finished] if finished else [], None, Settled.RESULTS if is_span else Settled.NOTHING)
        elif record.fault is None and mapper.mapping.is_standalone(record):
            if mapped := mapper.map(record, index, "record"):
                yield Piece(mapped[0][0] or self.bearings.made_up_id(index), [draft for _, draft in mapped], index)
        elif record.fault is None and progress.session:
            for session, draft in mapper.map(record, index, key):
                progress.session = session or progress.session
                yield Piece(progress.session, [linked(draft, progress.session)], None, settled)
        else:
            fault = "half-written" if record.unfinished else record.fault or "not a conversation"
            where = f"line {record.line}" if record.line else f"record {index}"
            self.imported.skipped_lines += 1
            self.imported.warn(f"{self.source}, {where}: {fault}; skipped")
            if progress.session and not record.unfinished:
                origin = Origin(mapper.mapping.name, self.source, index, record.line)
                yield Piece(progress.session, [Draft(Gap(1, f"a line is {fault}"), origin, f"{key}/gap")])

    def _removals(self) -> Iterator[Piece]:
        """A note on each result that the log held when it was last read, and holds no more."""
        trail, session = self.bearings.trail, self.bearings.progress.session
        if not (trail and session and (missing := trail.missing(self.source))):
            return
        files = (self.source, trail.state.source if trail.state else self.source)
        for event in (sealed.event() for sealed in self.store.sealed(session) if sealed.kind == "tool_result"):
            is_gone = event.position in missing and event.id not in self._batches.returned
            if is_gone and event.origin.line and event.origin.file in files:
                note = Note(REWRITTEN, {"event": event.id, "settled": trail.cover.named})
                yield Piece(session, [Draft(note, event.origin, f"{event.id}/removed")])

    def _commit(self, batch: list[Piece], size: int, position: Json = None, *, last: bool = False) -> None:
        self._batches.commit(batch, self.imported, partial(self._keep_place, position, last))
        self.position = self.position if position is None else position
        self._advance(size)

    def _keep_place(self, position: Json, last: bool) -> None:
        progress = self.bearings.progress
        if self.bearings.trail:
            self._leave_trail(self.bearings.trail, last)
        if self._bookmark and position is not None:
            memory = self._batches.redactor(progress.session).encode(plain(progress.memory))
            saved = (position, replace(progress, memory=msgspec.Raw(memory)))
            self.store.set_bookmark(self._bookmark, msgspec.json.encode(saved).decode())

    def _leave_trail(self, trail: Trail, last: bool) -> None:
        session, memory = self.bearings.progress.session, self.bearings.progress.memory
        trail.save(self.source, memory)
        is_behind = trail.state is None or trail.state.length != trail.length
        # What the mapping remembers, and the path, may hold what was erased. Records that were skipped cannot tell.
        is_clean = not self._batches.met_erasure and (trail.has_grown or not self.bearings.skips_known)
        if last and trail.is_at_end and is_behind and is_clean:
            names = msgspec.json.decode(self._batches.redactor(session).encode(plain(memory.names)))
            trail.keep(State(self.bearings.known_as, session, trail.length, replace(memory, names=names)))
