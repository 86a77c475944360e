"""The tables, and the steps from each format of them to the next. A store's format is its `user_version`."""

import sqlite3

from tachograph.evidence.chain import pseudonym
from tachograph.model.errors import TachographError

APPLICATION_ID = 0x54414348  # "TACH"
OLDEST_SQLITE = (3, 32)

# A store in format N has had the first N steps. Once a format is released, its step never changes: add another.
MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE events (
            position INTEGER PRIMARY KEY,
            session TEXT NOT NULL, sequence INTEGER NOT NULL, id TEXT NOT NULL, key TEXT, supersedes TEXT,
            kind TEXT NOT NULL, time REAL, recorded REAL NOT NULL,
            commitment TEXT NOT NULL, hash TEXT NOT NULL, mark TEXT NOT NULL, salt TEXT NOT NULL, content TEXT NOT NULL
        )""",
        "CREATE INDEX events_by_session ON events (session)",
        "CREATE INDEX events_by_key ON events (key) WHERE key IS NOT NULL",
        "CREATE TABLE contents (hash TEXT PRIMARY KEY, text TEXT NOT NULL)",
        """CREATE TABLE sessions (
            session TEXT PRIMARY KEY, name TEXT NOT NULL, number INTEGER NOT NULL, previous TEXT NOT NULL,
            length INTEGER NOT NULL, hash TEXT NOT NULL, attestation TEXT NOT NULL, margin TEXT NOT NULL,
            doubted INTEGER NOT NULL, key_id TEXT NOT NULL, mac TEXT NOT NULL
        ) WITHOUT ROWID""",
        "CREATE TABLE roster (statement TEXT NOT NULL)",
        "CREATE TABLE conclusions (session TEXT, name TEXT, text TEXT NOT NULL, PRIMARY KEY (session, name))",
        "CREATE TABLE bookmarks (name TEXT PRIMARY KEY, text TEXT NOT NULL)",
        "CREATE TABLE tokens (text TEXT NOT NULL)",
    ),
    # Texts may be compressed and hashes binary. Old rows are read as they are, so no hook waits for a long migration.
    (
        "CREATE TABLE blocks (number INTEGER PRIMARY KEY, events INTEGER NOT NULL, data BLOB NOT NULL)",
        "DROP INDEX events_by_session",
        "CREATE INDEX events_by_session ON events (session, sequence)",
        # Keys are random. With a session's side by side, a commit writes a few pages and not one for each event.
        "DROP INDEX events_by_key",
        "CREATE INDEX events_by_key ON events (substr(session, -4), substr(key, 1, 8)) WHERE key IS NOT NULL",
        """INSERT OR IGNORE INTO bookmarks SELECT 'erased/' || pseudonym(session), json_object('before', max(recorded))
            FROM events WHERE kind = 'erasure' AND content LIKE '%"whole":true%' GROUP BY session""",
        "INSERT INTO bookmarks SELECT 'unpacked', position FROM events ORDER BY position DESC LIMIT 1",
    ),
]


def format_of(database: sqlite3.Connection, label: str) -> int:
    """Zero for an empty file. Another program's database and a newer format are refused."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise TachographError(f"Tachograph needs SQLite 3.32 or later, and this Python has {sqlite3.sqlite_version}")
    owner, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if owner != APPLICATION_ID and (owner or tables):
        advice = "name a new file, and if this one is an agent's log or a forensics.db, `tachograph ingest` it"
        raise TachographError(f"{label} is another program's database, not a Tachograph store; {advice}")
    if version > len(MIGRATIONS):
        raise TachographError(
            f"{label} has store format {version}, which is newer than this Tachograph reads ({len(MIGRATIONS)}); "
            "upgrade Tachograph"
        )
    return int(version)


def migrate(database: sqlite3.Connection, version: int) -> None:
    """Call it inside a transaction, so that a store is in one format or the next, never between."""
    database.create_function("pseudonym", 1, lambda session: pseudonym(str(session)))
    for statements in MIGRATIONS[version:]:
        for statement in statements:
            database.execute(statement)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
