"""Each stopped call has an id, by which a person can let it through once, or allow its like from now on."""

import time
from itertools import islice
from typing import NamedTuple

import msgspec
from msgspec import Struct

from tachograph.govern.ruling import Ruling
from tachograph.model.errors import TachographError
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Guardrail, Note, ToolCall
from tachograph.model.routes import HOOK
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of
from tachograph.store.writer import Writer

VALID_SECONDS = 3600

_KEPT = 200
_STOPS, _ALLOWANCES = "gate/stops", "gate/allowances"
# A model words these afresh when it repeats a command, and they do not change what the command does.
_COMMENTARY = ("description", "explanation", "justification", "summary", "timeout", "timeout_ms", "yield_time_ms")


class Stop(Struct):
    id: str
    time: float
    session: str
    """Its pseudonym, since an id may hold something that has to be erased."""
    sequence: int
    """Of the event that says why it was stopped. The call is the next."""
    marks: list[str] = []
    """Those of its risks, if they are all that it was stopped for."""
    held: bool = False
    """It waits for approval by its id."""
    approved: float | None = None


class Told(NamedTuple):
    call: ToolCall
    check: Guardrail
    session: str
    call_event: str


def ticket(store: Store, session: str, ruling: Ruling, cwd: str) -> str:
    """The same for the same call in the same session and folder. Without the key, no other call can be made to fit."""
    arguments = ruling.arguments
    if ruling.classification.mechanism == "shell" and isinstance(arguments, dict):
        arguments = {name: value for name, value in arguments.items() if name not in _COMMENTARY}
    call = msgspec.json.encode([session, ruling.tool_name, arguments, cwd], order="sorted")
    return store.keys.first.mac("approval", call)[:12]


def stops(store: Store) -> list[Stop]:
    """The latest last."""
    return _read(store, _STOPS)


def allowances(store: Store) -> list[Stop]:
    return _read(store, _ALLOWANCES)


def note(store: Store, stop: Stop) -> None:
    _write(store, _STOPS, [*_without(stops(store), stop.id)[1 - _KEPT :], stop])


def redeem(store: Store, id: str) -> bool:
    """Use up the approval, if there is one. Call it inside a transaction."""
    stop = next((each for each in stops(store) if each.id == id), None)
    if stop is None or stop.approved is None or abs(time.time() - stop.approved) > VALID_SECONDS:
        return False
    stop.held, stop.approved = False, None
    note(store, stop)
    return True


def approve(store: Store, id: str) -> Told:
    with store.transaction():
        stop = next((each for each in stops(store) if each.id == id and each.held), None)
        if stop is None:
            raise TachographError(f"no call is waiting under the id {id!r}; an id serves only once")
        stop.approved = time.time()
        note(store, stop)
        return _on_record(store, stop, "approved by the user")


def allow(store: Store, id: str) -> Told:
    with store.transaction():
        stop = next((each for each in stops(store) if each.id == id), None)
        if stop is None:
            raise TachographError(f"no recent stop has the id {id!r}; `tachograph stops` lists them")
        if not stop.marks:
            raise TachographError(
                "only an escalation for a call's own risk can be allowed for good; this stop was a denial, or came "
                "from your policy, your words or the gate's defence of itself"
            )
        _write(store, _ALLOWANCES, [*_without(allowances(store), id), stop])
        return _on_record(store, stop, "allowed from now on by the user")


def withdraw(store: Store, id: str) -> None:
    with store.transaction():
        if (kept := _without(allowances(store), id)) == allowances(store):
            raise TachographError(f"no allowance has the id {id!r}; `tachograph allow` lists them")
        _write(store, _ALLOWANCES, kept)


def told(store: Store, stop: Stop) -> Told | None:
    """The call as it was recorded, and why it was stopped. None if it has been erased."""
    with store.snapshot():
        head = head_of(store, stop.session)
        sealed = [*islice(store.sealed(head.session, stop.sequence), 2)] if head else []
    match [each.event().payload for each in sealed]:
        case [Guardrail() as check, ToolCall() as call]:
            return Told(call, check, sealed[1].session, sealed[1].id)
    return None


def next_sequence(store: Store, session: str) -> int:
    return head.length if (head := head_of(store, session)) else 0


def _on_record(store: Store, stop: Stop, label: str) -> Told:
    if not (found := told(store, stop)):
        raise TachographError(f"the call that was stopped under the id {stop.id!r} has been erased")
    remark = Draft(Note(label, {"approval": stop.id}), Origin(HOOK), time=time.time(), parent=found.call_event)
    Writer(store, found.session).append([remark])
    return found


def _without(entries: list[Stop], id: str) -> list[Stop]:
    return [each for each in entries if each.id != id]


def _read(store: Store, name: str) -> list[Stop]:
    return msgspec.json.decode(store.bookmark(name) or "[]", type=list[Stop])


def _write(store: Store, name: str, entries: list[Stop]) -> None:
    store.set_bookmark(name, msgspec.json.encode(entries).decode())
