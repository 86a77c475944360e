"""Opening the store that the user means."""

import os
from contextlib import closing
from pathlib import Path

from tachograph.config.paths import is_url, key_path, store_path
from tachograph.evidence.keys import Keyring
from tachograph.model.errors import TachographError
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
    path = store_path(db_path)
    return SQLiteStore(path, sealing_keys(path) if create else Keyring.load(key_path()), create=create)


def sealing_keys(store: Path) -> Keyring:
    """A missing key is made only if it has sealed nothing. Sealing on with another would break the seal for good."""
    if not key_path().exists() and _has_sessions(store) and not key_path().exists():  # Others may be starting too.
        raise TachographError(
            f"the key {key_path()} that sealed {store} is missing; put it back, or if it is lost for good, "
            "start a new one with `tachograph key --rotate`"
        )
    return Keyring.load(key_path(), create=True)


def _has_sessions(path: Path) -> bool:
    try:
        with closing(SQLiteStore(path, Keyring([]))) as store:
            return bool(store.last_position())
    except TachographError:  # There is no store yet, or else opening it will say what is wrong.
        return False


def scratch_store() -> Store:
    """A private store with a key of its own. It leaves nothing behind."""
    return SQLiteStore(None, Keyring.scratch(), create=True)
