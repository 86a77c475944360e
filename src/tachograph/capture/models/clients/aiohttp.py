"""aiohttp, which the async clients of Google and AWS send through."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial, wraps
from typing import Any
from urllib.parse import urlencode

import msgspec

from tachograph.capture.models import unread
from tachograph.capture.models.http import Canned, Outgoing, Passing, Tap, begin
from tachograph.capture.recorder.harmless import harmless
from tachograph.capture.recorder.runs import pause


def patch(aiohttp: Any) -> None:
    request = aiohttp.ClientSession._request

    @wraps(request)
    async def tapped(session: Any, method: str, str_or_url: Any, **options: Any) -> Any:
        try:
            url = session._build_url(str_or_url)
        except (ValueError, TypeError):  # The library has its own words for that.
            return await request(session, method, str_or_url, **options)
        headers = dict(options.get("headers") or {})
        call = Outgoing(method.upper(), url.host or "", url.path, {str(name).lower() for name in headers})
        with harmless:
            call.url = str(url.update_query(options["params"]) if options.get("params") else url)
            if "upgrade" in call.headers:
                unread.notice_socket(call.host, call.path)
        if not ((tap := begin(call, _content(options))) or call.unread or call.answer):
            return await request(session, method, str_or_url, **options)
        if call.changed:
            str_or_url = url.with_path(call.path).with_query(url.query)
            kept = {name: headers[name] for name in headers if name.lower() not in ("content-length", "content-type")}
            options |= {"json": None, "data": call.content, "headers": kept | {"content-type": "application/json"}}
        with Passing(), tap or nullcontext():
            await pause(call.delay)
            canned = call.canned()
            response = (
                _recorded(aiohttp, canned, url) if canned else await request(session, method, str_or_url, **options)
            )
        if tap:
            with harmless:
                tap.status, tap.content_type = response.status, response.headers.get("content-type", "")
                tap.headers = dict(response.headers)
                response.content = _Content(response.content, tap)
                tap.outlive(response.content)
        return response

    aiohttp.ClientSession._request = tapped


def _content(options: dict[str, Any]) -> object:
    with suppress(TypeError, ValueError, RecursionError):
        if isinstance(form := options.get("data"), dict):
            return urlencode(form, doseq=True)
        return options.get("data") if options.get("json") is None else msgspec.json.encode(options["json"])
    return None


class _Content:
    """A response's `content`, telling the tap what is read from it."""

    def __init__(self, reader: Any, tap: Tap) -> None:
        self._reader, self._tap = reader, tap

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._reader, name)
        is_read = name in ("read", "readany", "readline", "readuntil", "readexactly", "readchunk")
        return partial(self._read, found) if is_read else found

    async def _read(self, read: Callable[..., Awaitable[Any]], *args: Any, **options: Any) -> Any:
        with self._tap:
            got = await read(*args, **options)
        self._tap.chunks.append(got[0] if isinstance(got, tuple) else got)
        if self._reader.at_eof():
            self._tap.finish()
        return got

    async def _each(self, read: Callable[[], Awaitable[Any]]) -> AsyncIterator[Any]:
        while (got := await read()) not in (b"", (b"", False)):
            yield got

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._each(self.readline)

    def iter_any(self) -> AsyncIterator[bytes]:
        return self._each(self.readany)

    def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        return self._each(partial(self.read, size))

    def iter_chunks(self) -> AsyncIterator[tuple[bytes, bool]]:
        return self._each(self.readchunk)


def _recorded(aiohttp: Any, canned: Canned, url: Any) -> Any:
    """A response of aiohttp's own class, which SDKs check for. It is made without a connection."""
    from multidict import CIMultiDict, CIMultiDictProxy

    class Reader(aiohttp.StreamReader):  # type: ignore[misc]
        async def _wait(self, _: str) -> None:
            raise canned.then or EOFError()

    class Recorded(aiohttp.ClientResponse):  # type: ignore[misc]
        status, reason, method, real_url = canned.status, "Recorded", "POST", url
        headers = CIMultiDictProxy(CIMultiDict(canned.headers))
        raw_headers = tuple((name.encode(), value.encode()) for name, value in canned.headers.items())
        request_info = aiohttp.RequestInfo(url, "POST", headers, url)
        history = _traces = ()

        def __init__(self) -> None:
            self._loop, self._url, self._headers = asyncio.get_running_loop(), url, self.headers
            self._cache: dict[str, object] = {}
            self.content = Reader(aiohttp.base_protocol.BaseProtocol(self._loop), 2**30, loop=self._loop)
            self.content.feed_data(canned.content)
            if not canned.then:
                self.content.feed_eof()

        def get_encoding(self) -> str:
            return "utf-8"

    return Recorded()
