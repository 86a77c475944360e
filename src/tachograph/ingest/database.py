"""Another program's SQLite database as records. Nothing is written to it or beside it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tachograph.ingest.containers import Record, Unreadable

# `json_each` asks leave to update the schema, without doing so. The connection itself refuses every write.
_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
    sqlite3.SQLITE_UPDATE,
)
_USES_WAL = b"\2\2"


def is_database(path: Path) -> bool:
    return _header(path).startswith(b"SQLite format 3\0")


def journal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent state of the database, on a connection that can only select."""
    # Even a read-only connection makes a journal for a WAL database that nobody has open.
    at_rest = _header(path).endswith(_USES_WAL) and not journal_of(path).exists()
    address = f"{path.resolve().as_uri()}?mode=ro&immutable={int(at_rest)}"
    try:
        with closing(sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)) as database:
            database.text_factory = _text
            database.execute("BEGIN")
            database.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY)
            yield database
    except sqlite3.Error as error:
        raise Unreadable(f"{path}: {error}") from None


def outline(path: Path) -> Record:
    """What a mapping's `detect` sees of a database: each table with the statement that made it."""
    with reading(path) as database:
        tables = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
        return Record({"sqlite_tables": dict(tables.fetchall())})


def rows(path: Path, queries: dict[str, str]) -> Iterator[Record]:
    """A query that names a table that this version of the database lacks is passed over, unless all do."""
    missing = []
    with reading(path) as database:
        for name, query in queries.items():
            try:
                cursor = database.execute(query)
            except sqlite3.OperationalError as error:
                missing.append(error)
                if not str(error).startswith("no such table") or len(missing) == len(queries):
                    raise
                continue
            columns = [column[0] for column in cursor.description or ()]
            for row in cursor:
                values = [_text(value) if isinstance(value, bytes) else value for value in row]
                size = sum(len(value) for value in values if isinstance(value, str))
                yield Record({**dict(zip(columns, values, strict=True)), "query": name}, size=size)


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20)


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")
