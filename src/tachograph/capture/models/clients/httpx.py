"""httpx and httpx2, under the SDKs of OpenAI, Anthropic, Groq, Google and Ollama."""

from collections.abc import AsyncIterator, Iterator
from contextlib import nullcontext, suppress
from datetime import timedelta
from functools import partial, wraps
from typing import Any

from tachograph.capture.models.http import Canned, Outgoing, Passing, Tap, begin
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.runs import pause


def patch(httpx: Any) -> None:
    send, send_async = httpx.Client.send, httpx.AsyncClient.send
    # httpx tells the two kinds of stream apart by their base class.
    tapped = type("TappedStream", (_Stream, httpx.SyncByteStream), {})
    tapped_async = type("TappedStream", (_AsyncStream, httpx.AsyncByteStream), {})
    recorded = type("RecordedStream", (_Recorded, httpx.SyncByteStream, httpx.AsyncByteStream), {})

    def substitute(call: Outgoing, request: Any) -> Any:
        if not (canned := call.canned()):
            return None
        response = httpx.Response(canned.status, headers=canned.headers, stream=recorded(canned), request=request)
        response.elapsed = timedelta()
        return response

    @wraps(send)
    def tapped_send(client: Any, request: Any, **options: Any) -> Any:
        call, tap, request = _begin(httpx, client, request)
        if not (tap or call.unread or call.answer):
            return send(client, request, **options)
        with Passing(), tap or nullcontext():
            response = substitute(call, request) or send(client, request, **options)
            if not options.get("stream"):
                response.read()
        return _watch(httpx, tap, response, tapped) if tap else response

    @wraps(send_async)
    async def tapped_send_async(client: Any, request: Any, **options: Any) -> Any:
        call, tap, request = _begin(httpx, client, request)
        if not (tap or call.unread or call.answer):
            return await send_async(client, request, **options)
        with Passing(), tap or nullcontext():
            await pause(call.delay)
            response = substitute(call, request) or await send_async(client, request, **options)
            if not options.get("stream"):
                await response.aread()
        return _watch(httpx, tap, response, tapped_async) if tap else response

    httpx.Client.send, httpx.AsyncClient.send = tapped_send, tapped_send_async


def _begin(httpx: Any, client: Any, request: Any) -> tuple[Outgoing, Tap | None, Any]:
    call = Outgoing(request.method, request.url.host, request.url.path, request.headers)
    with harmless:  # Another transport may only call an application in this process, whose own calls must be seen.
        if isinstance(client._transport_for_url(request.url), httpx.HTTPTransport | httpx.AsyncHTTPTransport):
            call.url = str(request.url)
    tap = begin(call, getattr(request, "_content", None))
    if call.changed:
        url = request.url if call.path == request.url.path else request.url.copy_with(path=call.path)
        headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        request = httpx.Request("POST", url, headers=headers, content=call.content, extensions=request.extensions)
    return call, tap, request


def _watch(httpx: Any, tap: Tap, response: Any, stream: type) -> Any:
    with harmless:
        tap.status, tap.content_type = response.status_code, response.headers.get("content-type", "")
        tap.headers = dict(response.headers)
        if hasattr(response, "_content"):  # It has been read, and so decoded.
            tap.chunks.append(response.content)
            tap.finish()
        else:
            tap.decode = partial(_decoded, httpx, response.headers.get("content-encoding", ""))
            response.stream = stream(response.stream, tap)
            tap.outlive(response.stream)
    return response


def _decoded(httpx: Any, encoding: str, raw: bytes) -> bytes:
    with suppress(httpx.DecodingError):
        return bytes(httpx.Response(200, headers={"content-encoding": encoding}, content=raw).content)
    return b""


class _Stream:
    def __init__(self, stream: Any, tap: Tap) -> None:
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
    def __init__(self, stream: Any, tap: Tap) -> None:
        self._stream, self._tap = stream, tap

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._tap:
            async for chunk in self._stream:
                self._tap.chunks.append(chunk)
                yield chunk

    async def aclose(self) -> None:
        self._tap.finish()
        await self._stream.aclose()


class _Recorded:
    def __init__(self, canned: Canned) -> None:
        self._chunks = self._once(canned)  # As on a socket, what has been read is gone.

    @staticmethod
    def _once(canned: Canned) -> Iterator[bytes]:
        yield canned.content
        if canned.then:
            raise canned.then

    def __iter__(self) -> Iterator[bytes]:
        return self._chunks

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self:
            yield chunk
