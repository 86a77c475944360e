"""The tap on model calls, whichever HTTP client or proxy they pass.

Of those it reads bodies only. Headers and the URL's query, where the credentials are, never reach the record.
"""

import weakref
from collections.abc import Callable, Container
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from tachograph.capture.models import endpoints, other, resent, unread
from tachograph.capture.models.endpoints import Endpoint
from tachograph.capture.recorder import aside, scope, undecided
from tachograph.capture.recorder import program as programs
from tachograph.capture.recorder.harmless import harmless
from tachograph.model.payloads import Raised
from tachograph.model.values import Json, plain


class Canned(NamedTuple):
    """An answer to give in the server's place."""

    status: int
    content_type: str
    content: bytes
    then: BaseException | None = None
    """Raised once the content has been read."""
    given: dict[str, str] | None = None
    """Its headers, where the record has them."""

    @property
    def headers(self) -> dict[str, str]:
        if self.given is not None:
            return self.given
        return {"content-type": self.content_type, "retry-after-ms": "1"}  # An SDK that tries again need not wait.


@dataclass
class Outgoing:
    """A request that is about to be sent."""

    method: str
    host: str
    path: str
    headers: Container[str]
    """Only their names are looked at."""
    endpoint: Endpoint | None = None
    body: dict[str, Json] | None = None
    """None unless it is a call to a model that is recorded."""
    unread: str | None = None
    """The way in which it seems to call a model, if that is one that we do not read."""
    changed: bool = False
    """A stand-in has given it another body or path."""
    answer: Canned | BaseException | None = None
    """What to give the program, or to raise, instead of sending it."""
    delay: float = 0.0
    """The seconds that an async client first waits."""
    url: str = ""
    """The whole of it, for a request that is bound for the network."""
    sent: object = None
    """Its body as the client was given it."""

    @property
    def is_other(self) -> bool:
        """Whether it is the program's own business, and no model's."""
        return bool(self.url) and not (self.body or self.retrieves)

    @property
    def retrieves(self) -> str | None:
        return endpoints.retrieved_by(self.path) if self.method == "GET" else None

    @property
    def content(self) -> bytes:
        return msgspec.json.encode(self.body)

    @property
    def is_streamed(self) -> bool:
        return bool((self.body or {}).get("stream", self.endpoint and self.endpoint.streams))

    def change(self, body: dict[str, Json], model: str | None) -> None:
        """Send this instead. Some APIs have the model's name in the path."""
        named = self.endpoint and self.endpoint.model
        path = self.path.replace(quote(named, safe=""), named).replace(named, model) if named and model else self.path
        self.changed = (body, path) != (self.body, self.path)
        self.body, self.path, self.endpoint = body, path, endpoints.endpoint_of(self.host, path)

    def canned(self) -> Canned | None:
        if isinstance(self.answer, BaseException):
            raise self.answer
        return self.answer


stand_in: Callable[[Outgoing], None] | None = None
"""The seam for answering from a record. It sees every request before that is recorded, and may change or answer it."""

_open: "set[Tap]" = set()
_passing: ContextVar[bool] = ContextVar("tachograph_passing", default=False)


def begin(call: Outgoing, content: object, *, reading: bool = True) -> "Tap | None":
    """Give it each request, with its body if that is at hand. It returns a tap for one whose answer is wanted."""
    if _passing.get():  # One client can send through another, or call itself to try again.
        return None
    call.sent = content
    with harmless:
        if reading and scope.tapped():
            _read(call, content.encode(errors="replace") if isinstance(content, str) else content)
    if stand_in:
        stand_in(call)  # Not contained: a fault in it must not let the request through.
    with harmless:
        if call.unread:
            unread.leave_gap(f"at {call.host} {call.unread}")
        if call.body or (call.retrieves and scope.tapped()) or other.is_wanted(call.url):
            return Tap(call)
    return None


def notice(method: str, host: str, path: str, content: object) -> None:
    """For a client whose answers cannot be had."""
    with harmless:
        if scope.tapped():
            _read(call := Outgoing(method, host, path, ()), content)
            if call.body or call.unread:
                unread.leave_gap(f"at {host} through a client that is not tapped")


def _read(call: Outgoing, content: object) -> None:
    call.endpoint = endpoints.endpoint_of(call.host, call.path) if call.method == "POST" else None
    if not call.endpoint:
        call.unread = unread.how_asked(call.method, call.path, content if isinstance(content, bytes) else b"")
    elif isinstance(content, bytes | bytearray):
        body = parsed(content, resent.decode)
        call.body = body if endpoints.is_for_a_model(call.endpoint, body) else None
    elif call.endpoint.model or call.path.endswith("/chat/completions"):
        call.unread = "with a body that reading would use up"


def parsed(content: bytes | bytearray, decode: Callable[[bytes], Json] = msgspec.json.decode) -> Json:
    """Strict JSON is plain already. Making sure of that would take longer than all the rest of a long request."""
    with suppress(ValueError, RecursionError, msgspec.DecodeError):
        return decode(bytes(content))
    from tachograph.ingest.containers import json_or_text

    return plain(json_or_text(content.decode(errors="replace")))


def finish_open_streams() -> None:
    for tap in list(_open):
        tap.finish()
    aside.finish()
    undecided.settle_all()
    programs.running().place_the_rest()


def is_passing() -> bool:
    """Whether the running code is sending a request that a stand-in has already seen."""
    return _passing.get()


class Passing:
    """While a request is being sent, the clients beneath see it too. This keeps them from recording it again."""

    def __enter__(self) -> None:
        self._token = _passing.set(True)

    def __exit__(self, *_: object) -> None:
        _passing.reset(self._token)


class Tap:
    """One request. As a context manager, it records an exception that ends it."""

    def __init__(self, call: Outgoing) -> None:
        from tachograph.capture.models.exchange import exchange_for  # Slow to import, and needed only now.

        self._exchange = (
            other.OtherExchange(call.method, call.url, call.sent)
            if call.is_other
            else exchange_for(call.body, call.endpoint, call.path)
        )
        self.status = 0
        self.content_type = ""
        self.headers: dict[str, str] = {}
        self.decode: Callable[[bytes], bytes] = bytes
        """Undoes a content encoding."""
        self.chunks: list[bytes] = other.Chunks() if call.is_other else []
        self._over = False

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None:
            self.finish(None if isinstance(error, GeneratorExit) else error)

    def outlive(self, stream: object) -> None:
        """For a stream that the program forgets without closing it. This also runs at exit."""
        _open.add(self)
        weakref.finalize(stream, self.finish)

    def finish(self, error: BaseException | None = None) -> None:
        if self._over:
            return
        self._over = True
        _open.discard(self)
        with harmless:
            self._record(Raised.of(error) if error else None)

    def _record(self, raised: Raised | None) -> None:
        from tachograph.capture.models.apis import assemble
        from tachograph.capture.models.apis.framing import events_in
        from tachograph.capture.models.exchange import message_of

        is_whole = not isinstance(self.chunks, other.Chunks) or self.chunks.size <= other.LARGEST
        content, self.chunks = self.decode(b"".join(self.chunks)) if is_whole else b"", other.Chunks()
        if isinstance(self._exchange, other.OtherExchange):
            self._exchange.finish(self.status, self.headers, content if is_whole else None, raised)
            return
        events = events_in(content, self.content_type)
        body = (parsed(content) or None) if events is None else assemble(events)
        if self.status >= 400:
            raised = Raised(f"HTTP {self.status}", message_of(body))
        self._exchange.finish(body, raised, dropped=events is not None)
