"""Events without their content, by which a session that is too long to hold is put in order."""

from functools import lru_cache

from tachograph.model import payloads as p
from tachograph.model.event import Event, Origin, stable_id
from tachograph.model.moves import is_ours
from tachograph.model.routes import MADE_UP, last_line

_TOLD_APART = (p.UserMessage(""), p.ToolCall(""), p.ModelRequest(), p.ModelResponse())
_BLANKS: dict[type, p.Payload] = {type(blank): blank for blank in _TOLD_APART}
_RESULTS = {is_error: p.ToolResult(is_error=is_error) for is_error in (True, False)}
_OTHER = p.Note("")
_source = lru_cache(maxsize=1024)(Origin)


def stands_alone(event: Event[p.Payload]) -> bool:
    """Whether a session shows it as it is, or not at all, and can tell which from its bare form."""
    origin = event.origin
    return not (origin.trace or origin.abridged or is_ours(origin) or (event.call_id or "").startswith(MADE_UP))


def bare(event: Event[p.Payload]) -> Event[p.Payload]:
    """It keeps only what `Session` goes by to order events and to leave out repeats."""
    match payload := event.payload:
        case p.Reply():
            payload = p.Reply(stable_id(last_line(payload)))
        case p.ToolResult():
            payload = _RESULTS[bool(payload.is_error)]
        case p.Erasure():
            pass
        case _:
            payload = _BLANKS.get(type(payload), _OTHER)
    origin = _source(event.origin.route, event.origin.file, unordered=event.origin.unordered)
    call_id = None if payload is _OTHER else event.call_id
    return Event(event.id, "", event.sequence, payload, origin, 0, event.time, None, call_id, None, event.supersedes)


def as_a_clock(event: Event[p.Payload]) -> Event[p.Payload]:
    """Only its source and its time."""
    return Event(f"time of {event.id}", "", event.sequence, _OTHER, event.origin, 0, event.time)
