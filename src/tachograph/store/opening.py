"""Opening the store that the user means."""

import os

from tachograph.config.paths import is_url, key_path, store_path
from tachograph.evidence.keys import Keyring
from tachograph.store.protocol import Store
from tachograph.store.sqlite import SQLiteStore


def open_store(db_path: str | os.PathLike[str] | None = None, *, create: bool = False) -> Store:
    """Writers pass `create`, which makes the store and the key if they are missing."""
    if db_path == ":memory:":
        return scratch_store()
    if is_url(db_path):
        # A program that only records imports none of this.
        from tachograph.config.central import configured
        from tachograph.store.clickhouse import ClickHouseStore, Client

        client = Client(str(db_path), configured().password)
        return ClickHouseStore(client, Keyring.load(key_path(), create=create), create=create)
    return SQLiteStore(store_path(db_path), Keyring.load(key_path(), create=create), create=create)


def scratch_store() -> Store:
    """A private store with a key of its own. It leaves nothing behind."""
    return SQLiteStore(None, Keyring.scratch(), create=True)
