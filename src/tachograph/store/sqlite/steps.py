"""A long session that is read a stretch at a time, and read on when it has grown.

Only its order is held. Every event is checked against the seal as it is read.
"""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from tachograph.evidence.chain import GENESIS, Head, Sealed, commit_to, mark
from tachograph.evidence.verify import check_session
from tachograph.model.bare import as_a_clock, bare, stands_alone
from tachograph.model.event import Event, Origin
from tachograph.model.payloads import Erasure, Payload
from tachograph.model.session import Session
from tachograph.store.sqlite.store import SQLiteStore

_REVISED_WITHIN = 200
"""So many events more are read before a stretch, for the first versions of those that it holds revised."""


class NotPiecemeal(Exception):
    """The session has to be loaded whole: its seal does not hold, or its events depend on one another."""


class Order(Struct, frozen=True):
    sequences: list[int]
    """That of each step."""
    length: int
    """How many events were sealed."""
    redacted: dict[int, str]
    """What each event commits to that lost a secret after it was sealed."""
    pacers: list[int]
    """The sequence of each source's latest time. No later event of that source is put before it."""


class StoredSteps:
    def __init__(self, store: SQLiteStore, head: Head, refuses: Callable[[Payload], bool]) -> None:
        """It has no steps until it has read them. `refuses` says what the reader can only take in a whole session."""
        if head.margin or head.attestation or head.doubted or not head.holds(store.keys):
            raise NotPiecemeal
        self.id, self.name, self.order = head.session, head.name, Order([], 0, {}, [])
        self._store, self._head, self._refuses = store, head, refuses

    @property
    def length(self) -> int:
        return len(self.order.sequences)

    def at(self, steps: Iterable[int]) -> list[Event[Payload]]:
        return [row.event() for row in self._rows_at([self.order.sequences[step - 1] for step in steps])]

    def _rows_at(self, sequences: list[int]) -> list[Sealed]:
        wanted = sorted({*sequences, *(sequence - 1 for sequence in sequences)})
        rows = {row.sequence: row for row in self._store.sealed_at((self.id, sequence) for sequence in wanted)}
        return [self._vouched(rows.get(sequence), rows.get(sequence - 1)) for sequence in sequences]

    def read_all(self) -> None:
        events: list[Event[Payload]] = []

        def noted(row: Sealed) -> Sealed:
            events.append(self._bare(row))
            return row

        if not check_session(self.id, self._head, map(noted, self._rows(0)), self._store.keys).intact:
            raise NotPiecemeal
        notes = (event.payload for event in events if isinstance(event.payload, Erasure))
        redacted = {sequence: commitment for note in notes for sequence, commitment in note.commitments}
        shown = [event.sequence for event in Session(self.id, events).events]
        self.order = Order(shown, len(events), redacted, _pacers(events))

    def read_on(self, earlier: Order, settled: int, seen: int) -> bool:
        """Go on from an earlier reading, unless what has come since changes any step up to `seen`.

        The steps after `settled` are put in order again, which shows whether something new falls among them.
        """
        self.order, known = earlier, earlier.sequences[settled:]
        start = max(min(known) - _REVISED_WITHIN, 0)
        pacers = self._rows_at([sequence for sequence in earlier.pacers if sequence < start])
        events = [*(as_a_clock(self._bare(row)) for row in pacers), *map(self._bare, self._chain_from(start))]
        at_hand = {None, *(event.id for event in events)}
        new = (event for event in events if event.sequence >= earlier.length)
        if any(event.supersedes not in at_hand or isinstance(event.payload, Erasure) for event in new):
            return False
        held = set(known)
        shown = (event.sequence for event in Session(self.id, events).events)
        rest = [sequence for sequence in shown if sequence in held or sequence >= earlier.length]
        still = held.intersection(rest)
        keeps_its_order = [each for each in rest if each in still] == [each for each in known if each in still]
        self.order = Order(earlier.sequences[:settled] + rest, self._head.length, earlier.redacted, _pacers(events))
        return keeps_its_order and self.order.sequences[settled:seen] == known[: seen - settled]

    def _bare(self, row: Sealed) -> Event[Payload]:
        event = row.event()
        is_late_redaction = isinstance(event.payload, Erasure) and event.payload.secrets
        if not stands_alone(event) or (self._refuses(event.payload) and not is_late_redaction):
            raise NotPiecemeal
        return bare(event)

    def _rows(self, start: int) -> Iterator[Sealed]:
        """A writer may have added more since the head was read."""
        return (row for row in self._store.sealed(self.id, start) if row.sequence < self._head.length)

    def _chain_from(self, start: int) -> Iterator[Sealed]:
        rows = self._rows(max(start - 1, 0))
        before = next(rows, None) if start else None
        for row in rows:
            yield self._vouched(row, before)
            before = row
        if before is None or before.hash != self._head.hash:
            raise NotPiecemeal

    def _vouched(self, row: Sealed | None, before: Sealed | None) -> Sealed:
        if row is None or row.link(before.hash if before else GENESIS) != row.hash:
            raise NotPiecemeal
        is_marked = any(mark(key, row.hash) == row.mark for key in self._store.keys)
        if not is_marked or commit_to(row.salt, row.content) != self.order.redacted.get(row.sequence, row.commitment):
            raise NotPiecemeal
        return row


def _pacers(events: Iterable[Event[Payload]]) -> list[int]:
    latest: dict[Origin, Event[Payload]] = {}
    for event in events:
        if event.time is not None and event.time >= (latest.setdefault(event.origin, event).time or 0):
            latest[event.origin] = event
    return sorted(event.sequence for event in latest.values())
