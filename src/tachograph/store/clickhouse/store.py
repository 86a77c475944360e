"""The `Store` protocol on ClickHouse."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from tachograph.evidence.chain import Head, Roster, Sealed
from tachograph.evidence.keys import Keyring
from tachograph.model.errors import TachographError
from tachograph.store.clickhouse import schema, transactions
from tachograph.store.clickhouse.client import SESSION_DIGEST, Client, digest, literal, literals
from tachograph.store.clickhouse.index import ClickHouseIndex
from tachograph.store.clickhouse.transactions import Row, Rows, State, Transactions

T = TypeVar("T")

_EVENT = ", ".join(Sealed.__struct_fields__)
_PAGE = 500_000


@dataclass
class _View:
    """What one thread has read in a snapshot, and written in a transaction."""

    state: State | None = None
    rows: dict[tuple[str, str], tuple[Row | None, State]] = field(default_factory=dict)
    """Each with the state in which it was read. A head's says which events go with it."""
    listed: bool = False
    expected: set[str] = field(default_factory=set)
    """The sessions that were read ahead."""
    writing: bool = False
    added: int = 0
    written: Rows = field(default_factory=dict)
    events: dict[str, dict[int, Sealed]] = field(default_factory=dict)
    """New and rewritten ones, by session and position."""
    versions: dict[str, dict[str | None, list[Sealed] | None]] = field(default_factory=dict)
    """By session and key. None until one of the session's stored keys is asked for."""


class ClickHouseStore:
    def __init__(self, client: Client, keys: Keyring, *, create: bool = False) -> None:
        self.keys = keys
        self._client = client
        self._transactions = Transactions(client)
        self._events = schema.table(client, "events")
        self._thread = threading.local()
        self._writers = threading.Lock()
        if not schema.exists(client):
            if not create:
                raise TachographError(f"there is no store {client.database} at {client.label()}")
            schema.create(client)
        if create and not self._transactions.read()[0].committed:
            with self.transaction():
                if not self._state().committed:  # Another process may have got here first.
                    self._set("roster", "", _json(Roster().vouch(keys.current)))
        if create:
            self._check_keys(self._state())

    @cached_property
    def index(self) -> ClickHouseIndex:
        self._check_keys(self._state())
        return ClickHouseIndex(self._client, self)

    @contextmanager
    def snapshot(self) -> Iterator[_View]:
        """Each session is read whole as of one commit, and so is the list of sessions."""
        with self._viewing(self._view or _View()) as view:
            yield view

    @contextmanager
    def transaction(self) -> Iterator[_View]:
        if self._view and self._view.writing:
            yield self._view
            return
        with self._writers:
            turn = self._transactions.take_turn()
            try:
                with self._viewing(_View(turn.state, writing=True)) as view:
                    self._check_keys(turn.state)
                    yield view
                if view.written:
                    placed = (each for events in view.events.values() for each in events.items())
                    turn.used = True
                    self._client.insert(self._events, (_row(*each, turn.state.turn) for each in placed))
                    turn.commit(view.written, view.added, self.keys.current.id)
                    return
            except BaseException:
                turn.give_up()
                raise
            turn.give_up()

    def read_ahead(self, sessions: Iterable[str] = (), bookmarks: Iterable[str] = ()) -> None:
        with self.transaction() as view:
            for kind, names in {"head": set(sessions), "bookmark": set(bookmarks)}.items():
                if unread := [name for name in names if (kind, name) not in view.rows]:
                    state = self._read(view, f"kind = '{kind}' AND name IN ({literals(unread)})")
                    view.rows = {(kind, name): (None, state) for name in unread} | view.rows
                view.expected.update(names if kind == "head" else ())

    def roster(self) -> Roster | None:
        with self.snapshot() as view:
            if not view.writing:
                self.heads()  # One is checked against the other, so they are read together.
            return _decoded(self._get("roster", ""), Roster)

    def head(self, session: str) -> Head | None:
        return _head(session, self._get("head", session))

    def heads(self, prefix: str = "") -> list[Head]:
        with self.snapshot() as view:
            if not view.listed:
                starts = " OR ".join(f"position({column}, {literal(prefix)}) = 1" for column in ("name", "label"))
                chosen = f"kind = 'head' AND name IN (SELECT name FROM $ledger WHERE kind = 'head' AND ({starts}))"
                self._read(view, chosen if prefix else "kind IN ('head', 'roster')")
                view.listed = not prefix
            rows = {key: row for key, (row, _) in view.rows.items() if row} | view.written
        heads = (_head(name, row.text) for (kind, name), row in rows.items() if kind == "head")
        found = (head for head in heads if head and (head.session.startswith(prefix) or head.name.startswith(prefix)))
        return sorted(found, key=lambda head: head.number)

    def headless(self) -> list[str]:
        with self.snapshot():
            listed, state = {head.session for head in self.heads()}, self._state()
            listed |= {
                session for _, session in self._transactions.read("kind = 'rewritten'")[1]
            }  # Renamed, until a scrub.
            query = f"SELECT DISTINCT session FROM ${self._events} WHERE {_counted(state)}"
            return [session for (session,) in self._client.rows(query) if session not in listed]

    def sealed(self, session: str, start: int = 0) -> Iterator[Sealed]:
        return (event for _, event in self._placed(session, start))

    def versions(self, session: str, keys: Collection[str]) -> list[Sealed]:
        with self.snapshot() as view:
            known = self._keys_of(view, session)
            if any(known.get(key, []) is None for key in keys):
                known.clear()
                for event in self.sealed(session):
                    known[event.key] = [*(known.get(event.key) or ()), event] if event.key else []
            return sorted((event for key in keys for event in known.get(key) or ()), key=lambda event: event.sequence)

    def since(self, position: int, limit: int) -> list[tuple[int, Sealed]]:
        state = self._state()
        rows = self._select(_EVENT, f"position > {position:d} AND position <= {position + limit:d}", state)
        return [(row[0], _sealed(row)) for row in rows]

    def grown(self, position: int) -> dict[str, int]:
        where = f"position > {position:d} AND {_counted(self._state())}"
        query = f"SELECT session, min(sequence) FROM ${self._events} WHERE {where}"
        return dict(self._client.rows(f"{query} GROUP BY session ORDER BY min(position)"))

    def hashes(self) -> Iterator[str]:
        state = self._state()
        for start in range(0, state.position, _PAGE):
            page = f"position > {start} AND position <= {start + _PAGE}"
            yield from (hash for *_, hash in self._select("hash", page, state))

    def last_position(self) -> int:
        return self._state().position

    def enrol(self, head: Head, roster: Roster) -> None:
        with self.transaction():
            self.append([], head)
            self._set("roster", "", _json(roster))

    def append(self, events: Sequence[Sealed], head: Head) -> None:
        with self.transaction() as view:
            first = self._state().position + view.added + 1
            view.events.setdefault(head.session, {}).update(enumerate(events, first))
            view.added += len(events)
            known = view.versions.get(head.session)
            for event in events:
                if event.key and known is not None and (earlier := known.setdefault(event.key, [])) is not None:
                    earlier.append(event)
            self._set("head", head.session, _json(head), head.name)

    def rewrite(self, session: str, events: Sequence[Sealed]) -> None:
        """The whole session is written again, and `scrub` deletes the earlier copy."""
        changed = {event.sequence: event for event in events}
        with self.transaction() as view:
            view.events[session] = {
                position: replace(old, salt=new.salt, content=new.content)
                for position, old in self._placed(session)
                for new in [changed.get(old.sequence, old)]
            }
            view.versions.pop(session, None)
            self._set("rewritten", session, str(self._state().turn))
            for key, row in self._transactions.read(f"kind = 'conclusion' AND label = {literal(session)}")[1].items():
                self._set(*key, "", row.label)

    def rename(self, session: str, head: Head, following: Head | None, roster: Roster | None) -> None:
        with self.transaction() as view:
            self.rewrite(session, [])
            moved = view.events.pop(session).items()
            view.events[head.session] = {position: replace(event, session=head.session) for position, event in moved}
            self._set("head", session, "")
            self.append([], head)
            if following:  # No event of it is older than turn zero, so `scrub` deletes only its earlier heads.
                self._set("rewritten", following.session, self._get("rewritten", following.session) or "0")
                self.append([], following)
            if roster:
                self._set("roster", "", _json(roster))

    def scrub(self, sessions: Sequence[str], leaks: Callable[[str], object] | None = None) -> None:
        for (kind, name), row in (
            self._transactions.read("kind IN ('conclusion', 'bookmark')")[1].items() if leaks else ()
        ):
            if leaks and leaks(f"{name} {row.text}"):
                self._set(kind, name, "")
        # An erasure that was killed before its scrub left its sessions on this list.
        _, rewritten = self._transactions.read("kind = 'rewritten'")
        turns = {session: int(row.text) for (_, session), row in rewritten.items()}
        self.index.forget({*sessions, *turns})
        state, _ = self._transactions.read()
        void = f"turn <= {state.committed} AND NOT ({_counted(state)})"
        earlier = transactions.before(
            "turn", SESSION_DIGEST, {digest(session): turn for session, turn in turns.items()}
        )
        self._client.delete({"events_shard": f"({void}) OR {earlier}"})
        heads = "(kind = 'head' AND name IN (SELECT name FROM $ledger WHERE kind = 'rewritten'))"
        self._client.delete(
            {"ledger": self._transactions.superseded(f"kind IN ('conclusion', 'roster') OR {heads}")}, hosts=[0]
        )
        with self.transaction():
            for key, row in self._transactions.read("kind = 'rewritten'")[1].items():
                if row == rewritten.get(key):
                    self._set(*key, "")
        self._client.delete({"ledger": self._transactions.superseded("0")}, hosts=[0])  # That list named sessions too.

    def conclusion(self, session: str, name: str) -> str | None:
        return self._get("conclusion", _json([session, name]))

    def keep_conclusion(self, session: str, name: str, text: str) -> None:
        self._set("conclusion", _json([session, name]), text, session)

    def bookmark(self, name: str) -> str | None:
        return self._get("bookmark", name)

    def set_bookmark(self, name: str, text: str) -> None:
        self._set("bookmark", name, text)

    def drop_bookmarks(self, start: str, stop: str) -> None:
        chosen = f"kind = 'bookmark' AND name >= {literal(start)} AND name < {literal(stop)}"
        if self._client.rows(f"SELECT name FROM $ledger WHERE {chosen} LIMIT 1"):
            self._client.delete({"ledger": chosen}, hosts=[0])

    def tokens(self) -> str:
        return self._get("tokens", "") or ""

    def set_tokens(self, text: str) -> None:
        self._set("tokens", "", text)

    def sync(self) -> None:
        """The server answers once it has the rows, and its own settings say when they reach its disks."""

    def tidy(self, session: str) -> None:
        """The index drops the old edition's texts when the session is diagnosed again."""

    def close(self) -> None:
        """No connection is kept open."""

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

    def _state(self) -> State:
        with self.snapshot() as view:
            return view.state or self._read(view, "0")

    def _read(self, view: _View, condition: str) -> State:
        state, rows = self._transactions.read(condition)
        view.state = view.state or state
        for key, row in rows.items():
            view.rows.setdefault(key, (row, state))
        return state

    def _stored(self, kind: str, name: str) -> tuple[Row | None, State]:
        with self.snapshot() as view:
            if (kind, name) not in view.rows:
                view.rows.setdefault((kind, name), (None, self._read(view, transactions.named(kind, name))))
            return view.rows[kind, name]

    def _get(self, kind: str, name: str) -> str | None:
        with self.snapshot() as view:
            row = view.written.get((kind, name)) or self._stored(kind, name)[0]
        return (row.text or None) if row else None

    def _set(self, kind: str, name: str, text: str, label: str = "") -> None:
        with self.transaction() as view:
            view.written[kind, name] = Row(text, label)

    def _check_keys(self, state: State) -> None:
        """A writer that lacks a key would take sound seals for broken ones, and mark them as doubted for good."""
        if missing := [id for id in state.keys if not self.keys.find(id)]:
            raise TachographError(f"the store is sealed with key {missing[0]}; copy its key file to this machine")

    def _keys_of(self, view: _View, session: str) -> dict[str | None, list[Sealed] | None]:
        """Most records are new, and their session's keys show that without its content."""
        if session not in view.versions:
            state = self._stored("head", session)[1]
            asked = {session, *view.expected} - view.versions.keys()
            view.versions |= {
                id: dict.fromkeys(event.key for event in view.events.get(id, {}).values()) for id in asked
            }
            if stored := [id for id in asked if view.rows["head", id][0]]:
                for *_, id, key in self._select("session, key", f"session IN ({literals(stored)})", state):
                    view.versions[id][key] = None
        return view.versions[session]

    def _placed(self, session: str, start: int = 0) -> list[tuple[int, Sealed]]:
        with self.snapshot() as view:
            _, state = self._stored("head", session)
            where = f"session = {literal(session)}" + (f" AND sequence >= {start:d}" if start else "")
            stored, pending = self._select(_EVENT, where, state), view.events.get(session, {})
        placed = [(row[0], _sealed(row)) for row in stored if row[0] not in pending]
        return placed + [(position, event) for position, event in pending.items() if event.sequence >= start]

    def _select(self, columns: str, where: str, state: State) -> list[list[Any]]:
        """Rows that count, in order, each after its position and turn. Of a rewritten event, the latest copy."""
        query = f"SELECT position, turn, {columns} FROM ${self._events} WHERE {where} ORDER BY position, turn"
        found = []
        for position, group in groupby(self._client.rows(query), itemgetter(0)):
            copies = list(group)
            if turns := [row[1] for row in copies if state.counts(row[1])]:
                found += [row for row in copies if row[1] == turns[-1]]
            elif position <= state.position and any(self._is_newer(row[1], state) for row in copies):
                raise TachographError("content was erased from the store while it was being read; try again")
        return found

    def _is_newer(self, turn: int, state: State) -> bool:
        return turn > state.committed and self._transactions.read()[0].counts(turn)


def _counted(state: State) -> str:
    """`State.counts` in SQL."""
    lows, highs = ([0, *(pair[side] for pair in state.void)] for side in (0, 1))
    return f"turn <= {state.committed} AND NOT arrayExists((low, high) -> low < turn AND turn < high, {lows}, {highs})"


def _row(position: int, event: Sealed, turn: int) -> dict[str, object]:
    texts = {"key": event.key or "", "supersedes": event.supersedes or "", "recorded": repr(event.recorded)}
    time = "" if event.time is None else repr(event.time)
    return {**asdict(event), **texts, "time": time, "position": position, "turn": turn}


def _sealed(row: list[Any]) -> Sealed:
    _, _, session, sequence, id, key, supersedes, kind, time, recorded, *seal = row
    times = _number(time) if time else None, _number(recorded)
    return Sealed(session, sequence, id, key or None, supersedes or None, kind, *times, *seal)


def _number(text: str) -> float:
    """A row that was tampered with must be reported, and crash nothing."""
    try:
        return float(text)
    except ValueError:
        return -1.0


def _head(session: str, text: str | None) -> Head | None:
    head = _decoded(text, Head)
    return head if head and head.session == session else None


def _decoded(text: str | None, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(text or "", type=kind)
    except msgspec.DecodeError:
        return None


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
