"""What a session can answer: its model calls and tool calls, each with the request that it answers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from tachograph.capture.agents import STARTED
from tachograph.capture.models.bodies import calls_in, calls_to_run, without_call_ids
from tachograph.model.calls import Call
from tachograph.model.event import Event
from tachograph.model.payloads import (
    LEFT_OUT,
    Erased,
    Gap,
    Guardrail,
    ModelRequest,
    ModelResponse,
    Note,
    Payload,
    ToolResult,
)
from tachograph.model.session import Session
from tachograph.model.values import Json, counted
from tachograph.rerun.matching import REDACTED

# These change how an answer is delivered, and not what it says.
_DELIVERY = ("stream", "stream_options")


@dataclass(frozen=True, eq=False)
class Entry:
    start: Event[Payload]
    step: int
    end_step: int
    tool: str | None
    """None for a call to a model."""
    request: dict[str, Json]
    answer: ModelResponse | ToolResult | None
    """None if the record ends before it."""
    expected: bool = True
    """False for a call that did not come by a rerun's seams, so that a faithful rerun may never ask for it."""

    @property
    def label(self) -> str:
        return label_of(self.tool)


def label_of(tool: str | None) -> str:
    return "model request" if tool is None else f"call of {tool}"


def model_request(request: ModelRequest, messages: list[Json]) -> dict[str, Json]:
    """All that decides a model's answer. Where the model is served from does not."""
    rest = dict(request.input or {})
    settings = {name: value for name, value in (request.settings or {}).items() if name not in _DELIVERY}
    api = str(rest.pop("path", "")).rpartition("/")[2]
    return {"messages": [*map(without_call_ids, messages)], "model": request.model, **rest, **settings, "api": api}


class Tape:
    def __init__(self, session: Session) -> None:
        self.session = session
        blocked = {event.call_id for event in session.of(Guardrail) if not event.payload.allowed}
        self._calls = [call for call in session.calls if not call.start.call_id or call.start.call_id not in blocked]
        self.tracked = {call.name for call in session.calls if call.result and call.result.via}
        self.entries = sorted((*self._model_entries(), *map(self._tool_entry, self._calls)), key=lambda one: one.step)

    def _model_entries(self) -> Iterator[Entry]:
        for call in self.session.model_calls:
            if call.start and _is_tapped(call.start.payload):
                request = model_request(call.start.payload, self.session.history(call.start))
                steps = self.session.step(call.start), self.session.step(call.end or call.start)
                yield Entry(call.start, *steps, None, request, call.end.payload if call.end else None)

    def _tool_entry(self, call: Call) -> Entry:
        steps = self.session.step(call.start), self.session.step(call.last)
        expected = bool(call.result and call.result.via)
        return Entry(call.start, *steps, call.name, {"arguments": call.arguments}, call.result, expected)

    def inside(self, entry: Entry) -> list[Event[Payload]]:
        """What happened while a tool ran, such as the work of an agent that it started."""
        return self._nested.get(entry.start.id, [])

    @cached_property
    def _nested(self) -> dict[str, list[Event[Payload]]]:
        nested: defaultdict[str, list[Event[Payload]]] = defaultdict(list)
        around: dict[str, tuple[str, ...]] = {}
        for event in self.session.events:
            parent = self.session.parent(event)
            calls = around.get(parent.id, ()) if parent else ()
            around[event.id] = (*calls, event.id) if self.session.call(event) else calls
            for id in calls:
                nested[id].append(event)
        return nested

    @cached_property
    def untracked(self) -> list[str]:
        """What the program did by a way that has no seam, and so would really do again."""
        asked = [calls_to_run(event.payload.output) for event in self.session.of(ModelResponse)]
        quoted = [calls_in(event.payload.messages or []) for event in self.session.of(ModelRequest)]
        # The provider's own tools, and calls that a prompt only quotes, are not the program's to run.
        elsewhere = set().union(*quoted, *(ran for _, ran in asked)).difference(*(to_run for to_run, _ in asked))
        names = [call.name for call in self._calls if call.start.call_id not in elsewhere and not self._is_idle(call)]
        models = [
            f"the model {call.model or 'without a name'}"
            for call in self.session.model_calls
            if not (call.start and _is_tapped(call.start.payload))
        ]
        return list(dict.fromkeys([*(name for name in names if name not in self.tracked), *models]))

    def _is_idle(self, call: Call) -> bool:
        """A framework's tools are all followed. One with no result, such as a structured answer, was never run."""
        around = None if call.end else self.session.parent(call.start)
        while around and not (isinstance(around.payload, Note) and around.payload.label == STARTED):
            around = self.session.parent(around)
        return bool(around and isinstance(around.payload, Note) and (around.payload.data or {}).get("by_framework"))

    @cached_property
    def _text(self) -> str:
        return msgspec.json.encode([event.payload for event in self.session.events]).decode()

    @property
    def is_abridged(self) -> bool:
        return bool(self.session.of(Gap) and LEFT_OUT.search(self._text))

    def caveats(self) -> Iterator[str]:
        """What the record lacks, apart from untracked tools."""
        if redacted := set(REDACTED.findall(self._text)):
            yield (
                f"the record has {counted(len(redacted), 'redacted value')}: any value is accepted in such a place, "
                "and the program is given the placeholder unless it has sent that value itself"
            )
        if gaps := self.session.of(Gap):
            yield f"the record has a gap at step {self.session.step(gaps[0])}: {gaps[0].payload.reason}"
        if erased := self.session.of(Erased):
            yield f"the content of {counted(len(erased), 'event')} was erased"


def joined(sessions: list[Session]) -> Session:
    """One after another, so that the steps of the first keep their numbers."""
    first = sessions[0]
    if len(sessions) == 1:
        return first

    def own(session: Session, id: str | None) -> str | None:
        return f"{session.id}:{session.step(id)}" if id and id in session else None

    events: list[Any] = []
    for session in sessions:
        for event in session.events:
            payload: Any = event.payload
            if getattr(payload, "continues", None):
                payload = msgspec.structs.replace(payload, continues=own(session, payload.continues))
            changes = {"id": own(session, event.id), "parent": own(session, event.parent), "payload": payload}
            events.append(msgspec.structs.replace(event, **changes, supersedes=None, time=None))
    return Session(first.id, events, first.name)


def _is_tapped(request: ModelRequest) -> bool:
    return isinstance(request.input, dict) and "path" in request.input
