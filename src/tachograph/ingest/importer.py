"""Imports logs into a store. Ids come from the source, so importing again adds only what is new."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, groupby
from pathlib import Path

from tachograph.ingest.containers import Record, Unreadable
from tachograph.ingest.engine import Mapper
from tachograph.ingest.expressions import is_true
from tachograph.ingest.files import Log, UnknownFormat, files_in, open_log
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import Gap
from tachograph.model.values import Json, excerpt, plain, text_of
from tachograph.store.protocol import Store
from tachograph.store.writer import Conflict, Writer

# A transaction keeps live recorders waiting, so each takes only this much.
_BATCH_EVENTS = 500
_BATCH_SIZE = 8 * 2**20


@dataclass
class Imported:
    files: int = 0
    events: int = 0
    """Those that were not stored before."""
    sessions: dict[str, None] = field(default_factory=dict)
    """The ids, in the order in which they came."""
    skipped_lines: int = 0
    other_files: int = 0
    """Files in a folder that are no logs."""
    warnings: list[str] = field(default_factory=list)


def import_paths(store: Store, paths: Iterable[Path], advance: Callable[[int], None] = lambda _: None) -> Imported:
    """`advance` is told of the bytes read. A named file must be a log; a folder must hold at least one."""
    paths = list(paths)
    files = list(files_in(paths))
    for path, named in files:
        if named:
            open_log(path)  # Refuse before anything is stored.
    imported = Imported()
    seen: set[Path] = set()

    def read(path: Path) -> None:
        if path.resolve() not in seen:
            seen.add(path.resolve())
            log = open_log(path)
            _Import(store, log, imported).run(advance)
            for companion in log.companions():
                read_if_log(companion)

    def read_if_log(path: Path) -> None:
        try:
            read(path)
        except UnknownFormat:
            imported.other_files += 1
        except (Unreadable, OSError) as error:
            imported.warnings.append(f"{error}; the file was skipped")

    for path, named in files:
        (read if named else read_if_log)(path)
    if not imported.files:
        raise UnknownFormat(f"no log was found in {', '.join(map(str, paths))}")
    return imported


@dataclass(frozen=True)
class _Piece:
    """Consecutive events of one session from one record."""

    session: str
    drafts: list[Draft]
    record: int | None = None
    """The record's index, if it is a whole session."""


class _Import:
    """One log on its way into the store."""

    def __init__(self, store: Store, log: Log, imported: Imported) -> None:
        self.store = store
        self.log = log
        self.imported = imported
        self.file: str = plain(str(log.path))
        self.mapper = Mapper(log.mapping, self.file)
        self.writers: dict[str, Writer] = {}
        # A record with no id of its own is known by its index and by how its file opens, which moving does not change.
        self.opening = stable_id(text_of(plain(log.opening[0].value)))
        self.session = self._first_session()

    def run(self, advance: Callable[[int], None]) -> None:
        batch: list[_Piece] = []
        events = size = 0
        for index, record in enumerate(self.log.records):
            for piece in self._pieces(record, index):
                batch.append(piece)
                events += len(piece.drafts)
            size += record.size
            if events >= _BATCH_EVENTS or size >= _BATCH_SIZE:
                self._commit(batch)
                advance(size)
                batch, events, size = [], 0, 0
        self._commit(batch)
        advance(size)
        self.imported.files += 1
        if odd := self.mapper.odd_times:
            example = excerpt(plain(odd[0]), 40)
            self.imported.warnings.append(f"{self.file}: times such as {example!r} are not ISO 8601 and were left out")

    def _first_session(self) -> str | None:
        """Bookkeeping at the top of a file belongs to the first session that the file names."""
        scout = Mapper(self.log.mapping, None)
        shared = [record for record in self.log.opening if not self._is_standalone(record.value)]
        named = (session for record in shared for session, _ in scout.map(record, 0, "") if session)
        if not shared or len(shared) * 2 < len(self.log.opening):
            return None
        return next(named, None) or self._made_up_id(*(text_of(plain(record.value)) for record in shared[:2]))

    def _pieces(self, record: Record, index: int) -> Iterator[_Piece]:
        key = f"{self.opening}/{index}"
        if record.fault is None and self._is_standalone(record.value):
            mapped = list(self.mapper.map(record, index, "record"))
            if mapped:
                yield _Piece(mapped[0][0] or self._made_up_id(index), [draft for _, draft in mapped], index)
        elif record.fault is None and self.session:
            for session, draft in self.mapper.map(record, index, key):
                self.session = session or self.session
                yield _Piece(self.session, [draft])
        else:
            fault = "half-written" if record.unfinished else record.fault or "not a conversation"
            where = f"line {record.line}" if record.line else f"record {index}"
            self.imported.skipped_lines += 1
            self.imported.warnings.append(f"{self.file}, {where}: {fault}; skipped")
            if self.session and not record.unfinished:
                origin = Origin(self.log.mapping.name, self.file, index, record.line)
                yield _Piece(self.session, [Draft(Gap(1, f"a line is {fault}"), origin, f"{key}/gap")])

    def _commit(self, batch: list[_Piece]) -> None:
        with self.store.transaction():
            for (session, record), pieces in groupby(batch, lambda piece: (piece.session, piece.record)):
                drafts = [draft for piece in pieces for draft in piece.drafts]
                if record is None:
                    if session not in self.writers:
                        self.writers[session] = Writer(self.store, session)
                    self._append(self.writers[session], drafts, revise=True)
                else:
                    self._append_standalone(session, record, drafts)

    def _append_standalone(self, session: str, record: int, drafts: list[Draft]) -> None:
        """Another conversation under an id that is taken becomes another session, and hides nothing of the first."""
        for attempt in count():
            id = f"{session}~{stable_id(self.file, record, attempt)[:6]}" if attempt else session
            with suppress(Conflict):
                self._append(Writer(self.store, id), drafts, revise=False)
                return

    def _append(self, writer: Writer, drafts: list[Draft], *, revise: bool) -> None:
        before = writer.added
        writer.append(drafts, revise=revise)
        self.imported.events += writer.added - before
        self.imported.sessions[writer.session] = None

    def _is_standalone(self, value: Json) -> bool:
        standalone = self.log.mapping.standalone
        return standalone is not None and is_true(standalone.of({"record": value}))

    def _made_up_id(self, *parts: object) -> str:
        return f"{plain(self.log.path.stem)}-{stable_id(self.file, *parts)[:8]}"
