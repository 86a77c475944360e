"""Sends a store's new events elsewhere, for `adoption` to take in. Its place moves only over what was acknowledged."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import msgspec
from msgspec import Struct

from tachograph.evidence.attestation import Attestation
from tachograph.evidence.chain import Head, Sealed, mark, pseudonym
from tachograph.evidence.notes import Signer, text_of_note
from tachograph.model.errors import TachographError
from tachograph.model.event import stable_id
from tachograph.model.values import counted
from tachograph.store.adoption import Part, Receipt
from tachograph.store.protocol import Store

BATCH_SIZE = 8 * 2**20
BATCH_PARTS = 250
MAX_PART_SIZE = 300 * 2**20
SHARD_AWAY = Receipt(refusal="the shard that holds it is away")

_HEADER_SIZE = 400
_SAVE_SECONDS = 5


class _Place(Struct):
    position: int = 0
    unsent: dict[str, int] = {}
    """For the sessions with events up to that position still to send, the sequence of the first."""


class Shipper:
    def __init__(
        self, store: Store, destination: str, send: Callable[[list[Part]], list[Receipt]], *, again: bool = False
    ) -> None:
        """With `again`, all that was sent before is offered once more."""
        self.added = 0
        self.refused: dict[str, str] = {}
        """Why, by session. These stay here, and are left alone until this is cleared."""
        self._store = store
        self._send = send
        self._bookmark = f"push/{stable_id(destination)}"
        self._saved, self._saved_at = store.bookmark(self._bookmark) or "{}", time.monotonic()
        self._place = _Place() if again else msgspec.json.decode(self._saved, type=_Place)

    def push(self) -> None:
        """Send all that is stored by now. After an error, call it again."""
        place = self._place
        with self._store.snapshot():
            place.unsent = self._store.grown(place.position) | place.unsent
            place.position = self._store.last_position()
        for session in list(place.unsent):
            if pseudonym(session) != session and pseudonym(session) in place.unsent:
                del place.unsent[session]  # Its id was erased while it waited, and all of it goes under the new one.
        try:
            while sessions := [session for session in place.unsent if session not in self.refused]:
                for batch in self._batches(sessions):
                    self._deliver(batch)
                    if time.monotonic() > self._saved_at + _SAVE_SECONDS:
                        self._save()
        finally:
            self._save()
            waiting = [session for session, reason in self.refused.items() if reason == SHARD_AWAY.refusal]
            for session in waiting:
                del self.refused[session]
        if waiting:
            raise TachographError(f"{counted(len(waiting), 'session')} must wait for a shard that is away")

    def _batches(self, sessions: Sequence[str]) -> Iterator[list[tuple[Part, bool]]]:
        """Each part comes with whether it is its session's last."""
        batch: list[tuple[Part, bool]] = []
        size = 0
        for session in sessions:
            parts = self._parts(session)
            for part in parts:
                weight = sum(map(_size, part.events))
                if len(batch) == BATCH_PARTS or (batch and size + weight > BATCH_SIZE):
                    yield batch
                    batch, size = [], 0
                batch.append((part, part is parts[-1]))
                size += weight
        if batch:
            yield batch

    def _deliver(self, batch: list[tuple[Part, bool]]) -> None:
        unsent = self._place.unsent
        for (part, final), receipt in zip(batch, self._send([part for part, _ in batch]), strict=True):
            session, start, end = part.events[0].session, part.events[0].sequence, part.events[-1].sequence + 1
            self.added += receipt.added
            if receipt.refusal:
                self.refused.setdefault(session, receipt.refusal)
            elif session in self.refused:
                continue
            elif receipt.length < start:  # The other side has lost some, as after a restore from backup.
                unsent[session] = receipt.length
            elif final:
                del unsent[session]
            else:
                unsent[session] = end

    def _parts(self, session: str) -> list[Part]:
        store, start = self._store, self._place.unsent[session]
        with store.snapshot():
            head, events = store.head(session), list(store.sealed(session, start))
            if start and any(event.kind == "erasure" for event in events):
                start, events = 0, list(store.sealed(session))
        stretches = [events[first:end] for first, end in pairwise(_cuts(events))]
        if not (head and events and events[0].sequence == start and self._vouches(head, stretches)):
            self.refused[session] = "it does not verify on this machine, whose signature would vouch for it"
        elif any(sum(map(_size, each)) > MAX_PART_SIZE for each in stretches):
            self.refused[session] = f"all up to its erasure travels at once, and is over {MAX_PART_SIZE // 2**20} MiB"
        else:
            return [Part(head.name, self._attest(each[-1]), each) for each in stretches]
        return []

    def _vouches(self, head: Head, stretches: Sequence[Sequence[Sealed]]) -> bool:
        """The receiver checks the links back from each signed one. Only our key can tell that one from a forgery."""
        keys, (*inner, last) = self._store.keys, (each[-1] for each in stretches)
        marked = all(any(mark(key, event.hash) == event.mark for key in keys) for event in inner)
        return head.holds(keys) and not head.doubted and last.hash == head.hash and marked

    def _attest(self, last: Sealed) -> str:
        """Earlier keys sign as well, which hands a session that one of them began over to the current one."""
        *earlier, current = map(Signer, self._store.keys)
        attestation = Attestation(pseudonym(last.session), last.sequence + 1, last.hash, str(current.public))
        note = attestation.signed_by(current)
        text = text_of_note(note)
        return note + "".join(signer.sign(text).removeprefix(f"{text}\n") for signer in earlier)

    def _save(self) -> None:
        text, self._saved_at = msgspec.json.encode(self._place).decode(), time.monotonic()
        if text != self._saved:
            self._store.set_bookmark(self._bookmark, text)
            self._saved = text


def _cuts(events: Sequence[Sealed]) -> list[int]:
    """Where parts begin and end. Erased content is sound only beside its note, so no cut comes before the last."""
    whole_until = max((number for number, event in enumerate(events) if event.kind == "erasure"), default=0)
    cuts, size = [0], 0
    for number, event in enumerate(events):
        size += _size(event)
        if size > BATCH_SIZE and number > whole_until:
            cuts.append(number)
            size = _size(event)
    return [*cuts, len(events)]


def _size(event: Sealed) -> int:
    content = event.content
    return _HEADER_SIZE + len(content if content.isascii() else content.encode())
