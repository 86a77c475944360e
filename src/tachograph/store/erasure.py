"""Erasing content without breaking the seal.

An event's header, and so its link, stays as it was. A sealed note at the end of the session says what its content has
become, and verification accepts exactly that. If another machine sealed the session, the note is a remark in its head.
"""

import json
import os
import re
import time
from collections.abc import Iterable, Sequence
from unicodedata import normalize
from urllib.parse import quote, quote_plus

import msgspec
from msgspec.structs import replace

from tachograph.evidence.chain import Head, Remark, Sealed, commit_to, pseudonym
from tachograph.model.errors import TachographError
from tachograph.model.event import Draft
from tachograph.model.payloads import Dismissal, Erasure, Hold, Unknown
from tachograph.model.values import Json
from tachograph.store import reading
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import take_pseudonym
from tachograph.store.writer import Writer, clues_bookmark

MASK = "[erased]"
SHORTEST_VALUE = 4
SIX_MONTHS = 184
"""In days, at their longest."""

_NO_CONTENT = ("erasure", "hold")
_STRUCTURE = frozenset(("kind", "route", "commitments", "continues", "layout", "parent"))


class Unwanted:
    """Something to erase, in any letter case and as JSON and URLs spell it."""

    def __init__(self, text: str) -> None:
        if len(text := text.strip()) < SHORTEST_VALUE:
            raise TachographError(
                f"a value to erase needs {SHORTEST_VALUE} characters or more, or it would hit too much"
            )
        forms = {normalize(form, case) for case in (text, text.upper(), text.lower()) for form in ("NFC", "NFD")}
        spellings = {spelling for form in (text, *forms) for spelling in _spellings(form)}
        self.pattern = re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))), re.I)

    def mask(self, value: Json, depth: int = 0) -> Json:
        """The first two levels of an event's content are our own field names."""
        if isinstance(value, dict):
            ours = depth < 2
            return {
                name if ours else self.mask(name): member
                if ours and name in _STRUCTURE
                else self.mask(member, depth + 1)
                for name, member in value.items()
            }
        if isinstance(value, list):
            return [self.mask(member, depth + 1) for member in value]
        if isinstance(value, str):
            return self.pattern.sub(MASK, value)
        return MASK if type(value) is int and self.pattern.fullmatch(str(value)) else value

    def names(self, session: str) -> bool:
        """Whether it is in a session's id or name. In a pseudonym it can be only by chance."""
        return pseudonym(session) != session and bool(self.pattern.search(session))

    def erased_from(self, event: Sealed) -> Sealed | None:
        if not self.pattern.search(event.content):
            return None
        try:
            content = msgspec.json.decode(event.content)
        except msgspec.DecodeError:
            return emptied(event)
        if (masked := self.mask(content)) == content:
            return None
        erased = replace(event, salt=os.urandom(16).hex(), content=msgspec.json.encode(masked).decode())
        # A number that its payload cannot do without was the value.
        broken = isinstance(erased.event().payload, Unknown) and event.kind != "unknown"
        return emptied(event) if broken else erased


def _spellings(text: str) -> list[str]:
    escaped = json.dumps(text)[1:-1]
    in_json = [escaped, json.dumps(escaped)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]]
    return [text, *in_json, quote(text, safe=""), quote(text), quote_plus(text)]


class Change(msgspec.Struct, frozen=True):
    """What erasing does to one session."""

    session: str
    name: str
    events: int
    held: bool
    """True if a hold kept it from happening."""


def erase(
    store: Store,
    sessions: Iterable[str],
    value: Unwanted | None = None,
    reason: str | None = None,
    *,
    dry_run: bool = False,
) -> list[Change]:
    """Erase one value from these sessions, or without one, all their content."""
    changes = []
    for session in sessions:
        with store.snapshot():  # Most sessions do not hold the value, and looking need not keep writers out.
            change, _ = _plan(store, session, value)
        if change and not dry_run:
            with store.transaction():
                change, erased = _plan(store, session, value)
                if change and not change.held:
                    change = replace(change, session=_apply(store, session, erased, value, reason))
        if change:
            changes.append(change)
    if not dry_run:
        store.scrub([change.session for change in changes], value.pattern.search if value else None)
    return changes


def _plan(store: Store, session: str, value: Unwanted | None) -> tuple[Change | None, list[Sealed]]:
    head, events = store.head(session) or Head(session, session, 0, ""), list(store.sealed(session))
    if value:
        erased = [one for event in events if (one := value.erased_from(event))]
        named = value.names(session) or value.names(head.name)
        found = bool(erased) or named or _masked(head, value) != list(head.remarks)
    else:
        found = any(event.content and event.kind not in _NO_CONTENT for event in events)
        erased = [emptied(event) for event in events if event.content]
    return Change(session, head.name, len(erased), is_held(head, events)) if found else None, erased


def _masked(head: Head, value: Unwanted) -> list[Remark]:
    return [replace(one, payload=replace(one.payload, reason=value.mask(one.payload.reason))) for one in head.remarks]


def _apply(store: Store, session: str, erased: list[Sealed], value: Unwanted | None, reason: str | None) -> str:
    """Returns the session's id, which is its pseudonym if the value was in the id."""
    writer = Writer(store, session)
    head = writer.head()
    if not reading.verify(store, session).intact:
        head.doubted = max(head.length, 1)  # Erasing must not also erase the signs of tampering.
    head.name = value.mask(head.name) if value else session
    if head.margin:
        head.remarks = _masked(head, value) if value else []
    store.append([], head.vouch(store.keys.current))
    store.rewrite(session, erased)
    if value and value.names(session):
        take_pseudonym(store, head)
    if value:
        commitments = [(event.sequence, commit_to(event.salt, event.content)) for event in erased]
        _note(writer, Erasure(commitments=commitments, reason=value.mask(reason)))
    else:
        _note(writer, Erasure(whole=True, reason=reason))
        store.set_bookmark(clues_bookmark(session), "")
    return head.session


def hold(store: Store, session: str, *, active: bool = True, reason: str | None = None) -> None:
    _note(Writer(store, session), Hold(active, reason))


def dismiss(store: Store, session: str, dismissal: Dismissal) -> None:
    _note(Writer(store, session), dismissal)


def is_held(head: Head, events: Sequence[Sealed]) -> bool:
    """A hold placed here is lifted only here. One that the session's own machine placed can be lifted on either."""
    here = [(remark.length, remark.payload.active) for remark in head.remarks if isinstance(remark.payload, Hold)]
    place, active = here[-1] if here else (0, False)
    latest = next((event.event().payload for event in reversed(events[place:]) if event.kind == "hold"), None)
    return active or (isinstance(latest, Hold) and latest.active)


def last_activity(events: Iterable[Sealed]) -> float | None:
    """When the session's own last event happened, or None if it has no content left."""
    own = [event for event in events if event.content and event.kind not in (*_NO_CONTENT, "dismissal")]
    times = [event.time for event in own if event.time is not None] or [event.recorded for event in own]
    return max(times, default=None)


def emptied(event: Sealed) -> Sealed:
    return replace(event, salt="", content="")


def _note(writer: Writer, payload: Hold | Erasure | Dismissal) -> None:
    store = writer.store
    with store.transaction():
        head = writer.head()
        if head.attestation:
            payload = replace(payload, reason=msgspec.json.decode(writer.redactor.encode(payload.reason)))
            head.remarks = [*head.remarks, Remark(head.length, time.time(), payload)]
            store.append([], head.vouch(store.keys.current))
        else:
            writer.append([Draft(payload, reading.KEEPER)])
