"""Sorts spans into sessions: a conversation where the spans name one, and otherwise a trace."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.encode import carried_in
from tachograph.ingest.spans.mapper import SpanMapper
from tachograph.ingest.spans.span import Span
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import ModelRequest


class Placed(NamedTuple):
    session: str
    name: str
    drafts: list[Draft]


class Traces:
    """For a source that is read whole. One that goes on for ever overrides the methods at the end."""

    def __init__(self, route: str, file: str | None = None) -> None:
        self.mapper = SpanMapper(route, file)
        self.unrelated = 0
        """How many spans were left out because nothing in their trace is an agent's."""
        self._notes: dict[str, str] = {}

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
            if placed := self._place(readings, name):
                yield placed
            else:
                self.unrelated += len(readings)

    def _place(self, readings: list[Reading], conversation: str | None) -> Placed | None:
        trace = readings[0].span.trace
        name = conversation or trace
        session = self.recall(trace)
        if session is None:
            if not any(reading.role for reading in readings):
                return None
            continued = None if conversation else self.mapper.continued_session(readings)
            session = continued or self.session_id(name, any(reading.role == "events" for reading in readings))
            self.note(trace, session)
        own = []
        carried = []
        held = self.held(session, [reading.span for reading in readings])
        for reading in readings:
            if reading.role == "events" and (events := carried_in(reading.get("events"))) is not None:
                carried += events
            elif reading.span.id not in held:
                own.append(reading)
        drafts = list(self.drafts(own, session))

        def first(id: str) -> str:
            return self.recall(f"revision/{session}/{id}") or id

        for event in sorted(carried, key=lambda event: event.sequence):
            key = first(event.supersedes) if event.supersedes else event.id
            if event.supersedes:
                self.note(f"revision/{session}/{event.id}", key)
            payload, origin = _relinked(event.payload, session, first), _passed_on(event.origin, self.mapper.route)
            parent = stable_id(session, first(event.parent)) if event.parent else None
            drafts.append(Draft(payload, origin, key, event.time, event.actor, event.call_id, parent))
        return Placed(session, _first(readings, "session_name") or name, drafts)

    def drafts(self, readings: list[Reading], session: str) -> Iterator[Draft]:
        return (draft for reading in readings for draft in self.mapper.drafts(reading, session))

    def session_id(self, name: str, exported: bool) -> str:
        """An export of ours must not be mixed into the session that it was made from."""
        return f"{name}~otlp" if exported else name

    def expect(self, conversations: Mapping[str, str | None]) -> None:
        """These traces are about to be placed, each with the conversation that it names."""

    def held(self, session: str, spans: Iterable[Span]) -> Collection[str]:
        """The ids of those that have come before."""
        return ()

    def recall(self, key: str) -> str | None:
        return self._notes.get(key)

    def note(self, key: str, value: str) -> None:
        self._notes[key] = value


def _ending(reading: Reading) -> float:
    return reading.span.end or reading.span.start or 0


def _first(readings: list[Reading], field: str) -> str | None:
    """The outermost span's word counts, and that span ends last."""
    return next((reading.text(field) for reading in reversed(readings) if reading.fields.get(field)), None)


def _relinked(payload: Any, session: str, first: Callable[[str], str]) -> Any:
    if isinstance(payload, ModelRequest) and payload.continues:
        return replace(payload, continues=stable_id(session, first(payload.continues)))
    return payload


def _passed_on(origin: Origin, route: str) -> Origin:
    """The sender's word on where an event came from is kept, after the route by which it really came."""
    return replace(origin, route=f"{route}:{origin.route}", process=None)
