"""Claude Code echoes a subagent into its parent's log. Without its own log, that tells what it cost and changed."""

from typing import cast

from msgspec.structs import replace

from tachograph.model.calls import ModelCall
from tachograph.model.event import Event
from tachograph.model.payloads import ModelResponse, Note, Payload, ToolCall, ToolResult
from tachograph.model.session import Session
from tachograph.model.usage import Usage


def billable_calls(session: Session) -> list[ModelCall]:
    """The model calls, and those known only by an echo. Of a reply's several echoes, the last has the full count."""
    echoed = {end.payload.response_id: end for note in session.of(Note) if (end := _response(note))}
    recorded = {event.payload.response_id for event in session.of(ModelResponse)}
    return [*session.model_calls, *(ModelCall(None, end) for id, end in echoed.items() if id not in recorded)]


def echoed_work(session: Session) -> Session | None:
    """The calls of subagents that have no log of their own. Each event keeps the id of the note that tells of it."""
    cwd, events = session.project, []
    for event in session.events if session.of(Note) else ():
        if isinstance(event.payload, ToolCall):
            cwd = event.payload.cwd or cwd
        elif isinstance(event.payload, Note) and (step := echoed_step(event, cwd)) and step.actor not in session.actors:
            events.append(step)
    return Session(session.id, events) if events else None


def echoed_step(note: Event[Payload], cwd: str | None) -> Event[Payload] | None:
    match note.payload:
        case Note(data={"type": "agent_progress", "agentId": str(agent), "message": dict(echo)}):
            match echo.get("message"):
                case {"content": [{"type": "tool_use", "id": str(id), "name": str(name), "input": given}]}:
                    return replace(note, payload=ToolCall(name, given, cwd), actor=agent, call_id=id)
                case {"content": [{"type": "tool_result", "tool_use_id": str(id), "content": output} as block]}:
                    result = ToolResult(output, is_error=bool(block.get("is_error")), detail=echo.get("toolUseResult"))
                    return replace(note, payload=result, actor=agent, call_id=id)
    return None


def _response(note: Event[Note]) -> Event[ModelResponse] | None:
    match note.payload.data:
        case {"type": "agent_progress", "message": {"message": {"id": str(id), "model": str(model), "usage": usage}}}:
            if (counts := Usage.reported(usage)) and any(map(str.isdigit, id)):  # A scrubbed id names no one reply.
                return cast(Event[ModelResponse], replace(note, payload=ModelResponse(model, "anthropic", id, counts)))
    return None
