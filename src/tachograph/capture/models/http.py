"""The tap on model calls. The SDKs all send through httpx or httpx2, so one tap serves them and every framework.

It reads bodies only. Headers and the URL's query, where the credentials are, never reach the record.
"""

import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from typing import Any

import msgspec

from tachograph.capture.patching import when_imported
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.runs import pause
from tachograph.model.payloads import Raised
from tachograph.model.values import Json, plain


@dataclass
class Outgoing:
    """A request that is about to be sent."""

    httpx: Any
    """The library that sends it."""
    request: Any
    body: dict[str, Json] | None
    """None unless it is a call to a model that is recorded."""
    answer: Any = None
    """A `Response` to give the program, or an exception to raise, instead of sending it."""
    delay: float = 0.0
    """The seconds that an async client first waits."""

    def substitute(self) -> Any:
        if isinstance(self.answer, BaseException):
            raise self.answer
        return self.answer


stand_in: Callable[[Outgoing], None] | None = None
"""The seam for answering from a record. It sees every request before that is recorded, and may change or answer it."""

_ENDPOINTS = ("/chat/completions", "/responses", "/v1/messages", ":rawPredict", ":streamRawPredict")
_PROVIDERS = ("azure", "openrouter", "groq", "anthropic", "deepseek", "mistral", "together", "fireworks", "google")

_open: "set[_Tap]" = set()


def install() -> None:
    for library in ("httpx", "httpx2"):
        when_imported(library, _patch)


def finish_open_streams() -> None:
    for tap in list(_open):
        tap.finish()


def _patch(httpx: Any) -> None:
    send, send_async = httpx.Client.send, httpx.AsyncClient.send
    # httpx tells the two kinds of stream apart by their base class.
    tapped = type("TappedStream", (_Stream, httpx.SyncByteStream), {})
    tapped_async = type("TappedStream", (_AsyncStream, httpx.AsyncByteStream), {})

    @wraps(send)
    def tapped_send(client: Any, request: Any, **options: Any) -> Any:
        call, tap = _begin(httpx, request)
        if not tap:
            return call.substitute() or send(client, call.request, **options)
        with tap:
            response = call.substitute() or send(client, call.request, **options)
            if not options.get("stream"):
                response.read()
        return tap.watch(response, tapped)

    @wraps(send_async)
    async def tapped_send_async(client: Any, request: Any, **options: Any) -> Any:
        call, tap = _begin(httpx, request)
        if not tap:
            return call.substitute() or await send_async(client, call.request, **options)
        with tap:
            await pause(call.delay)
            response = call.substitute() or await send_async(client, call.request, **options)
            if not options.get("stream"):
                await response.aread()
        return tap.watch(response, tapped_async)

    httpx.Client.send, httpx.AsyncClient.send = tapped_send, tapped_send_async


def is_for_a_model(request: Any) -> bool:
    return bool(request.method == "POST" and request.url.path.endswith(_ENDPOINTS))


def _begin(httpx: Any, request: Any) -> "tuple[Outgoing, _Tap | None]":
    call = Outgoing(httpx, request, _body(request))
    if stand_in:
        stand_in(call)  # Not contained: a fault in it must not let the request through.
    with harmless:
        return call, _Tap(httpx, call.request, call.body) if call.body else None
    return call, None


def _body(request: Any) -> dict[str, Json] | None:
    with harmless:
        if is_for_a_model(request) and scope.tapped():
            body = _parsed(request.content) if hasattr(request, "_content") else None
            # Other services have such paths too.
            if isinstance(body, dict) and ("model" in body or "messages" in body or "prompt" in body):
                return body
    return None


def _parsed(content: bytes) -> Json:
    """Strict JSON is plain already. Making sure of that would take longer than all the rest of a long request."""
    from tachograph.ingest.containers import json_or_text

    with suppress(ValueError, RecursionError, msgspec.DecodeError):
        return msgspec.json.decode(content)
    return plain(json_or_text(content.decode(errors="replace")))


def _provider(url: Any) -> str:
    default = "groq" if url.path.startswith("/openai/v1/") else "openai"
    default = default if url.path.endswith(("/completions", "/responses")) else "anthropic"
    return next((name for name in _PROVIDERS if name in url.host), default)


class _Tap:
    """One request. As a context manager, it records an exception that ends it."""

    def __init__(self, httpx: Any, request: Any, body: dict[str, Any]) -> None:
        from tachograph.capture.models.exchange import (  # Slow to import, and needed only now.
            Exchange,
            request_of,
            scope_for,
        )

        asked = request_of(body, _provider(request.url), request.url.path)
        self._exchange = Exchange(scope_for(asked), asked)
        self._httpx = httpx
        self._status = 0
        self._headers: dict[str, str] = {}
        self.chunks: list[bytes] = []
        self._over = False

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None:
            self.finish(None if isinstance(error, GeneratorExit) else error)

    def watch(self, response: Any, stream: type) -> Any:
        with harmless:
            self._status = response.status_code
            self._headers = {name: response.headers.get(name, "") for name in ("content-type", "content-encoding")}
            if hasattr(response, "_content"):  # It has been read, and so decoded.
                self._headers["content-encoding"] = ""
                self.chunks.append(response.content)
                self.finish()
            else:
                response.stream = stream(response.stream, self)
                _open.add(self)
                # For a stream that the program forgets without closing it. This also runs at exit.
                weakref.finalize(response.stream, self.finish)
        return response

    def finish(self, error: BaseException | None = None) -> None:
        from tachograph.capture.models.exchange import message_of
        from tachograph.capture.models.streams import assemble
        from tachograph.ingest.containers import json_or_text

        if self._over:
            return
        self._over = True
        _open.discard(self)
        with harmless:
            text = self._text()
            streamed = "event-stream" in self._headers.get("content-type", "") or text.startswith(("data:", "event:"))
            body = assemble(text) if streamed else json_or_text(text) or None
            raised = Raised.of(error) if error else None
            if self._status >= 400:
                raised = Raised(f"HTTP {self._status}", message_of(body))
            self._exchange.finish(body, raised, dropped=streamed)

    def _text(self) -> str:
        raw, self.chunks = b"".join(self.chunks), []
        with suppress(self._httpx.DecodingError):
            return str(self._httpx.Response(200, headers=self._headers, content=raw).text)
        return ""


class _Stream:
    def __init__(self, stream: Any, tap: _Tap) -> None:
        self._stream, self._tap = stream, tap

    def __iter__(self) -> Iterator[bytes]:
        with self._tap:
            for chunk in self._stream:
                self._tap.chunks.append(chunk)
                yield chunk

    def close(self) -> None:
        self._tap.finish()
        self._stream.close()


class _AsyncStream:
    def __init__(self, stream: Any, tap: _Tap) -> None:
        self._stream, self._tap = stream, tap

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._tap:
            async for chunk in self._stream:
                self._tap.chunks.append(chunk)
                yield chunk

    async def aclose(self) -> None:
        self._tap.finish()
        await self._stream.aclose()
