"""Takes in a session that another machine sealed, with its chain unchanged."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from tachograph.evidence import bundle
from tachograph.evidence.attestation import Attestation
from tachograph.evidence.chain import Sealed, mark
from tachograph.model.errors import TachographError
from tachograph.store.protocol import Store
from tachograph.store.writer import Writer


def import_bundle(store: Store, path: Path) -> tuple[str, int]:
    """The session's id, and how many of its events were new. A bundle that does not verify writes nothing."""
    found = bundle.read(path)
    if not found.verification.intact:
        raise TachographError(f"{path} was not imported, as it has been altered: {found.verification.problems[0]}")
    return found.manifest.session, adopt(store, found.name, found.events, found.note)


def adopt(store: Store, name: str, events: Sequence[Sealed], attestation: str) -> int:
    """`events` are a whole chain that has been verified against the attestation. Returns how many were new."""
    session = events[0].session
    with store.transaction():
        head = Writer(store, session, name).head()
        stored = list(store.sealed(session))
        if any(ours.hash != theirs.hash for ours, theirs in zip(stored, events, strict=False)):
            raise TachographError(f"another record of session {session} is already stored; use another store (--db)")
        if len(events) <= len(stored):
            return 0
        if stored and _signer(head.attestation) != _signer(attestation):
            raise TachographError(f"session {session} is stored under another signer, so this one cannot extend it")
        erased = [theirs for ours, theirs in zip(stored, events, strict=False) if ours.content != theirs.content]
        if erased:
            store.rewrite(session, erased)
        new = [replace(event, mark=mark(store.keys.current, event.hash)) for event in events[len(stored) :]]
        head.length, head.hash, head.attestation = len(events), events[-1].hash, attestation
        store.append(new, head.vouch(store.keys.current))
    if erased:
        store.scrub([session])
    return len(new)


def _signer(note: str) -> str | None:
    attestation = Attestation.open(note)
    return attestation.public_key if attestation else None
