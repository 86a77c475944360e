"""The program's other HTTP, kept as notes so that a rerun need not send it again.

What a tracked tool sends is left out, since the tool's result stands for it. So are a request's headers.
"""

import re
import threading
from contextlib import suppress
from functools import partial
from urllib.parse import parse_qsl, urlsplit

import msgspec

from tachograph.capture.recorder import program as programs
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.recorder import diversion
from tachograph.capture.recorder.scope import Scope
from tachograph.capture.recorder.undecided import Undecided
from tachograph.config.variables import Variable
from tachograph.evidence.redaction import fingerprint
from tachograph.evidence.secrets.values import looks_generated
from tachograph.model.payloads import Note, Raised
from tachograph.model.values import Json, plain

LABEL = "http"
LARGEST = 2**20

_TELEMETRY = re.compile(
    r"/v1/(?:traces|logs|metrics)(?:/ingest)?$|/runs/(?:multipart|batch)$|/api/public/ingestion$|/api/\d+/envelope/$"
    r"|(?:posthog\.com|smith\.langchain\.com|datadoghq\.\w+|sentry\.io|telemetry\.[\w.]+)/"
)
_NOT_KEPT = re.compile(r"(?i)set-cookie|date|server|connection|keep-alive|(?:content|transfer)-(?:length|encoding)")


def is_telemetry(url: str) -> bool:
    return bool(_TELEMETRY.search(url.partition("?")[0]))


def is_wanted(url: str) -> bool:
    where = scope.tapped()
    if not (url and where) or where.call or is_telemetry(url):
        return False
    return bool(scope.entered()) or threading.current_thread() is threading.main_thread()


def request_of(method: str, url: str, content: object) -> dict[str, Json]:
    """What tells one request from another. A file or a stream is not read."""
    address = urlsplit(url)
    query: dict[str, list[str]] = {}
    for name, value in parse_qsl(address.query, keep_blank_values=True):
        query.setdefault(name, []).append(value)
    data = content.encode(errors="replace") if isinstance(content, str) else content
    body = _readable(bytes(data)) if isinstance(data, bytes | bytearray) and 0 < len(data) <= LARGEST else {}
    if boundary := re.match(r"--([\w-]{16,70})\r\n", body.get("text", "")):
        body["text"] = body["text"].replace(boundary[1], "boundary")
    host = re.sub(r":(?:80|443)$", "", address.netloc.rpartition("@")[2])
    return {"method": method, "url": f"{address.scheme}://{host}{address.path or '/'}", "query": query, **body}


def _readable(content: bytes) -> dict[str, Json]:
    """Nothing for other bytes, in which no secret could be found."""
    with suppress(ValueError, RecursionError, msgspec.DecodeError):
        if content.lstrip()[:1] in (b"{", b"["):
            return {"json": msgspec.json.decode(content)}
    with suppress(UnicodeDecodeError):
        return {"text": content.decode()}
    return {}


class Chunks(list[bytes]):
    """It stops growing past the limit, so that a download is not held in memory."""

    size = 0

    def append(self, chunk: bytes) -> None:
        self.size += len(chunk)
        if self.size <= LARGEST:
            super().append(chunk)


class OtherExchange:
    def __init__(self, method: str, url: str, content: object) -> None:
        self._request, self._scope = request_of(method, url, content), scope.current()
        self._program = programs.running()

    def finish(self, status: int, headers: dict[str, str], content: bytes | None, raised: Raised | None) -> None:
        """`content` is None if it was too large."""
        kept = {name.lower(): value for name, value in headers.items() if not _NOT_KEPT.fullmatch(name)}
        body = _readable(content) if content is not None and len(content) <= LARGEST else {}
        answer = {"status": status, "headers": kept, **body} if status else {}
        record = partial(self._record, answer | ({"raised": plain(raised)} if raised else {}))
        where, front = self._scope, self._scope.recorder
        conversation = front.target if isinstance(front, Undecided) else front
        is_placed = where.is_bound or self._program.is_named or diversion.recorder
        if not (is_placed or (conversation and conversation.seen.is_waiting)):
            if not Variable.OFF.is_on:
                record(Scope(self._program.outside()))
        elif isinstance(front, Undecided):
            front.if_placed(partial(record, where))
        else:
            record(where)

    def _record(self, answer: dict[str, Json], where: Scope) -> str:
        # A key can stand in a query under any name.
        key = where.recorder.writer.store.keys.first
        query = {
            name: [fingerprint(key, each) if " " not in each and looks_generated(each) else each for each in values]
            for name, values in self._request["query"].items()
        }
        return where.record(Note(LABEL, {"request": self._request | {"query": query}, "answer": answer}))
