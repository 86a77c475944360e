"""The standard library's client. No SDK sends through it, so its model calls are not read, and leave a gap."""

import io
from contextlib import nullcontext
from functools import wraps
from http.client import HTTPResponse, responses
from typing import Any
from urllib.parse import urlsplit

from tachograph.capture.models.http import Canned, Outgoing, Passing, Tap, begin, notice
from tachograph.capture.recorder.harmless import harmless


def patch(module: Any) -> None:
    do_open = module.AbstractHTTPHandler.do_open

    @wraps(do_open)
    def tapped(handler: Any, http_class: Any, req: Any, **options: Any) -> Any:
        method, address = req.get_method(), urlsplit(req.full_url)
        notice(method, address.hostname or "", address.path, req.data)
        call = Outgoing(method, address.hostname or "", address.path, (), url=req.full_url)
        if not ((tap := begin(call, req.data, reading=False)) or call.answer):
            return do_open(handler, http_class, req, **options)
        with Passing(), tap or nullcontext():
            canned = call.canned()
            response = _recorded(canned, req.full_url) if canned else do_open(handler, http_class, req, **options)
        if tap:
            with harmless:
                _watch(tap, response)
        return response

    module.AbstractHTTPHandler.do_open = tapped


class _Socket:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def makefile(self, _: str) -> io.BufferedReader:
        return io.BufferedReader(io.BytesIO(self._data))


def _parsed(status: int, headers: dict[str, str], content: bytes) -> Any:
    lines = [f"HTTP/1.1 {status} {responses.get(status, '')}", *(f"{name}: {value}" for name, value in headers.items())]
    response = HTTPResponse(_Socket("\r\n".join([*lines, "", ""]).encode("latin-1", "replace") + content))  # type: ignore[arg-type]
    response.begin()
    return response


def _recorded(canned: Canned, url: str) -> Any:
    response = _parsed(canned.status, canned.headers | {"content-length": str(len(canned.content))}, canned.content)
    response.url, response.msg = url, response.reason  # As `do_open` leaves it.
    return response


def _watch(tap: Tap, response: Any) -> None:
    tap.status, tap.headers = response.status, dict(response.headers)
    if response.chunked:
        tap.decode = _unchunked
    if response.fp is None or response.length == 0:
        tap.finish()
    else:
        response.fp = _File(response.fp, tap)
        tap.outlive(response)


def _unchunked(raw: bytes) -> bytes:
    try:
        return bytes(_parsed(200, {"transfer-encoding": "chunked"}, raw).read())
    except Exception as error:  # The program stopped reading.
        return getattr(error, "partial", b"")


class _File:
    """What a response reads from, telling the tap. The response closes it at the end of the body."""

    def __init__(self, file: Any, tap: Tap) -> None:
        self._file, self._tap = file, tap

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._file, name)
        return (lambda *size: self._seen(found(*size))) if name in ("read", "read1", "readline") else found

    def _seen(self, chunk: bytes) -> bytes:
        self._tap.chunks.append(chunk)
        return chunk

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self._seen(bytes(buffer[:count]))
        return count

    def close(self) -> None:
        self._tap.finish()
        self._file.close()
