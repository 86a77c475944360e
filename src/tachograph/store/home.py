"""Where Tachograph keeps its files, and opening the store there."""

import os
from pathlib import Path

from tachograph.evidence.keys import Keyring
from tachograph.model.errors import TachographError
from tachograph.store.protocol import Store
from tachograph.store.sqlite import SQLiteStore


def home() -> Path:
    """`TACHOGRAPH_HOME`, or else the user's data folder. It holds the store, the key and the config."""
    if folder := os.environ.get("TACHOGRAPH_HOME"):
        return Path(folder).expanduser().absolute()
    import platformdirs  # Slow to import, and a hook pays for every import.

    return platformdirs.user_data_path("tachograph", appauthor=False)


def key_path() -> Path:
    return home() / "key"


def store_path(db_path: str | os.PathLike[str] | None = None) -> Path:
    """The file that is named, or else `TACHOGRAPH_DB`, or else the one in the home folder."""
    named = db_path or os.environ.get("TACHOGRAPH_DB")
    if is_url(named):
        raise TachographError("a machine records into a file, not a URL; `tachograph push` ships it from there")
    return Path(named or home() / "tachograph.db").expanduser().absolute()


def is_url(db_path: object) -> bool:
    return isinstance(db_path, str) and "://" in db_path


def store_label(db_path: str | os.PathLike[str] | None = None) -> str:
    """For showing: the path, or the URL without its user and password."""
    return (
        f"clickhouse://{str(db_path).partition('://')[2].rpartition('@')[2]}"
        if is_url(db_path)
        else str(store_path(db_path))
    )


def open_store(db_path: str | os.PathLike[str] | None = None, *, create: bool = False) -> Store:
    """Writers pass `create`, which makes the store and the key if they are missing."""
    if db_path == ":memory:":
        return scratch_store()
    if is_url(db_path):
        # A program that only records imports none of this.
        from tachograph.store.central import configured
        from tachograph.store.clickhouse import ClickHouseStore, Client

        client = Client(str(db_path), configured().password)
        return ClickHouseStore(client, Keyring.load(key_path(), create=create), create=create)
    return SQLiteStore(store_path(db_path), Keyring.load(key_path(), create=create), create=create)


def scratch_store() -> Store:
    """A private store with a key of its own. It leaves nothing behind."""
    return SQLiteStore(None, Keyring.scratch(), create=True)
