"""Sources on this machine that are no log files: the store, standard input and a database."""

import os
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from tachograph.ingest import database
from tachograph.ingest.containers import MAX_RECORD_SIZE, Record, line_record
from tachograph.ingest.feed import Feed
from tachograph.model.errors import TachographError
from tachograph.model.values import Json
from tachograph.pipeline.parts import Local, Seconds, Text
from tachograph.pipeline.sources.base import TOO_LARGE, Intake, Source

_ROWS = 500


class StoreSource(Source, tag="store", kw_only=True):
    """Brings nothing in. The sinks get every session in the store, however it got there."""

    start_at: Literal["beginning", "end"] = "end"
    endless = True
    whole_store = True

    def needs_consent(self, folder: Path) -> str:
        return "copy every stored session"

    def follow(self, intake: Intake) -> Iterator[None]:
        return self.poll(intake, 3600)


class StdinSource(Source, tag="stdin", kw_only=True):
    def read(self, intake: Intake) -> None:
        feed, partial, number = Feed(intake.bookkeeper.store, "stdin", intake.mapping), bytearray(), 0
        while True:
            chunk = os.read(sys.stdin.fileno(), 2**18)  # Whatever has come, without waiting for more.
            partial += chunk
            if len(partial) > MAX_RECORD_SIZE:
                raise TachographError(f"a line {TOO_LARGE}")
            if b"\n" in chunk or not chunk:
                *lines, partial = (partial if chunk else partial + b"\n").split(b"\n")
                texts = enumerate((line.decode("utf-8-sig", "surrogateescape") for line in lines), number + 1)
                records = [line_record(f"{text}\n", at) for at, text in texts if text.strip()]
                intake.push(feed, records, last=not chunk)
                number += len(lines)
            if not chunk:
                return

    def check(self) -> None:
        if self.start_at == "end":
            raise TachographError("standard input has no end to start at")


class SqliteSource(Local, Source, tag="sqlite", kw_only=True):
    """Another program's database: one in a known format, or else the rows of a query."""

    path: Text
    query: str | None = None
    cursor: str = "id"
    """A column of the query that is higher in each new row."""
    column: str | None = None
    """A column that holds the record as JSON. Without it, the row is the record."""
    interval: Seconds = 1
    endless = True

    @property
    def target(self) -> str:
        return f"{self.file} {self.query}" if self.query else str(self.file)

    @property
    def shown(self) -> str:
        return str(self.file)

    def read(self, intake: Intake) -> None:
        if not self.query:
            intake.admit(intake.importer.read([self.file], required=[self.file]))
            return
        feed, cursor, asked = intake.feed(self), self.cursor.replace("`", "``"), self.query.strip().rstrip(";")
        query = f"SELECT * FROM ({asked}\n) WHERE ?1 IS NULL OR `{cursor}` > ?1 ORDER BY `{cursor}`"
        with database.reading(self.file) as connection:
            found = connection.execute(query, (feed.position,))
            names = [column[0] for column in found.description]
            if missing := {self.cursor, self.column or self.cursor} - set(names):
                raise TachographError(f"the query has no column {missing.pop()!r}, only {', '.join(names)}")
            while rows := [dict(zip(names, map(_readable, row), strict=True)) for row in islice(found, _ROWS)]:
                records = [line_record(f"{row[self.column]}\n") if self.column else Record(row) for row in rows]
                intake.push(feed, records, rows[-1][self.cursor], last=True)

    def follow(self, intake: Intake) -> Iterator[None]:
        return self.poll(intake, self.interval)


def _readable(value: object) -> Json:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value
