"""Records a program in any language: it points its SDK's base URL here, and each request passes the tap on its way.

A request goes only to an upstream that the user named. Its headers are passed on and never stored.
"""

import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, nullcontext
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import unquote, urlsplit

import httpx2
import msgspec

from tachograph.capture.models import http
from tachograph.capture.models.http import Canned, Outgoing, Tap
from tachograph.capture.recorder import placing, scope
from tachograph.capture.recorder.identity import Given, identity_of
from tachograph.capture.recorder.program import Program
from tachograph.capture.recorder.undecided import Undecided
from tachograph.model.errors import TachographError
from tachograph.model.values import word_set

ROUTE = "proxy"
LARGEST_REQUEST = 256 * 2**20

_LOOPBACK = re.compile(r"(?:https?://)?(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.I)
_UPSTREAM = re.compile(r"(?:(?P<name>[A-Za-z]\w*)=)?(?P<url>https?://[^/?#@\s]+(?:/[^?#\s]*)?)")
_OF_THIS_HOP = word_set(
    "host connection keep-alive proxy-authorization te trailer transfer-encoding upgrade expect content-length "
    "accept-encoding"
)
_CREDENTIAL = re.compile(r"authorization|key|token|secret", re.I)
_LAST_EVENT = re.compile(rb'^data: ?\[DONE\]|"(?:message_stop|response\.(?:completed|failed|incomplete))"', re.M)


class Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def upstreams_of(given: Iterable[str]) -> dict[str, str]:
    """By name, from `URL` and `NAME=URL`. The one without a name takes every path that the others do not."""
    upstreams: dict[str, str] = {}
    for text in given:
        if not (found := _UPSTREAM.fullmatch(text.strip())):
            raise TachographError("an upstream is URL or NAME=URL, with http or https and no query or password")
        if (name := (found["name"] or "").lower()) in upstreams:
            raise TachographError("several upstreams need a name each, as in openai=https://api.openai.com/v1")
        upstreams[name] = found["url"].rstrip("/")
    return upstreams


class Proxy(ThreadingHTTPServer):
    """As a context manager, it serves from a thread."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, upstreams: Mapping[str, str], port: int = 0, db_path: str | None = None) -> None:
        self.upstreams, self.program = upstreams, Program(ROUTE, db_path, ROUTE)
        self.client = httpx2.Client(limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100))
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise TachographError(f"cannot listen on port {port} ({error}); name another with --port") from error
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        http.finish_open_streams()
        self.client.close()

    def address_for(self, target: str) -> str | None:
        """Where a request goes. The client chooses only the path and the query."""
        first, slash, rest = target[1:].partition("/")
        if first and first in self.upstreams:
            base, target = self.upstreams[first], slash + rest
        elif not (base := self.upstreams.get("", "")):
            return None
        path = urlsplit(base).path  # Both the upstream and the program's base URL may end in `/v1`.
        return base + (target.removeprefix(path) if target.startswith(f"{path}/") else target)


class _Handler(BaseHTTPRequestHandler):
    server: Proxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        """A URL's query can hold a key."""

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:  # The program hung up.
            self.close_connection = True

    def _serve(self) -> None:
        try:
            self._check()
            content = self._content()
            with scope.within(scope.Scope(front := Undecided(self.server.program, served=True), chosen=True)):
                placing.for_agent(self._given())
                try:
                    self._pass_on(content)
                finally:
                    front.flush()
        except Refused as refusal:
            self.close_connection = True
            error = {"type": "error", "error": {"type": "tachograph_proxy", "message": f"tachograph proxy: {refusal}"}}
            self._send(Canned(refusal.status, "application/json", msgspec.json.encode(error)))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _check(self) -> None:
        """Any web page can send to a loopback port."""
        if not all(_LOOPBACK.fullmatch(self.headers.get(name, "localhost")) for name in ("host", "origin")):
            raise Refused(HTTPStatus.FORBIDDEN, "it serves only programs on this machine")
        if not self.path.startswith("/") or ".." in unquote(self.path.partition("?")[0]).split("/"):
            raise Refused(HTTPStatus.BAD_REQUEST, "use it as a base URL, and ask for a plain path")
        if "websocket" in self.headers.get("upgrade", "").lower():
            raise Refused(HTTPStatus.NOT_IMPLEMENTED, "WebSockets are not passed on")

    def _content(self) -> bytes:
        is_chunked = "chunked" in self.headers.get("transfer-encoding", "").lower()
        pieces, total = [], 0
        try:
            for size in self._chunk_sizes() if is_chunked else [int(self.headers.get("content-length", 0))]:
                if not 0 <= size <= LARGEST_REQUEST - total:
                    raise Refused(413, f"a request can be at most {LARGEST_REQUEST // 2**20} MB")
                pieces.append(self.rfile.read(size))
                total += size
        except ValueError:
            raise Refused(HTTPStatus.BAD_REQUEST, "the request's length cannot be read") from None
        return b"".join(pieces)

    def _chunk_sizes(self) -> Iterator[int]:
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            yield size
            self.rfile.readline(100)
        while self.rfile.readline(1000).strip():
            pass

    def _given(self) -> Given:
        def header(name: str) -> str | None:
            return unquote(self.headers.get(f"tachograph-{name}", "")).strip() or None

        tags = (header("tags") or "").split(",")
        return Given(header("session"), identity_of(header("user"), tags, version=header("version")))

    def _pass_on(self, content: bytes) -> None:
        address = self.server.address_for(self.path)
        if address is None and not http.stand_in:
            raise Refused(HTTPStatus.NOT_FOUND, f"begin the path with an upstream: {', '.join(self.server.upstreams)}")
        parts = urlsplit(address or self.path)
        call = Outgoing(self.command, parts.hostname or "", parts.path, {name.lower() for name in self.headers})
        tap = http.begin(call, content)
        if isinstance(call.answer, Canned):
            _record_whole(tap, call.answer)
            self._send(call.answer)
        elif call.answer or address is None:
            if tap:
                tap.finish(call.answer)
            raise Refused(HTTPStatus.BAD_REQUEST, str(call.answer or "the record does not hold this request"))
        else:
            self._forward(address, content, tap)

    def _forward(self, address: str, content: bytes, tap: Tap | None) -> None:
        headers = [
            (name.encode("latin-1"), value.encode("latin-1"))
            for name, value in self.headers.items()
            if name.lower() not in _OF_THIS_HOP and not name.lower().startswith("tachograph-")
        ]
        try:
            # Made apart from the client, it gets none of the client's cookies or timeouts.
            request = httpx2.Request(self.command, address, headers=headers, content=content or None)
            request.extensions["timeout"] = {"connect": 30}
            with http.Passing(), tap or nullcontext():
                response = self.server.client.send(request, stream=True)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Refused(HTTPStatus.BAD_GATEWAY, f"{urlsplit(address).netloc} did not answer ({error})") from None
        with closing(response):
            try:
                self._relay(response, tap)
            except httpx2.HTTPError as error:  # The program sees its answer cut short, as it would have without us.
                self.close_connection = True
                if tap:
                    tap.finish(error)
            finally:
                if tap:
                    tap.finish()

    def _relay(self, response: httpx2.Response, tap: Tap | None) -> None:
        """An answer is recorded before the program has all of it, or its next request could come first."""
        status, content_type = response.status_code, response.headers.get("content-type", "")
        kept = [(name, value) for name, value in response.headers.multi_items() if name not in _OF_THIS_HOP]
        kept = [(name, value) for name, value in kept if name != "content-encoding"]
        if status > 200 or (tap and "content-length" in response.headers):
            content = response.read()
            _record_whole(tap, Canned(status, content_type, self._without_keys(content) if status > 200 else content))
            self._begin(status, [*kept, ("content-length", str(len(content)))])
            self.wfile.write(content)
            return
        self._begin(status, [*kept, ("transfer-encoding", "chunked")])
        is_ending = False
        for chunk in filter(None, response.iter_bytes()):
            if tap:
                tap.status, tap.content_type = status, content_type
                tap.chunks.append(chunk)
                is_ending = is_ending or bool(_LAST_EVENT.search(chunk))
                if is_ending and chunk.endswith((b"\n\n", b"\r\n\r\n")):
                    tap.finish()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if tap:
            tap.finish()
        self.wfile.write(b"0\r\n\r\n")

    def _without_keys(self, content: bytes) -> bytes:
        """A server that refuses a key may quote it."""
        query = (pair.partition("=")[::2] for pair in urlsplit(self.path).query.split("&"))
        for name, value in (*self.headers.items(), *query):
            if _CREDENTIAL.search(name) and len(secret := value.rpartition(" ")[2]) >= 8:
                content = content.replace(secret.encode(), b"[credential]")
        return content

    def _send(self, canned: Canned) -> None:
        # One that was cut short in the record is so again.
        self.close_connection |= bool(canned.then)
        length = len(canned.content) + bool(canned.then)
        self._begin(canned.status, [*canned.headers.items(), ("content-length", str(length))])
        self.wfile.write(canned.content)

    def _begin(self, status: int, headers: list[tuple[str, str]]) -> None:
        self.send_response_only(status)
        for name, value in [*headers, *[("connection", "close")] * self.close_connection]:
            self.send_header(name, value)
        self.end_headers()


def _record_whole(tap: Tap | None, answer: Canned) -> None:
    if tap:
        tap.status, tap.content_type, tap.chunks = answer.status, answer.content_type, [answer.content]
        tap.finish(answer.then)
