"""Takes in sessions that other machines sealed, with their chains unchanged.

A session belongs to the key that signed it. It grows only by events that link onto its head, under a note which that
key has signed too, so a part that is sent twice adds nothing and nobody can overwrite another's session.
"""

import time
from collections.abc import Sequence
from math import isfinite
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from tachograph.evidence import bundle
from tachograph.evidence.attestation import Attestation
from tachograph.evidence.chain import ERASED, Head, Remark, Sealed, mark, pseudonym
from tachograph.evidence.verify import ChainCheck
from tachograph.model.errors import TachographError
from tachograph.model.payloads import Erasure
from tachograph.store.contention import retried
from tachograph.store.erasure import erase, is_held
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of
from tachograph.store.tombstones import EVERYWHERE, Tombstones, bookmark_of
from tachograph.store.unwanted import Unwanted, emptied
from tachograph.store.writer import Writer, expect_writers


class Part(Struct, frozen=True):
    """A stretch of one chain. If it has a note of erasure it starts at the first event, as the note may touch any."""

    name: str
    attestation: str
    """Of its last event."""
    events: list[Sealed]

    @property
    def erases(self) -> bool:
        return any(event.kind == "erasure" for event in self.events)


class Receipt(Struct, frozen=True):
    length: int = 0
    """Of the stored chain. If that is short of the part's start, send from there."""
    added: int = 0
    refusal: str | None = None


class _Refused(Exception):
    """Raised before anything of the part is written."""


def import_bundle(store: Store, path: Path) -> tuple[str, int]:
    """The session's id, and how many of its events were new. A bundle that does not verify writes nothing."""
    found = bundle.read(path)
    if not found.verification.intact:
        raise TachographError(f"{path} was not imported, as it has been altered: {found.verification.problems[0]}")
    (receipt,) = adopt(store, [Part(found.session.name, found.note, found.events)])
    if receipt.refusal:
        raise TachographError(f"session {found.session.id} was not imported: {receipt.refusal}")
    return _stored(store, found.session.id).session, receipt.added


@retried
def adopt(store: Store, parts: Sequence[Part]) -> list[Receipt]:
    """Commit those that are sound."""
    flaws = [_flaw(part) for part in parts]  # Before other writers are kept waiting.
    receipts = []
    with store.transaction():
        expect_writers(store, [part.events[0].session for part in parts if part.events])
        for part, flaw in zip(parts, flaws, strict=True):
            try:
                receipts.append(Receipt(refusal=flaw) if flaw else _extend(store, part))
            except _Refused as refusal:
                receipts.append(Receipt(refusal=str(refusal)))
        store.sync()  # The sender will take the receipts for good.
    # Also for a part that added nothing, which may be sent again because this failed.
    taken = [part for part, receipt in zip(parts, receipts, strict=True) if not receipt.refusal]
    if erased := [_stored(store, part.events[0].session).session for part in taken if part.erases]:
        store.scrub(erased)
    for session, value in _erased_before(store, taken):
        erase(store, [_stored(store, session).session], value, "it had been erased before")
    return receipts


def _erased_before(store: Store, parts: Sequence[Part]) -> list[tuple[str, Unwanted]]:
    """A value that was erased here may come in events that another machine sealed."""
    found = {}
    with store.snapshot():
        store.read_ahead(bookmarks=[EVERYWHERE, *(bookmark_of(part.events[0].session) for part in parts)])
        for part in parts:
            session = part.events[0].session
            tombstones = Tombstones.of(store, session)
            for value in (value for event in part.events for value in tombstones.values_in(event.content)):
                found[session, value.text] = session, value
    return list(found.values())


def _flaw(part: Part) -> str | None:
    """All that can be checked without the store. The first event's own link cannot."""
    attested, events = Attestation.open(part.attestation), part.events
    if attested is None:
        return "its signature does not hold"
    start, session = attested.length - len(events), events[0].session if events else ""
    if not session or start < 0 or (pseudonym(session), events[-1].hash) != (attested.session, attested.head):
        return "its events are not those that were signed"
    for number, event in enumerate(events):
        placed = (event.session, event.sequence) == (session, start + number)
        storable = "" not in (event.key, event.supersedes) and isfinite(event.recorded)
        if not (placed and storable and (not number or _follows(event, events[number - 1].hash))):
            return f"event {event.id} was changed or moved"
    if part.erases:
        problems = ChainCheck(session, events, attested.length, attested.head).problems
        return str(problems[0]) if problems else None
    return next((f"event {event.id}: its content was changed" for event in events if not event.is_original), None)


def _extend(store: Store, part: Part) -> Receipt:
    session, start, last = part.events[0].session, part.events[0].sequence, part.events[-1]
    stored = _stored(store, session)
    if start > stored.length:
        return Receipt(stored.length)
    new = part.events[stored.length - start :]
    if new:
        fits = _follows(new[0], stored.hash)
    else:
        fits = stored.hash == last.hash or last.hash in (
            one.hash for one in store.sealed(stored.session, last.sequence)
        )
    if not fits:
        raise _Refused("another record with that id is already stored")
    if not new:
        return Receipt(stored.length)
    owner = Attestation.open(stored.attestation)
    if stored.length and not (owner and owner.signer.signed(part.attestation)):
        raise _Refused("it is stored under another signer, so this one cannot extend it")
    notes = [note for event in new if event.kind == "erasure" and isinstance(note := event.event().payload, Erasure)]
    if notes and is_held(stored, []):
        raise _Refused("it is on hold in the receiving store, so its erasure and all after it must wait")
    head = Writer(store, session, part.name).head()
    if notes and head.length:
        _erase_likewise(store, head, part, notes)
    head.length, head.hash, head.attestation = last.sequence + 1, last.hash, part.attestation
    key = store.keys.current
    store.append([replace(event, session=head.session, mark=mark(key, event.hash)) for event in new], head.vouch(key))
    return Receipt(head.length, len(new))


def _stored(store: Store, session: str) -> Head:
    return head_of(store, session) or Head(session, session, 0, "")


def _erase_likewise(store: Store, head: Head, part: Part, notes: Sequence[Erasure]) -> None:
    """Erase what the sender has. An event that lost one thing there and another here is emptied, so neither returns."""
    there = _touched([(len(part.events), note) for note in notes], head.length)
    notes_here = [(remark.length, remark.payload) for remark in head.remarks if isinstance(remark.payload, Erasure)]
    here = _touched(notes_here, head.length)
    changed, both = [], []
    for ours, theirs in zip(store.sealed(head.session), part.events, strict=False):
        if ours.sequence in there and ours.sequence not in here:
            changed.append(theirs)
        # A note keeps what it says of other events, unless those are all emptied as well.
        elif ours.sequence in there and ours.content and (ours.kind != "erasure" or not theirs.content):
            both.append(emptied(ours))
    store.rewrite(head.session, changed + both)
    if both:
        note = Erasure(commitments=[(event.sequence, ERASED) for event in both], reason="also erased by its sender")
        head.remarks = [*head.remarks, Remark(head.length, time.time(), note)]
    head.name = head.session if notes_here and head.name != part.name else part.name


def _touched(notes: Sequence[tuple[int, Erasure]], length: int) -> set[int]:
    """The events that notes erased from, given the place of each note."""
    below = max((place for place, note in notes if note.whole), default=0)
    return {*range(min(below, length)), *(sequence for _, note in notes for sequence, _ in note.commitments)}


def _follows(event: Sealed, hash: str) -> bool:
    return event.link(hash) == event.hash
