"""The `Index` protocol on SQLite, in a file beside the store, so that indexing never makes a recorder wait.

The list of sessions and their summaries carry a MAC, or whoever can write to the file could hide a finding.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec
from msgspec.structs import astuple, replace

from tachograph.evidence.chain import Sealed
from tachograph.evidence.keys import Keyring
from tachograph.model.errors import TachographError
from tachograph.store.index import Entry, Filter, Growth, Listing, Located, Measure, Passage, Reach, Term, label
from tachograph.store.sqlite import words
from tachograph.store.sqlite.compression import packed, unpacked
from tachograph.store.sqlite.connection import Connection, Transaction, is_damage, is_writable
from tachograph.store.texts import text_of_event

_TABLES = (
    """entries (
        number INTEGER PRIMARY KEY, session TEXT UNIQUE, stamp TEXT, suspicion REAL, started REAL, ended REAL,
        labels TEXT, listing TEXT, mac TEXT
    )""",
    "summaries (entry INTEGER PRIMARY KEY, summary TEXT)",
    "progress (entry INTEGER PRIMARY KEY, progress BLOB, mac TEXT)",
    f"""measures (
        entry INTEGER, {", ".join(Measure.__struct_fields__)}, PRIMARY KEY (dimension, key, time, entry)
    ) WITHOUT ROWID""",
    "responses (id TEXT PRIMARY KEY, entry INTEGER) WITHOUT ROWID",
    *words.TABLES,
    "erasures (number INTEGER PRIMARY KEY)",
)
_INDEXES = (
    "entries_in_order ON entries (suspicion, ended, number, started, labels)",
    "measures_by_entry ON measures (entry)",
    "responses_by_entry ON responses (entry)",
)
_FORMAT = crc32(repr((_TABLES, _INDEXES, words.VOLUME)).encode()) >> 1

_VOUCHED = "session, stamp, suspicion, started, ended, labels, listing"
_PUT = f"""REPLACE INTO entries (number, {_VOUCHED})
    VALUES ((SELECT number FROM entries WHERE session = ?1), ?1, ?, ?, ?, ?, ?, ?)"""
_EACH = "(SELECT value FROM json_each(?))"
_PARTS = ("summaries", "progress", "measures", "responses")
_SUMS = ", ".join(f"sum({name})" for name in Measure.__struct_fields__[3:])


class _Damaged(TachographError):
    pass


class SQLiteIndex:
    def __init__(
        self, store: Path | None, keys: Keyring, read: Callable[[list[tuple[str, int]]], list[Sealed]]
    ) -> None:
        """Without a key to vouch for it, or a place to write it, the index lasts only as long as this object.

        `read` gives the events that have these sessions and sequences.
        """
        self._read = read
        self._file = store and store.with_name(f"{store.name}-index")
        lasting = self._file and any(keys) and is_writable(self._file)
        self._key = (keys if lasting else Keyring.scratch()).first
        self._connection = Connection(self._file if lasting else None)
        self._checked: int | None = None
        self._filtered: tuple[object, dict[int, str]] = None, {}
        try:
            with suppress(_Damaged):
                self._prepare()
        except (TachographError, sqlite3.DatabaseError) as error:
            raise TachographError(f"cannot use the index {self._file}; delete it to rebuild it ({error})") from error

    def stamps(self, where: Filter) -> dict[str, str]:
        condition, values = _condition(where)
        query = f"SELECT {_VOUCHED}, summary, mac FROM entries LEFT JOIN summaries ON entry = number WHERE {condition}"
        with self._reading() as database:
            (version,) = database.execute("PRAGMA data_version").fetchone()
            if version == self._checked:  # Nobody else has written since every MAC was found to hold.
                return dict(database.execute(f"SELECT session, stamp FROM entries WHERE {condition}", values))
            rows = database.execute(query, values)
            stamps = {row[0]: row[1] if row[-1] == self._mac(row[:-1]) else "" for row in rows}
            if not values and all(stamps.values()):
                self._checked = version
            return stamps

    def epoch(self) -> int:
        return int(self._rows("SELECT count(*) FROM erasures")[0][0])

    def put(self, entries: Sequence[Entry], epoch: int) -> bool:
        with self._writing() as database:
            if epoch != self.epoch():
                return False
            for entry in entries:
                self._put(database, entry)
            return True

    def reaches(self) -> dict[str, Reach]:
        with self._reading() as database:
            return words.reaches(database)

    def progress(self, session: str) -> str:
        query = "SELECT progress, progress.mac FROM progress JOIN entries ON entry = number WHERE session = ?"
        rows = self._rows(query, session)
        return next((unpacked(kept) for kept, mac in rows if mac == self._mac((session, kept))), "")

    def extend(self, growths: Sequence[Growth], epoch: int) -> None:
        query = f"SELECT {_VOUCHED}, summary, mac FROM entries LEFT JOIN summaries ON entry = number WHERE session = ?"
        with self._writing() as database:
            for growth in growths if epoch == self.epoch() else ():
                if words.extend(database, growth):
                    outline = growth.listing
                    row = database.execute(query, (outline.session,)).fetchone()
                    if not (row and row[-1] == self._mac(row[:-1])):
                        self._put(database, Entry(f"outline {outline.version}", outline, "", growth.measures, [], []))
                    elif growth.start:
                        held = msgspec.json.decode(row[-3], type=Listing)
                        if not row[-2]:
                            whole = replace(_widened(held, outline), version=outline.version)
                            self._list(database, f"outline {outline.version}", whole, None)
                        elif held.version != outline.version:
                            self._list(database, row[1], _widened(held, outline), row[-2])

    def forget(self, sessions: Collection[str], *, quickly: bool = False) -> None:
        """Done `quickly`, it leaves the file as it is if that holds nothing of theirs."""
        if self._file and self._connection.path is None:  # There may be one from when the key was here.
            self._delete_files()
        with self._connection.lock:
            with self._writing() as database:
                held = database.executemany("DELETE FROM entries WHERE session IS ?", ((one,) for one in sessions))
                for table in _PARTS if held.rowcount else ():
                    database.execute(f"DELETE FROM {table} WHERE entry NOT IN (SELECT number FROM entries)")
                database.execute("INSERT INTO erasures VALUES (NULL)")
                was_held = words.forget(database, sessions) or held.rowcount
            if was_held or not quickly:
                self._connection.compact()

    def billers(self, responses: Collection[str]) -> list[tuple[str, str]]:
        query = f"SELECT id, session FROM responses JOIN entries ON entry = number WHERE id IN {_EACH}"
        return self._rows(query, _json(list(responses)))

    def sessions(self, where: Filter, offset: int, limit: int, newest: bool = False) -> tuple[list[Listing], int]:
        condition, values = _condition(where)
        order = f"{'' if newest else 'suspicion DESC, '}ended DESC, number DESC"
        page = f"SELECT listing FROM entries WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?"
        with self._reading():
            listings = [msgspec.json.decode(text, type=Listing) for (text,) in self._rows(page, *values, limit, offset)]
            return listings, self._rows(f"SELECT count(*) FROM entries WHERE {condition}", *values)[0][0]

    def summaries(self, where: Filter) -> Iterator[str]:
        condition, values = _condition(where)
        query = f"SELECT summary FROM entries JOIN summaries ON entry = number WHERE {condition} ORDER BY number"
        with self._reading() as database:
            yield from (unpacked(summary) for (summary,) in database.execute(query, values))

    def search(self, terms: Sequence[Term], where: Filter, offset: int, limit: int, kind: str | None) -> list[Passage]:
        with self._reading() as database:
            matches = words.Matches(terms, kind, self._volumes(database, where))
            places = matches.latest(database, offset + limit)[offset:]
        events = (sealed.event() for sealed in self._read(places))
        return [Located(one.session, one.id, one.kind, text_of_event(one.payload), one.time) for one in events]

    def count(self, terms: Sequence[Term], where: Filter, kind: str | None) -> int:
        with self._reading() as database:
            return words.Matches(terms, kind, self._volumes(database, where)).count(database)

    def measures(self, dimensions: Sequence[str], where: Filter, period: int | None = None) -> list[Measure]:
        among, values = _among("+entry", where)  # The plus keeps SQLite to the primary key, which is in group order.
        start = f"time - time % {period:d}" if period else "0"
        query = f"SELECT dimension, key, {start} AS start, {_SUMS} FROM measures WHERE {among} "
        query += f"AND dimension IN ({', '.join('?' * len(dimensions))}) GROUP BY dimension, key"
        return [Measure(*row) for row in self._rows(query + ", start" * bool(period), *values, *dimensions)]

    def _volumes(self, database: sqlite3.Connection, where: Filter) -> dict[int, str]:
        """A search asks three times, and its filter is slow. The answer stands until anyone writes."""
        state = (where, database, database.total_changes, database.execute("PRAGMA data_version").fetchone())
        if state != self._filtered[0]:
            condition, values = _condition(where)
            sessions = f"SELECT session FROM entries WHERE {condition}" if values else None
            self._filtered = state, words.volumes(database, sessions, values)
        return self._filtered[1]

    def _prepare(self) -> None:
        if self._rows("PRAGMA user_version") != [(_FORMAT,)]:
            self._connection.execute("PRAGMA page_size = 16384")
            self._connection.execute("PRAGMA auto_vacuum = FULL")  # Merging words frees many pages.
            self._connection.use_wal()
            with self._writing() as database:
                if self._rows("PRAGMA user_version") != [(_FORMAT,)]:  # Another process may have got here first.
                    _lay_out(database)
            if self._rows("PRAGMA freelist_count")[0][0]:
                with suppress(TachographError):
                    self._connection.compact()

    def _list(self, database: sqlite3.Connection, stamp: str, listing: Listing, summary: str | bytes | None) -> int:
        labels = "".join(label(facet, value) for facet, values in listing.labels.items() for value in values)
        row = (listing.session, stamp, listing.suspicion, listing.started, listing.ended, labels, _json(listing))
        number = database.execute(_PUT, row).lastrowid or 0
        # The MAC is of the row as SQLite gives it back, which need not be as it was given.
        stored = database.execute(f"SELECT {_VOUCHED} FROM entries WHERE number = ?", (number,)).fetchone()
        database.execute("UPDATE entries SET mac = ? WHERE number = ?", (self._mac((*stored, summary)), number))
        return number

    def _put(self, database: sqlite3.Connection, entry: Entry) -> None:
        """An outline has no summary."""
        summary = packed(entry.summary) if entry.summary else None
        number = self._list(database, entry.stamp, entry.listing, summary)
        for table in _PARTS:
            database.execute(f"DELETE FROM {table} WHERE entry = ?", (number,))
        if summary:
            database.execute("INSERT INTO summaries VALUES (?, ?)", (number, summary))
        if entry.progress:
            mac = self._mac((entry.listing.session, kept := packed(entry.progress)))
            database.execute("INSERT INTO progress VALUES (?, ?, ?)", (number, kept, mac))
        insert = f"INSERT INTO measures VALUES (?{', ?' * len(Measure.__struct_fields__)})"
        database.executemany(insert, ((number, *astuple(measure)) for measure in entry.measures))
        database.executemany("INSERT OR IGNORE INTO responses VALUES (?, ?)", ((id, number) for id in entry.responses))
        words.set_hidden(database, entry.listing.session, entry.hidden, entry.length)

    def _mac(self, row: Sequence[object]) -> str:
        return self._key.mac("index", msgspec.msgpack.encode([float(v) if type(v) is int else v for v in row]))

    def _reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN")

    def _writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        """All that the index holds can be worked out again, so a damaged one is replaced by an empty one."""
        with self._connection.lock:
            outermost = not self._connection.in_transaction
            try:
                with Transaction(self._connection, begin) as database:
                    yield database
            except TachographError as error:
                if not (outermost and (is_damage(error.__cause__) or type(error.__cause__) is sqlite3.IntegrityError)):
                    raise
                self._connection.close()
                self._delete_files()
                self._connection.create()
                self._checked = None
                self._prepare()
                raise _Damaged(f"the index {self._file} was damaged and will be built anew; try again") from error

    def _delete_files(self) -> None:
        for ending in ("", "-wal", "-shm") if self._file else ():
            Path(f"{self._file}{ending}").unlink(missing_ok=True)

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with self._reading() as database:
            return database.execute(query, parameters).fetchall()


def _lay_out(database: sqlite3.Connection) -> None:
    """In place of any other layout. A virtual table goes first, and takes those that hold its data with it."""
    for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage").fetchall():
        database.execute(f"DROP TABLE IF EXISTS [{name}]")
    for definition in _TABLES:
        database.execute(f"CREATE TABLE {definition}")
    for definition in _INDEXES:
        database.execute(f"CREATE INDEX {definition}")
    database.execute(f"PRAGMA user_version = {_FORMAT}")


def _widened(listing: Listing, more: Listing) -> Listing:
    """So that a filter finds a session that has grown since it was diagnosed."""
    times = [time for one in (listing, more) for time in (one.started, one.ended) if time is not None]
    labels = {facet: values + listing.labels.get(facet, []) for facet, values in more.labels.items()}
    return replace(
        listing,
        started=min(times, default=None),
        ended=max(times, default=None),
        events=listing.events + more.events,
        tool_calls=listing.tool_calls + more.tool_calls,
        labels=listing.labels | {facet: list(dict.fromkeys(values[::-1]))[::-1] for facet, values in labels.items()},
    )


def _condition(where: Filter) -> tuple[str, list[object]]:
    tests: list[tuple[str, object]] = [("instr(labels, ?)", label(*each)) for each in where.labels.items()]
    tests += [("ended >= ?", where.since), ("started < ?", where.until), ("session = ?", where.session)]
    tests += [] if where.among is None else [(f"session IN {_EACH}", _json(where.among))]
    given = [(test, value) for test, value in tests if value is not None]
    return " AND ".join(test for test, _ in given) or "true", [value for _, value in given]


def _among(entry: str, where: Filter) -> tuple[str, list[object]]:
    condition, values = _condition(where)
    return f"{entry} IN (SELECT number FROM entries WHERE {condition})" if values else "true", values


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
