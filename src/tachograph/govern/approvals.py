"""Where an agent cannot ask its user, an escalated call waits under an id until a person lets it through, once."""

import time

import msgspec
from msgspec import Struct

from tachograph.govern.ruling import Ruling
from tachograph.model.errors import TachographError
from tachograph.model.event import Draft, Event, Origin
from tachograph.model.payloads import Guardrail, Note, Payload, ToolCall
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer

VALID_SECONDS = 3600

# A model words these afresh when it repeats a command, and they do not change what the command does.
_COMMENTARY = ("description", "explanation", "justification", "summary", "timeout", "timeout_ms", "yield_time_ms")


class _Waiting(Struct):
    session: str
    check: str
    call: str
    """The ids of the events that say why it was held, and what it is."""
    approved: float | None = None


def ticket(store: Store, session: str, ruling: Ruling, cwd: str) -> str:
    """The same for the same call in the same session and folder. Without the key, no other call can be made to fit."""
    arguments = ruling.arguments
    if ruling.classification.mechanism == "shell" and isinstance(arguments, dict):
        arguments = {name: value for name, value in arguments.items() if name not in _COMMENTARY}
    call = msgspec.json.encode([session, ruling.tool_name, arguments, cwd], order="sorted")
    return store.keys.first.mac("approval", call)[:12]


def request(store: Store, id: str, session: str, check: str, call: str) -> None:
    store.set_bookmark(f"approval/{id}", msgspec.json.encode(_Waiting(session, check, call)).decode())


def redeem(store: Store, id: str) -> bool:
    """Use up the approval, if there is one. Call it inside a transaction."""
    waiting = _waiting(store, id)
    if waiting is None or waiting.approved is None or abs(time.time() - waiting.approved) > VALID_SECONDS:
        return False
    store.set_bookmark(f"approval/{id}", "")
    return True


def approve(store: Store, id: str) -> tuple[ToolCall, Guardrail]:
    """Returns the call as it was recorded, and why it was held."""
    from tachograph.store.reading import load

    waiting = _waiting(store, id)
    if waiting is None:
        raise TachographError(f"no call is waiting under the id {id!r}; an id serves only once")
    session = load(store, waiting.session)
    events: list[Event[Payload]] = [session.event(waiting.call), session.event(waiting.check)]
    call, check = (event.payload for event in events)
    if not isinstance(call, ToolCall) or not isinstance(check, Guardrail):
        raise TachographError(f"the call that waited under the id {id!r} has been erased")
    waiting.approved = time.time()
    note = Draft(Note("approved by the user", {"approval": id}), Origin("hook"), time=time.time(), parent=waiting.call)
    with store.transaction():
        Writer(store, waiting.session).append([note])
        store.set_bookmark(f"approval/{id}", msgspec.json.encode(waiting).decode())
    return call, check


def _waiting(store: Store, id: str) -> _Waiting | None:
    text = store.bookmark(f"approval/{id}")
    return msgspec.json.decode(text, type=_Waiting) if text else None
