"""Which session a source's records belong to, and where they stand among those that were read before."""

from collections.abc import Iterator
from itertools import chain, islice

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.evidence.chain import pseudonym
from tachograph.ingest.containers import Record
from tachograph.ingest.engine import Mapper, Memory, made_up_id
from tachograph.ingest.files import SAMPLED_RECORDS, recognise, unrotated
from tachograph.ingest.mapping import Mapping
from tachograph.ingest.readers import Finished
from tachograph.ingest.trails import Trail, digest
from tachograph.model.event import stable_id
from tachograph.model.values import plain, text_of
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of


class Progress(Struct):
    format: str
    opening: str
    """A record with no id of its own is known by its index and by how its source opens, which moving keeps."""
    session: str | None = None
    index: int = 0
    memory: Memory = msgspec.field(default_factory=Memory)


class Bearings:
    """Each way of taking them gives the mapper with which to read on."""

    def __init__(self, store: Store, source: str, rereadable: bool) -> None:
        self.store = store
        self.source = source
        self.rereadable = rereadable
        self.known_as = source
        """The path from which ids are made: where the log was first read."""
        self.progress = Progress("", "")
        self.trail: Trail | None = None
        self.provisional = False
        """Its session is named after one record, as there was no second."""
        self.names_itself = True
        """False where its session goes by an earlier path, or by records that the file has lost."""
        self.skips_known = False
        """Whether the records that were read before are passed over."""

    def made_up_id(self, *parts: object) -> str:
        return made_up_id(self.known_as, *parts)

    def resume(self, mapping: Mapping, id: str | None, length: int, names_itself: bool) -> Mapper | None:
        """After the records that were read earlier, if they are still all of the trail."""
        trail = Trail.load(self.store, id)
        if not (trail and trail.state and length == trail.cover.length == trail.state.length):
            return None
        trail.start = trail.next = length
        return self._follow(mapping, trail, trail.state.session if names_itself else None)

    def traced_for_reader(self, mapping: Mapping, records: Iterator[Record]) -> Iterator[Record]:
        """A reader makes its own keys. The trail only tells it under which path it first read the log."""
        sample = list(islice(records, SAMPLED_RECORDS))
        if mapping.unordered or not sample:
            return chain(sample, records)
        id = stable_id(unrotated(self.source), digest(self.store.keys.first, sample[0]))
        found = Trail.load(self.store, id)
        if not (found and found.opens_with(sample)):  # A log that is cut at a blank line may open as it did before.
            found = Trail.holding(self.store, sample, self.source, None) or found
        if found and found.state:
            self.known_as = found.state.source
        trail = self.trail = found or Trail.begin(self.store, id, "", None, named=False)
        placed = ((record, trail.place(record, by_position=True)[0]) for record in chain(sample, records))
        # A log that has lost its start keeps its lines' numbers, from which a reader may make keys.
        return (replace(record, line=at + 1) if type(record.value) is str else record for record, at in placed)

    def begin(self, mapping: Mapping, first: list[Record], last: bool) -> Mapper | None:
        """Given the source's first records. None while they show too little, unless no more are to come."""
        readable = [record for record in first if record.fault is None]
        if not (readable or (last and first)):
            return None
        # Bookkeeping at the top of a file belongs to the first session that the file names.
        shared = [one for one in readable if not (isinstance(one.value, Finished) or mapping.is_standalone(one))]
        scout = Mapper(mapping, self.known_as)
        named = (session for at, record in enumerate(shared) for session, _ in scout.map(record, at, "") if session)
        session = given = None
        if shared and len(shared) * 2 >= len(readable):
            session = given = next(named, None)
            if not (session or last or (len(shared) > 1 and recognise(shared, [mapping], self.source))):
                return None
            session = session or self._named_after([text_of(plain(record.value)) for record in shared[:2]])
        opening = stable_id(text_of(plain(readable[0].value if readable else None)))
        if self.rereadable and not mapping.reader:
            first_run, session = session, self._run_of(session, opening, first) if session and not given else session
            id = stable_id(session or self.made_up_id(), opening)
            trail = Trail.load(self.store, id)
            if not trail and session == first_run and (trail := self._earlier_trail(mapping, first, session, given)):
                return self._follow(mapping, trail, session)
            # A session that is named after its file is not named by its records.
            is_named = bool(given) and not str(given).startswith(self.made_up_id())
            self.trail = trail or Trail.begin(self.store, id, opening, session, is_named)
            self.known_as = trail.state.source if trail and trail.state else self.source
        self.progress = Progress(mapping.name, opening, session)
        return Mapper(mapping, self.known_as if mapping.reader else self.source, self.progress.memory, self.known_as)

    def _run_of(self, session: str, opening: str, first: list[Record]) -> str:
        """Runs of one task open alike. If the last was rotated away, one that differs from it is no rewrite of it."""
        runs: dict[str, Trail] = {}
        name = session
        while trail := Trail.load(self.store, stable_id(name, opening)):
            runs[name] = trail
            name = f"{session}~{len(runs) + 1}"
        if same := [run for run, trail in runs.items() if trail.opens_with(first)]:
            return same[-1]
        last = next(reversed(runs), None)
        return name if last is None or runs[last].ends_before(self.source) else last

    def _earlier_trail(
        self, mapping: Mapping, first: list[Record], session: str | None, given: str | None
    ) -> Trail | None:
        """For a log that has been moved, or has lost its start."""
        if session and not given and self.store.head(session):  # Format 1 left no trails.
            return None
        trail = Trail.holding(self.store, first, self.source, given)
        if trail or given or not session:
            return trail
        scout = Mapper(mapping, self.known_as)
        readable = (record for record in first if record.fault is None)
        opening = [draft for at, record in enumerate(readable) for _, draft in scout.map(record, at, "")]
        return Trail.rotated(self.store, self.source, opening)

    def _follow(self, mapping: Mapping, trail: Trail, session: str | None) -> Mapper:
        """Read on as a part of this trail. `session` is the one that the file names where it lies now."""
        state, cover = trail.state, trail.cover
        self.known_as = state.source if state else self.source
        names_itself = cover.named and session is not None and pseudonym(session) == cover.session
        if cover.session and not names_itself:
            head = None if state else head_of(self.store, cover.session)
            session = state.session if state else head.session if head else session
        memory = Memory()
        if trail.start:
            memory = replace(state.memory if state else memory, counters=dict(cover.counters))
        # Without its start, or the path of its ids, a record that was read before would not give the same events.
        self.names_itself = names_itself
        self.trail, self.provisional, self.skips_known = trail, False, bool(trail.start) or not state
        self.progress = Progress(mapping.name, cover.opening, session, memory=memory)
        return Mapper(mapping, self.source if names_itself else self.known_as, memory, self.known_as)

    def _named_after(self, opening: list[str]) -> str:
        """A log that was first read with one record keeps that name as it grows. The next to open so does not."""
        early, full = self.made_up_id(opening[0]), self.made_up_id(*opening)
        self.provisional = early == full
        if self.provisional or not (self.rereadable and self.store.head(early)):
            return full
        claim = f"grew/{stable_id(early)}"
        if self.store.bookmark(claim) is None:
            self.store.set_bookmark(claim, stable_id(full))
        return early if self.store.bookmark(claim) == stable_id(full) else full
