"""What content tells of whether two files that name no session are of one run."""

import re
from collections.abc import Sequence

import msgspec

from tachograph.evidence.secrets.values import looks_generated
from tachograph.ingest.containers import Record
from tachograph.model.event import Draft
from tachograph.model.payloads import End, Reply, SystemPrompt, ToolCall, ToolResult, UserMessage
from tachograph.model.session import Session
from tachograph.model.values import plain

_ID = re.compile(r'(?i:id)":"([^"]{8,100}+)"')
_TIME = re.compile(r'(?i:time|stamp|created|date|ts|at)":("\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d|1\d{9})')
_STEPS = (SystemPrompt, UserMessage, Reply, ToolCall, ToolResult)
_CLOCK_DRIFT = 60


def stamps(record: Record) -> set[str]:
    """Its generated ids and its times, which another run of the same task would not repeat."""
    text = msgspec.json.encode(plain(record.value)).decode()
    return {*filter(looks_generated, _ID.findall(text)), *_TIME.findall(text)}


def goes_on(session: Session, opening: Sequence[Draft]) -> bool | None:
    """Whether a file that opens so continues the session. None if it could as well be the next turn as another run."""
    before = [event.payload for event in session.events if isinstance(event.payload, _STEPS)]
    first = next((draft for draft in opening if isinstance(draft.payload, _STEPS)), None)
    if not (first and before):
        return None
    calls = [event.call_id for event in session.of(ToolCall) if event.call_id]
    if isinstance(first.payload, ToolResult):
        is_awaited = first.call_id in {*calls} - {event.call_id for event in session.of(ToolResult)}
        return True if is_awaited else None
    if isinstance(first.payload, Reply | ToolCall):
        awaits_model = isinstance(before[-1], UserMessage | ToolResult)
        return True if awaits_model and isinstance(before[0], SystemPrompt | UserMessage) else None
    last_time = max((event.time for event in session.events if event.time), default=0)
    is_earlier = first.time is not None and first.time < last_time - _CLOCK_DRIFT
    new_calls = {draft.call_id for draft in opening if isinstance(draft.payload, ToolCall)}
    counts_afresh = len({*calls}) == len(calls) and not new_calls.isdisjoint(calls)
    has_ended = isinstance(session.events[-1].payload, End)
    return False if isinstance(first.payload, SystemPrompt) or is_earlier or counts_afresh or has_ended else None
