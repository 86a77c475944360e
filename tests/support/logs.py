"""The project's own sample logs: a folder for each format, with a file or a folder for each form of it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from support import ROOT
from tachograph.ingest.importer import import_paths
from tachograph.store import reading
from tachograph.store.opening import scratch_store

FIXTURES = ROOT / "tests/ingest/fixtures"
SAMPLES = sorted(path.relative_to(FIXTURES).as_posix() for path in FIXTURES.glob("[!_]*/*"))


def sample(name, target=None):
    """A copy in the working directory. A `.sql` file becomes the database that it describes."""
    source, target = FIXTURES / name, Path(target or name.replace(".sql", ".db"))
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix == ".sql":
        with closing(sqlite3.connect(target)) as database:
            database.executescript(f"PRAGMA journal_mode = WAL; {source.read_text()}")
    elif source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)
    return target


def sessions_in(*paths):
    store = scratch_store()
    return [reading.load(store, id) for id in import_paths(store, paths).sessions]
