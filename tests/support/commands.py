"""Running commands and programs."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from glob import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent
from typing import NamedTuple

from tachograph.store.sqlite.compression import unpacked


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def row(self):
        (row,) = self.rows
        return row


def python(code, *arguments, timeout=120):
    done = subprocess.run(
        [sys.executable, "-c", dedent(code), *map(str, arguments)], capture_output=True, text=True, timeout=timeout
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def write_lines(name, records):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def bytes_under(folder):
    """Every byte, and what each compressed text among them holds, be it in a row, a free page or the log."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    raw = b"".join(path.read_bytes() for path in files)
    frames = [raw[found.start() : found.start() + 4096] for found in re.finditer(rb"\x28\xb5\x2f\xfd", raw)]
    # A frame that is longer than a page is whole only to SQLite.
    for path in files:
        if frames and path.read_bytes().startswith(b"SQLite format 3"):
            frames += _long_values(path)
    return raw + "".join(map(unpacked, frames)).encode()


def _long_values(path):
    """From a copy, which leaves the log and the locks of the original alone."""
    columns = {"events": "content", "contents": "text", "blocks": "data", "bookmarks": "text"}
    with TemporaryDirectory() as folder:
        for file in path.parent.glob(f"{escape(path.name)}*"):
            shutil.copy(file, folder)
        with closing(sqlite3.connect(Path(folder, path.name))) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")} & columns.keys()
            return [value for table in tables for (value,) in database.execute(f"SELECT {columns[table]} FROM {table}")]
