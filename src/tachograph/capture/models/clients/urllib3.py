"""urllib3, under boto3 and requests."""

import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from tachograph.capture.models.http import Canned, Outgoing, Passing, Tap, begin
from tachograph.capture.recorder.harmless import harmless


def patch(urllib3: Any) -> None:
    urlopen = urllib3.HTTPConnectionPool.urlopen

    @wraps(urlopen)
    def tapped(pool: Any, method: str, url: str, body: Any = None, headers: Any = None, *args: Any, **rest: Any) -> Any:
        address = urlsplit(url)  # It names a host only on the way to a proxy.
        call = Outgoing(
            method, address.hostname or pool.host, address.path, {str(name).lower() for name in headers or ()}
        )
        call.url = url if address.hostname else f"{pool.scheme}://{pool.host}:{pool.port or 80}{url}"
        if not ((tap := begin(call, body)) or call.unread or call.answer):
            return urlopen(pool, method, url, body, headers, *args, **rest)
        if call.changed:
            url, body = address._replace(path=call.path).geturl(), call.content
            headers = {name: value for name, value in (headers or {}).items() if name.lower() != "content-length"}
        preloaded = rest.get("preload_content", True)
        with Passing(), tap or nullcontext():
            if canned := call.canned():
                response = urllib3.HTTPResponse(
                    _Recorded(canned), canned.headers, canned.status, preload_content=preloaded
                )
            else:
                response = urlopen(pool, method, url, body, headers, *args, **rest)
        if tap:
            with harmless:
                _watch(tap, response, preloaded=preloaded)
        return response

    urllib3.HTTPConnectionPool.urlopen = tapped


def _watch(tap: Tap, response: Any, *, preloaded: bool) -> None:
    """All the ways to read a response end in three of its methods."""
    tap.status, tap.content_type, tap.decode = response.status, response.headers.get("content-type", ""), _unzipped
    tap.headers = dict(response.headers)
    if preloaded:
        tap.chunks.append(response.data)
        tap.finish()
        return
    read_chunked, close = response.read_chunked, response.close

    def reading(read: Callable[..., bytes]) -> Callable[..., bytes]:
        def tapped_read(amt: int | None = None, *args: Any, **options: Any) -> bytes:
            with tap:
                tap.chunks.append(chunk := read(amt, *args, **options) or b"")
            if response.isclosed() and not len(getattr(response, "_decoded_buffer", ())):
                tap.finish()
            return chunk

        return tapped_read

    def tapped_chunks(*args: Any, **options: Any) -> Iterator[bytes]:
        with tap:
            for chunk in read_chunked(*args, **options):
                tap.chunks.append(chunk)
                yield chunk
        tap.finish()

    def tapped_close() -> None:
        tap.finish()
        close()

    readers = {name: reading(getattr(response, name)) for name in ("read", "read1") if hasattr(response, name)}
    vars(response).update(readers, read_chunked=tapped_chunks, close=tapped_close)
    tap.outlive(response)


def _unzipped(content: bytes) -> bytes:
    """Whether the content comes decoded is up to its reader."""
    return zlib.decompressobj(31).decompress(content) if content.startswith(b"\x1f\x8b") else content


class _Recorded(io.BytesIO):
    def __init__(self, canned: Canned) -> None:
        super().__init__(canned.content)
        self._then = canned.then

    def read(self, size: int | None = -1, /) -> bytes:
        if not (chunk := super().read(size)) and self._then:
            raise self._then
        return chunk

    def isclosed(self) -> bool:
        return self.closed or (self.tell() == len(self.getvalue()) and not self._then)
