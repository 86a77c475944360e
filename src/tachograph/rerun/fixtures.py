"""A session as a small file that can be committed: one event a line, with nothing of the machine that recorded it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.evidence.keys import Keyring
from tachograph.evidence.people import names_in, without_names
from tachograph.evidence.personal import without_personal_data
from tachograph.evidence.redaction import Redactor
from tachograph.model.errors import TachographError
from tachograph.model.event import Event, Origin
from tachograph.model.payloads import AnyPayload, ModelRequest, Payload
from tachograph.model.session import Session
from tachograph.model.values import Json, plain

_FORMAT = 1


class _Heading(Struct, frozen=True):
    tachograph_fixture: int
    session: str
    name: str


class _Line(Struct, frozen=True, omit_defaults=True):
    """An event. Its id is its step."""

    payload: AnyPayload
    call_id: str | None = None
    actor: str | None = None
    parent: str | None = None
    input_as: str | None = None
    """An earlier model request that had the same `input`, which holds the tools and is seldom short."""


def encode(session: Session, environment: dict[str, str] | None = None, *, personal: bool = False) -> bytes:
    """With `personal`, personal data is redacted. So are the secrets among `environment`'s variables."""
    key = Keyring.scratch().first
    redactor = Redactor(key, environment)
    rows = msgspec.json.decode(msgspec.json.encode([_Heading(_FORMAT, session.id, session.name), *_lines(session)]))
    if personal:
        rows = without_personal_data(without_names(rows, names_in(rows), key), key)
    if environment is None:
        lines = [msgspec.json.encode(row).decode() for row in rows]
    else:
        lines = list(map(redactor.in_hindsight, list(map(redactor.encode, rows))))
    return "".join(f"{line}\n" for line in lines).encode()


def impersonal(command: Sequence[str], session: Session) -> list[str]:
    """A command that reruns the fixture, without the personal data that the fixture lacks. Files keep their names."""
    key, names = Keyring.scratch().first, names_in([[*command], *(plain(event.payload) for event in session.events)])
    words = without_personal_data(without_names([*command], names, key), key)
    return [word if os.path.exists(word) else spared for word, spared in zip(command, words, strict=True)]  # noqa: PTH110


def _lines(session: Session) -> Iterator[_Line]:
    def step(id: str | None) -> str | None:
        return str(session.step(id)) if id and id in session else None

    inputs: dict[bytes, str | None] = {}
    for event in session.events:
        payload: Json = event.payload
        input_as = None
        if raised := getattr(payload, "raised", None):
            payload = replace(payload, raised=replace(raised, traceback=None))
        if isinstance(payload, ModelRequest):
            first = inputs.setdefault(msgspec.json.encode(payload.input), step(event.id))
            input_as = None if first == step(event.id) else first
            payload = replace(payload, continues=step(payload.continues), input=None if input_as else payload.input)
        yield _Line(payload, event.call_id, event.actor, step(event.parent), input_as)


def load(path: Path) -> Session:
    events: dict[str, Event[Payload]] = {}
    try:
        first, *rest = (line for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip())
        heading = msgspec.json.decode(first, type=_Heading)
        if heading.tachograph_fixture != _FORMAT:
            raise TachographError(f"{path} is a fixture of a later version of Tachograph")
        for number, text in enumerate(rest, 1):
            line = msgspec.json.decode(text, type=_Line)
            payload: Json = line.payload
            if line.input_as:
                earlier: Json = events[line.input_as].payload
                payload = replace(payload, input=earlier.input)
            place = {"actor": line.actor, "call_id": line.call_id, "parent": line.parent}
            events[str(number)] = Event(str(number), heading.session, number, payload, Origin("fixture"), 0, **place)  # type: ignore[arg-type]
    except (ValueError, LookupError, TypeError, AttributeError, msgspec.DecodeError) as error:
        where = f"step {len(events) + 1}: " if events else ""
        raise TachographError(f"{path} is not a fixture that `tachograph fixture` made ({where}{error})") from None
    return Session(heading.session, events.values(), heading.name)
