"""Sorts spans into sessions: a conversation where the spans name one, and otherwise a trace."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.encode import Carried, carried_in
from tachograph.ingest.spans.mapper import SpanMapper
from tachograph.ingest.spans.span import Span
from tachograph.model import moves
from tachograph.model.event import Draft, Event, stable_id
from tachograph.model.payloads import REWRITTEN, Erasure, ModelRequest, Note
from tachograph.model.values import plain
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of

_MOST_NAMED = 20_000


class Placed(NamedTuple):
    session: str
    name: str
    drafts: list[Draft]


class Traces(ABC):
    """What differs between a file and a sender is in the methods at the end."""

    def __init__(self, store: Store, route: str, file: str | None = None) -> None:
        self.store = store
        self.mapper = SpanMapper(route, file)
        self.unrelated = 0
        """How many spans were left out because nothing in their trace is an agent's."""
        self._named: dict[str, None] = {}
        """The latest sessions that are known to be one conversation's."""

    def place(self, spans: Iterable[Span]) -> Iterator[Placed]:
        """Each trace's events. A span that comes twice counts once."""
        traces: dict[str, dict[str, Reading]] = {}
        for span in spans:
            traces.setdefault(span.trace, {}).setdefault(span.id, Reading(span))
        # A span is sent when it ends, so this is the order in which they would have come one by one.
        ordered = [sorted(trace.values(), key=_ending) for trace in traces.values()]
        ordered.sort(key=lambda readings: _ending(readings[0]))
        names = {readings[0].span.trace: _first(readings, "session") for readings in ordered}
        self.expect(names)
        for readings, name in zip(ordered, names.values(), strict=True):
            trace = readings[0].span.trace
            recalled = self.recall(trace)
            if session := recalled or self._session_for(readings, name):
                placed = Placed(
                    session, _first(readings, "session_name") or name or trace, self._news(readings, session)
                )
                is_apart = recalled and session == self.session_id(trace, exported=False)
                yield from self._moved(trace, placed, name) if is_apart else [placed]
            else:
                self.unrelated += len(readings)

    def _session_for(self, readings: list[Reading], conversation: str | None) -> str | None:
        """For the first spans of a trace."""
        if not any(reading.role for reading in readings):
            return None
        trace = readings[0].span.trace
        session = None if conversation else self.mapper.continued_session(readings)
        # People open alike, and a root that is still to come may name another conversation.
        if not session or (session in self._named and all(reading.span.parent for reading in readings)):
            session = self.session_id(conversation or trace, any(reading.role == "events" for reading in readings))
        if conversation:
            self._know_as_named(session)
        self.note(trace, session)
        return session

    def _know_as_named(self, session: str) -> None:
        self._named.pop(session, None)
        self._named[session] = None
        if len(self._named) > _MOST_NAMED:
            del self._named[next(iter(self._named))]

    def _news(self, readings: list[Reading], session: str) -> list[Draft]:
        own, carried = [], []
        for reading in readings:
            if reading.role == "events" and (events := carried_in(reading.get("events"))) is not None:
                carried += events
            else:
                own.append(reading)
        return [*self.drafts(own, session), *self._passed_on(carried, session)]

    def _passed_on(self, events: list[Carried], session: str) -> Iterator[Draft]:
        """The events that an export of ours carries."""

        def first(id: str) -> str:
            return self.recall(f"revision/{session}/{id}") or id

        for event in sorted(events, key=lambda event: event.sequence):
            key = first(event.supersedes) if event.supersedes else event.id
            if event.supersedes:
                self.note(f"revision/{session}/{event.id}", key)
            # The sender's word on where an event came from is kept, after the route by which it really came.
            origin = replace(event.origin, route=f"{self.mapper.route}:{event.origin.route}", process=None)
            copy = _copy(event, key, session, first)
            payload = moves.relinked(copy.payload, origin, lambda other: self.session_id(other, exported=True))
            yield replace(copy, payload=payload, origin=origin)

    def _moved(self, trace: str, placed: Placed, conversation: str | None) -> list[Placed]:
        """A root ends last, and may be the only span to name the conversation. Its trace then moves there.

        Later spans come the same way, so that a trace's own session always tells which of them have come before.
        """
        source, told = placed.session, conversation and self.session_id(conversation, exported=False)
        target = placed.drafts and (self.recall(moved_key(trace)) or told)
        if not target or target == source:
            return [placed]
        id = self.stored_id(source)
        stored = {one.key or one.id: one.event() for one in (self.store.sealed(id) if id else ())}
        if any(isinstance(one.payload, Erasure) and not one.payload.secrets for one in stored.values()):
            return [placed]  # What was erased here must not come back there.
        self.note(moved_key(trace), target)
        self._know_as_named(source)
        self._know_as_named(target)
        gone = moves.moved_away(stored.values())
        events: list[tuple[str, Event[Any] | Draft]] = [(key, one) for key, one in stored.items() if key not in gone]
        events += [(stable_id(source, draft.key), draft) for draft in placed.drafts]
        copies = [_copy(event, key, target) for key, event in events if event.origin.trace == trace]
        ids = sorted({copy.key or "" for copy in copies} - gone)
        return [
            Placed(target, conversation or target, [*copies, moves.arrival(source)]),
            Placed(source, trace, [*placed.drafts, *(moves.departure(target, ids) if ids else ())]),
        ]

    def stored_id(self, session: str) -> str | None:
        """It is a pseudonym if the id was erased, and None if the session is new."""
        head = head_of(self.store, plain(session))
        return head.session if head else None

    def session_id(self, name: str, exported: bool) -> str:
        """An export of ours must not be mixed into the session that it was made from."""
        return f"{name}~otlp" if exported else name

    @abstractmethod
    def drafts(self, readings: list[Reading], session: str) -> Iterator[Draft]:
        """What these spans add to the session."""

    @abstractmethod
    def expect(self, conversations: Mapping[str, str | None]) -> None:
        """These traces are about to be placed, each with the conversation that it names."""

    @abstractmethod
    def recall(self, key: str) -> str | None: ...

    @abstractmethod
    def note(self, key: str, value: str) -> None: ...


def moved_key(trace: str) -> str:
    return f"moved/{trace}"


def _ending(reading: Reading) -> float:
    return reading.span.end or reading.span.start or 0


def _first(readings: list[Reading], field: str) -> str | None:
    """The outermost span's word counts, and that span ends last."""
    return next((reading.text(field) for reading in reversed(readings) if reading.fields.get(field)), None)


def _copy(event: Carried | Event[Any] | Draft, key: str, session: str, first: Callable[[str], str] = str) -> Draft:
    """For another session, where its key is the id that it first had."""

    def here(id: str) -> str:
        return stable_id(session, first(id))

    match payload := event.payload:
        case ModelRequest(continues=str(earlier)):
            payload = replace(payload, continues=here(earlier))
        case Note(label, {"event": str(edited)} as data) if label == REWRITTEN:
            payload = Note(label, data | {"event": here(edited)})
        case Note(moves.MOVED_TO, dict(data)):
            payload = Note(moves.MOVED_TO, data | {"events": [*map(here, moves.ids_in(data))]})
    return Draft(
        payload, event.origin, key, event.time, event.actor, event.call_id, event.parent and here(event.parent)
    )
