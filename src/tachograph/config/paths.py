"""Where Tachograph keeps its files."""

import os
from pathlib import Path

from tachograph.config.variables import Variable
from tachograph.model.errors import TachographError


def home() -> Path:
    """`TACHOGRAPH_HOME`, or else the user's data folder. It holds the store, the key and the config."""
    if folder := Variable.HOME.text:
        return Path(folder).expanduser().absolute()
    import platformdirs  # Slow to import, and a hook pays for every import.

    return platformdirs.user_data_path("tachograph", appauthor=False)


def key_path() -> Path:
    return home() / "key"


def store_path(db_path: str | os.PathLike[str] | None = None) -> Path:
    """The file that is named, or else `TACHOGRAPH_DB`, or else the one in the home folder."""
    named = db_path or Variable.DB.text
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
