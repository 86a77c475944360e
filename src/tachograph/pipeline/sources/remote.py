"""Sources across the network. Each saves its position in the transaction that stores its events."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from tachograph.ingest.containers import MAX_RECORD_SIZE, Record, Unreadable, file_records, line_record
from tachograph.ingest.expressions import compile_expression
from tachograph.ingest.feed import Feed
from tachograph.model.errors import TachographError
from tachograph.model.values import Json, text_of
from tachograph.pipeline.parts import Remote, Seconds, Text, expanded, require_success
from tachograph.pipeline.sources.base import TOO_LARGE, Intake, Source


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
            feed = intake.feed(self) if self.cursor else Feed(intake.bookkeeper.store, self.label, intake.mapping)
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
                            raise TachographError(f"the answer {TOO_LARGE}")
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
            intake.bookkeeper.report(self, None)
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
