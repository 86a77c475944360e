"""One source's records on their way into the store: the one path for files, databases and streams."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count, groupby, islice

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.evidence.chain import pseudonym
from tachograph.evidence.redaction import Redactor
from tachograph.ingest.containers import Record
from tachograph.ingest.engine import Mapper, Memory, made_up_id
from tachograph.ingest.files import SAMPLED_RECORDS, UnknownFormat, recognise, unrotated
from tachograph.ingest.functions import is_true
from tachograph.ingest.mapping import Mapping, find_mapping, mappings
from tachograph.ingest.readers import Finished
from tachograph.ingest.trails import Seen, State, Trail, digest
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import REWRITTEN, Gap, Note, Unknown
from tachograph.model.values import Json, excerpt, plain, text_of
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of
from tachograph.store.revisions import Settled
from tachograph.store.writer import Conflict, Prepared, Writer

# A transaction keeps live recorders waiting, so each takes only this much.
_BATCH_EVENTS = 2000
_BATCH_SIZE = 8 * 2**20
_MOST_WARNINGS = 1000


@dataclass
class Imported:
    files: int = 0
    events: int = 0
    """Those that were not stored before."""
    sessions: dict[str, int] = field(default_factory=dict)
    """The ids in the order in which they came, each with its number of new events."""
    skipped_lines: int = 0
    unknown_records: int = 0
    known_records: int = 0
    """Passed over, as they were read before at another place."""
    left_out: int = 0
    """Events of erased sessions."""
    other_files: int = 0
    """Files in a folder that are no logs."""
    warnings: list[str] = field(default_factory=list)

    def add(self, other: "Imported") -> None:
        self.files += other.files
        self.events += other.events
        self.skipped_lines += other.skipped_lines
        self.unknown_records += other.unknown_records
        self.known_records += other.known_records
        self.left_out += other.left_out
        self.other_files += other.other_files
        self.warnings += other.warnings[: _MOST_WARNINGS - len(self.warnings)]
        for session, events in other.sessions.items():
            self.sessions[session] = self.sessions.get(session, 0) + events

    def warn(self, warning: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(warning)


class _Progress(Struct):
    format: str
    opening: str
    """A record with no id of its own is known by its index and by how its source opens, which moving keeps."""
    session: str | None = None
    index: int = 0
    memory: Memory = msgspec.field(default_factory=Memory)


@dataclass(frozen=True, slots=True)
class _Piece:
    """Consecutive events of one session from one record."""

    session: str
    drafts: list[Draft]
    record: int | None = None
    """The record's index, if it is a whole session."""
    settled: Settled = Settled.NOTHING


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
        self.mapper: Mapper | None = None
        self.provisional = False
        """Its session is named after one record, as there was no second."""
        self.trail: Trail | None = None
        self.names_itself = True
        """False where its session goes by an earlier path, or by records that the file has lost."""
        self._known_as = self.source
        """The path from which ids are made: where the log was first read."""
        self._skips_known = self._met_erasure = False
        self._returned: set[str] = set()
        self._rereadable = rereadable
        self._bookmark = bookmark
        self._advance = advance
        self._unread: list[Record] = []
        self._held: list[Record] = []
        self._writers = {} if writers is None else writers
        self._warned_of_time = False
        if bookmark and (saved := store.bookmark(bookmark)):
            self.position, self._progress = msgspec.json.decode(saved, type=tuple[Json, _Progress])
            self.mapping = mapping or find_mapping(self._progress.format)
            self.mapper = Mapper(self.mapping, self.source, self._progress.memory)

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
        if self.mapping.reader and self._rereadable and self.mapper is None:
            coming = self._traced_for_reader(self.mapping, coming)
        waiting = self.mapping.reshape(coming, self._known_as, self.store)
        if self.mapper is None:
            self._held += islice(waiting, SAMPLED_RECORDS - len(self._held))
            self.mapper = self._begin(self.mapping, last or len(self._held) >= SAMPLED_RECORDS)
            if self.mapper is None:
                return
            waiting, self._held = chain(self._held, waiting), []
        self._store(self.mapper, waiting, position)

    def resume(self, id: str | None, length: int, names_itself: bool) -> bool:
        """Go on after the records that an earlier feed read, if they are still all of the trail."""
        trail = Trail.load(self.store, id)
        if not (self.mapping and trail and trail.state and length == trail.cover.length == trail.state.length):
            return False
        trail.start = trail.next = length
        self._follow(self.mapping, trail, trail.state.session if names_itself else None)
        return True

    def _traced_for_reader(self, mapping: Mapping, records: Iterator[Record]) -> Iterator[Record]:
        """A reader makes its own keys. The trail only tells it under which path it first read the log."""
        sample = list(islice(records, SAMPLED_RECORDS))
        if mapping.unordered or not sample:
            return chain(sample, records)
        id = stable_id(unrotated(self.source), digest(self.store.keys.first, sample[0]))
        found = Trail.load(self.store, id)
        if not (found and found.opens_with(sample)):  # A log that is cut at a blank line may open as it did before.
            found = Trail.holding(self.store, sample, self.source, None) or found
        if found and found.state:
            self._known_as = found.state.source
        trail = self.trail = found or Trail.begin(self.store, id, "", None, named=False)
        placed = ((record, trail.place(record, by_position=True)[0]) for record in chain(sample, records))
        # A log that has lost its start keeps its lines' numbers, from which a reader may make keys.
        return (replace(record, line=at + 1) if type(record.value) is str else record for record, at in placed)

    def _begin(self, mapping: Mapping, last: bool) -> Mapper | None:
        readable = [record for record in self._held if record.fault is None]
        if not (readable or (last and self._held)):
            return None
        # Bookkeeping at the top of a file belongs to the first session that the file names.
        shared = [
            record for record in readable if not (isinstance(record.value, Finished) or _is_standalone(mapping, record))
        ]
        scout = Mapper(mapping, self._known_as)
        named = (session for at, record in enumerate(shared) for session, _ in scout.map(record, at, "") if session)
        session = given = None
        if shared and len(shared) * 2 >= len(readable):
            session = given = next(named, None)
            if not (session or last or (len(shared) > 1 and recognise(shared, [mapping], self.source))):
                return None
            session = session or self._named_after([text_of(plain(record.value)) for record in shared[:2]])
        opening = stable_id(text_of(plain(readable[0].value if readable else None)))
        if self._rereadable and not mapping.reader:
            first_run, session = session, self._run_of(session, opening) if session and not given else session
            id = stable_id(session or self._made_up_id(), opening)
            trail = Trail.load(self.store, id)
            if not trail and session == first_run and (trail := self._earlier_trail(mapping, session, given)):
                return self._follow(mapping, trail, session)
            # A session that is named after its file is not named by its records.
            is_named = bool(given) and not str(given).startswith(self._made_up_id())
            self.trail = trail or Trail.begin(self.store, id, opening, session, is_named)
            self._known_as = trail.state.source if trail and trail.state else self.source
        self._progress = _Progress(mapping.name, opening, session)
        return Mapper(mapping, self._known_as if mapping.reader else self.source, self._progress.memory, self._known_as)

    def _run_of(self, session: str, opening: str) -> str:
        """Runs of one task open alike. If the last was rotated away, one that differs from it is no rewrite of it."""
        runs: dict[str, Trail] = {}
        name = session
        while trail := Trail.load(self.store, stable_id(name, opening)):
            runs[name] = trail
            name = f"{session}~{len(runs) + 1}"
        if same := [run for run, trail in runs.items() if trail.opens_with(self._held)]:
            return same[-1]
        last = next(reversed(runs), None)
        return name if last is None or runs[last].ends_before(self.source) else last

    def _earlier_trail(self, mapping: Mapping, session: str | None, given: str | None) -> Trail | None:
        """For a log that has been moved, or has lost its start."""
        if session and not given and self.store.head(session):  # Format 1 left no trails.
            return None
        trail = Trail.holding(self.store, self._held, self.source, given)
        if trail or given or not session:
            return trail
        scout = Mapper(mapping, self._known_as)
        readable = (record for record in self._held if record.fault is None)
        opening = [draft for at, record in enumerate(readable) for _, draft in scout.map(record, at, "")]
        return Trail.rotated(self.store, self.source, opening)

    def _follow(self, mapping: Mapping, trail: Trail, session: str | None) -> Mapper:
        """Read on as a part of this trail. `session` is the one that the file names where it lies now."""
        state, cover = trail.state, trail.cover
        self._known_as = state.source if state else self.source
        names_itself = cover.named and session is not None and pseudonym(session) == cover.session
        if cover.session and not names_itself:
            head = None if state else head_of(self.store, cover.session)
            session = state.session if state else head.session if head else session
        memory = Memory()
        if trail.start:
            memory = replace(state.memory if state else memory, counters=dict(cover.counters))
        # Without its start, or the path of its ids, a record that was read before would not give the same events.
        self.names_itself = names_itself
        self.trail, self.provisional, self._skips_known = trail, False, bool(trail.start) or not state
        self._progress = _Progress(mapping.name, cover.opening, session, memory=memory)
        self.mapper = Mapper(mapping, self.source if names_itself else self._known_as, memory, self._known_as)
        return self.mapper

    def _named_after(self, opening: list[str]) -> str:
        """A log that was first read with one record keeps that name as it grows. The next to open so does not."""
        early, full = self._made_up_id(opening[0]), self._made_up_id(*opening)
        self.provisional = early == full
        if self.provisional or not (self._rereadable and self.store.head(early)):
            return full
        claim = f"grew/{stable_id(early)}"
        if self.store.bookmark(claim) is None:
            self.store.set_bookmark(claim, stable_id(full))
        return early if self.store.bookmark(claim) == stable_id(full) else full

    def _store(self, mapper: Mapper, records: Iterable[Record], position: Json) -> None:
        batch: list[_Piece] = []
        events = size = 0
        for record in records:
            pieces = self._placed(mapper, record)
            batch += pieces
            events += sum(len(piece.drafts) for piece in pieces)
            size += record.size
            if events >= _BATCH_EVENTS or size >= _BATCH_SIZE:
                self._commit(batch, size)
                batch, events, size = [], 0, 0
        self._commit(batch, size, position, last=True)
        if self._skips_known and (head := self._progress.session and head_of(self.store, self._progress.session)):
            self.imported.sessions.setdefault(head.session, 0)
        if removals := list(self._removals()):
            self._commit(removals, 0)
        if mapper.odd_time is not None and not self._warned_of_time:
            self._warned_of_time = True
            example = excerpt(plain(mapper.odd_time), 40)
            self.imported.warn(f"{self.source}: times such as {example!r} are not ISO 8601 and were left out")

    def _placed(self, mapper: Mapper, record: Record) -> list[_Piece]:
        mapping, trail = mapper.mapping, self.trail
        settled = Settled.EVERYTHING if mapping.settled else Settled.OUTCOMES if mapping.reader else Settled.RESULTS
        if trail is None or mapping.reader or record.unfinished:
            index = self._progress.index
            self._progress.index += not record.unfinished
            return list(self._pieces(mapper, record, index, settled))
        is_line = record.line is not None and not _is_standalone(mapping, record)
        index, seen = trail.place(record, by_position=not is_line)
        if seen is Seen.BEFORE and self._skips_known:
            self.imported.known_records += 1
            if record.fault is None and index >= (trail.state.length if trail.state and trail.start else 0):
                deque(mapper.map(record, index, ""), 0)  # For what the mapping remembers.
            return []
        if seen is Seen.BEFORE:
            settled = Settled.NOTHING
        elif seen is not Seen.APPENDED and is_line and trail.cover.named:
            settled = Settled.EVERYTHING
        return list(self._pieces(mapper, record, index, settled))

    def _removals(self) -> Iterator[_Piece]:
        """A note on each result that the log held when it was last read, and holds no more."""
        trail, session = self.trail, self._progress.session
        if not (
            trail and session and self.mapping and not self.mapping.reader and (missing := trail.missing(self.source))
        ):
            return
        files = (self.source, trail.state.source if trail.state else self.source)
        for event in (sealed.event() for sealed in self.store.sealed(session) if sealed.kind == "tool_result"):
            is_gone = event.position in missing and event.id not in self._returned
            if is_gone and event.origin.line and event.origin.file in files:
                note = Note(REWRITTEN, {"event": event.id, "settled": trail.cover.named})
                yield _Piece(session, [Draft(note, event.origin, f"{event.id}/removed")])

    def _pieces(self, mapper: Mapper, record: Record, index: int, settled: Settled) -> Iterator[_Piece]:
        progress = self._progress
        key = f"{progress.opening}/{index}"
        if isinstance(record.value, Finished):
            id, finished = record.value
            # An export of ours passes on its own revisions, under a route such as `otel:claude-code`.
            origin = finished and finished.origin
            is_span = origin and origin.trace and origin.route == mapper.mapping.name and not origin.quoted
            yield _Piece(id, [finished] if finished else [], None, Settled.RESULTS if is_span else Settled.NOTHING)
        elif record.fault is None and _is_standalone(mapper.mapping, record):
            mapped = list(mapper.map(record, index, "record"))
            if mapped:
                yield _Piece(mapped[0][0] or self._made_up_id(index), [draft for _, draft in mapped], index)
        elif record.fault is None and progress.session:
            for session, draft in mapper.map(record, index, key):
                progress.session = session or progress.session
                yield _Piece(progress.session, [_linked(draft, progress.session)], None, settled)
        else:
            fault = "half-written" if record.unfinished else record.fault or "not a conversation"
            where = f"line {record.line}" if record.line else f"record {index}"
            self.imported.skipped_lines += 1
            self.imported.warn(f"{self.source}, {where}: {fault}; skipped")
            if progress.session and not record.unfinished:
                origin = Origin(mapper.mapping.name, self.source, index, record.line)
                yield _Piece(progress.session, [Draft(Gap(1, f"a line is {fault}"), origin, f"{key}/gap")])

    def _commit(self, batch: list[_Piece], size: int, position: Json = None, *, last: bool = False) -> None:
        runs = [list(pieces) for _, pieces in groupby(batch, lambda piece: (piece.session, piece.record))]
        drafts = [[self._located(draft) for piece in run for draft in piece.drafts] for run in runs]
        prepared = {
            number: self._writer(run[0].session).prepare(drafts[number])
            for number, run in enumerate(runs)
            if run[0].record is None
        }
        with self.store.transaction():
            for number, run in enumerate(runs):
                if run[0].record is None:
                    settled = [piece.settled for piece in run for _ in piece.drafts]
                    self._append(self._writer(run[0].session), prepared[number], settled)
                else:
                    self._append_standalone(run[0].session, run[0].record, drafts[number])
            if self.trail:
                self._leave_trail(self.trail, last)
            if self._bookmark and position is not None:
                writer = self._writers.get(self._progress.session or "")
                redactor = writer.redactor if writer else Redactor(self.store.keys.first)
                memory = redactor.encode(plain(self._progress.memory))
                saved = (position, replace(self._progress, memory=msgspec.Raw(memory)))
                self.store.set_bookmark(self._bookmark, msgspec.json.encode(saved).decode())
        self.position = self.position if position is None else position
        self._advance(size)

    def _leave_trail(self, trail: Trail, last: bool) -> None:
        trail.save(self.source, self._progress.memory)
        is_behind = trail.state is None or trail.state.length != trail.length
        # What the mapping remembers, and the path, may hold what was erased. Records that were skipped cannot tell.
        is_clean = not self._met_erasure and (trail.has_grown or not self._skips_known)
        if last and trail.is_at_end and is_behind and is_clean:
            writer = self._writers.get(self._progress.session or "")
            redactor = writer.redactor if writer else Redactor(self.store.keys.first)
            memory = self._progress.memory
            names = msgspec.json.decode(redactor.encode(plain(memory.names)))
            trail.keep(State(self._known_as, self._progress.session, trail.length, replace(memory, names=names)))

    def _writer(self, session: str) -> Writer:
        if session not in self._writers:
            self._writers[session] = Writer(self.store, session)
        return self._writers[session]

    def _located(self, draft: Draft) -> Draft:
        is_here = draft.origin.file in (self.source, None)
        return draft if is_here else replace(draft, origin=replace(draft.origin, file=self.source))

    def _append_standalone(self, session: str, record: int, drafts: list[Draft]) -> None:
        """Another conversation under an id that is taken becomes another session, and hides nothing of the first."""
        for attempt in count():
            id = f"{session}~{stable_id(self._known_as, record, attempt)[:6]}" if attempt else session
            with suppress(Conflict):
                self._append(Writer(self.store, id), [_linked(draft, id) for draft in drafts], revise=False)
                return

    def _append(
        self, writer: Writer, given: Sequence[Draft] | Prepared, settled: Sequence[Settled] = (), *, revise: bool = True
    ) -> None:
        before, left_out = writer.added, writer.left_out
        ids = writer.append(given, revise=revise, settled=settled)
        if self.trail and self.trail.is_known:
            self._returned.update(ids)
        self._met_erasure |= writer.met_erasure
        self.imported.left_out += writer.left_out - left_out
        drafts = given.drafts if isinstance(given, Prepared) else given
        self.imported.unknown_records += sum(type(draft.payload) is Unknown for draft in drafts)
        self.imported.events += writer.added - before
        self.imported.sessions[writer.session] = self.imported.sessions.get(writer.session, 0) + writer.added - before

    def _made_up_id(self, *parts: object) -> str:
        return made_up_id(self._known_as, *parts)


def _linked(draft: Draft, session: str) -> Draft:
    return replace(draft, parent=stable_id(session, draft.parent)) if draft.parent else draft


def _is_standalone(mapping: Mapping, record: Record) -> bool:
    return mapping.standalone is not None and is_true(mapping.standalone.of({"record": record.value}))
