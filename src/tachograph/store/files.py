"""Writing the files that leave the store, so that a full disk or a kill spoils none that was there before."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from tachograph.config.paths import key_path
from tachograph.model.errors import TachographError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all."""
    if path.exists() and not path.is_file():  # A device or a pipe is written to, not replaced.
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    if target == key_path().resolve() or _is_of_a_database(target):
        raise TachographError(f"{path} is a database or the store's key, and would be lost; name another file")
    draft = target.with_name(f".{target.name}.part")
    try:
        with open(draft, "wb", opener=private) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _is_of_a_database(path: Path) -> bool:
    """Any store may be meant, or a side file of one.

    SQLite does the looking: closing a plain handle on a live store would drop this process's locks on it.
    """
    database = path.with_name(re.sub(r"(?<=.)-(?:wal|shm|journal)$", "", path.name))
    if not database.is_file() or database.stat().st_size < 512:  # The smallest page.
        return False
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT
    return True


def private(path: str, flags: int) -> int:
    """Opens a new file for its owner alone, as the store is."""
    return os.open(path, flags, 0o600)
