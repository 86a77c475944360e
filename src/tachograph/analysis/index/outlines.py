"""Makes new events searchable, and new sessions listed, at a cost that grows only with what is new.

An outline is a listing with what needs no diagnosis. It stands until the diagnosis takes its place.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from tachograph.evidence.chain import GENESIS, Head, Sealed
from tachograph.model.diagnosis import Spend
from tachograph.model.errors import TachographError
from tachograph.model.event import Event
from tachograph.model.payloads import ModelResponse, Payload
from tachograph.model.session import Session
from tachograph.store.index import FACETS, Extensible, Growth, Listing, Measure, Reach, spaced_utf8
from tachograph.store.protocol import Damaged, Store
from tachograph.store.texts import words_of_event

WAITING = "Not diagnosed yet."
OUTLINED = ("agent", "model", "format", "project", "user", "tag", "version")
"""The facets that an outline knows."""

_PART_EVENTS = 4000
_PART_SIZE = 8 * 2**20
_HELD_SIZE = 2**20
"""Events take several times the memory of their words, so they are outlined long before those are written."""
_SEGMENT_SIZE = 10 * 2**20
"""So much text is written to the index at once, as each writing lists its words anew."""


def behind(store: Store, heads: Iterable[Head] | None = None) -> list[Head]:
    """Those whose latest events cannot be found yet. A fleet's index has no outlines: its workers do it all."""
    if not isinstance(index := store.index, Extensible):
        return []
    reaches = index.reaches()
    heads = store.heads() if heads is None else heads
    return [head for head in heads if (reach := reaches.get(head.session)) is None or reach.version != head.version]


def catch_up(store: Store, heads: Iterable[Head] | None = None) -> Iterator[int]:
    """For these sessions, or all. It yields the number of events of each part that it adds."""
    index = store.index
    chosen = None if heads is None else list(heads)
    if not isinstance(index, Extensible):
        return
    for _ in range(3):  # An erasure meanwhile takes other sessions' words too, and refuses what was read before it.
        epoch, reaches = index.epoch(), index.reaches()
        batch: list[Growth] = []
        size = 0
        for head in behind(store, chosen):
            with suppress(Damaged):
                for growth in _growths(store, head, reaches.get(head.session)):
                    batch.append(growth)
                    if (size := size + _size(growth)) >= _SEGMENT_SIZE:
                        yield _add(index, batch, epoch)
                        batch, size = [], 0
        if batch:
            yield _add(index, batch, epoch)
        if index.epoch() == epoch:
            return
        chosen = None


class Outliner:
    """Takes events from the writer that has just stored them, which spares reading them back.

    Where anything else has happened to a session or to the index, such as an erasure, it leaves that to `catch_up`.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._held: dict[str, tuple[list[Sealed], list[Event[Payload]]]] = {}
        self._held_size = 0
        self._growths: list[Growth] = []
        self._growths_size = 0
        self._reaches: dict[str, Reach] = {}
        self._epoch = 0

    def add(self, stretches: Iterable[tuple[Sequence[Sealed], Sequence[Event[Payload]]]]) -> None:
        """Each is of one session, and has been committed."""
        for sealed, events in stretches:
            held = self._held.setdefault(sealed[0].session, ([], []))
            held[0].extend(sealed)
            held[1].extend(events)
            self._held_size += sum(len(one.content) for one in sealed)
        if self._held_size >= _HELD_SIZE:
            self.flush(at_least=_SEGMENT_SIZE)

    def flush(self, at_least: int = 0) -> None:
        """Write to the index, if there is so much text."""
        held, self._held, self._held_size = self._held, {}, 0
        with suppress(TachographError):
            if (held or self._growths) and isinstance(index := self._store.index, Extensible):
                if not self._growths:  # Before the heads, which show that nothing has been erased since.
                    self._epoch, self._reaches = index.epoch(), index.reaches()
                for part, events in held.values():
                    self._outline(part, events)
                if self._growths_size >= at_least:
                    growths, self._growths, self._growths_size = self._growths, [], 0
                    index.extend(growths, self._epoch)

    def _outline(self, part: list[Sealed], events: list[Event[Payload]]) -> None:
        first, last = part[0], part[-1]
        _, start, hash = self._reaches.get(first.session, Reach("", 0, GENESIS))
        head = self._store.head(first.session)
        goes_on = first.sequence == start and first.link(hash) == first.hash
        if goes_on and head and (head.length, head.hash) == (start + len(part), last.hash):
            reach = self._reaches[head.session] = Reach(head.version, head.length, head.hash)
            self._growths.append(_growth(self._store, head, start, reach, part, events))
            self._growths_size += _size(self._growths[-1])


def _size(growth: Growth) -> int:
    """Of its texts, with something for each row."""
    return sum(len(text) + 200 for _, _, text in growth.texts)


def _add(index: Extensible, batch: list[Growth], epoch: int) -> int:
    index.extend(batch, epoch)
    return sum(growth.reach.length - growth.start for growth in batch)


def _growths(store: Store, head: Head, reach: Reach | None) -> Iterator[Growth]:
    start, hash = (reach.length, reach.hash) if reach else (0, "")
    if start and [event.hash for event in islice(store.sealed(head.session, start - 1), 1)] != [hash]:
        store.index.forget([head.session])  # It is another record under the same id.
        return
    while True:
        part, is_last = _part(store, head, start)
        if reach and any(event.kind == "erasure" for event in part):
            store.index.forget([head.session])  # The erasure was cut short.
            return
        length, hash = (part[-1].sequence + 1, part[-1].hash) if part else (start, hash)
        events = [sealed.event() for sealed in part]
        yield _growth(store, head, start, Reach(head.version if is_last else "", length, hash), part, events)
        if is_last:
            return
        start = length


def _growth(
    store: Store, head: Head, start: int, reach: Reach, part: list[Sealed], events: list[Event[Payload]]
) -> Growth:
    session = Session(head.session, events, head.name)
    shown, ids = {event.sequence for event in session.events}, {event.id for event in events}
    keys = {one.key for one in part if one.key and one.supersedes and one.supersedes not in ids}
    revised = store.versions(head.session, keys) if keys else []
    superseded = {one.supersedes for one in revised}
    hidden = [one.sequence for one in revised if one.id in superseded]
    hidden += [event.sequence for event in events if event.sequence not in shown]
    texts = [(one.sequence, one.kind, spaced_utf8(text)) for one in events if (text := words_of_event(one.payload))]
    listing = _outline(head, session)
    measures = [Measure("project", name) for name in listing.labels["project"][-1:]]
    measures += [Measure("repository", folder) for folder in listing.labels["project"][-2:-1]]
    return Growth(start, reach, listing, measures, texts, hidden)


def _part(store: Store, head: Head, start: int) -> tuple[list[Sealed], bool]:
    """The next events in the order of their sequences, and whether they are the last."""
    part: list[Sealed] = []
    size = 0
    for event in store.sealed(head.session, start):
        if (part[-1].sequence if part else start - 1) < event.sequence < min(head.length, 2**32):
            part.append(event)
            if (size := size + len(event.content)) >= _PART_SIZE or len(part) >= _PART_EVENTS:
                return part, False
    return part, True


def _outline(head: Head, session: Session) -> Listing:
    started, ended = session.span or (None, None)
    own = [actor for actor in session.actors if actor not in session.delegations]
    found = {
        "agent": [*own, session.format],
        "model": [model for event in session.of(ModelResponse) if (model := event.payload.model)],
        "format": [session.format],
        "project": _project(session.project) if session.project else [],
        "user": session.users,
        "tag": session.identity.tags,
        "version": [version] if (version := session.identity.version) else [],
    }
    return Listing(
        session=head.session,
        version=head.version,
        name=head.name,
        title=session.title,
        verdict=WAITING,
        status="unknown",
        severity=None,
        seal="",
        erased=False,
        suspicion=0.0,
        started=started,
        ended=ended,
        events=len(session.events),
        tool_calls=len(session.calls),
        failed_tool_calls=0,
        unchecked=0,
        usage=Spend(),
        labels={facet: list(dict.fromkeys(found.get(facet, ()))) for facet in FACETS},
    )


def _project(folder: str) -> list[str]:
    from tachograph.effects.workspace import checkout_of  # Slow to import, and a search seldom has anything to add.

    checkout = checkout_of(folder)
    return [folder, checkout.repository, checkout.name]
