"""A call's start and its end are two events. This pairs them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from msgspec import Struct

from tachograph.model.event import Event
from tachograph.model.payloads import ModelRequest, ModelResponse, Payload, ToolCall, ToolResult, UserMessage
from tachograph.model.values import Json

Start = TypeVar("Start", bound=Payload)
Finish = TypeVar("Finish", bound=Payload)


class Call(Struct, frozen=True, eq=False):
    """A tool call. Without an end, it started and its outcome is unknown."""

    start: Event[ToolCall]
    end: Event[ToolResult] | None = None

    @property
    def name(self) -> str:
        return self.start.payload.name

    @property
    def arguments(self) -> Json:
        return self.start.payload.arguments

    @property
    def result(self) -> ToolResult | None:
        return self.end.payload if self.end else None

    @property
    def output(self) -> Json:
        return self.end.payload.output if self.end else None

    @property
    def last(self) -> Event[Payload]:
        return self.end or self.start

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.start.id, self.end.id) if self.end else (self.start.id,)


class ModelCall(Struct, frozen=True, eq=False):
    """A call to a model. Most logs hold only the response; a crash leaves only the request."""

    start: Event[ModelRequest] | None
    end: Event[ModelResponse] | None

    @property
    def model(self) -> str | None:
        return (self.end.payload.model if self.end else None) or (self.start.payload.model if self.start else None)


def pair(
    events: Iterable[Event[Any]], start: type[Start], finish: type[Finish]
) -> list[tuple[Event[Start] | None, Event[Finish] | None]]:
    """Join each end to the oldest open start with its call id. An end that has no start comes alone."""
    pairs: list[list[Any]] = []
    waiting: defaultdict[object, deque[int]] = defaultdict(deque)
    early: dict[object, int] = {}  # Logs do sometimes hold a result a line before its call.
    turn_began = 0
    for event in events:
        # Without ids, order is all there is to go by, and it holds only for one actor.
        key = event.call_id or (event.actor,)
        if isinstance(event.payload, UserMessage):
            turn_began = len(pairs)
            early.clear()
        elif isinstance(event.payload, start):
            while waiting[key] and waiting[key][0] < turn_began:
                waiting[key].popleft()  # Its id is being used again, so it was never answered.
            if key in early:
                pairs[early.pop(key)][0] = event
            else:
                waiting[key].append(len(pairs))
                pairs.append([event, None])
        elif isinstance(event.payload, finish):
            if waiting[key]:
                pairs[waiting[key].popleft()][1] = event
            else:
                if event.call_id:
                    early[key] = len(pairs)
                pairs.append([None, event])
    return [(first, second) for first, second in pairs]


def once(events: Iterable[Event[Payload]]) -> Iterator[Event[Payload]]:
    """Leave out a call's start or end when another route, such as a hook before the transcript, already gave it."""
    events = list(events)
    # A transcript knows more of a result than a hook does, such as the exit code. Only the gate knows that it blocked.
    routes: dict[tuple[type, str], str] = {
        (ToolResult, event.call_id): event.origin.route
        for event in reversed(events)
        if event.call_id
        and isinstance(event.payload, ToolResult)
        and not event.origin.trace
        and (event.origin.route != "hook" or event.payload.is_error)
    }
    for event in events:
        ends_or_starts = isinstance(event.payload, ToolCall | ToolResult | ModelRequest | ModelResponse)
        if event.call_id and ends_or_starts and not event.origin.trace:  # `reconcile` sees to spans.
            first = routes.setdefault((type(event.payload), event.call_id), event.origin.route)
            if first != event.origin.route:
                continue
        yield event
