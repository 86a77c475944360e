"""The full-text index. It holds no text: a match is the place of an event, which is then read from the record.

A row's id is its session's number in the high 32 bits, and its sequence in the low. Words are only ever added, as
FTS5 cannot take them out without the text. An event that readers are not shown is listed as hidden.
"""

import sqlite3
from collections.abc import Collection, Iterable, Sequence

from tachograph.store.index import Growth, Reach, Term, spaced

TABLES = {
    "reaches": """TABLE reaches (
        number INTEGER PRIMARY KEY, session TEXT UNIQUE, version TEXT, length INTEGER, hash TEXT
    )""",
    "hidden": "TABLE hidden (id INTEGER PRIMARY KEY)",
    "words": """VIRTUAL TABLE words USING fts5 (
        text, kind, content='', columnsize=0, tokenize='unicode61 remove_diacritics 0'
    )""",
}
TUNING = (
    # By default, a segment is written for every megabyte, and each word is merged again and again.
    "INSERT INTO words (words, rank) VALUES ('hashsize', 16777216), ('automerge', 8)"
)

_SEQUENCES = 2**32


def reaches(database: sqlite3.Connection) -> dict[str, Reach]:
    rows = database.execute("SELECT session, version, length, hash FROM reaches WHERE typeof(length) = 'integer'")
    return {session: Reach(*reach) for session, *reach in rows}


def extend(database: sqlite3.Connection, growth: Growth) -> bool:
    """False if another process has got there first."""
    session, reach = growth.listing.session, growth.reach
    database.execute("INSERT OR IGNORE INTO reaches VALUES (NULL, ?, '', 0, '')", (session,))
    update = "UPDATE reaches SET (version, length, hash) = (?, ?, ?) WHERE session = ? AND length = ?"
    if not database.execute(update, (reach.version, reach.length, reach.hash, session, growth.start)).rowcount:
        return False
    first = _first_id(database, session) or 0
    rows = ((first + sequence, spaced(text), _one_word(kind)) for sequence, kind, text in growth.texts)
    database.executemany("INSERT INTO words (rowid, text, kind) VALUES (?, ?, ?)", rows)
    _hide(database, first, growth.hidden)
    return True


def set_hidden(database: sqlite3.Connection, session: str, sequences: Iterable[int], length: int) -> None:
    """Among a session's events up to this length."""
    if first := _first_id(database, session):
        database.execute("DELETE FROM hidden WHERE id >= ? AND id < ?", (first, first + length))
        _hide(database, first, sequences)


def forget(database: sqlite3.Connection, sessions: Collection[str]) -> bool:
    """If any of these sessions is in it, the whole of it goes, and is built again from the record."""
    if held := any(_first_id(database, session) for session in sessions):
        database.execute("INSERT INTO words (words) VALUES ('delete-all')")
        database.execute("DELETE FROM reaches")
        database.execute("DELETE FROM hidden")
    return held


def matching(terms: Sequence[Term], kind: str | None, sessions: str | None) -> tuple[str, str]:
    """The clauses that find the events, and their first parameter. `sessions` is a query for those to look in."""
    phrases = " ".join(_quoted(term.text) + "*" * term.prefix for term in terms)
    match = f"text: ({phrases})" + (f" AND kind: {_quoted(_one_word(kind))}" if kind else "")
    among = f" AND rowid >> 32 IN (SELECT number FROM reaches WHERE session IN ({sessions}))" if sessions else ""
    return f"FROM words WHERE words MATCH ? AND +rowid NOT IN hidden{among}", match


def places(database: sqlite3.Connection, ids: str, values: Sequence[object]) -> list[tuple[str, int]]:
    """The session and sequence of each row that a query gives, the latest first."""
    query = f"SELECT session, id % {_SEQUENCES} FROM ({ids}) JOIN reaches ON number = id >> 32 ORDER BY id DESC"
    return database.execute(query, values).fetchall()


def _first_id(database: sqlite3.Connection, session: str) -> int | None:
    row = database.execute("SELECT number FROM reaches WHERE session = ?", (session,)).fetchone()
    return row[0] * _SEQUENCES if row else None


def _hide(database: sqlite3.Connection, first: int, sequences: Iterable[int]) -> None:
    ids = ((first + sequence,) for sequence in sequences if 0 <= sequence < _SEQUENCES)
    database.executemany("INSERT OR IGNORE INTO hidden VALUES (?)", ids)


def _quoted(text: str) -> str:
    return '"' + spaced(text).replace('"', " ") + '"'


def _one_word(kind: str) -> str:
    return kind.replace("_", "")
