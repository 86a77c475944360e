"""Claude Code echoes a subagent's replies into its parent's log. Without the subagent's own, they tell what it cost."""

from typing import cast

from msgspec.structs import replace

from tachograph.model.calls import ModelCall
from tachograph.model.event import Event
from tachograph.model.payloads import ModelResponse, Note
from tachograph.model.session import Session
from tachograph.model.usage import Usage


def billable_calls(session: Session) -> list[ModelCall]:
    """The model calls, and those known only by an echo. Of a reply's several echoes, the last has the full count."""
    echoed = {end.payload.response_id: end for note in session.of(Note) if (end := _response(note))}
    recorded = {event.payload.response_id for event in session.of(ModelResponse)}
    return [*session.model_calls, *(ModelCall(None, end) for id, end in echoed.items() if id not in recorded)]


def _response(note: Event[Note]) -> Event[ModelResponse] | None:
    match note.payload.data:
        case {"type": "agent_progress", "message": {"message": {"id": str(id), "model": str(model), "usage": usage}}}:
            if (counts := Usage.reported(usage)) and any(map(str.isdigit, id)):  # A scrubbed id names no one reply.
                return cast(Event[ModelResponse], replace(note, payload=ModelResponse(model, "anthropic", id, counts)))
    return None
