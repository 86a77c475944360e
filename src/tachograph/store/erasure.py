"""Erasing content without breaking the seal.

An event's header, and so its link, stays as it was. A sealed note at the end of the session says what its content has
become, and verification accepts exactly that. If another machine sealed the session, the note is a remark in its head.
"""

import time
from collections.abc import Iterable, Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from tachograph.evidence.chain import Head, Remark, Sealed, commit_to, pseudonym
from tachograph.model.event import Draft
from tachograph.model.moves import BACK_LINKS, links
from tachograph.model.payloads import Dismissal, Erasure, Hold
from tachograph.store import reading
from tachograph.store.contention import retried
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import take_pseudonym
from tachograph.store.tombstones import EVERYWHERE, bury_session, bury_value
from tachograph.store.unwanted import Unwanted, emptied
from tachograph.store.writer import Writer, clues_bookmark

__all__ = [
    "SIX_MONTHS",
    "Change",
    "Unwanted",
    "dismiss",
    "ended_before",
    "erase",
    "hold",
    "is_held",
    "memory_bookmark",
]

SIX_MONTHS = 184
"""In days, at their longest."""

_NO_CONTENT = ("erasure", "hold")


class Change(msgspec.Struct, frozen=True):
    """What erasing does to one session."""

    session: str
    name: str
    events: int
    held: bool
    """True if a hold kept it from happening."""


def erase(
    store: Store,
    sessions: Iterable[str] | None,
    value: Unwanted | None = None,
    reason: str | None = None,
    *,
    dry_run: bool = False,
    before: float | None = None,
) -> list[Change]:
    """Erase one value from these sessions, or without one, all their content. It is then kept out of them.

    Without `sessions`, that holds for all, and for those to come. What a log tells of a session that was erased whole
    is kept out if it happened `before` a time, which by default is now.
    """
    changes = []
    if value:
        value = Unwanted(value.text, store.keys.first)
    if sessions is None:
        if value and not dry_run:  # First, or it could come in behind the erasure.
            _bury(store, None, value)
        chosen = [head.session for head in store.heads()] + store.headless()
    else:
        chosen = list(dict.fromkeys(each for one in sessions for each in (one, *_left_behind(store, one))))
    for session in chosen:
        if value and sessions is not None and not dry_run:
            _bury(store, session, value)
        with store.snapshot():  # Most sessions do not hold the value, and looking need not keep writers out.
            change, _ = _plan(store, session, value)
        if change and not dry_run:
            change = _erase_one(store, session, value, reason, before) or change
        if change:
            changes.append(change)
    if not dry_run:
        store.scrub([change.session for change in changes], partial(_leaks, value) if value else None)
    return changes


def _left_behind(store: Store, session: str) -> list[str]:
    """The other sessions that hold, or may hold, its events. Both must say so, as a sender seals its own."""

    def linked(id: str, label: str) -> set[str]:
        notes = (one.event() for one in store.sealed(id) if one.kind == "note" and label in one.content)
        return {str(link.get("session")) for link in links(notes, label)}

    with store.snapshot():
        named = ((other, back) for label, back in BACK_LINKS.items() for other in linked(session, label))
        return sorted({other for other, back in named if session in linked(other, back)})


def _leaks(value: Unwanted, kept: str) -> bool:
    """Of a kept text, after its name. Tombstones and trails hold only hashes, and must outlast any erasure."""
    return not kept.startswith((EVERYWHERE, "trail/")) and value.is_in(kept)


@retried
def _bury(store: Store, session: str | None, value: Unwanted) -> None:
    with store.transaction():
        bury_value(store, session, value)


@retried
def _erase_one(
    store: Store, session: str, value: Unwanted | None, reason: str | None, before: float | None
) -> Change | None:
    with store.transaction():
        change, erased = _plan(store, session, value)
        if not change or change.held:
            return change
        if not value:
            bury_session(store, session, time.time() if before is None else before)
        return replace(change, session=_apply(store, session, erased, value, reason))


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


def _silent_on(remark: Remark, sequences: set[int]) -> Remark:
    if not isinstance(note := remark.payload, Erasure):
        return remark
    others = [(sequence, left) for sequence, left in note.commitments if sequence not in sequences]
    return replace(remark, payload=replace(note, commitments=others))


def _apply(store: Store, session: str, erased: list[Sealed], value: Unwanted | None, reason: str | None) -> str:
    """Returns the session's id, which is its pseudonym if the value was in the id."""
    writer = Writer(store, session)
    head = writer.head()
    if not reading.verify(store, session).intact:
        head.doubted = max(head.length, 1)  # Erasing must not also erase the signs of tampering.
    head.name = value.mask(head.name) if value else session
    if head.margin:
        head.remarks = _masked(head, value) if value else []
    if head.margin and not head.attestation:  # A sink's copy. Its remark would overrule the note that is sealed next.
        head.remarks = [_silent_on(remark, {event.sequence for event in erased}) for remark in head.remarks]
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
        store.drop_bookmarks(memory_bookmark(session), memory_bookmark(session) + "~")
    return head.session


def memory_bookmark(session: str) -> str:
    """Begins the names of what is remembered from a session's logs."""
    return f"memory/{pseudonym(session)}/"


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


def ended_before(events: Iterable[Sealed], cutoff: float) -> bool:
    """Whether a session has content left, and its own last event happened before then. A later one ends the reading."""
    is_timed, recorded = False, None
    for event in events:
        if event.content and event.kind not in (*_NO_CONTENT, "dismissal"):
            if event.time is not None and event.time >= cutoff:
                return False
            is_timed, recorded = is_timed or event.time is not None, max(event.recorded, recorded or 0)
    return recorded is not None and (is_timed or recorded < cutoff)


@retried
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
