"""How a stream's events lie in its bytes: as server-sent events, lines of JSON, one JSON array, or AWS's frames."""

import re
import struct
from base64 import b64decode, b64encode
from collections.abc import Iterator
from zlib import crc32

import msgspec

from tachograph.capture.models.apis.shape import Body
from tachograph.capture.models.endpoints import Framing
from tachograph.ingest.containers import json_or_text

_STRING = 7
_HEADER_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""By a header's type. The others say their length."""


def events_in(content: bytes, content_type: str) -> list[Body] | None:
    """None if it is not a stream. Servers label streams carelessly, so the bytes count too."""
    if "amazon.eventstream" in content_type:
        return list(_from_frames(content))
    if "event-stream" in content_type or content.startswith((b"data:", b"event:")):
        blocks = re.sub(r"\r\n?", "\n", content.decode(errors="replace")).split("\n\n")
        texts = ["\n".join(line[5:] for line in block.split("\n") if line.startswith("data:")) for block in blocks]
    elif "ndjson" in content_type or b"}\n{" in content:
        texts = content.decode(errors="replace").split("\n")
    elif content.startswith(b"[") and isinstance(array := json_or_text(content.decode(errors="replace")), list):
        return [event for event in array if isinstance(event, dict)]
    else:
        return None
    return [event for event in map(json_or_text, texts) if isinstance(event, dict)]


def framed(events: list[Body], framing: Framing, *, done: bool) -> tuple[str, bytes]:
    """The content type and the bytes. With `done`, server-sent events end as OpenAI's chat streams do."""
    encode = msgspec.json.encode
    match framing:
        case "events":
            names = (b"event: %s\n" % one["type"].encode() if "type" in one else b"" for one in events)
            blocks = (b"%sdata: %s\n\n" % (name, encode(one)) for name, one in zip(names, events, strict=True))
            return "text/event-stream", b"".join(blocks) + b"data: [DONE]\n\n" * done
        case "lines":
            return "application/x-ndjson", b"".join(encode(event) + b"\n" for event in events)
        case "array":
            return "application/json", encode(events)
        case "chunks":
            events = [
                one if "error" in one else {"chunk": {"bytes": b64encode(encode(one)).decode()}} for one in events
            ]
    return "application/vnd.amazon.eventstream", b"".join(map(_frame, events))


def _from_frames(content: bytes) -> Iterator[Body]:
    start = 0
    while start + 16 <= len(content):
        size, headers_size = struct.unpack_from(">II", content, start)
        if size < 16 or start + size > len(content):
            return
        middle = start + 12 + headers_size
        headers = dict(_headers(content[start + 12 : middle]))
        payload = json_or_text(content[middle : start + size - 4].decode(errors="replace"))
        start += size
        fields = payload if isinstance(payload, dict) else {}
        if kind := headers.get(":exception-type") or headers.get(":error-code"):
            yield {"error": {"type": kind, "message": fields.get("message") or headers.get(":error-message")}}
        elif "bytes" not in fields:
            yield {headers.get(":event-type", ""): fields}
        elif isinstance(chunk := json_or_text(b64decode(fields["bytes"]).decode(errors="replace")), dict):
            yield chunk


def _headers(block: bytes) -> Iterator[tuple[str, str]]:
    while block:
        name, kind, block = block[1 : 1 + block[0]], block[1 + block[0]], block[2 + block[0] :]
        size = _HEADER_SIZES.get(kind, 2 + int.from_bytes(block[:2]))
        if kind == _STRING:
            yield name.decode(errors="replace"), block[2:size].decode(errors="replace")
        block = block[size:]


def _frame(event: Body) -> bytes:
    ((kind, fields),) = event.items()
    named = {":message-type": "event", ":event-type": kind}
    if kind == "error":
        named = {":message-type": "exception", ":exception-type": str(fields.get("type"))}
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name.encode(), _STRING, len(value)) + value.encode()
        for name, value in (named | {":content-type": "application/json"}).items()
    )
    payload = msgspec.json.encode(fields)
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + crc32(prelude).to_bytes(4) + headers + payload
    return frame + crc32(frame).to_bytes(4)
