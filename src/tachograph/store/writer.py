"""The one write path: redact, seal, commit. When `append` returns, the events survive a kill."""

import os
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import cast
from weakref import WeakKeyDictionary

import msgspec

from tachograph.config.privacy import redacts_personal
from tachograph.evidence.chain import Content, Head, Roster, Sealed, commit_to, mark, pseudonym
from tachograph.evidence.redaction import Redactor
from tachograph.model.errors import TachographError
from tachograph.model.event import Draft, stable_id
from tachograph.model.payloads import AnyPayload
from tachograph.model.values import plain
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of, take_pseudonym

MAX_EVENT_SIZE = 256 * 2**20

_personal: WeakKeyDictionary[Store, bool] = WeakKeyDictionary()


class Conflict(Exception):
    """A draft has the key of a stored event and other content, and revisions were not allowed."""


class _Versions:
    """The revisions of one source record, oldest first. A record that streams in can have thousands."""

    def __init__(self, stored: Sequence[Sealed]) -> None:
        self.all: list[Sealed] = []
        self._by_content: dict[str, Sealed] = {}
        self._stored = stored
        for event in stored:
            self.add(event)

    def add(self, event: Sealed) -> None:
        self.all.append(event)
        self._by_content.setdefault(_without_origin(event.content), event)

    def standing_for(self, content: str, redactor: Redactor) -> Sealed | None:
        """A record is the same record when its file has been moved, or a word in it has since proved a secret."""
        ours = _without_origin(content)
        found = self._by_content.get(ours)
        if found is None and "[secret:" in ours:
            opening = ours.partition("[secret:")[0]
            alike = (event for event in self.all if event.content.startswith(opening))
            found = next((one for one in alike if _without_origin(redactor.in_hindsight(one.content)) == ours), None)
        return found or self._erased

    @cached_property
    def _erased(self) -> Sealed | None:
        """Importing a log again must not bring back what was erased from it."""
        return next((event for event in self._stored if not event.is_original), None)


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
        self.redactor = Redactor(store.keys.first, environment, personal=_redacts_personal(store))
        self._left_at: str | None = None
        self._kept_clues = ""
        self._name: str = msgspec.json.decode(self.redactor.encode(plain(name or session)))

    def append(self, drafts: Sequence[Draft], *, revise: bool = True) -> list[str]:
        """Store those that are new, and return the id of each, new or not."""
        with self.store.transaction():
            head = self.head()
            if head.hash != self._left_at:  # Another writer may have met secrets since.
                self._kept_clues = (head.length and self.store.bookmark(clues_bookmark(self.session))) or ""
                self.redactor.clues.merge(self._kept_clues)
            ids: list[str] = []
            new: list[Sealed] = []
            keys = [None if draft.key is None else stable_id(self._seed, draft.key) for draft in drafts]
            versions = self._versions([key for key in keys if key])
            for draft, key in zip(drafts, keys, strict=True):
                content, earlier = self._content(draft), versions.get(key)
                event = earlier.standing_for(content, self.redactor) if earlier else None
                if event is None:
                    if earlier and earlier.all and not revise:
                        raise Conflict(draft.key)
                    event = self._seal(draft, content, key, earlier.all if earlier else [], head)
                    if earlier:
                        earlier.add(event)
                    new.append(event)
                ids.append(event.id)
            if new:
                self.store.append(new, head.vouch(self.store.keys.current))
            if self.redactor.clues.text != self._kept_clues:
                self._kept_clues = self.redactor.clues.text
                self.store.set_bookmark(clues_bookmark(self.session), self._kept_clues)
            self._left_at = head.hash
        self.added += len(new)
        return ids

    def head(self) -> Head:
        """The head to extend, inside a transaction. A new session is put on the roster.

        A session that is written to under its pseudonym gives up its id. That is how an erasure reaches a copy.
        """
        head = head_of(self.store, self.session) or self._enrol()
        if not head.holds(self.store.keys):
            head.doubted = max(head.length, 1)  # A fresh seal must not launder what was done to the old one.
        if head.session != self.session == pseudonym(head.session):
            take_pseudonym(self.store, head)
        self.session = head.session
        return head

    def _versions(self, keys: Sequence[str]) -> dict[str | None, _Versions]:
        """Of the records that are stored, or that come more than once. Most are neither."""
        if not keys:
            return {}
        counts = Counter(keys)
        stored: dict[str | None, list[Sealed]] = {key: [] for key, count in counts.items() if count > 1}
        for event in self.store.versions(self.session, counts):
            stored.setdefault(event.key, []).append(event)
        return {key: _Versions(events) for key, events in stored.items()}

    def _content(self, draft: Draft) -> str:
        fields = Content(cast(AnyPayload, draft.payload), draft.actor, draft.call_id, draft.parent, draft.origin)
        content = self.redactor.encode(plain(fields))
        if len(content) > MAX_EVENT_SIZE:
            raise TachographError(f"an event is larger than the limit of {MAX_EVENT_SIZE // 2**20} MB")
        return content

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
        head = Head(self.session, self._name, roster.count + 1, roster.last).vouch(keys.current)
        self.store.enrol(head, Roster(head.number, self.session, doubted=roster.doubted).vouch(keys.current))
        return head


def expect_writers(store: Store, sessions: Collection[str]) -> None:
    """Inside a transaction that is about to write to many sessions."""
    store.read_ahead([*sessions, *map(pseudonym, sessions)], map(clues_bookmark, sessions))


def clues_bookmark(session: str) -> str:
    return f"clues/{pseudonym(session)}"


def _redacts_personal(store: Store) -> bool:
    """Read once for each store that is opened, as an import can make thousands of writers."""
    if store not in _personal:
        _personal[store] = redacts_personal()
    return _personal[store]


def _without_origin(content: str) -> str:
    return content.rpartition(',"origin":{')[0]
