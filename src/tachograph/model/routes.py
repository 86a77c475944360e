"""One session can come by several routes that share no call ids. This keeps each thing that happened once."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from tachograph.model.event import Event
from tachograph.model.payloads import Payload, Reply, ToolCall, ToolResult, UserMessage
from tachograph.model.values import leaves

HOOK = "hook"
MADE_UP = "~"
"""Begins the id that the gate gives a call when the agent names none."""
CLAIM_CHECK = "claim check"
"""Who a guardrail is by when the stop hook sent the agent back."""
PAUSED = "paused for a person"
"""The label of the note that a framework is waiting for an answer, with its calls held back."""

_TELLING = (UserMessage, Reply, ToolCall)
# An agent may add these to a call, or take them off, before it asks its hook.
_INCIDENTAL = ("kind", "summary", "security_risk")


def merged(told: Iterable[Event[Payload]]) -> list[Event[Payload]]:
    events = list(told)
    full = {each.origin.route for each in events if not each.origin.abridged and isinstance(each.payload, _TELLING)}
    if full:
        hidden = (ToolCall, ToolResult) if full == {HOOK} else Payload
        events = [event for event in events if not (event.origin.abridged and isinstance(event.payload, hidden))]
    return list(_hook_after_log(events)) if HOOK in full else events


def _hook_after_log(events: list[Event[Payload]]) -> Iterator[Event[Payload]]:
    """Like calls are matched in order, not by time: some logs keep local time and name no zone."""
    logged: list[Event[Any]] = [event for event in events if event.origin.route != HOOK]
    said = Counter(last_line(event.payload) for event in logged if isinstance(event.payload, Reply))
    answered = {event.call_id for event in logged if isinstance(event.payload, ToolResult)}
    unmatched: defaultdict[object, deque[str | None]] = defaultdict(deque)
    for event in logged:
        if isinstance(event.payload, ToolCall):
            unmatched[_likeness(event.payload)].append(event.call_id)
    # The gate records a call and its ruling at one time, and like calls under one id.
    twins = {
        (event.call_id, event.time): like.popleft() if (like := unmatched[_likeness(event.payload)]) else None
        for event in events
        if event.origin.route == HOOK and isinstance(event.payload, ToolCall) and (event.call_id or "")[:1] == MADE_UP
    }
    latest: dict[str | None, str | None] = {}
    for event in events:
        if event.origin.route != HOOK:
            yield event
        elif isinstance(event.payload, Reply) and said[line := last_line(event.payload)]:
            said[line] -= 1
        elif twin := twins.get((event.call_id, event.time), latest.get(event.call_id)):
            latest[event.call_id] = twin
            if not (
                isinstance(event.payload, ToolCall) or (isinstance(event.payload, ToolResult) and twin in answered)
            ):
                yield replace(event, call_id=twin)
        else:
            latest.pop(event.call_id, None)
            yield event


def _likeness(call: ToolCall) -> tuple[str, ...]:
    texts = (text for name, text in leaves(call.arguments) if isinstance(text, str) and name not in _INCIDENTAL)
    return call.name, *sorted(texts)


def last_line(reply: Reply) -> str:
    """A hook may be given all of a turn's replies in one."""
    return reply.text.strip().rpartition("\n")[2]
