"""The `Store` protocol on SQLite."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import astuple

from tachograph.evidence.chain import Head, Roster, Sealed
from tachograph.evidence.keys import Keyring
from tachograph.model.errors import TachographError
from tachograph.store import grants
from tachograph.store.protocol import Damaged
from tachograph.store.sqlite import contents, schema
from tachograph.store.sqlite.compression import packed, unpacked
from tachograph.store.sqlite.connection import Connection, Transaction

if TYPE_CHECKING:
    from tachograph.evidence.verify import Problem
    from tachograph.store.sqlite.index import SQLiteIndex


_BINARY = ("commitment", "hash", "mark", "salt")
_AS_KEY = b""
"""In place of the id of a record's first version, which is its key."""
_PACKED_AT_ONCE = 1000


def _typed_columns(kind: type[msgspec.Struct], blob: str) -> str:
    """SQLite lets anyone put any value in any column. Cast, so that a tampered row is reported and crashes nothing."""
    casts = {
        str: "coalesce(CAST({0} AS TEXT), '')",
        int: "iif(typeof({0}) = 'integer', {0}, -1)",
        float: "iif(typeof({0}) = 'real', {0}, -1.0)",
        str | None: "CAST({0} AS TEXT)",
        float | None: "iif(typeof({0}) IN ('real', 'null'), {0}, -1.0)",
    }
    own = {name: f"iif(typeof({{0}}) = 'blob', {blob}, {casts[str]})".format(name) for name in _BINARY}
    own |= {"content": "content", "id": casts[str].format("iif(id = x'', key, id)")}
    return ", ".join(own.get(one.name) or casts[one.type].format(one.name) for one in msgspec.structs.fields(kind))


_EVENT_COLUMNS = _typed_columns(Sealed, "{0}")
_SELECT_EVENTS = f"SELECT {_EVENT_COLUMNS} FROM events"
_SELECT_HEADS = f"SELECT {_typed_columns(Head, 'lower(hex({0}))')} FROM sessions"
_INSERT_EVENT = f"INSERT INTO events VALUES (NULL{', ?' * len(Sealed.__struct_fields__)})"


class SQLiteStore:
    def __init__(self, path: Path | None, keys: Keyring, *, create: bool = False) -> None:
        if path and not create and not path.exists():
            raise TachographError(f"there is no store at {path}")
        self.keys = keys
        self.path = path
        self._connection = Connection(path, durable=True)
        self.read_only = self._connection.read_only
        with self.snapshot() as database:
            version = schema.format_of(database, str(path))
        if version == 0 and not create:
            raise TachographError(f"{path} is empty, not a Tachograph store")
        if version == 1 and not create and self.tokens() and not keys.find((self.roster() or Roster()).key_id):
            self.read_only = True  # Migrating it with another key, or none, would void its tokens.
            self._connection.refuse_writes("only the key that sealed it can upgrade it; copy its key file here")
        if version < len(schema.MIGRATIONS) and not self.read_only:
            self._connection.use_wal()
            with self.transaction() as database:
                version = schema.format_of(database, str(path))  # Another process may have got here first.
                schema.migrate(database, version)
                if version == 0:
                    self._set_roster(database, Roster().vouch(keys.current))
                elif version == 1 and (tokens := self.tokens()):
                    self.set_tokens(grants.migrated(tokens, keys))

    @cached_property
    def index(self) -> "SQLiteIndex":
        from tachograph.store.sqlite.index import SQLiteIndex  # A program that only records does not need it.

        return SQLiteIndex(self._connection.path, self.keys, self.sealed_at)

    def transaction(self) -> Transaction:
        return Transaction(self._connection, "BEGIN IMMEDIATE")

    def snapshot(self) -> Transaction:
        return Transaction(self._connection, "BEGIN")

    def sync(self) -> None:
        with self._connection.lock:
            if self._connection.in_transaction:
                self._connection.after_commit.append(self._connection.sync)
                return
        self._connection.sync()

    def read_ahead(self, sessions: Iterable[str] = (), bookmarks: Iterable[str] = ()) -> None:
        pass

    def roster(self) -> Roster | None:
        rows = self._rows("SELECT CAST(statement AS TEXT) FROM roster")
        try:
            return msgspec.json.decode(rows[0][0] or "", type=Roster) if len(rows) == 1 else None
        except msgspec.DecodeError:
            return None

    def head(self, session: str) -> Head | None:
        rows = self._rows(f"{_SELECT_HEADS} WHERE session = ?", session)
        return msgspec.convert(rows[0], Head) if rows else None

    def heads(self, prefix: str = "") -> list[Head]:
        query = f"{_SELECT_HEADS} WHERE ?1 IN (substr(session, 1, ?2), substr(name, 1, ?2), '') ORDER BY number"
        return msgspec.convert(self._rows(query, prefix, len(prefix)), list[Head])

    def headless(self) -> list[str]:
        query = "SELECT CAST(session AS TEXT) FROM (SELECT session FROM events EXCEPT SELECT session FROM sessions)"
        return [session for (session,) in self._rows(query)]

    def sealed(self, session: str, start: int = 0) -> Iterator[Sealed]:
        chosen = f"SELECT position FROM events WHERE session = ?1 AND {'sequence >= ?2' if start else '?2 = 0'}"
        query = f"{_SELECT_EVENTS} WHERE position IN ({chosen}) ORDER BY position"
        with self.snapshot() as database:
            yield from _events(database, database.execute(query, (session, start)))

    def sealed_at(self, places: Iterable[tuple[str, int]]) -> list[Sealed]:
        """The events that have these sessions and sequences, as far as they can be read."""
        query, found = f"{_SELECT_EVENTS} WHERE session = ? AND sequence = ? LIMIT 1", list[Sealed]()
        for _, near in groupby(places, lambda place: place[0]):
            with suppress(Damaged), self.snapshot() as database:
                found += _events(database, (row for place in near for row in database.execute(query, place)))
        return found

    def versions(self, session: str, keys: Collection[str]) -> list[Sealed]:
        query = f"""{_SELECT_EVENTS} WHERE key IS NOT NULL AND substr(session, -4) = substr(?1, -4) AND +session = ?1
            AND substr(key, 1, 8) IN (SELECT substr(value, 1, 8) FROM json_each(?2))
            AND key IN (SELECT value FROM json_each(?2)) ORDER BY +position"""
        with self.snapshot() as database:
            rows = database.execute(query, (session, msgspec.json.encode(list(keys)).decode()))
            return list(_events(database, rows))

    def since(self, position: int, limit: int) -> list[tuple[int, Sealed]]:
        return self._positioned("position > ? ORDER BY position LIMIT ?", position, limit)

    def _positioned(self, clauses: str, *parameters: int) -> list[tuple[int, Sealed]]:
        query = f"SELECT {_EVENT_COLUMNS}, position FROM events WHERE {clauses}"
        with self.snapshot() as database:
            rows = database.execute(query, parameters).fetchall()
            return list(zip((row[-1] for row in rows), _events(database, (row[:-1] for row in rows)), strict=True))

    def grown(self, position: int) -> dict[str, int]:
        query = "SELECT CAST(session AS TEXT), min(CAST(sequence AS INTEGER)) FROM events WHERE position > ?"
        return dict(self._rows(f"{query} GROUP BY +session ORDER BY min(position)", position))  # + skips its index.

    def hashes(self) -> Iterator[str]:
        with self.snapshot() as database:
            rows = database.execute("SELECT hash FROM events ORDER BY position")
            yield from (hash.hex() if isinstance(hash, bytes) else str(hash) for (hash,) in rows)

    def check_roster(self, heads: Sequence[Head]) -> Iterable["Problem"]:
        from tachograph.evidence.verify import check_roster  # A program that only records does without it.

        return check_roster(self.roster(), heads, self.keys)

    def size(self) -> int:
        return self.last_position()

    def news(self, mark: int | None) -> tuple[list[str], int]:
        latest = self.last_position()
        return [] if mark is None or mark == latest else list(self.grown(mark)), latest

    def last_position(self) -> int:
        return int(self._rows("SELECT coalesce(max(position), 0) FROM events")[0][0])

    def enrol(self, head: Head, roster: Roster) -> None:
        with self.transaction() as database:
            database.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(head))
            self._set_roster(database, roster)

    def append(self, events: Sequence[Sealed], head: Head) -> None:
        with self.transaction() as database:
            database.executemany(_INSERT_EVENT, _rows_of(database, events))
            database.execute(
                "UPDATE sessions SET (name, number, previous, length, hash, attestation, margin, doubted, key_id, mac)"
                " = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) WHERE session = ?1",
                astuple(head),
            )

    def rewrite(self, session: str, events: Sequence[Sealed]) -> None:
        with self.transaction() as database:
            # Tampering may have spoilt or doubled a sequence, and the content must go all the same.
            changed = {(event.sequence, event.hash): event for event in events}
            query = f"SELECT {_EVENT_COLUMNS}, position FROM events WHERE session = ?"
            rows = [(_sealed(row[:-1]), row[-1]) for row in database.execute(query, (session,))]
            replaced: list[object] = []
            kept: list[object] = []
            for old, position in rows:
                if event := changed.get((old.sequence, old.hash)):
                    values = (_binary(event.salt), *contents.stow(database, [event.content]), position)
                    database.execute("UPDATE events SET salt = ?, content = ? WHERE position = ?", values)
                (replaced if event else kept).append(old.content)
            contents.release(database, replaced, kept)
            database.execute("DELETE FROM conclusions WHERE session = ?", (session,))

    def tidy(self, session: str) -> None:
        with self.transaction():
            self._connection.after_commit += [partial(self._unindex, session), self._empty_log]

    def _unindex(self, session: str) -> None:
        if self.path is None or Path(f"{self.path}-index").exists():
            with suppress(TachographError):  # Whoever next brings the index up to date meets the note, and does it.
                self.index.forget([session], quickly=True)

    def _empty_log(self) -> None:
        self._connection.empty_log(seconds=1)  # If a reader is in the way, later commits overwrite the log.

    def rename(self, session: str, head: Head, following: Head | None, roster: Roster | None) -> None:
        with self.transaction() as database:
            self.rewrite(session, [])
            for table in ("events", "sessions"):
                database.execute(f"UPDATE {table} SET session = ? WHERE session = ?", (head.session, session))
            for each in filter(None, (head, following)):
                self.append([], each)
            if roster:
                self._set_roster(database, roster)

    def scrub(self, sessions: Sequence[str], leaks: Callable[[str], object] | None = None) -> None:
        from tachograph.store.index import EVERY

        # An erasure that was killed before this point left its sessions in the index, under their old versions.
        versions, stamps = {head.session: head.version for head in self.heads()}, self.index.stamps(EVERY)
        self.index.forget({*sessions, *(id for id in stamps if stamps[id].split(" ")[-1] != versions.get(id))})
        with self.transaction() as database:
            contents.sweep(database)
            for table, key in (("conclusions", "session"), ("bookmarks", "name")):
                rows = database.execute(f"SELECT rowid, {key} || ' ' || name, text FROM {table}")
                leaking = [(id,) for id, name, text in rows if leaks and leaks(f"{name} {unpacked(text)}")]
                database.executemany(f"DELETE FROM {table} WHERE rowid = ?", leaking)
        self._connection.compact()

    def pack(self) -> None:
        """Compress the rows that format 1 wrote, a few at a time, so that recorders get their turns."""
        if not self.bookmark("unpacked"):
            return
        update = f"UPDATE events SET ({', '.join(_BINARY)}, content) = (?, ?, ?, ?, ?) WHERE position = ?"
        while last := int(self.bookmark("unpacked") or 0):
            with self.transaction() as database:
                old = self._positioned("position <= ? ORDER BY position DESC LIMIT ?", last, _PACKED_AT_ONCE)
                by_session = sorted(old, key=lambda pair: (pair[1].session, pair[0]))
                for _, group in groupby(by_session, lambda pair: pair[1].session):
                    positions, events = zip(*group, strict=True)
                    rows = zip(_rows_of(database, events), positions, strict=True)
                    database.executemany(update, [(*row[-5:], position) for row, position in rows])
                self.set_bookmark("unpacked", str(max(0, old[-1][0] - 1) if old else 0))
        with self.transaction() as database:
            contents.sweep(database)
            database.execute("DELETE FROM bookmarks WHERE name = 'unpacked'")
        with suppress(TachographError):  # The free pages are then used for new events.
            self._connection.compact()

    def conclusion(self, session: str, name: str) -> str | None:
        rows = self._rows("SELECT CAST(text AS TEXT) FROM conclusions WHERE session = ? AND name = ?", session, name)
        return rows[0][0] if rows else None

    def keep_conclusion(self, session: str, name: str, text: str) -> None:
        with self.transaction() as database:
            database.execute("INSERT OR REPLACE INTO conclusions VALUES (?, ?, ?)", (session, name, text))

    def bookmark(self, name: str) -> str | None:
        rows = self._rows("SELECT text FROM bookmarks WHERE name = ?", name)
        return unpacked(rows[0][0]) if rows else None

    def set_bookmark(self, name: str, text: str) -> None:
        with self.transaction() as database:
            database.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?)", (name, packed(text)))

    def drop_bookmarks(self, start: str, stop: str) -> None:
        with self.transaction() as database:
            database.execute("DELETE FROM bookmarks WHERE name >= ? AND name < ?", (start, stop))

    def tokens(self) -> str:
        return "".join(text for (text,) in self._rows("SELECT CAST(text AS TEXT) FROM tokens"))

    def set_tokens(self, text: str) -> None:
        with self.transaction() as database:
            database.execute("DELETE FROM tokens")
            database.execute("INSERT INTO tokens VALUES (?)", (text,))

    def close(self) -> None:
        self._connection.close()

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with self.snapshot() as database:
            return database.execute(query, parameters).fetchall()

    @staticmethod
    def _set_roster(database: sqlite3.Connection, roster: Roster) -> None:
        database.execute("DELETE FROM roster")
        database.execute("INSERT INTO roster VALUES (?)", (msgspec.json.encode(roster).decode(),))


def _rows_of(database: sqlite3.Connection, events: Sequence[Sealed]) -> list[tuple[object, ...]]:
    values = contents.stow(database, [event.content for event in events])
    return [
        (
            one.session,
            one.sequence,
            _AS_KEY if one.id == one.key else one.id,
            one.key,
            one.supersedes,
            one.kind,
            one.time,
            one.recorded,
            _binary(one.commitment),
            _binary(one.hash),
            _binary(one.mark),
            _binary(one.salt),
            value,
        )
        for one, value in zip(events, values, strict=True)
    ]


def _binary(text: str) -> str | bytearray:
    """Another machine's salt need not be hex. For `bytes`, the driver would first look for an adapter."""
    try:
        data = bytearray.fromhex(text)
    except ValueError:
        return text
    return data if data and data.hex() == text else text


def _sealed(row: Sequence[Any]) -> Sealed:
    """With its content as the column holds it. SQL would take four times as long over the hex."""
    event = Sealed(*row)
    commitment, hash, mark, salt = row[8:12]
    event.commitment = commitment.hex() if type(commitment) is bytes else commitment
    event.hash = hash.hex() if type(hash) is bytes else hash
    event.mark = mark.hex() if type(mark) is bytes else mark
    event.salt = salt.hex() if type(salt) is bytes else salt
    return event


def _events(database: sqlite3.Connection, rows: Iterable[Sequence[Any]]) -> Iterator[Sealed]:
    reader = contents.Reader(database)
    for row in rows:
        event = _sealed(row)
        event.content = reader.content(event.content)
        yield event
