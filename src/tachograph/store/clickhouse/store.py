"""The `Store` protocol on ClickHouse. Each session is committed on its own, by the register that holds its head."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tachograph.evidence.chain import Head, Roster, Sealed, pseudonym
from tachograph.evidence.keys import Keyring
from tachograph.evidence.verify import Problem
from tachograph.model.errors import TachographError
from tachograph.store.clickhouse import schema
from tachograph.store.clickhouse.chains import Chains, Stretch
from tachograph.store.clickhouse.client import Client, bind, digest_among
from tachograph.store.clickhouse.index import ClickHouseIndex
from tachograph.store.clickhouse.log import Log
from tachograph.store.clickhouse.migration import Migration
from tachograph.store.clickhouse.registers import Key, Register, Registers, Value
from tachograph.store.clickhouse.roster import PAGES, Member, PagedRoster, Pages
from tachograph.store.clickhouse.values import conclusion_key, decoded, head_in, head_key, head_value
from tachograph.store.contention import Contended, retried
from tachograph.store.index import EVERY

_ABOUT = ("store", "")
_STRETCHES = 1000
_NEWS_NANOSECONDS = 10 * 10**9
"""How late a commit may land, by its writer's clock, and still be news."""


class _About(Struct, frozen=True):
    format: int = schema.FORMAT
    keys: tuple[str, ...] = ()
    """The ids of those that have sealed anything."""

    @property
    def value(self) -> Value:
        return Value(msgspec.json.encode(self).decode())


@dataclass
class _View:
    """What one thread has read in a snapshot, and written in a transaction. Sessions go by their heads' keys."""

    writing: bool = False
    read: dict[Key, Register] = field(default_factory=dict)
    listed: bool = False
    log_end: int | None = None
    latest: tuple[tuple[Value, int], list[Sealed]] | None = None
    """The events that were read last, by their head and start. Loading a session and verifying it both want them."""
    relied_on: set[Key] = field(default_factory=set)
    """Those that were asked for, and not merely read ahead."""
    written: dict[Key, Value] = field(default_factory=dict)
    events: dict[Key, list[Sealed]] = field(default_factory=dict)
    renewed: set[Key] = field(default_factory=set)
    """The sessions that get a new edition, of which `events` is the whole."""
    untidy: set[str] = field(default_factory=set)
    expected: set[Key] = field(default_factory=set)
    versions: dict[Key, dict[str | None, list[Sealed] | None]] = field(default_factory=dict)
    """By session and key. None until one of the session's stored keys is asked for."""


class ClickHouseStore:
    def __init__(self, client: Client, keys: Keyring, *, create: bool = False) -> None:
        self.keys = keys
        self._client = client
        self._registers = Registers(client)
        self._chains = Chains(client)
        self._roster = PagedRoster(client, self._registers, keys)
        self._log = Log(self._registers)
        self._thread = threading.local()
        self._open(create)

    @cached_property
    def index(self) -> ClickHouseIndex:
        self._check_keys(self._about().keys)
        return ClickHouseIndex(self._client, self)

    @contextmanager
    def snapshot(self) -> Iterator[_View]:
        """Each session is read whole as of one commit."""
        with self._viewing(self._view or _View()) as view:
            yield view

    @contextmanager
    def transaction(self) -> Iterator[_View]:
        if self._view and self._view.writing:
            yield self._view
            return
        with self._viewing(_View(writing=True)) as view:
            yield view
            self._commit(view)
        if view.untidy:
            self._chains.delete_before(
                {pseudonym(id): self._registers.settled(head_key(id)).edition for id in view.untidy}
            )
            self.index.forget(view.untidy)

    def sync(self) -> None:
        """The tables of the record sync each insert before it is answered."""

    def read_ahead(self, sessions: Iterable[str] = (), bookmarks: Iterable[str] = ()) -> None:
        with self.snapshot() as view:
            view.expected.update(map(head_key, sessions))
            self._fetch(view, [*view.expected, *(("bookmark", name) for name in bookmarks)])

    def roster(self) -> Roster:
        """No writer knows how many sessions the others have added, so they are numbered by the clock."""
        return Roster(time.time_ns() // 1000).vouch(self.keys.current)

    def check_roster(self, heads: Sequence[Head]) -> Iterable[Problem]:
        members, problems = self._roster.read()
        return [*problems, *(Problem("was removed", session) for session, _ in self._removed(members, heads))]

    def head(self, session: str) -> Head | None:
        head = self._head(head_key(session))
        return head if head and head.session == session else None

    def heads(self, prefix: str = "") -> list[Head]:
        with self.snapshot() as view:
            if not view.listed:
                starts = bind("position(session, ?) = 1 OR position(title, ?) = 1", prefix, prefix)
                some = f" AND name IN (SELECT name FROM $registers_shard WHERE kind = 'head' AND ({starts}))"
                view.read = self._registers.where("kind = 'head'" + (some if prefix else "")) | view.read
                view.listed = not prefix
            values = {key: register.value for key, register in view.read.items()} | view.written
        heads = (head_in(key, value) for key, value in values.items() if key[0] == "head")
        found = (head for head in heads if head and (head.session.startswith(prefix) or head.name.startswith(prefix)))
        return sorted(found, key=lambda head: head.number)

    def headless(self) -> list[str]:
        heads = self.heads()
        removed = {pseudonym(id): id for id, _ in self._removed(self._roster.read()[0], heads)}
        return [
            removed[name] for name in self._chains.editions(removed.keys() - {pseudonym(one.session) for one in heads})
        ]

    def sealed(self, session: str, start: int = 0) -> Iterator[Sealed]:
        with self.snapshot() as view:
            key = head_key(session)
            stored = [] if key in view.renewed else self._stored(view, session, start)
            return iter(stored + [event for event in view.events.get(key, ()) if event.sequence >= start])

    def versions(self, session: str, keys: Collection[str]) -> list[Sealed]:
        with self.snapshot() as view:
            known = self._keys_of(view, head_key(session))
            if any(known.get(key, []) is None for key in keys):
                known.clear()
                for event in self.sealed(session):
                    known[event.key] = [*(known.get(event.key) or ()), event] if event.key else []
            return sorted((event for key in keys for event in known.get(key) or ()), key=lambda event: event.sequence)

    def size(self) -> int:
        return self._registers.events()

    def news(self, mark: Any) -> tuple[list[str], Any]:
        now = time.time_ns()
        asked, known = mark or (now, set())
        recent = self._registers.heads_since(asked - _NEWS_NANOSECONDS)
        return sorted({session for session, _ in recent - known}) if mark else [], (now, recent)

    def since(self, position: int, limit: int) -> list[tuple[int, Sealed]]:
        found = []
        for before, (name, start, stop) in self._log.between(position, min(position + limit, self.last_position())):
            events = [event for event in self._latest(name, start) if event.sequence < stop]
            found += [(before + 1 + event.sequence - start, event) for event in events]
        return found

    def grown(self, position: int) -> dict[str, int]:
        starts: dict[Key, int] = {}
        for _, stretch in self._log.between(position, self.last_position()):
            starts.setdefault(head_key(stretch.name), stretch.start)
        heads = self._registers.read(starts)
        return {heads[key].value.session or key[1]: start for key, start in starts.items()}

    def hashes(self) -> Iterator[str]:
        with self.snapshot() as view:
            view.log_end = self._log.end() if view.log_end is None else view.log_end
        stretches = (stretch for _, stretch in self._log.between(0, view.log_end))
        while page := list(islice(stretches, _STRETCHES)):
            yield from self._hashes(page)

    def last_position(self) -> int:
        with self.snapshot() as view:
            view.log_end = self._log.extend() if view.log_end is None else view.log_end
            return view.log_end

    def enrol(self, head: Head, roster: Roster) -> None:
        """It gets an edition of its own, so that nothing counts which an earlier attempt left."""
        with self.transaction() as view:
            self.append([], head)
            view.renewed.add(head_key(head.session))

    def append(self, events: Sequence[Sealed], head: Head) -> None:
        with self.transaction() as view:
            key = head_key(head.session)
            view.written[key] = head_value(head, self._get(key).edition)
            view.events.setdefault(key, []).extend(events)
            known = view.versions.get(key)
            for event in events:
                if event.key and known is not None and (earlier := known.setdefault(event.key, [])) is not None:
                    earlier.append(event)

    def rewrite(self, session: str, events: Sequence[Sealed]) -> None:
        """The whole session is written again, and `scrub` deletes the earlier edition."""
        changed = {event.sequence: event for event in events}
        with self.transaction() as view:
            conclusions = bind("kind = 'conclusion' AND position(name, ?) = 1", conclusion_key(session, "")[1])
            for key in self._registers.where(conclusions):
                self._set(key, "")
            key = head_key(session)
            view.events[key] = [
                replace(old, salt=new.salt, content=new.content)
                for old in self.sealed(session)
                for new in [changed.get(old.sequence, old)]
            ]
            view.written[key] = self._get(key)
            view.renewed.add(key)
            view.versions.pop(key, None)

    def tidy(self, session: str) -> None:
        with self.transaction() as view:
            view.untidy.add(session)

    def rename(self, session: str, head: Head, following: Head | None, roster: Roster | None) -> None:
        """The new edition marks the session for `scrub`, even if this process is killed first."""
        with self.transaction() as view:
            self.rewrite(session, [])
            key = head_key(session)
            view.events[key] = [replace(event, session=head.session) for event in view.events[key]]
            for changed in filter(None, (head, following)):
                self.append([], changed)

    def scrub(self, sessions: Sequence[str], leaks: Callable[[str], object] | None = None) -> None:
        """It also finishes an erasure that was killed.

        What a killed writer left beside a chain may hold the value too. Clearing that away makes any writer that is
        busy with the session begin again, so it is done only when a value must go.
        """
        strays = list(self._chains.strays())
        if leaks:
            values = {name: self._past_edition(name, edition) for name, edition in dict(sorted(strays)).items()}
        else:
            heads = self._registers.read(head_key(name) for name, _ in strays)
            outdated = {name for name, edition in strays if edition < heads[head_key(name)].value.edition}
            values = {name: self._registers.settled(head_key(name)) for name in outdated}
        ids = {*sessions, *(value.session for value in values.values() if value.session)}
        renamed = {id for id in ids if pseudonym(id) == id}
        old_ids = [id for id in self.index.stamps(EVERY) if pseudonym(id) in renamed] if renamed else []
        self.index.forget([*ids, *old_ids])
        self._roster.forget_ids(renamed)
        if leaks:
            kept = self._registers.where("kind IN ('conclusion', 'bookmark')")
            leaking = [name for (_, name), register in kept.items() if leaks(f"{name} {register.value.text}")]
            self._drop(f"kind IN ('conclusion', 'bookmark') AND {digest_among('name', leaking)}")
        self._client.merge("registers")  # Earlier heads and conclusions go with it.
        self._chains.delete_before({name: value.edition for name, value in values.items()})
        self._client.await_mutations()

    def conclusion(self, session: str, name: str) -> str | None:
        return self._get(conclusion_key(session, name)).text or None

    def keep_conclusion(self, session: str, name: str, text: str) -> None:
        self._set(conclusion_key(session, name), text)

    def bookmark(self, name: str) -> str | None:
        return self._get(("bookmark", name)).text or None

    def set_bookmark(self, name: str, text: str) -> None:
        self._set(("bookmark", name), text)

    def drop_bookmarks(self, start: str, stop: str) -> None:
        self._drop(bind("kind = 'bookmark' AND name >= ? AND name < ?", start, stop))

    def tokens(self) -> str:
        return self._get(("tokens", "")).text

    def set_tokens(self, text: str) -> None:
        self._set(("tokens", ""), text)

    def close(self) -> None:
        """No connection is kept open."""

    def _open(self, create: bool) -> None:
        """The register about the store is written last, under the lowest ballot, so any number may do this at once."""
        tables = schema.tables(self._client)
        old = next((Migration(self._client, host) for host, names in enumerate(tables) if "ledger" in names), None)
        if not (schema.is_whole(self._client, tables) and self._get(_ABOUT).text):
            if not (create or old or schema.is_whole(self._client, tables)):
                raise TachographError(f"there is no store {self._client.database} at {self._client.label()}")
            if old:
                self._check_keys(old.keys())
                schema.create(self._client)
                old.copy(self.keys)
                self._registers.insert({_ABOUT: _About(keys=old.keys()).value}, {_ABOUT: 1})
            elif create:
                schema.create(self._client)
            if create and not old and not self.size():  # Or else they were deleted, which must show.
                first = {
                    PAGES: Pages().vouch(self.keys.current).value,
                    _ABOUT: _About(keys=(self.keys.current.id,)).value,
                }
                for key, value in first.items():
                    self._registers.insert({key: value}, {key: 1})
        if old:
            old.drop()
        about = self._about()
        self._check_keys(about.keys if create else ())

    def _about(self) -> _About:
        about = decoded(self._get(_ABOUT).text, _About) or _About()
        if about.format > schema.FORMAT:
            raise TachographError(f"the store has format {about.format}, which is newer than this Tachograph reads")
        return about

    def _check_keys(self, ids: Iterable[str]) -> None:
        """A writer that lacks a key would take sound seals for broken ones, and mark them as doubted for good."""
        if missing := [id for id in ids if not self.keys.find(id)]:
            raise TachographError(f"the store is sealed with key {missing[0]}; copy its key file to this machine")

    def _commit(self, view: _View) -> None:
        about, key_id = self._about(), self.keys.current.id
        self._check_keys(about.keys)
        if view.written and key_id not in about.keys:
            view.written = {_ABOUT: replace(about, keys=(*about.keys, key_id)).value} | view.written
        # What the caller goes on to promise must not rest on a value that can still be replaced.
        relied_on = {key: view.read[key] for key in view.relied_on if view.read[key].value.text}
        values = {key: one.value for key, one in relied_on.items() if not one.is_settled} | view.written
        if values:
            ballots = self._registers.claim({key: view.read[key] for key in values})
            values |= {key: values[key]._replace(edition=ballots[key]) for key in view.renewed}
            self._chains.insert((values[key].edition, one) for key, events in view.events.items() for one in events)
            for stage in _stages(view.written, values):
                self._registers.write(stage, ballots)
        # A writer may have died between a head and its line, so the line is looked for whenever the head is used.
        heads = (self._head(key) for key in view.relied_on.copy() if key[0] == "head")
        listed = self._roster.numbers([name for kind, name in relied_on if kind == "head"])
        members = [(head.session, head.number) for head in heads if head and head.holds(self.keys)]
        self._roster.enrol([(id, number) for id, number in members if (pseudonym(id), number) not in listed])

    @retried
    def _past_edition(self, name: str, stray: int) -> Value:
        """The session's settled head, in a later edition than this. Of a removed session, all that is left stays."""
        key = head_key(name)
        with self._viewing(_View()), self.transaction():
            value, head = self._get(key), self._head(key)
            if stray >= value.edition and (head or not self._roster.numbers([name])):
                self.rewrite(head.session if head else name, [])
        return self._registers.settled(key)

    def _removed(self, members: Iterable[Member], heads: Iterable[Head]) -> list[Member]:
        """Those that the heads lack are read again, as they may be newer."""
        present = {(head_key(head.session), head.number) for head in heads}
        absent = {(head_key(id), number): id for id, number in members if (head_key(id), number) not in present}
        now = self._registers.read(key for key, _ in absent)
        present = {(key, head.number) for key, register in now.items() if (head := head_in(key, register.value))}
        return sorted((id, number) for (key, number), id in absent.items() if (key, number) not in present)

    def _stored(self, view: _View, session: str, start: int) -> list[Sealed]:
        key = head_key(session)
        self._get(key)
        value = view.read[key].value
        if (head := head_in(key, value)) is None:  # Rows of a session that was never listed were never acknowledged.
            editions = self._chains.editions([key[1]]) if self._roster.numbers([key[1]]) else {}
            return self._chains.read(session, editions[key[1]], None, start) if editions else []
        if view.latest and view.latest[0] == (value, start):
            return view.latest[1]
        events = self._chains.read(head.session, value.edition, head if head.holds(self.keys) else None, start)
        if (
            len(events) < head.length - start
            and (now := self._registers.read([key])[key]).value.edition != value.edition
        ):
            if (
                not view.writing
            ):  # An erasure has deleted that edition meanwhile. The reader begins again from this one.
                view.read[key] = now
            raise Contended
        view.latest = (value, start), events
        return events

    @retried
    def _latest(self, name: str, start: int = 0) -> Iterator[Sealed]:
        """The log may be ahead of this thread's snapshot."""
        with self._viewing(_View()):
            return self.sealed(name, start)

    def _hashes(self, stretches: Sequence[Stretch]) -> Iterator[str]:
        heads = self._registers.read({head_key(stretch.name) for stretch in stretches})
        stored = self._chains.hashes(stretches)
        for name, start, stop in stretches:
            edition = heads[head_key(name)].value.edition
            found = [stored.get((name, edition, sequence), set()) for sequence in range(start, stop)]
            if all(len(rivals) == 1 for rivals in found):
                yield from (hash for (hash,) in found)
            else:
                yield from (event.hash for event in self._latest(name, start) if event.sequence < stop)

    def _keys_of(self, view: _View, session: Key) -> dict[str | None, list[Sealed] | None]:
        """Most records are new, and their session's keys show that without its content."""
        if session not in view.versions:
            self._get(session)
            asked = {session, *view.expected} - view.versions.keys()
            view.versions |= {key: dict.fromkeys(event.key for event in view.events.get(key, ())) for key in asked}
            if stored := [key[1] for key in asked if view.read[key].value.text]:
                for name, key in self._chains.keys(stored):
                    view.versions[head_key(name)][key] = None
        return view.versions[session]

    def _drop(self, condition: str) -> None:
        if self._registers.where(f"{condition} LIMIT 1"):
            self._client.mutate("registers", f"DELETE WHERE {condition}")

    @property
    def _view(self) -> _View | None:
        return getattr(self._thread, "view", None)

    @contextmanager
    def _viewing(self, view: _View) -> Iterator[_View]:
        outer, self._thread.view = self._view, view
        try:
            yield view
        finally:
            self._thread.view = outer

    def _fetch(self, view: _View, keys: Iterable[Key]) -> None:
        """Every commit needs the register about the store, so it comes along."""
        if unread := {key for key in keys if key not in view.read}:
            for key, register in self._registers.read([*unread, *([_ABOUT] if view.writing else ())]).items():
                view.read.setdefault(key, register)

    def _head(self, key: Key) -> Head | None:
        return head_in(key, self._get(key))

    def _get(self, key: Key) -> Value:
        with self.snapshot() as view:
            self._fetch(view, [key])
            view.relied_on.add(key)
            return view.written.get(key) or view.read[key].value

    @retried
    def _set(self, key: Key, text: str) -> None:
        with self.transaction() as view:
            self._get(key)
            view.written[key] = Value(text)


def _stages(order: Iterable[Key], values: dict[Key, Value]) -> list[dict[Key, Value]]:
    """What was set before any session, the sessions, then the rest: a place in a log must not outrun its events."""
    early = {key: values[key] for key in takewhile(lambda key: key[0] != "head", order)}
    early |= {key: value for key, value in values.items() if key[0] == "conclusion"}
    heads = {key: value for key, value in values.items() if key[0] == "head"}
    return [early, heads, {key: value for key, value in values.items() if key not in early and key not in heads}]
