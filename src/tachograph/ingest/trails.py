"""A log's identity comes from its content. Its trail is a keyed digest of each record that was read from it.

A record is known by its place in the trail, whatever has become of the file: moved, trimmed, rotated or edited.
"""

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from tachograph.evidence.chain import pseudonym
from tachograph.evidence.keys import Key
from tachograph.ingest.containers import Record, Unreadable, file_records
from tachograph.ingest.engine import Memory
from tachograph.ingest.files import part_before, unrotated
from tachograph.ingest.runs import goes_on, stamps
from tachograph.model.event import Draft, stable_id
from tachograph.model.values import plain
from tachograph.store import reading
from tachograph.store.erasure import memory_bookmark
from tachograph.store.protocol import Store
from tachograph.store.pseudonyms import head_of
from tachograph.store.tombstones import Tombstones

T = TypeVar("T")

_SHAPE, _DIGEST = 4, 20
"""A digest's length, and that of its start, which outlasts an edit of the record's text."""
_PAGE = 1024
_ANCHORED = 16
"""Every so many records, and the last, lead back to their trail."""
_BEYOND_CHANCE = 8
_SHORT = 40
_TEXTS = frozenset(("content", "text", "message", "output", "result"))

_pack = msgspec.msgpack.Encoder(order="sorted").encode


class Seen(Enum):
    BEFORE = auto()
    CHANGED = auto()
    """Another record stood in its place."""
    INSERTED = auto()
    APPENDED = auto()


class _Cover(Struct):
    """It holds nothing that an erasure would have to remove."""

    opening: str
    session: str | None
    """The pseudonym of the session that the log opens with."""
    named: bool
    """Whether the log says which session it is."""
    length: int = 0
    family: str = ""
    """Stands for the path at which it was last read, rotated or not."""
    counters: dict[str, dict[str, float]] = {}
    """The running totals at its end. Only their growth is counted, so they must outlast the `State`."""


class State(Struct):
    """What reading it left for its next record. An erasure drops this."""

    source: str
    """The path from which its ids were made."""
    session: str | None
    length: int
    memory: Memory


class Trail:
    def __init__(self, store: Store, id: str, cover: _Cover) -> None:
        self.id = id
        self.cover = cover
        self.start = 0
        """The place of the file's first record."""
        self.next = 0
        self._store = store
        self._stored = cover.length
        self._met: set[int] = set()
        self._unsaved: set[int] = set()

    @classmethod
    def begin(cls, store: Store, id: str, opening: str, session: str | None, named: bool) -> "Trail":
        return cls(store, id, _Cover(opening, session and pseudonym(session), named))

    @classmethod
    def load(cls, store: Store, id: str | None) -> "Trail | None":
        cover = _decoded(store.bookmark(f"trail/{id}"), _Cover) if id else None
        return cls(store, id, cover) if id and cover else None

    @classmethod
    def holding(cls, store: Store, records: Sequence[Record], source: str, session: str | None) -> "Trail | None":
        """The trail that a file continues, given its first records and the session that they name."""
        records = [record for record in records if not record.unfinished]
        sample = [digest(store.keys.first, record) for record in records]
        with store.snapshot():
            store.read_ahead(bookmarks=map(_anchor, sample))
            ids = [store.bookmark(_anchor(one)) for one in sample]
        for id in dict.fromkeys(filter(None, ids)):
            if not (trail := cls.load(store, id)):
                continue
            if (start := trail._overlap(sample, source, session)) is not None:
                trail.start = trail.next = start
                return trail
            if not (session or trail.cover.named) and trail._was_edited_into(sample, records):
                return trail
        return None

    @classmethod
    def rotated(cls, store: Store, source: str, opening: Sequence[Draft]) -> "Trail | None":
        """The trail that was last at this path, if a file that names no session, and opens so, goes on from it.

        Where that trail named none either, the file may be another run's. If its content does not tell, it goes on
        if the trail was rotated away, not written over.
        """
        if not (trail := cls.load(store, store.bookmark(f"trail/at/{_family(source)}"))):
            return None
        told = trail.cover.named or goes_on(reading.load(store, trail.cover.session or ""), opening)
        trail.start = trail.next = trail.cover.length
        return trail if (trail.ends_before(source) if told is None else told) else None

    @cached_property
    def state(self) -> State | None:
        return _decoded(self._store.bookmark(self._state_name), State)

    def place(self, record: Record, *, by_position: bool) -> tuple[int, Seen]:
        """Where the file's next record belongs. `by_position` is for a source that rewrites its records in place."""
        one, at, digests = digest(self._store.keys.first, record), self.next, self._digests
        if at < len(digests) and digests[at] == one and at not in self._met:
            seen = Seen.BEFORE
        elif (found := self._elsewhere(one)) is not None:
            at, seen = found, Seen.BEFORE
        elif at < self._stored and at not in self._met and (by_position or digests[at][:_SHAPE] == one[:_SHAPE]):
            digests[at], seen = one, Seen.CHANGED
        else:
            digests.append(one)
            at, seen = len(digests) - 1, Seen.INSERTED if at < self._stored else Seen.APPENDED
        self._met.add(at)
        if seen is not Seen.BEFORE:
            self._unsaved.add(at)
        if seen is not Seen.INSERTED:
            self.next = at + 1
        return at, seen

    @property
    def is_known(self) -> bool:
        return self._stored > 0

    @property
    def length(self) -> int:
        return len(self._digests)

    @property
    def has_grown(self) -> bool:
        return self.length > self._stored

    @property
    def is_at_end(self) -> bool:
        return len(self._digests) - 1 in self._met or self.next == len(self._digests)

    def opens_with(self, records: Sequence[Record]) -> bool:
        """As far as both go."""
        given = (digest(self._store.keys.first, record) for record in records if not record.unfinished)
        return all(ours == theirs for ours, theirs in zip(self._digests, given, strict=False))

    def ends_before(self, source: str) -> bool:
        """Whether its last record lies in the part that was rotated away just before this file."""
        with suppress(OSError, Unreadable):
            if part := part_before(Path(source)):
                return any([digest(self._store.keys.first, one)] == self._digests[-1:] for one in file_records(part))
        return False

    def missing(self, source: str) -> set[int]:
        """The records that the file has lost from between two that it has. An older copy lacks only the last ones."""
        known = [at for at in self._met if at < self._stored]
        went_on = self.has_grown and self.cover.named and self.state is not None and self.state.source == source
        return set(range(min(known), self._stored if went_on else max(known))) - self._met if known else set()

    def save(self, source: str, memory: Memory) -> None:
        """Inside the transaction that stores the records' events."""
        store, digests = self._store, self._digests
        moved = self.cover.family != _family(source)
        if not (self._unsaved or moved):
            return
        if (other := self.load(store, self.id)) and other.cover.length > len(digests):
            return  # Another process is further on in the same log.
        for page in {at // _PAGE for at in self._unsaved}:
            store.set_bookmark(f"trail/{self.id}/{page}", "".join(digests[page * _PAGE : (page + 1) * _PAGE]))
        for at in self._unsaved:
            if at % _ANCHORED == 0 or at == len(digests) - 1:
                store.set_bookmark(_anchor(digests[at]), self.id)
        self._unsaved.clear()
        if self.is_at_end:
            self.cover.counters = memory.counters
        self.cover.length, self.cover.family = len(digests), _family(source)
        store.set_bookmark(f"trail/{self.id}", msgspec.json.encode(self.cover).decode())
        if moved:
            store.set_bookmark(f"trail/at/{self.cover.family}", self.id)

    def keep(self, state: State) -> None:
        """Unless it holds something that was erased. The log is then read from its start the next time."""
        head = head_of(self._store, state.session) if state.session else None
        if head and head.session != state.session:  # Its id may not be stored.
            return
        with suppress(UnicodeError):
            text = msgspec.json.encode(state).decode()
            if not Tombstones.of(self._store, state.session or "").values_in(text):
                self._store.set_bookmark(self._state_name, text)

    @property
    def _state_name(self) -> str:
        return memory_bookmark(self.cover.session or "") + self.id

    @cached_property
    def _digests(self) -> list[str]:
        pages = [f"trail/{self.id}/{page}" for page in range(-(-self._stored // _PAGE))]
        text = "".join((self._store.bookmark(page) or "").ljust(_PAGE * _DIGEST) for page in pages)
        return [text[at : at + _DIGEST] for at in range(0, self._stored * _DIGEST, _DIGEST)]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, one in enumerate(self._digests[: self._stored]):
            places.setdefault(one, []).append(at)
        return places

    def _elsewhere(self, one: str) -> int | None:
        """The nearest place of this record that the file has not yet shown: ahead, or else behind."""
        if self.start >= self._stored or len(self._met) - len(self._digests) + self.start >= 0:
            return None  # It has shown them all.
        places = self._places.get(one, [])
        ahead = bisect_left(places, self.next)
        nearest = (places[at] for at in (*range(ahead, min(ahead + 8, len(places))), *range(max(0, ahead - 8), ahead)))
        return next((at for at in nearest if at >= self.start and at not in self._met), None)

    def _overlap(self, sample: list[str], source: str, session: str | None) -> int | None:
        """Where in the trail these records start. Two runs of one task open alike, so a short match needs more."""
        digests, cover = self._digests, self.cover
        same_session = cover.named and session is not None and pseudonym(session) == cover.session
        akin = same_session or cover.family == _family(source)
        for start in self._places.get(sample[0], ()):
            shared = digests[start : start + len(sample)]
            if shared == sample[: len(shared)] and (akin or len(shared) >= _BEYOND_CHANCE or sample == digests):
                return start
            if shared == sample[: len(shared)] and len(shared) > 1 and self._has_moved():
                return start
        known = [self._places[one][0] for one in sample if one in self._places]
        return known[0] if cover.named and akin and len(known) > max(1, len(sample) / 2) else None

    def _was_edited_into(self, sample: list[str], records: Sequence[Record]) -> bool:
        """Two runs that part stay apart, and have their own ids and times. An edited log rejoins its original."""
        shared = [at for at, one in enumerate(sample) if one in self._places]
        if len(shared) * 2 <= min(len(sample), self._stored):
            return False
        parting = next(
            (at for at, (ours, theirs) in enumerate(zip(self._digests, sample, strict=False)) if ours != theirs), 0
        )
        rejoined = sum(at >= parting and self._places[sample[at]][-1] >= parting for at in shared)
        # What the first record bears may be the task's id, and what comes well before they part, a prompt's example.
        if any(stamps(records[at]) - stamps(records[0]) for at in shared if at >= parting - 1):
            return bool(rejoined) or (parting == self._stored - 1 and self._has_moved())
        return rejoined >= _BEYOND_CHANCE and self._has_moved()

    def _has_moved(self) -> bool:
        return not (self.state and Path(self.state.source).exists())


def digest(key: Key, record: Record) -> str:
    """Of what it says, however it was spaced or saved."""
    record.digest = record.digest or _digest(key, record)
    return record.digest


def _digest(key: Key, record: Record) -> str:
    value = record.value if record.fault is None else record.size
    fields = value.items() if isinstance(value, dict) else ()
    shape = {name: one for name, one in fields if type(one) is str and len(one) <= _SHORT and name not in _TEXTS}
    try:
        outline, whole = _pack(shape), _pack(value)
    except (UnicodeError, TypeError, OverflowError, RecursionError):
        outline, whole = _pack(plain(shape)), msgspec.json.encode(plain(value), order="sorted")
    return key.mac("record", outline)[:_SHAPE] + key.mac("record", sha256(whole).digest())[: _DIGEST - _SHAPE]


def _anchor(digest: str) -> str:
    return f"trail/of/{digest[_SHAPE:]}"


def _family(source: str) -> str:
    return stable_id(unrotated(source))


def _decoded(text: str | None, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(text, type=kind) if text else None
    except msgspec.DecodeError:
        return None
