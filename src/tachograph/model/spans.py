"""Makes one account out of what a trace's spans say.

Spans arrive in any order, so each is stored as it came, and they overlap: a parent restates its children's usage, and
a tool call has a span of its own and is also quoted in the messages of two model calls. Settling that on reading gives
the same session whatever the order of arrival.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, TypeAlias

from msgspec.structs import replace

from tachograph.model.event import Event
from tachograph.model.payloads import (
    Context,
    Gap,
    ModelRequest,
    ModelResponse,
    Note,
    Reply,
    SystemPrompt,
    ToolCall,
    ToolDefinitions,
    ToolResult,
    UserMessage,
)
from tachograph.model.values import Json, text_of

AnyEvent: TypeAlias = Event[Any]

MAX_NESTING = 200
"""How far up a span's ancestors are followed. Parents can also form a circle."""

NO_CONTENT = Gap(1, "the spans of its model calls hold no messages, so what the agent said was not checked")

_ANSWERS = ("final_answer", "final_result", "final_output")
"""Frameworks have a model give its answer by asking for one of these tools, which need never run."""


def reconcile(events: list[AnyEvent]) -> list[AnyEvent]:
    """Of events in order of time, those that are no repeats, with what the repeats added. Each keeps its id."""
    if not any(event.origin.trace for event in events):
        return events
    account = _Account(events)
    account.name_actors()
    account.unwrap_model_calls()
    account.drop_totals()
    account.defer_to_direct_model_calls()
    account.merge_tool_calls()
    account.settle_instructions()
    account.settle_dialogue()
    account.drop_filled_gap()
    return list(account.result())


class _Account:
    def __init__(self, events: list[AnyEvent]) -> None:
        self.stored = {event.id: event for event in events}
        self.kept = dict(self.stored)
        self.ends: dict[str, str] = {}
        """The end of each call that a span or another route saw for itself, by the id of its start."""
        self.quotes: defaultdict[str | None, list[str]] = defaultdict(list)
        """What each span quoted, by the id of the span's first event."""
        self.merged: dict[str, str] = {}
        starts: dict[tuple[object, ...], str] = {}
        for event in events:
            if event.origin.quoted:
                self.quotes[event.parent].append(event.id)
            elif isinstance(event.payload, ToolCall | ModelRequest):
                starts[event.origin.trace, event.call_id] = event.id
            elif isinstance(event.payload, ToolResult | ModelResponse) and (
                start := starts.pop((event.origin.trace, event.call_id), None)
            ):
                self.ends[start] = event.id

    def name_actors(self) -> None:
        """An event belongs to the nearest agent above it, and a tool call with an agent inside it is a delegation."""
        for event in self._traced(object):
            if not event.actor:
                actor = next((above.actor for above in self._above(event) if above.actor), None)
                self.kept[event.id] = replace(event, actor=actor)
        for agent in self._traced(Note):
            call = self._nearest(agent, ToolCall) if agent.actor else None
            if call and agent.actor != self.kept[call.id].actor and (end := self._end(call)):
                self._add(end, ToolResult(agent=agent.actor))

    def unwrap_model_calls(self) -> None:
        """A framework's span around the SDK's span is one call. The innermost stays, and learns from the others."""
        inside: defaultdict[str, list[AnyEvent]] = defaultdict(list)
        for request in self._traced(ModelRequest):
            outer = self._nearest(request, ModelRequest, ToolCall)
            if outer and isinstance(outer.payload, ModelRequest):
                inside[outer.id].append(request)
        for id in sorted(inside, key=lambda id: sum(1 for _ in self._above(self.stored[id]))):
            outer, inner, end = self.kept[id], inside[id], self._end(self.kept[id])
            responses = [response for request in inner if (response := self._end(request))]
            if len(inner) == 1:
                if not inner[0].payload.messages:
                    self._add(inner[0], outer.payload)
                if end and responses:
                    self._add(responses[0], end.payload)
            if any(self.quotes[request.id] for request in inner):
                self._drop(*self.quotes[id])
            else:
                self.quotes[inner[0].id] = self.quotes[id]
            self._drop(id)
            if end and (not end.payload.usage or any(self.kept[each.id].payload.usage for each in responses)):
                self._drop(end.id)

    def drop_totals(self) -> None:
        """An agent's total counts only if nothing inside it has usage, and no model call ended while it ran.

        The second test is for a trace in which a span between the two is missing.
        """
        used = [event for event in self.kept.values() if isinstance(event.payload, ModelResponse)]
        used = [event for event in used if event.payload.usage]
        totals = {event.parent: event for event in used if event.origin.quoted}
        calls = sorted(event.time or 0 for event in used if not event.origin.quoted)
        for event in used if totals else ():
            self._drop(*(total.id for above in self._above(event) if (total := totals.get(above.id, event)) != event))
        for agent, total in totals.items():
            if _any_between(calls, self.stored.get(agent or "", total), total):
                self._drop(total.id)

    def defer_to_direct_model_calls(self) -> None:
        """A model call that was also recorded directly began while its span was open."""
        direct = sorted(event.time or 0 for event in self._direct(ModelRequest))
        for request in self._traced(ModelRequest) if direct else ():
            if (end := self._end(request)) and _any_between(direct, request, end):
                self._drop(request.id, end.id, *self.quotes[request.id])

    def merge_tool_calls(self) -> None:
        """One call can be asked for by a model, run in a span, recalled in a history and recorded directly."""
        asked, made = _Unmatched(), _Unmatched()
        latest: dict[str | None, AnyEvent] = {}  # The call that stands for each id; under None, the last.
        for event in self._traced(ToolCall | ToolResult | Context):
            known = latest.get(event.call_id)
            if isinstance(event.payload, Context):
                # A result with no id answers the last call, unless that is answered already.
                if event.payload.source == "observation" and known and not self._end(known):
                    self._answer(known, replace(event, payload=ToolResult(event.payload.content)))
            elif isinstance(event.payload, ToolResult):
                if event.origin.quoted and known:
                    self._answer(known, event)
            elif not event.origin.quoted:
                if quote := asked.take(event):
                    if isinstance(quote.payload.arguments, dict) and not isinstance(event.payload.arguments, dict):
                        # LangChain's span gives a lone argument without its name.
                        self.kept[event.id] = replace(event, payload=replace(event.payload, arguments=None))
                    self._merge(quote, into=event)
                latest[(quote or event).call_id] = latest[None] = event
                made.add(event)
            elif twin := self._quoted_by(event, known, made):
                self._merge(event, into=twin)
                latest[event.call_id] = twin
            else:
                asked.add(event)
                made.add(event)
                latest[event.call_id] = latest[None] = event
        direct = _Unmatched()
        for event in self._direct(ToolCall):
            direct.add(event)
        for event in self._traced(ToolCall):
            if twin := direct.take(event):
                self._merge(event, into=twin)
            elif event.origin.quoted and event.payload.name in _ANSWERS and not self._end(event):
                self.kept[event.id] = replace(event, payload=_answer_in(event.payload.arguments), call_id=None)

    def settle_instructions(self) -> None:
        """Every request repeats them. Two prompts in one trace, with no agent named, are two agents' and no drift."""
        standing: dict[tuple[str, str | None], AnyEvent] = {}
        for event in self._traced(SystemPrompt | ToolDefinitions):
            before = standing.get((event.kind, event.actor))
            if before and before.payload == event.payload:
                self._drop(event.id)
                standing[event.kind, event.actor] = event
            elif before and before.origin.trace == event.origin.trace and _is_unnamed_prompt(event):
                self._add(event, SystemPrompt(adds=True))
            else:
                standing[event.kind, event.actor] = event

    def settle_dialogue(self) -> None:
        """Say each thing once. Frameworks write in the user's role too, so tell their prompts from the person's."""
        direct = {(event.kind, event.payload.text.strip()) for event in self._direct(UserMessage | Reply)}
        heard: defaultdict[str | None, set[str]] = defaultdict(set)
        ever: set[str] = set()
        last: AnyEvent | None = None
        for event in self._traced(UserMessage | Reply | ToolCall):
            text = getattr(event.payload, "text", "").strip()
            if (event.kind, text) in direct or (last and self._restates(event, last)):
                self._drop(event.id)
            elif isinstance(event.payload, UserMessage):
                said = heard[event.origin.trace]
                follows_up = last and isinstance(last.payload, Reply) and self._follows_a_reply(event)
                if (text in said and not follows_up) or (text in ever and event.parent is None):
                    self._drop(event.id)
                elif self._nearest(event, ToolCall) or (said and not follows_up):
                    self.kept[event.id] = replace(event, payload=Context("prompt", event.payload.text))
                else:
                    last = event
                said.add(text)
                ever.add(text)
            else:
                last = event

    def drop_filled_gap(self) -> None:
        """What a model's span lacks, a span around it or another route may have."""
        quotes = (event for event in self.stored.values() if event.origin.quoted)
        telling = {event.origin.trace for event in quotes if isinstance(event.payload, Reply | ToolCall)}
        is_in_a_log = any(event.origin.file for event in self._direct(Reply))
        if all(request.origin.trace in telling for request in self._traced(ModelRequest)) or is_in_a_log:
            self._drop(*(event.id for event in self._traced(Gap) if event.payload == NO_CONTENT))

    def result(self) -> Iterator[AnyEvent]:
        for event in self.kept.values():
            if event.parent in self.stored and event.parent not in self.kept:
                above = (self.merged.get(each.id, each.id) for each in self._above(event))
                event = replace(event, parent=next((id for id in above if id in self.kept), None))
            yield event

    def _quoted_by(self, quote: AnyEvent, known: AnyEvent | None, made: "_Unmatched") -> AnyEvent | None:
        """The earlier call that a quote tells of. A model's answer cannot tell of one made before it was asked."""
        span = self.stored.get(quote.parent or "")
        since = (span.time or 0) if span else -1
        if known and known.payload.name == quote.payload.name and (known.time or 0) > since:
            return known
        twin = made.latest_like(quote)
        if twin and span and (twin.origin.quoted or (twin.time or 0) <= since):
            return None
        return twin and self.kept.get(self.merged.get(twin.id, twin.id))

    def _follows_a_reply(self, message: AnyEvent) -> bool:
        request = self.stored.get(message.parent or "")
        sent = request.payload.messages if request and isinstance(request.payload, ModelRequest) else None
        return any(isinstance(each, dict) and each.get("role") == "assistant" for each in sent or ())

    def _restates(self, event: AnyEvent, last: AnyEvent) -> bool:
        """An agent's span ends with the answer that its last model call gave."""
        span = self.stored.get(event.parent or "")
        if not (span and isinstance(span.payload, Note) and type(event.payload) is type(last.payload) is Reply):
            return False
        return bool(event.payload.text.strip() in last.payload.text)

    def _merge(self, repeat: AnyEvent, into: AnyEvent) -> None:
        self._add(into, self.kept[repeat.id].payload)
        self._drop(repeat.id)
        self.merged[repeat.id] = into.id
        if end := self._end(repeat):
            self._answer(into, end)

    def _answer(self, call: AnyEvent, result: AnyEvent) -> None:
        if end := self._end(call):
            self._add(end, result.payload)
            self._drop(result.id)
        else:
            self.ends[call.id] = result.id
            self.kept[result.id] = replace(result, call_id=call.call_id, actor=call.actor)

    def _add(self, event: AnyEvent, more: Any) -> None:
        """Fill the fields that an event lacks."""
        if known := self.kept.get(event.id):
            lacking = [name for name in more.__struct_fields__ if getattr(known.payload, name) is None]
            payload = replace(known.payload, **{name: getattr(more, name) for name in lacking})
            self.kept[event.id] = replace(known, payload=payload)

    def _drop(self, *ids: str) -> None:
        for id in ids:
            self.kept.pop(id, None)

    def _end(self, start: AnyEvent) -> AnyEvent | None:
        return self.kept.get(self.ends.get(start.id, ""))

    def _traced(self, kind: Any) -> list[AnyEvent]:
        return [event for event in self.kept.values() if event.origin.trace and isinstance(event.payload, kind)]

    def _direct(self, kind: Any) -> list[AnyEvent]:
        return [event for event in self.kept.values() if not event.origin.trace and isinstance(event.payload, kind)]

    def _nearest(self, event: AnyEvent, *kinds: type) -> AnyEvent | None:
        return next((above for above in self._above(event) if isinstance(above.payload, kinds)), None)

    def _above(self, event: AnyEvent) -> Iterator[AnyEvent]:
        above = event
        for _ in range(MAX_NESTING):
            if above.parent not in self.stored or above.parent == event.id:
                return
            above = self.stored[above.parent or ""]
            yield above


def _any_between(times: list[float], start: AnyEvent, end: AnyEvent) -> bool:
    first = bisect_left(times, start.time or 0)
    return first < len(times) and times[first] <= (end.time or 0)


def _is_unnamed_prompt(event: AnyEvent) -> bool:
    return isinstance(event.payload, SystemPrompt) and not event.actor


def _answer_in(arguments: Json) -> Reply:
    sole = next(iter(arguments.values())) if isinstance(arguments, dict) and len(arguments) == 1 else arguments
    return Reply(text_of(sole), final=True)


class _Unmatched:
    """Tool calls that wait for their twin, which has the same id, or else the same arguments, or else the same name."""

    def __init__(self) -> None:
        self._waiting: defaultdict[object, deque[AnyEvent]] = defaultdict(deque)
        self._taken: set[str] = set()

    def add(self, call: AnyEvent) -> None:
        for key in self._keys(call):
            self._waiting[key].append(call)

    def take(self, call: AnyEvent) -> AnyEvent | None:
        for key in self._keys(call):
            while self._waiting[key]:
                if (twin := self._waiting[key].popleft()).id not in self._taken:
                    self._taken.add(twin.id)
                    return twin
        return None

    def latest_like(self, call: AnyEvent) -> AnyEvent | None:
        alike = self._waiting[self._keys(call)[1]]
        return alike[-1] if alike else None

    @staticmethod
    def _keys(call: AnyEvent) -> list[object]:
        # Frameworks offer a tool called `Send Payment` to the model as `send_payment`.
        name, arguments = call.payload.name.lower().replace(" ", "_"), call.payload.arguments
        fields = sorted(arguments.items()) if isinstance(arguments, dict) else arguments
        return [call.call_id, (name, text_of(fields)), (name,)]
