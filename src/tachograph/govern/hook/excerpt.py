"""What the stop hook reads of a long transcript: its end, and the earlier records on which the latest facts rest.

Each stop reads on from where the last one left off, so every record is seen once and the work stays bounded.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from tachograph.claims import record as claims
from tachograph.effects.standing import standing_effects
from tachograph.ingest.containers import Record, records_after
from tachograph.model.payloads import Reply, UserMessage
from tachograph.model.session import Session

RECENT_BYTES = 2**20
_MOST_UNREAD = 6 * 2**20
_MOST_KEPT = 2**19
_LAST_SAID = 6


class Place(Struct, omit_defaults=True):
    """In bytes of one transcript."""

    file: str = ""
    kept: list[int] = []
    """Where each record starts that still matters."""
    rest: int = 0
    """From here on, all is read."""


class Excerpt:
    def __init__(self, transcript: Path, place: Place) -> None:
        self._file, self._size = str(transcript), transcript.stat().st_size
        if place.file != self._file or place.rest > self._size:
            place = Place()
        if self._size - place.rest > _MOST_UNREAD:  # What is skipped may put right what was kept.
            place = Place(rest=_line_after(transcript, self._size - RECENT_BYTES))
        self.records: list[Record] = []
        self._starts: list[int] = []
        # The very first record may tell how to read the others.
        for start in sorted({0, *place.kept} if place.rest else ()):
            for record in islice(records_after(transcript, int(start > 0), start), 1):
                self.records.append(record)
                self._starts.append(start)
        start = place.rest
        for record in records_after(transcript, int(start > 0), start):
            self.records.append(record)
            self._starts.append(start)
            start = record.end or start
        self._rest = max([place.rest, *(each for each in self._starts if each <= self._size - RECENT_BYTES)])

    def next_place(self, view: Session) -> Place:
        """`view` is what was made of the records."""
        kept, room = set[int](), _MOST_KEPT
        for events in _latest_facts(view):
            positions = {view.event(id).origin.position for id in events if id in view}
            earlier = [at for at in positions if at is not None and self._starts[at] < self._rest]
            room -= sum(self.records[at].size for at in earlier if self._starts[at] not in kept)
            if room < 0:  # A fact is never kept without the later ones.
                break
            kept.update(self._starts[at] for at in earlier)
        return Place(self._file, sorted(kept), self._rest)


def _latest_facts(view: Session) -> Iterator[tuple[str, ...]]:
    """The events of each, from the latest back, with the last things that were said."""
    facts = [each.events for each in standing_effects(claims.Record.of(view).effects.all, recent=0)]
    said = [(each.id,) for kind in (UserMessage, Reply) for each in view.of(kind)[-_LAST_SAID:]]
    order = {event.id: at for at, event in enumerate(view.events)}
    yield from sorted([*facts, *said], key=lambda events: -max(order.get(id, 0) for id in events))


def _line_after(transcript: Path, offset: int) -> int:
    with transcript.open("rb") as file:
        file.seek(offset)
        file.readline()
        return file.tell()
