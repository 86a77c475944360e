"""The embedded store: one SQLite file in WAL mode."""

from tachograph.store.sqlite.store import SQLiteStore

__all__ = ["SQLiteStore"]
