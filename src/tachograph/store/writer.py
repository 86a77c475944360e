"""The one write path: redact, seal, commit. When `append` returns, the events survive a kill."""

import os
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import cast
from weakref import WeakKeyDictionary

import msgspec
from msgspec.structs import replace

from tachograph.config.privacy import redacts_personal
from tachograph.evidence.chain import Content, Head, Roster, Sealed, commit_to, mark, pseudonym
from tachograph.evidence.redaction import Redactor
from tachograph.model.errors import TachographError
from tachograph.model.event import Draft, Event, stable_id
from tachograph.model.payloads import REWRITTEN, AnyPayload, Erasure, Note, Payload
from tachograph.model.values import Json, plain
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of, take_pseudonym
from tachograph.store.revisions import SETTLING, Settled, Versions, is_rewrite
from tachograph.store.tombstones import EVERYWHERE, Tombstones, bookmark_of
from tachograph.store.unwanted import with_content

MAX_EVENT_SIZE = 256 * 2**20

_personal: WeakKeyDictionary[Store, bool] = WeakKeyDictionary()


class Conflict(Exception):
    """A draft has the key of a stored event and other content, and revisions were not allowed."""


@dataclass(slots=True)
class Prepared:
    """Drafts that were redacted before the store was locked."""

    drafts: Sequence[Draft]
    fields: list[Json]
    contents: list[str]
    """The fields of each as JSON."""
    clues: str
    """Those that the store held then."""
    sealed: Sequence[Sealed] = ()
    """What `append` made of them."""

    def events(self) -> list[Event[Payload]]:
        """As they would be read back."""
        unchanged = dict(zip(map(id, self.contents), self.fields, strict=True))
        return [one.event(unchanged.get(id(one.content))) for one in self.sealed]


class Writer:
    """Appends to one session. Any number of writers, threads and processes may do so at once."""

    def __init__(
        self, store: Store, session: str, name: str | None = None, environment: Mapping[str, str] | None = None
    ) -> None:
        """The secrets among `environment`'s variables are redacted wherever they turn up."""
        self.store = store
        self.session = session
        """It becomes the session's pseudonym if the id proves to have been erased."""
        self._seed = session
        self.added = 0
        self.left_out = 0
        """Drafts from before the session was erased, which the store had not seen."""
        self.met_erasure = False
        """Whether its source holds something that was erased."""
        self._has_resumed = self._looks_back = False
        self.redactor = Redactor(store.keys.first, environment, personal=_redacts_personal(store))
        self._left_at: str | None = None
        self._vouched: Head | None = None
        self._kept_clues = ""
        self._name: str = msgspec.json.decode(self.redactor.encode(plain(name or session)))

    def prepare(self, drafts: Sequence[Draft]) -> Prepared:
        """Most of an append's work, which a writer of many events does while others have their turn."""
        self._read_clues()
        redacted = list(map(self._redacted, drafts))
        return Prepared(drafts, [one for one, _ in redacted], [one for _, one in redacted], self._kept_clues)

    def append(
        self, given: Sequence[Draft] | Prepared, *, revise: bool = True, settled: Sequence[Settled] = ()
    ) -> list[str]:
        """Store those that are new, and return the id of each, new or not.

        A draft that changes what is `settled` for it is kept in a note, and the stored event stands.
        """
        with self.store.transaction():
            head = self.head()
            if head.hash != self._left_at:  # Another writer may have met secrets since, or our last write was undone.
                self._read_clues()
            else:
                self._looks_back = False
            drafts = given.drafts if isinstance(given, Prepared) else given
            if isinstance(given, Prepared) and given.clues == self._kept_clues:
                contents = given.contents
            else:
                contents = [self._redacted(draft)[1] for draft in drafts]
            if self.redactor.learnt:
                contents = list(map(self.redactor.in_hindsight, contents))
                self.redactor.learnt.clear()
                self._looks_back |= self.redactor.clues.text != self._kept_clues  # Or another writer has done it.
            if self._looks_back:
                self._redact_earlier(head)
            if self.redactor.clues.text != self._kept_clues:
                self._kept_clues = self.redactor.clues.text
                self.store.set_bookmark(clues_bookmark(self.session), self._kept_clues)
            batch = _Batch(self, head, drafts, revise)
            strictness = chain(settled, repeat(Settled.NOTHING))
            ids = list(map(batch.take, drafts, batch.keys, contents, strictness))
            if batch.new:
                self._vouched = head.vouch(self.store.keys.current)
                self.store.append(batch.new, head)
                if any(event.kind == "end" for event in batch.new):
                    self.store.sync()
            self._left_at = head.hash
        self.added += len(batch.new)
        if isinstance(given, Prepared):
            given.sealed = batch.new
        return ids

    def head(self) -> Head:
        """The head to extend, inside a transaction. A new session is put on the roster.

        A session that is written to under its pseudonym gives up its id. That is how an erasure reaches a copy.
        """
        head = head_of(self.store, self.session) or self._enrol()
        if head != self._vouched and not head.holds(self.store.keys):
            head.doubted = max(head.length, 1)  # A fresh seal must not launder what was done to the old one.
        if head.session != self.session == pseudonym(head.session):
            take_pseudonym(self.store, head)
        self.session = head.session
        return head

    def _read_clues(self) -> None:
        if (kept := self.store.bookmark(clues_bookmark(self.session)) or "") != self._kept_clues:
            self._kept_clues = kept
            self.redactor.clues.merge(kept)

    def _redact_earlier(self, head: Head) -> None:
        """Take the secrets that were just recognised out of what is stored, as an erasure would."""
        if head.attestation or not head.length:
            return
        stored = ((event, self.redactor.in_hindsight(event.content)) for event in self.store.sealed(self.session))
        if changed := [with_content(event, content) for event, content in stored if content != event.content]:
            from tachograph.store import reading  # Slow to import, and a hook seldom gets here.

            if reading.verify(self.store, self.session).state == "altered":
                head.doubted = max(head.length, 1)
            self.store.rewrite(self.session, changed)
            commitments = [(event.sequence, commit_to(event.salt, event.content)) for event in changed]
            note = Draft(
                Erasure(commitments=commitments, reason="secrets that were recognised later", secrets=True),
                reading.KEEPER,
            )
            sealed = self._seal(note, msgspec.json.encode(_fields(note)).decode(), None, [], head)
            self.store.append([sealed], head.vouch(self.store.keys.current))
            self.store.tidy(self.session)

    def _redacted(self, draft: Draft) -> tuple[Json, str]:
        fields, content = self.redactor.redact(_fields(draft))
        if len(content) > MAX_EVENT_SIZE:
            raise TachographError(f"an event is larger than the limit of {MAX_EVENT_SIZE // 2**20} MB")
        return fields, content

    def _seal(self, draft: Draft, content: str, key: str | None, earlier: list[Sealed], head: Head) -> Sealed:
        """Make the next link of the chain, and move the head onto it."""
        id = stable_id(key, len(earlier)) if earlier else key or stable_id(self._seed, "", head.length)
        salt = os.urandom(16).hex()
        event = Sealed(
            session=self.session,
            sequence=head.length,
            id=id,
            key=key,
            supersedes=earlier[-1].id if earlier else None,
            kind=draft.payload.kind,
            time=None if draft.time is None else float(draft.time),
            recorded=time.time(),
            commitment=commit_to(salt, content),
            hash="",
            mark="",
            salt=salt,
            content=content,
        )
        head.hash = event.hash = event.link(head.hash)
        head.length += 1
        event.mark = mark(self.store.keys.current, event.hash)
        return event

    def _enrol(self) -> Head:
        keys = self.store.keys
        roster = self.store.roster()
        if roster is None or not roster.holds(keys):
            heads = self.store.heads()
            roster = Roster(heads[-1].number, heads[-1].session) if heads else Roster()
            roster.doubted = roster.count + 1
        tombstones = Tombstones.of(self.store, self.session)
        if tombstones.values_in(self.session):
            self.session, self.met_erasure = pseudonym(self.session), True
        elif msgspec.json.decode(self.redactor.encode(plain(self.session))) != plain(self.session):
            self.session = pseudonym(self.session)  # The id is a secret, or personal data that is to be redacted.
        self._name = msgspec.json.decode(tombstones.mask(msgspec.json.encode(self._name).decode()))
        head = Head(self.session, self._name, roster.count + 1, roster.last).vouch(keys.current)
        self.store.enrol(head, Roster(head.number, self.session, doubted=roster.doubted).vouch(keys.current))
        return head


class _Batch:
    """Decides, draft by draft, what one append adds to the chain."""

    def __init__(self, writer: Writer, head: Head, drafts: Sequence[Draft], revise: bool) -> None:
        self.new: list[Sealed] = []
        self.keys = [None if draft.key is None else stable_id(writer._seed, draft.key) for draft in drafts]
        self._writer, self._head, self._revise = writer, head, revise
        self._tombstones = Tombstones.of(writer.store, writer.session)
        self._versions = self._repeated() if any(self.keys) else {}

    def _repeated(self) -> dict[str | None, Versions]:
        """Of the records that are stored, or that come more than once. Most are neither."""
        counts = Counter(filter(None, self.keys))
        stored: dict[str | None, list[Sealed]] = {key: [] for key, count in counts.items() if count > 1}
        for event in self._writer.store.versions(self._writer.session, counts) if self._head.length else ():
            stored.setdefault(event.key, []).append(event)
        return {key: Versions(events) for key, events in stored.items()}

    def take(self, draft: Draft, key: str | None, content: str, settled: Settled) -> str:
        writer, earlier = self._writer, self._versions.get(key)
        if (masked := self._tombstones.mask(content)) != content:
            writer.met_erasure, content = True, masked
        if earlier and (erased := earlier.erased(content)):
            writer.met_erasure = True
            return erased.id
        if earlier and (same := earlier.same(content)):
            return same.id
        if self._was_erased(draft):
            writer.met_erasure = True
            writer.left_out += 1
            return key or ""
        if earlier and earlier.all:
            if not self._revise:
                raise Conflict(draft.key)
            if draft.payload.kind in SETTLING and self._set_aside(draft, content, earlier.all[-1], settled):
                return earlier.all[-1].id
        event = writer._seal(draft, content, key, earlier.all if earlier else [], self._head)
        if earlier:
            earlier.add(event)
        self.new.append(event)
        return event.id

    def _was_erased(self, draft: Draft) -> bool:
        """A log's records that have no time are the erased session's, until one shows that the session went on."""
        if (before := self._tombstones.before) is None:
            return False
        if draft.time is None:
            return draft.origin.file is not None and not self._writer._has_resumed
        self._writer._has_resumed |= draft.time > before
        return draft.time <= before

    def _set_aside(self, draft: Draft, content: str, standing: Sealed, settled: Settled) -> bool:
        """Once an event has been rewritten, no later version replaces it."""
        store, key = self._writer.store, stable_id(standing.key, REWRITTEN)
        if key not in self._versions:
            self._versions[key] = Versions(store.versions(self._writer.session, [key]))
        notes = self._versions[key].all
        if not (notes or is_rewrite(standing.event(), replace(standing, content=content).event(), settled)):
            return False
        first = standing.event().origin.file
        is_copy = first != draft.origin.file and os.path.exists(first or "")  # noqa: PTH110 (it can be any text)
        was_settled = (settled is Settled.EVERYTHING and not is_copy) or any(
            '"settled":true' in note.content for note in notes
        )
        now = msgspec.json.decode(content)["payload"]
        note = Draft(Note(REWRITTEN, {"event": standing.id, "settled": was_settled, "now": now}), draft.origin)
        self.take(note, key, msgspec.json.encode(_fields(note)).decode(), Settled.NOTHING)
        return True


def _fields(draft: Draft) -> Json:
    return plain(Content(cast(AnyPayload, draft.payload), draft.actor, draft.call_id, draft.parent, draft.origin))


def expect_writers(store: Store, sessions: Collection[str]) -> None:
    """Inside a transaction that is about to write to many sessions."""
    store.read_ahead(
        [*sessions, *map(pseudonym, sessions)],
        [EVERYWHERE, *map(clues_bookmark, sessions), *map(bookmark_of, sessions)],
    )


def clues_bookmark(session: str) -> str:
    return f"clues/{pseudonym(session)}"


def redact_personal(store: Store) -> None:
    """From now on, whatever the user's own config says."""
    _personal[store] = True


def _redacts_personal(store: Store) -> bool:
    """Read once for each store that is opened, as an import can make thousands of writers."""
    if store not in _personal:
        _personal[store] = redacts_personal()
    return _personal[store]
