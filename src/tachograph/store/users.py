"""Finding sessions by whom they served, and the scores that people give them afterwards."""

import math
import os

import msgspec

from tachograph.model.errors import TachographError
from tachograph.model.event import Draft, Origin
from tachograph.model.payloads import Identity, Score
from tachograph.store import reading
from tachograph.store.opening import open_store
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer


def as_stored(store: Store, user: str) -> str:
    """An e-mail address is stored as its fingerprint where personal data is redacted."""
    return str(msgspec.json.decode(Writer(store, "").redactor.encode({"user": user.strip()}))["user"])


def sessions_of(store: Store, user: str) -> list[str]:
    """Read from the record, since an index can be out of date. The id has to be the same, in letter case too."""
    forms = {user.strip(), as_stored(store, user)}

    def serves(session: str) -> bool:
        told = (sealed.event().payload for sealed in store.sealed(session) if sealed.kind == "identity")
        return any(isinstance(one, Identity) and one.user in forms for one in told)

    with store.snapshot():
        return [head.session for head in store.heads() if serves(head.session)]


def rate(
    session: str,
    value: bool | float | str,
    *,
    name: str = "feedback",
    reason: str | None = None,
    by: str | None = None,
    db_path: str | os.PathLike[str] | None = None,
) -> str:
    """Seal a score into a stored session, given by its id or name. Returns the event's id."""
    if not isinstance(value, int | float | str) or (isinstance(value, float) and not math.isfinite(value)):
        raise TachographError("a score is true or false, a finite number or a word")
    open_store(db_path).close()  # A store that is missing is not made.
    store = open_store(db_path, create=True)
    head = reading.find(store, session)
    if head.attestation:
        raise TachographError(f"{head.name} was sealed on another machine; rate it there")
    # It has no time of its own, so that the session still ends when its work did.
    score = Draft(Score(str(name), value, reason, None if by is None else str(by)), Origin("rating"))
    return Writer(store, head.session).append([score])[0]
