"""The vendors' answers, one shape to a file. A shape is told by the body, as gateways serve other vendors' too.

The record keeps a stream as one body and not as its pieces: a secret that is split between two would escape redaction.
"""

from typing import NamedTuple

from tachograph.capture.models.apis.anthropic import Messages
from tachograph.capture.models.apis.bedrock import Converse
from tachograph.capture.models.apis.framing import framed
from tachograph.capture.models.apis.gemini import Gemini
from tachograph.capture.models.apis.ollama import Flat
from tachograph.capture.models.apis.openai_chat import Chat
from tachograph.capture.models.apis.openai_responses import Responses
from tachograph.capture.models.apis.shape import Body, Shape
from tachograph.capture.models.endpoints import Framing
from tachograph.model.values import Json

_SHAPES = (Responses(), Messages(), Chat(), Gemini(), Converse(), Flat())


class Answer(NamedTuple):
    shape: Shape
    messages: list[Json]
    stop: str | None


def answer_in(body: Json) -> Answer | None:
    """None if it is in no shape that we know."""
    for shape in _SHAPES if isinstance(body, dict) else ():
        if found := shape.answer(body):
            return Answer(shape, found[0], found[1] if isinstance(found[1], str) else None)
    return None


def assemble(events: list[Body]) -> Body:
    """A stream that was cut before its first event is empty. Of one in an unknown shape, only that is kept."""
    errors = [event.get("error") or event for event in events if event.get("error") or event.get("type") == "error"]
    shape = next((shape for event in events for shape in _SHAPES if shape.owns(event)), None)
    body = shape.assemble(events) if shape else {"unread_events": len(events)} if events and not errors else {}
    return {**body, "error": errors[-1]} if errors else body


def stream_of(body: Body, framing: Framing = "events", *, whole: bool = True) -> tuple[str, bytes]:
    """The reverse, with its content type."""
    error = None if body.get("status") == "failed" else body.get("error")  # A failed response holds its own error.
    body = {name: value for name, value in body.items() if name != "error"} if error else body
    shape = answer.shape if (answer := answer_in(body)) else None
    events = [*shape.events(body, whole)] if shape else []
    if error:
        events.append(shape.error_event(error) if shape and framing == "events" else {"error": error})
    return framed(events, framing, done=whole and isinstance(shape, Chat))
