"""One source's records on their way into the store: the one path for files, databases and streams."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count, groupby, islice

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.evidence.redaction import Redactor
from tachograph.ingest.containers import Record
from tachograph.ingest.engine import Mapper, Memory, made_up_id
from tachograph.ingest.files import SAMPLED_RECORDS, UnknownFormat, recognise
from tachograph.ingest.functions import is_true
from tachograph.ingest.mapping import Mapping, find_mapping, mappings
from tachograph.ingest.readers import Finished
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import Gap, Unknown
from tachograph.model.values import Json, excerpt, plain, text_of
from tachograph.store.protocol import Store
from tachograph.store.writer import Conflict, Writer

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
    other_files: int = 0
    """Files in a folder that are no logs."""
    warnings: list[str] = field(default_factory=list)

    def add(self, other: "Imported") -> None:
        self.files += other.files
        self.events += other.events
        self.skipped_lines += other.skipped_lines
        self.unknown_records += other.unknown_records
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
        is pushed from its start again, to a new feed, for as long as its name is `provisional`.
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
        waiting = self.mapping.reshape(coming, self.source)
        if self.mapper is None:
            self._held += islice(waiting, SAMPLED_RECORDS - len(self._held))
            self.mapper = self._begin(self.mapping, last or len(self._held) >= SAMPLED_RECORDS)
            if self.mapper is None:
                return
            waiting, self._held = chain(self._held, waiting), []
        self._store(self.mapper, waiting, position)

    def _begin(self, mapping: Mapping, last: bool) -> Mapper | None:
        readable = [record for record in self._held if record.fault is None]
        if not (readable or (last and self._held)):
            return None
        # Bookkeeping at the top of a file belongs to the first session that the file names.
        shared = [
            record for record in readable if not (isinstance(record.value, Finished) or _is_standalone(mapping, record))
        ]
        scout = Mapper(mapping, self.source)
        named = (session for at, record in enumerate(shared) for session, _ in scout.map(record, at, "") if session)
        session = None
        if shared and len(shared) * 2 >= len(readable):
            session = next(named, None)
            if not (session or last or (len(shared) > 1 and recognise(shared, [mapping], self.source))):
                return None
            session = session or self._named_after([text_of(plain(record.value)) for record in shared[:2]])
        opening = stable_id(text_of(plain(readable[0].value if readable else None)))
        self._progress = _Progress(mapping.name, opening, session)
        return Mapper(mapping, self.source, self._progress.memory)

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
            pieces = list(self._pieces(mapper, record, self._progress.index))
            self._progress.index += not record.unfinished
            batch += pieces
            events += sum(len(piece.drafts) for piece in pieces)
            size += record.size
            if events >= _BATCH_EVENTS or size >= _BATCH_SIZE:
                self._commit(batch, size)
                batch, events, size = [], 0, 0
        self._commit(batch, size, position)
        if mapper.odd_time is not None and not self._warned_of_time:
            self._warned_of_time = True
            example = excerpt(plain(mapper.odd_time), 40)
            self.imported.warn(f"{self.source}: times such as {example!r} are not ISO 8601 and were left out")

    def _pieces(self, mapper: Mapper, record: Record, index: int) -> Iterator[_Piece]:
        progress = self._progress
        key = f"{progress.opening}/{index}"
        if isinstance(record.value, Finished):
            yield _Piece(record.value.session, [record.value.draft])
        elif record.fault is None and _is_standalone(mapper.mapping, record):
            mapped = list(mapper.map(record, index, "record"))
            if mapped:
                yield _Piece(mapped[0][0] or self._made_up_id(index), [draft for _, draft in mapped], index)
        elif record.fault is None and progress.session:
            for session, draft in mapper.map(record, index, key):
                progress.session = session or progress.session
                yield _Piece(progress.session, [_linked(draft, progress.session)])
        else:
            fault = "half-written" if record.unfinished else record.fault or "not a conversation"
            where = f"line {record.line}" if record.line else f"record {index}"
            self.imported.skipped_lines += 1
            self.imported.warn(f"{self.source}, {where}: {fault}; skipped")
            if progress.session and not record.unfinished:
                origin = Origin(mapper.mapping.name, self.source, index, record.line)
                yield _Piece(progress.session, [Draft(Gap(1, f"a line is {fault}"), origin, f"{key}/gap")])

    def _commit(self, batch: list[_Piece], size: int, position: Json = None) -> None:
        with self.store.transaction():
            for (session, record), pieces in groupby(batch, lambda piece: (piece.session, piece.record)):
                drafts = [draft for piece in pieces for draft in piece.drafts]
                if record is None:
                    if session not in self._writers:
                        self._writers[session] = Writer(self.store, session)
                    self._append(self._writers[session], drafts, revise=True)
                else:
                    self._append_standalone(session, record, drafts)
            if self._bookmark and position is not None:
                writer = self._writers.get(self._progress.session or "")
                redactor = writer.redactor if writer else Redactor(self.store.keys.first)
                memory = redactor.encode(plain(self._progress.memory))
                saved = (position, replace(self._progress, memory=msgspec.Raw(memory)))
                self.store.set_bookmark(self._bookmark, msgspec.json.encode(saved).decode())
        self.position = self.position if position is None else position
        self._advance(size)

    def _append_standalone(self, session: str, record: int, drafts: list[Draft]) -> None:
        """Another conversation under an id that is taken becomes another session, and hides nothing of the first."""
        for attempt in count():
            id = f"{session}~{stable_id(self.source, record, attempt)[:6]}" if attempt else session
            with suppress(Conflict):
                self._append(Writer(self.store, id), [_linked(draft, id) for draft in drafts], revise=False)
                return

    def _append(self, writer: Writer, drafts: Sequence[Draft], *, revise: bool) -> None:
        before = writer.added
        writer.append(drafts, revise=revise)
        self.imported.unknown_records += sum(type(draft.payload) is Unknown for draft in drafts)
        self.imported.events += writer.added - before
        self.imported.sessions[writer.session] = self.imported.sessions.get(writer.session, 0) + writer.added - before

    def _made_up_id(self, *parts: object) -> str:
        return made_up_id(self.source, *parts)


def _linked(draft: Draft, session: str) -> Draft:
    return replace(draft, parent=stable_id(session, draft.parent)) if draft.parent else draft


def _is_standalone(mapping: Mapping, record: Record) -> bool:
    return mapping.standalone is not None and is_true(mapping.standalone.of({"record": record.value}))
