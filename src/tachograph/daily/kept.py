"""A stored session with what the index holds of it, so that nothing is worked out twice."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from tachograph.analysis.index import indexing
from tachograph.analysis.index.billing import DEMO, Billed
from tachograph.analysis.logbook.rows import Logbook
from tachograph.evidence.verify import Verification
from tachograph.model.diagnosis import Diagnosis
from tachograph.model.errors import TachographError
from tachograph.model.session import Session
from tachograph.store import reading
from tachograph.store.protocol import Store

if TYPE_CHECKING:
    from tachograph.analysis.case import Case


class Kept(Struct, frozen=True):
    diagnosis: Diagnosis
    bill: list[Billed]
    logbook: Logbook

    def case(self, session: Session) -> "Case":
        from tachograph.analysis.case import Case  # Slow to import, and a review goes without.

        case = Case(session)
        if DEMO not in session.identity.tags:  # The list of prices is slower still. The demo's bill is left blank.
            case.charges = [line.charge for line in self.bill if line.charge]
        return case


class Loaded(NamedTuple):
    session: Session
    seal: Verification
    kept: Kept | None
    """Only if the seal is intact, and it is of the very events that were loaded."""


def load_with_kept(store: Store, id: str) -> Loaded:
    head = store.head(id)
    session, seal = reading.load_verified(store, id)
    kept = None
    if head and seal.intact and head == store.head(id):
        with suppress(TachographError):  # A damaged index is no reason not to show a session.
            kept = indexing.stored(store, head, Kept)
    return Loaded(session, seal, kept if kept and kept.diagnosis.counts.events == len(session.events) else None)
