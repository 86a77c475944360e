"""What one thread has written. Each session is committed on its own, by the register that holds its head."""

from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

from msgspec.structs import replace

from tachograph.evidence.chain import Head, Sealed
from tachograph.store.clickhouse.opening import About
from tachograph.store.clickhouse.registers import ABOUT, SHARED, Key, Register, Value
from tachograph.store.clickhouse.snapshot import Record, Snapshot
from tachograph.store.clickhouse.sql import bind
from tachograph.store.clickhouse.values import conclusion_key, head_key, head_value, value_of
from tachograph.store.tombstones import EVERYWHERE

_Versions = dict[str | None, list[Sealed] | None]
"""By a record's key. None where it has stored versions that have not been read yet."""


class Transaction(Snapshot):
    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.untidy: set[str] = set()
        self.editions: dict[str, int] = {}
        """By session's pseudonym, those of which the commit has inserted events, whether or not they came to count."""
        self._relied_on: set[Key] = set()
        """Those that were asked for, and not merely read ahead."""
        self._written: dict[Key, Value] = {}
        self._events: dict[Key, list[Sealed]] = {}
        self._renewed: set[Key] = set()
        """The sessions that get a new edition, of which `_events` is the whole."""
        self._fetched_heads: set[Key] = set()
        self._versions: dict[Key, _Versions] = {}

    def get(self, key: Key) -> Value:
        self._relied_on.add(key)
        return self._written.get(key) or super().get(key)

    def put(self, key: Key, value: Value) -> None:
        self.get(key)
        self._written[key] = value

    def sealed(self, session: str, start: int = 0) -> list[Sealed]:
        key = head_key(session)
        stored = [] if key in self._renewed else super().sealed(session, start)
        return stored + [event for event in self._events.get(key, ()) if event.sequence >= start]

    def versions(self, session: str, keys: Collection[str]) -> list[Sealed]:
        known = self._keys_of(head_key(session))
        if any(known.get(key, []) is None for key in keys):
            known.clear()
            _add(known, self.sealed(session))
        return sorted((event for key in keys for event in known.get(key) or ()), key=lambda event: event.sequence)

    def enrol(self, head: Head) -> None:
        """It gets an edition of its own, so that nothing counts which an earlier attempt left."""
        self.append([], head)
        self._renewed.add(head_key(head.session))

    def append(self, events: Sequence[Sealed], head: Head) -> None:
        key = head_key(head.session)
        self.put(key, head_value(head, self.get(key).edition))
        self._events.setdefault(key, []).extend(events)
        if key in self._versions:
            _add(self._versions[key], events)

    def rewrite(self, session: str, events: Sequence[Sealed], renamed: str | None = None) -> None:
        """The whole session is written again. The new edition marks the old for deletion, even after a kill."""
        record, key, changed = self._record, head_key(session), {event.sequence: event for event in events}
        conclusions = bind("kind = 'conclusion' AND position(name, ?) = 1", conclusion_key(session, "")[1])
        for conclusion in record.registers.where(conclusions, record.client.shard_of(key[1])):
            self.put(conclusion, Value())
        self._events[key] = [
            replace(old, session=renamed or old.session, salt=new.salt, content=new.content)
            for old in self.sealed(session)
            for new in [changed.get(old.sequence, old)]
        ]
        self.put(key, self.get(key))
        self._renewed.add(key)
        self._versions.pop(key, None)

    def commit(self) -> None:
        record, about = self._record, About.of(self.get(ABOUT))
        about.check(record.keys)
        if self._written and record.keys.current.id not in about.keys:
            about = replace(about, keys=(*about.keys, record.keys.current.id))
            self._written = {ABOUT: value_of(about)} | self._written
        stored = {key: self._read[key] for key in self._relied_on - SHARED if self._read[key].value.text}
        # What the caller goes on to promise must not rest on a value that can still be replaced.
        self._write({key: one.value for key, one in stored.items() if not one.is_settled} | self._written)
        # A writer may have died between a head and its line, so the line is looked for whenever the head is used.
        heads = (self.head(key) for key in self._relied_on.copy() if key[0] == "head")
        members = [(head.session, head.number) for head in heads if head and head.holds(record.keys)]
        record.roster.enrol(members, {name for kind, name in stored if kind == "head"})
        # Writers check the tombstones once they have their claims. Those that are past that check are stopped here.
        for _, name in filter(_is_tombstone, self._written):
            record.registers.settle_heads(name.removeprefix(EVERYWHERE))

    def missed_a_tombstone(self) -> bool:
        seen = self._tombstones()
        return any(now.ballot > seen[key].ballot for key, now in self._record.registers.read(seen).items())

    def _write(self, values: dict[Key, Value]) -> None:
        registers = self._record.registers
        ballots = registers.claim({key: self._read[key] for key in values}, self._tombstones()) if values else {}
        values |= {key: values[key]._replace(edition=ballots[key]) for key in self._renewed}
        self.editions = {key[1]: values[key].edition for key in self._events}
        self._record.chains.insert({(key[1], values[key].edition): events for key, events in self._events.items()})
        for stage in filter(None, _stages(self._written, values)):
            registers.write(stage, ballots)

    def _tombstones(self) -> dict[Key, Register]:
        return {key: self._read[key] for key in self._relied_on if _is_tombstone(key)}

    def _keys_of(self, session: Key) -> _Versions:
        """Most records are new, and their session's keys show that without its content."""
        if session not in self._versions:
            self.get(session)
            asked = {session, *self._fetched_heads} - self._versions.keys()
            self._versions |= {key: dict.fromkeys(event.key for event in self._events.get(key, ())) for key in asked}
            for name, key in self._record.chains.keys(key[1] for key in asked if self._read[key].value.text):
                self._versions[head_key(name)][key] = None
        return self._versions[session]

    def _fetch(self, keys: set[Key]) -> None:
        """Every commit needs what is shared, so that comes along."""
        self._fetched_heads.update(key for key in keys if key[0] == "head")
        super()._fetch(keys | SHARED)

    def _values(self) -> dict[Key, Value]:
        return super()._values() | self._written

    def _overtaken(self, key: Key, now: Register) -> None:
        """What was written rests on the old edition, so the whole transaction must begin again."""


def _is_tombstone(key: Key) -> bool:
    return key[0] == "bookmark" and key[1].startswith(EVERYWHERE)


def _add(known: _Versions, events: Iterable[Sealed]) -> None:
    for event in events:
        if event.key and (earlier := known.setdefault(event.key, [])) is not None:
            earlier.append(event)


def _stages(order: Iterable[Key], values: dict[Key, Value]) -> list[dict[Key, Value]]:
    """What was set before any session, the sessions, then the rest: a place in a log must not outrun its events."""
    early = {key: values[key] for key in takewhile(lambda key: key[0] != "head", order)}
    early |= {key: value for key, value in values.items() if key[0] == "conclusion"}
    heads = {key: value for key, value in values.items() if key[0] == "head"}
    return [early, heads, {key: value for key, value in values.items() if key not in early and key not in heads}]
