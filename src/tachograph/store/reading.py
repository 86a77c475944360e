"""Finding, loading and verifying stored sessions."""

from contextlib import suppress

from tachograph.evidence.chain import Head, Sealed
from tachograph.evidence.verify import Problem, Verification, check_session
from tachograph.model.errors import TachographError
from tachograph.model.event import Event, Origin, stable_id
from tachograph.model.payloads import Payload
from tachograph.model.session import Session
from tachograph.store.contention import retried
from tachograph.store.protocol import Damaged, Store
from tachograph.store.pseudonyms import head_of

KEEPER = Origin("keeper")
"""The origin of a note on a hold or an erasure."""


class UnknownSession(TachographError, LookupError):
    pass


def find(store: Store, text: str) -> Head:
    """The session with this id, or else this name, or else this start of either."""
    if head := head_of(store, text):
        return head
    starting = store.heads(text) if text else []
    matches = [head for head in starting if head.name == text] or starting
    if not matches:
        raise UnknownSession(f"no session {text!r} is stored")
    if len(matches) > 1:
        shown = [one.session + (f" ({one.name})" if one.name not in (None, one.session) else "") for one in matches[:5]]
        choices = ", ".join(shown) + (", …" if len(matches) > 5 else "")
        raise TachographError(f"{text!r} fits {len(matches)} sessions; name one by its id: {choices}")
    return matches[0]


@retried
def load(store: Store, session: str) -> Session:
    """A session by its id. One that was never written to is empty."""
    with store.snapshot():
        head = head_of(store, session)
        session = head.session if head else session
        return _session(session, head, [sealed.event() for sealed in store.sealed(session)])


@retried
def load_verified(store: Store, id: str) -> tuple[Session, Verification]:
    """`load` and `verify` in one reading."""
    events: list[Event[Payload]] = []

    def decoded(sealed: Sealed) -> Sealed:
        events.append(sealed.event())
        return sealed

    with store.snapshot():
        head = head_of(store, id)
        id = head.session if head else id
        found = check_session(id, head, map(decoded, store.sealed(id)), store.keys)
    session = _session(id, head, events)
    return session, found if found.intact else found.with_steps(session)


def _session(session: str, head: Head | None, events: list[Event[Payload]]) -> Session:
    for number, remark in reversed(list(enumerate(head.remarks if head else ()))):
        id = stable_id(session, "remark", number)
        events.insert(remark.length, Event(id, session, remark.length, remark.payload, KEEPER, remark.time))
    return Session(session, events, head.name if head else None)


def verify(store: Store, session: str | None = None) -> Verification:
    """Check one session by its id, or the whole store with its list of sessions."""
    with store.snapshot():
        if session is not None:
            return _check(store, session)
        listed = store.heads()
        parts = [Verification(0, 0, tuple(store.check_roster(listed)))]
        sessions = [head.session for head in listed]
        try:
            sessions += store.headless()
        except Damaged as error:
            parts.append(Verification(0, 0, (Problem(str(error)),)))
        parts += [_check(store, id) for id in dict.fromkeys(sessions)]
    return Verification.joined(parts)


@retried
def _check(store: Store, session: str) -> Verification:
    try:
        found = check_session(session, store.head(session), store.sealed(session), store.keys)
    except Damaged:
        return Verification(1, 0, (Problem("cannot be read, as the store's file is damaged there", session),))
    with suppress(MemoryError):
        found = found if found.intact else found.with_steps(load(store, session))
    return found
