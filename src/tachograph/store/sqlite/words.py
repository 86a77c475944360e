"""The full-text index. It holds no text: a match is the place of an event, which is then read from the record.

A row's id is its session's number in the high 32 bits, and its sequence in the low. An event that readers are not
shown is listed as hidden. FTS5 cannot take words out without their text, so the index is a series of volumes, each
a table of whole sessions. To forget a session is to empty its volume, which is then filled again from the record.
"""

import sqlite3
from collections.abc import Collection, Iterable, Sequence

from tachograph.store.index import Growth, Reach, Term, spaced

TABLES = (
    """reaches (
        number INTEGER PRIMARY KEY, session TEXT UNIQUE, volume INTEGER, version TEXT, length INTEGER, hash TEXT
    )""",
    "volumes (number INTEGER PRIMARY KEY, events INTEGER)",
    "hidden (id INTEGER PRIMARY KEY)",
)
VOLUME = (
    """CREATE VIRTUAL TABLE {0} USING fts5 (
        text, kind, content='', columnsize=0, tokenize='unicode61 remove_diacritics 0'
    )""",
    # By default, a segment is written for every megabyte, and each word is merged again and again.
    "INSERT INTO {0} ({0}, rank) VALUES ('hashsize', 16777216), ('automerge', 32), ('crisismerge', 64)",
    "INSERT INTO {0} ({0}, rank) VALUES ('pgsz', 16300)",  # Nearly one of the file's pages.
)

_FULL = 50_000
"""A volume with so many events takes no new session."""
_SEQUENCES = 2**32


def reaches(database: sqlite3.Connection) -> dict[str, Reach]:
    query = "SELECT session, version, length, hash FROM reaches WHERE typeof(length) = 'integer'"
    return {session: Reach(*reach) for session, *reach in database.execute(query) if any(reach)}


def extend(database: sqlite3.Connection, growth: Growth) -> bool:
    """False if another process has got there first."""
    session, reach = growth.listing.session, growth.reach
    number, volume = _place_of(database, session) or _enter(database, session)
    update = "UPDATE reaches SET (version, length, hash) = (?, ?, ?) WHERE number = ? AND length = ?"
    if not database.execute(update, (reach.version, reach.length, reach.hash, number, growth.start)).rowcount:
        return False
    first = number * _SEQUENCES
    rows = ((first + sequence, text, _one_word(kind)) for sequence, kind, text in growth.texts)
    database.executemany(f"INSERT INTO {_table(volume)} (rowid, text, kind) VALUES (?, ?, ?)", rows)
    database.execute("UPDATE volumes SET events = events + ? WHERE number = ?", (len(growth.texts), volume))
    _hide(database, first, growth.hidden)
    return True


def set_hidden(database: sqlite3.Connection, session: str, sequences: Iterable[int], length: int) -> None:
    """Among a session's events up to this length."""
    if place := _place_of(database, session):
        first = place[0] * _SEQUENCES
        database.execute("DELETE FROM hidden WHERE id >= ? AND id < ?", (first, first + length))
        _hide(database, first, sequences)


def forget(database: sqlite3.Connection, sessions: Collection[str]) -> bool:
    """Whether any of them was in it."""
    volumes = set()
    for session in sessions:
        if place := _place_of(database, session):
            set_hidden(database, session, (), _SEQUENCES)
            database.execute("DELETE FROM reaches WHERE session = ?", (session,))
            volumes.add(place[1])
    for volume in volumes:
        database.execute("INSERT INTO {0} ({0}) VALUES ('delete-all')".format(_table(volume)))
        database.execute("UPDATE reaches SET (version, length, hash) = ('', 0, '') WHERE volume = ?", (volume,))
        database.execute("UPDATE volumes SET events = 0 WHERE number = ?", (volume,))
    return bool(volumes)


def volumes(database: sqlite3.Connection, sessions: str | None, values: Sequence[object]) -> dict[int, str]:
    """Those to look in, the latest first, each with its condition. `sessions` is a query, which takes the `values`."""
    if not sessions:
        return {number: "" for (number,) in database.execute("SELECT number FROM volumes ORDER BY number DESC")}
    query = f"""SELECT volumes.number, group_concat(reaches.number) FROM reaches JOIN volumes ON volumes.number = volume
        WHERE session IN ({sessions}) GROUP BY 1 ORDER BY 1 DESC"""
    return {volume: f" AND rowid >> 32 IN ({numbers})" for volume, numbers in database.execute(query, values)}


class Matches:
    """The events that hold every term, in these `volumes`."""

    def __init__(self, terms: Sequence[Term], kind: str | None, volumes: dict[int, str]) -> None:
        phrases = " ".join(_quoted(term.text) + "*" * term.prefix for term in terms)
        self._match = f"text: ({phrases})" + (f" AND kind: {_quoted(_one_word(kind))}" if kind else "")
        tables = ((_table(volume), among) for volume, among in volumes.items())
        self._clauses = [f"FROM {one} WHERE {one} MATCH ? AND +rowid NOT IN hidden{among}" for one, among in tables]

    def count(self, database: sqlite3.Connection) -> int:
        queries = (f"SELECT count(*) {clauses}" for clauses in self._clauses)
        return sum(database.execute(query, [self._match]).fetchone()[0] for query in queries)

    def latest(self, database: sqlite3.Connection, limit: int) -> list[tuple[str, int]]:
        """The session and sequence of each."""
        places: list[tuple[str, int]] = []
        for clauses in self._clauses:
            if len(places) < limit:
                ids = f"SELECT rowid AS id {clauses} ORDER BY rowid DESC LIMIT ?"
                query = f"SELECT session, id % {_SEQUENCES} FROM ({ids}) JOIN reaches ON number = id >> 32"
                places += database.execute(f"{query} ORDER BY id DESC", [self._match, limit - len(places)])
        return places


def _place_of(database: sqlite3.Connection, session: str) -> tuple[int, int] | None:
    """Its number and its volume."""
    query = "SELECT number, CAST(coalesce(volume, 0) AS INTEGER) FROM reaches WHERE session = ?"
    place: tuple[int, int] | None = database.execute(query, (session,)).fetchone()
    return place


def _enter(database: sqlite3.Connection, session: str) -> tuple[int, int]:
    last = database.execute("SELECT number, events >= ? FROM volumes ORDER BY number DESC LIMIT 1", (_FULL,))
    volume, is_full = last.fetchone() or (0, True)
    if is_full:
        volume += 1
        database.execute("INSERT INTO volumes VALUES (?, 0)", (volume,))
        for statement in VOLUME:
            database.execute(statement.format(_table(volume)))
    entered = database.execute("INSERT INTO reaches VALUES (NULL, ?, ?, '', 0, '')", (session, volume))
    return entered.lastrowid or 0, volume


def _table(volume: int) -> str:
    return f"words{volume:d}"


def _hide(database: sqlite3.Connection, first: int, sequences: Iterable[int]) -> None:
    ids = ((first + sequence,) for sequence in sequences if 0 <= sequence < _SEQUENCES)
    database.executemany("INSERT OR IGNORE INTO hidden VALUES (?)", ids)


def _quoted(text: str) -> str:
    return '"' + spaced(text).replace('"', " ") + '"'


def _one_word(kind: str) -> str:
    return kind.replace("_", "")
