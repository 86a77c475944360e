"""An id can hold a value that must be erased. The seal covers only its pseudonym, which then takes its place."""

from tachograph.evidence.chain import Head, pseudonym
from tachograph.store.protocol import Store


def head_of(store: Store, session: str) -> Head | None:
    """Whether the store knows the session by its id or by its pseudonym, and whichever of those is given."""
    if head := store.head(session):
        return head
    if pseudonym(session) != session:
        return store.head(pseudonym(session))
    return next((head for head in store.heads() if pseudonym(head.session) == session), None)


def take_pseudonym(store: Store, head: Head) -> None:
    """Inside a transaction. The next session, or else the roster, names this one too. A broken seal stays broken."""
    old, head.session = head.session, pseudonym(head.session)
    head.name = head.session if head.name == old else head.name
    following, roster = next((one for one in store.heads() if one.previous == old), None), store.roster()
    sound = [one for one in (following, roster) if one and one.holds(store.keys)]
    if following:
        following.previous = head.session
    if roster and roster.last == old:
        roster.last = head.session
    for statement in (head, *sound):
        statement.vouch(store.keys.current)
    store.rename(old, head, following, roster)
