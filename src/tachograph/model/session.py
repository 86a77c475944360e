"""A session as a reader wants it: the latest form of each event, in order, with calls, parents and turns."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from tachograph.model.calls import Call, ModelCall, once, pair
from tachograph.model.event import Event
from tachograph.model.history import expand
from tachograph.model.moves import moved_away
from tachograph.model.payloads import (
    Decision,
    Dismissal,
    Erasure,
    Identity,
    ModelRequest,
    ModelResponse,
    Note,
    Payload,
    Reply,
    Score,
    SystemPrompt,
    Title,
    ToolCall,
    ToolResult,
    Unknown,
    UserMessage,
)
from tachograph.model.prompts import Drift
from tachograph.model.routes import merged
from tachograph.model.spans import reconcile
from tachograph.model.titles import errand, subject
from tachograph.model.values import Json, excerpt

P = TypeVar("P", bound=Payload)

BOOKKEEPING = (Note, Title, Identity, Score, Dismissal, Unknown)


class Turn(Struct, frozen=True, eq=False):
    """Something the person said, and all that followed before they spoke again."""

    prompt: Event[UserMessage] | None
    """None for what came before the person's first message."""
    events: tuple[Event[Payload], ...]


class Session:
    last_skipped = 0
    """The latest step that it leaves out, if it is an excerpt."""
    goes_on = False
    """Whether it is an excerpt that stops short of the end."""

    def __init__(self, id: str, events: Iterable[Event[Payload]], name: str | None = None) -> None:
        """`events` are in the order in which they were sealed."""
        self.id = id
        self.name = name or id
        latest: dict[str, Event[Payload]] = {}
        first_id: dict[str, str] = {}
        for event in (one for one in events if not (type(one.payload) is Erasure and one.payload.secrets)):
            first_id[event.id] = first_id.get(event.supersedes or "", event.id)
            latest[first_id[event.id]] = event
        for first, event in latest.items():
            # A span that was stored while it was open has been revised, and its children name its first version.
            if event.origin.trace and (parent := latest.get(event.parent or "")) and parent.supersedes:
                latest[first] = replace(event, parent=parent.id)
        moved = moved_away(latest.values())
        here = [event for first, event in latest.items() if first not in moved] if moved else latest.values()
        shown = tuple(reconcile(_in_order(list(once(merged(here))))))
        latest |= {first_id[event.id]: event for event in shown}
        self._hold(shown, [*range(1, len(shown) + 1)], {id: latest[first] for id, first in first_id.items()})

    def _hold(self, events: Sequence[Event[Payload]], steps: Sequence[int], by_id: dict[str, Event[Payload]]) -> None:
        self.events = tuple(events)
        self.steps = steps
        """The step of each of `events`."""
        self._by_id = by_id
        self._index = {event.id: index for index, event in enumerate(events)}
        self._by_kind: defaultdict[type, list[Event[Any]]] = defaultdict(list)
        for event in events:
            self._by_kind[type(event.payload)].append(event)
        self._histories: dict[str, list[Json]] = {}

    @property
    def length(self) -> int:
        return len(self.events)

    def at(self, steps: Iterable[int]) -> list[Event[Payload]]:
        return [self.events[step - 1] for step in steps]

    def skipped(self) -> Iterator[Event[Payload]]:
        """Those before an excerpt, from `last_skipped` back, as far as they can matter."""
        return iter(())

    def unbroken(self, events: Sequence[Event[P]]) -> Sequence[Event[P]]:
        """Those after `last_skipped`. Any earlier ones only seem to follow one another."""
        return events[bisect(events, self.last_skipped, key=self.step) :]

    def event(self, id: str) -> Event[Payload]:
        """The latest form of an event."""
        return self._by_id[id]

    def __contains__(self, id: str) -> bool:
        return id in self._by_id and self._by_id[id].id in self._index

    def of(self, kind: type[P]) -> Sequence[Event[P]]:
        return self._by_kind.get(kind, ())

    def step(self, event: Event[Payload] | str) -> int:
        """The number by which people are shown an event: its place in the whole session, from one."""
        return self.steps[self._index[self.event(event).id if isinstance(event, str) else event.id]]

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        return tuple(Call(start, end) for start, end in pair(self.events, ToolCall, ToolResult) if start)

    @cached_property
    def model_calls(self) -> tuple[ModelCall, ...]:
        return tuple(ModelCall(*ends) for ends in pair(self.events, ModelRequest, ModelResponse))

    def call(self, event: Event[Payload]) -> Call | None:
        """The tool call that an event starts or ends."""
        return self._calls_by_event.get(event.id)

    @cached_property
    def _calls_by_event(self) -> dict[str, Call]:
        return {id: call for call in self.calls for id in call.ids}

    @cached_property
    def delegations(self) -> dict[str, Call]:
        """Each subagent, with the call that started it."""
        return {call.result.agent: call for call in reversed(self.calls) if call.result and call.result.agent}

    def parent(self, event: Event[Payload]) -> Event[Payload] | None:
        """The event that this one happened inside. For a subagent's events that is the call that started it."""
        if event.parent and event.parent in self:
            return self.event(event.parent)
        delegation = self.delegations.get(event.actor or "")
        return delegation.start if delegation and delegation.start.actor != event.actor else None

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        prompts: list[Event[UserMessage] | None] = [None, *self.of(UserMessage)]
        edges = [0, *(self._index[prompt.id] for prompt in self.of(UserMessage)), len(self.events)]
        spans = zip(prompts, edges, edges[1:], strict=False)
        return tuple(Turn(prompt, self.events[start:stop]) for prompt, start, stop in spans if start < stop)

    @cached_property
    def drifts(self) -> tuple[Drift, ...]:
        """Each time that an actor's system prompt was replaced by another."""
        current: dict[str | None, Event[SystemPrompt]] = {}
        drifts = []
        for event in self.of(SystemPrompt):
            if not event.payload.adds:
                before = current.get(event.actor, event)
                if before.payload.text != event.payload.text:
                    drifts.append(Drift(before, event))
                current[event.actor] = event
        return tuple(drifts)

    def history(self, request: Event[ModelRequest]) -> list[Json]:
        """Every message that a model request sent."""
        requests = [request]
        while (earlier := requests[-1].payload.continues) and earlier not in self._histories:
            found: Event[Any] | None = self._by_id.get(earlier)
            if not found or not isinstance(found.payload, ModelRequest) or found.sequence >= requests[-1].sequence:
                break
            requests.append(found)
        messages = self._histories.get(earlier or "", [])
        for each in reversed(requests):
            messages = expand(each.payload, messages)
        self._histories[request.id] = messages
        return messages

    @cached_property
    def format(self) -> str:
        """The route by which most of its events came."""
        routes = [event.origin.route for event in self.events]
        return max(dict.fromkeys(routes), key=routes.count, default="unknown")

    @cached_property
    def title(self) -> str:
        notes, replies = self.of(Note), self.of(Reply)
        candidates = (
            *(event.payload.text for event in reversed(self.of(Title))),
            errand(notes[0].payload.data, replies[-1].payload.text) if notes and replies else "",
            subject(event.payload.text for event in self.of(UserMessage)),
            *(event.payload.reasoning or event.payload.action for event in self.of(Decision)),
            *(event.payload.text for event in replies),
        )
        return excerpt(next((text for text in candidates if text.strip()), self.name), 80)

    @cached_property
    def project(self) -> str | None:
        """The folder in which it began."""
        for event in self.events:
            cwd = event.payload.cwd if isinstance(event.payload, ToolCall) else None
            if folder := event.origin.process.project if event.origin.process else cwd:
                return folder
        return None

    @cached_property
    def users(self) -> tuple[str, ...]:
        """More than one only where a program named one session for several people."""
        return tuple(dict.fromkeys(event.payload.user for event in self.of(Identity) if event.payload.user))

    @cached_property
    def identity(self) -> Identity:
        """All the tags and metadata, with the latest user and version."""
        told = [event.payload for event in self.of(Identity)]
        metadata = {name: one.metadata[name] for one in told if isinstance(one.metadata, dict) for name in one.metadata}
        return Identity(
            user=next((one.user for one in reversed(told) if one.user), None),
            tags=tuple(dict.fromkeys(tag for one in told for tag in one.tags)),
            metadata=metadata or None,
            version=next((one.version for one in reversed(told) if one.version), None),
        )

    @cached_property
    def scores(self) -> tuple[Score, ...]:
        """Each rater's latest under each name."""
        return tuple({(event.payload.name, event.payload.by): event.payload for event in self.of(Score)}.values())

    @cached_property
    def actors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(event.actor for event in self.events if event.actor))

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The source's first and last time."""
        times = [event.time for event in self.events if event.time is not None]
        return (min(times), max(times)) if times else None


def _in_order(events: list[Event[Payload]]) -> list[Event[Payload]]:
    """Interleave the sources (a subagent has its own file) by time, keeping each one's own order, as clocks jump."""
    # What has no time at the top of a source goes with that source's first time, not with another source's last.
    clocks = {(each.origin.route, each.origin.file): each.time for each in reversed(events) if each.time is not None}
    moments: dict[str, float] = {}
    now = float("-inf")
    for event in events:
        source = (event.origin.route, event.origin.file)
        if event.time is None:
            now = clocks.get(source, now)
        else:
            now = event.time if event.origin.unordered else max(event.time, clocks.get(source, event.time))
        moments[event.id] = clocks[source] = now
    return sorted(events, key=lambda event: moments[event.id])
