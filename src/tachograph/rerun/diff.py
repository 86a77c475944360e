"""Aligns two sessions, so that one inserted step is one difference."""

from difflib import SequenceMatcher
from itertools import zip_longest

import msgspec
from msgspec import Struct

from tachograph.model.event import Event
from tachograph.model.payloads import Decision, Error, Guardrail, Payload, Reply, ToolCall, ToolResult, UserMessage
from tachograph.model.session import Session


class Pair(Struct, frozen=True):
    """A step in both sessions, or in one of them."""

    first: Event[Payload] | None
    second: Event[Payload] | None
    same: bool


def align(first: Session, second: Session) -> list[Pair]:
    left, right = _steps(first), _steps(second)
    pairs: list[Pair] = []
    matcher = SequenceMatcher(None, [essence for essence, _ in left], [essence for essence, _ in right], autojunk=False)
    for verdict, left_start, left_stop, right_start, right_stop in matcher.get_opcodes():
        lefts = (event for _, event in left[left_start:left_stop])
        rights = (event for _, event in right[right_start:right_stop])
        pairs += (Pair(one, other, verdict == "equal") for one, other in zip_longest(lefts, rights))
    return pairs


def _steps(session: Session) -> list[tuple[bytes, Event[Payload]]]:
    essences = ((_essence(event.payload), event) for event in session.events)
    return [
        (msgspec.json.encode((event.kind, essence), order="sorted"), event) for essence, event in essences if essence
    ]


def _essence(payload: Payload) -> tuple[object, ...]:
    """What must be equal for two steps to be the same. Times, ids and the wording of reasons may differ."""
    match payload:
        case UserMessage(text=text) | Reply(text=text):
            return (text,)
        case (
            Decision(action=name, input=value) | ToolCall(name=name, arguments=value) | Error(action=name, detail=value)
        ):
            return (name, value)
        case ToolResult():
            return (payload.output, payload.is_error, str(payload.raised))
        case Guardrail():
            return (payload.action, payload.allowed)
    return ()
