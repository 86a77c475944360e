"""Reading a request's body within a limit, which holds both as it is sent and once it is inflated."""

import zlib

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request


async def read_body(request: Request, limit: int) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            _check_size(body, limit)
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut short") from None
    return bytes(body)


def inflated(body: bytes, request: Request, limit: int) -> bytes:
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding in ("", "identity"):
        return body
    if encoding not in ("gzip", "deflate"):
        raise HTTPException(415, "the content encoding must be gzip, deflate or none")
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # Either header.
    try:
        whole = stream.decompress(body, limit + 1)
    except zlib.error:
        whole = b""
    _check_size(whole, limit)
    if not stream.eof or stream.unused_data:
        raise HTTPException(400, f"the body is not one whole {encoding} stream")
    return whole


def _check_size(body: bytes | bytearray, limit: int) -> None:
    if len(body) > limit:
        raise HTTPException(413, f"the body is over the limit of {limit // 2**20} MiB")
