"""Sources that are not files. Each saves its position in the transaction that stores its events."""

import os
import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import msgspec

from tachograph.ingest import database
from tachograph.ingest.containers import MAX_RECORD_SIZE, Record, Unreadable, file_records, line_record
from tachograph.ingest.expressions import compile_expression
from tachograph.ingest.feed import Feed
from tachograph.model.errors import TachographError
from tachograph.model.values import Json, text_of
from tachograph.pipeline.parts import Local, Remote, Seconds, Text, expanded, require_success
from tachograph.pipeline.sources.base import Intake, Source

_ROWS = 500
_TOO_LARGE = f"is over the limit of {MAX_RECORD_SIZE // 2**20} MB"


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
        feed, partial, number = Feed(intake.ledger.store, "stdin", intake.mapping), bytearray(), 0
        while True:
            chunk = os.read(sys.stdin.fileno(), 2**18)  # Whatever has come, without waiting for more.
            partial += chunk
            if len(partial) > MAX_RECORD_SIZE:
                raise TachographError(f"a line {_TOO_LARGE}")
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


class _Http(Remote, Source, kw_only=True):
    url: Text
    headers: dict[str, str] = msgspec.field(default_factory=dict)
    timeout: Seconds = 30


class HttpPollSource(_Http, tag="http_poll", kw_only=True):
    """Each answer is the whole log so far; or, with a cursor, what is new in it."""

    interval: Seconds = 5
    records: str | None = None
    """An expression that picks the records out of an answer."""
    cursor: str | None = None
    """An expression that picks the position out of an answer. The next request carries it in `cursor_param`."""
    cursor_param: str = "cursor"
    endless = True

    @cached_property
    def _validators(self) -> dict[str, str]:
        return {}

    def check(self) -> None:
        super().check()
        for expression in filter(None, (self.records, self.cursor)):
            try:
                compile_expression(expression)
            except ValueError as error:
                raise TachographError(f"{expression!r} is not a valid expression: {error}") from None

    def read(self, intake: Intake) -> None:
        while not intake.stopping.is_set():
            feed = intake.feed(self) if self.cursor else Feed(intake.ledger.store, self.label, intake.mapping)
            before = feed.position
            validators, records = self._fetch(before)
            answer = records[0].value if len(records) == 1 and self.records else [each.value for each in records]
            if self.records and records:
                picked = compile_expression(self.records)(answer)
                if not isinstance(picked, list):
                    raise TachographError(f"`records` ({self.records}) finds no list in the answer")
                records = [Record(value) for value in picked]
            position = compile_expression(self.cursor)(answer) if self.cursor else None
            if records:
                intake.push(feed, records, position, last=True)
            self._validators.update(validators)
            if not records or position in (None, before):
                return

    def follow(self, intake: Intake) -> Iterator[None]:
        return self.poll(intake, self.interval)

    def _fetch(self, position: Json) -> tuple[dict[str, str], list[Record]]:
        import httpx2

        url = httpx2.URL(expanded(self.url))
        if position is not None:
            url = url.copy_set_param(self.cursor_param, text_of(position))
        headers = {} if self.cursor else self._validators
        with self.client() as client, client.stream("GET", url, headers=headers) as response:
            if response.status_code == 304:
                return {}, []
            require_success(response)
            with TemporaryDirectory() as folder:  # So that an answer is read exactly as a file would be.
                path = Path(folder, "answer")
                with path.open("wb") as file:
                    for chunk in response.iter_bytes():
                        if file.write(chunk) and file.tell() > MAX_RECORD_SIZE:
                            raise TachographError(f"the answer {_TOO_LARGE}")
                try:
                    records = list(file_records(path))
                except Unreadable as error:
                    raise TachographError(str(error).replace(str(path), "the answer")) from None
        # Not Last-Modified: it is in whole seconds, so it would hide a change within the same second.
        return {"If-None-Match": tag} if (tag := response.headers.get("etag")) else {}, records


class SseSource(_Http, tag="sse", kw_only=True):
    """Server-sent events whose data is JSON. A new connection resumes with `Last-Event-ID`."""

    timeout: Seconds = 300
    """How long a silent connection is trusted."""
    endless = True

    def check(self) -> None:
        super().check()
        if self.start_at == "end":
            raise TachographError("an event stream has no end to start at: its server decides where it begins")

    def read(self, intake: Intake) -> None:
        """A stream has no end, so what is there now is what comes before a second's silence."""
        import httpx2

        try:
            self._listen(intake, httpx2.Timeout(self.timeout, read=1))
        except httpx2.ReadTimeout:
            return

    def follow(self, intake: Intake) -> Iterator[None]:
        import httpx2

        while not intake.stopping.is_set():
            try:
                retry = self._listen(intake, httpx2.Timeout(self.timeout))
            except httpx2.ReadTimeout:
                retry = 0
            yield
            intake.stopping.wait(min(max(retry, 0.1), 60))

    def _listen(self, intake: Intake, timeout: Json) -> float:
        """Returns the seconds that the server wants before the next connection."""
        feed, retry = intake.feed(self), 1.0
        position = feed.position or ""
        headers = {b"Last-Event-ID": position.encode()} if position else {}
        with (
            self.client() as client,
            client.sse(expanded(self.url), headers=headers, timeout=timeout, max_event_size=MAX_RECORD_SIZE) as events,
        ):
            require_success(events.response)
            intake.ledger.report(self, None)
            if events.response.status_code == 204:
                return 60
            for event in events:
                if intake.stopping.is_set():
                    break
                retry = retry if event.retry is None else event.retry / 1000
                position = event.id or position
                if event.data.lstrip().startswith("{"):  # Anything else is a heartbeat or a marker.
                    intake.push(feed, [line_record(f"{event.data}\n")], position)
        return retry


def _readable(value: object) -> Json:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value
