"""Writes what a source's records became, a batch to a transaction."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count, groupby
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from tachograph.evidence.redaction import Redactor
from tachograph.ingest.bearings import Bearings
from tachograph.ingest.imported import Imported
from tachograph.model.event import Draft, stable_id
from tachograph.model.payloads import Unknown
from tachograph.store.revisions import Settled
from tachograph.store.writer import Conflict, Prepared, Writer

if TYPE_CHECKING:
    from tachograph.analysis.index.outlines import Outliner


class Piece(Struct, frozen=True, gc=False):
    """Consecutive events of one session from one record."""

    session: str
    drafts: list[Draft]
    record: int | None = None
    """The record's index, if it is a whole session."""
    settled: Settled = Settled.NOTHING


class Batches:
    def __init__(self, bearings: Bearings, writers: dict[str, Writer], outliner: "Outliner | None") -> None:
        self.met_erasure = False
        self.returned: set[str] = set()
        """Of a log that was read before, the ids of the events that it still gives."""
        self._bearings = bearings
        self._store = bearings.store
        self._writers = writers
        self._outliner = outliner

    def commit(self, batch: list[Piece], imported: Imported, also: Callable[[], None]) -> None:
        """What is `also` done is committed with it. Redaction comes first, while other writers have their turn."""
        runs = [list(pieces) for _, pieces in groupby(batch, lambda piece: (piece.session, piece.record))]
        drafts = [[self._located(draft) for piece in run for draft in piece.drafts] for run in runs]
        prepared = {
            number: self._writer(run[0].session).prepare(drafts[number])
            for number, run in enumerate(runs)
            if run[0].record is None
        }
        with self._store.transaction():
            for number, run in enumerate(runs):
                if run[0].record is None:
                    settled = [piece.settled for piece in run for _ in piece.drafts]
                    self._append(self._writer(run[0].session), prepared[number], imported, settled)
                else:
                    self._append_standalone(run[0].session, run[0].record, drafts[number], imported)
            also()
        if self._outliner:
            self._outliner.add((one.sealed, one.events()) for one in prepared.values() if one.sealed)

    def redactor(self, session: str | None) -> Redactor:
        writer = self._writers.get(session or "")
        return writer.redactor if writer else Redactor(self._store.keys.first)

    def _writer(self, session: str) -> Writer:
        if session not in self._writers:
            self._writers[session] = Writer(self._store, session)
        return self._writers[session]

    def _located(self, draft: Draft) -> Draft:
        source = self._bearings.source
        is_here = draft.origin.file in (source, None)
        return draft if is_here else replace(draft, origin=replace(draft.origin, file=source))

    def _append_standalone(self, session: str, record: int, drafts: list[Draft], imported: Imported) -> None:
        """Another conversation under an id that is taken becomes another session, and hides nothing of the first."""
        for attempt in count():
            id = f"{session}~{stable_id(self._bearings.known_as, record, attempt)[:6]}" if attempt else session
            with suppress(Conflict):
                self._append(Writer(self._store, id), [linked(one, id) for one in drafts], imported, revise=False)
                return

    def _append(
        self,
        writer: Writer,
        given: Sequence[Draft] | Prepared,
        imported: Imported,
        settled: Sequence[Settled] = (),
        *,
        revise: bool = True,
    ) -> None:
        added, left_out = writer.added, writer.left_out
        ids = writer.append(given, revise=revise, settled=settled)
        if (trail := self._bearings.trail) and trail.is_known:
            self.returned.update(ids)
        self.met_erasure |= writer.met_erasure
        drafts = given.drafts if isinstance(given, Prepared) else given
        imported.left_out += writer.left_out - left_out
        imported.unknown_records += sum(type(draft.payload) is Unknown for draft in drafts)
        imported.events += writer.added - added
        imported.sessions[writer.session] = imported.sessions.get(writer.session, 0) + writer.added - added


def linked(draft: Draft, session: str) -> Draft:
    """A mapping names a parent by its key, as its id depends on the session."""
    return replace(draft, parent=stable_id(session, draft.parent)) if draft.parent else draft
