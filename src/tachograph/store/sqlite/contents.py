"""How texts are kept: compressed, and a long string once, by hash, however many events hold it.

In an event's content such a string becomes `"\\/<hash>"`. That is still JSON, and cannot be mistaken for recorded text,
because the encoder never writes the escape `\\/`. A value is plain text or one zstd frame, so format 1's rows are read
as they are.
"""

import re
import sqlite3
import sys
import threading
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib import import_module
from typing import Any

LONG = 4096
_WORTH_PACKING = 320

_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_REFERENCE = re.compile(r'"\\/([0-9a-f]{32,64})"')
_TRAILER = re.compile(rb"\\/([0-9a-f]{32,64})")

# Part of the format: frames cannot be read without these very bytes.
_VOCABULARY = (
    b'{"payload":{"kind":"user_message","text":"{"payload":{"kind":"reply","text":"{"payload":{"kind":"reasoning",'
    b'"text":"{"payload":{"kind":"context","source":"","content":"{"payload":{"kind":"model_request","model":"gpt-'
    b'","provider":"openai","messages":[{"role":"user","content":"{"role":"assistant","tool_calls":[{"id":"call_'
    b'","type":"function","function":{"name":"","continues":"","layout":[[0,"process":{"host":"","pid":,"project":"'
    b'{"payload":{"kind":"note","label":"progress","data":{"type":"hook_progress","hookEvent":"PostToolUse",'
    b'"hookName":"","parentUuid":"","isSidechain":false,"timestamp":"20","uuid":"","sessionId":"","version":"'
    b'"origin":{"route":"codex","file":"/home/.codex/sessions/20/rollout-20"origin":{"route":"recorder"'
    b'"exit_code":0,"seconds":0.,"reasoning_tokens":,"actor":"","parent":"","filePath":"","oldString":"","newString":"'
    b'","originalFile":"","structuredPatch":[{"oldStart":,"oldLines":,"newStart":,"newLines":,"lines":["'
    b'"]}],"userModified":false,"replaceAll":false"type":"text","file":{"filePath":"","content":"","numLines":'
    b',"startLine":1,"totalLines":"file_path":"","old_string":"","new_string":"","replace_all":false,"pattern":"'
    b'{"payload":{"kind":"tool_result","output":"","is_error":false,"detail":{"stdout":"","stderr":"",'
    b'"interrupted":false,"isImage":false,"noOutputExpected":false}},{"payload":{"kind":"tool_call","name":"Bash",'
    b'"arguments":{"command":"","description":""},"cwd":"/Users/"},"call_id":"toolu_01'
    b'{"payload":{"kind":"model_response","model":"claude-opus-4-sonnet-","provider":"anthropic","response_id":"msg_01'
    b'","usage":{"input_tokens":,"output_tokens":,"cache_read_tokens":,"cache_write_tokens":,"cache_write_1h_tokens":0}}'
    b',"origin":{"route":"claude-code","file":"/Users/.claude/projects/-Users-.jsonl","position":,"line":'
)

_of_this_thread = threading.local()


def packed(text: str) -> str | bytes:
    if len(text) < _WORTH_PACKING:
        return text
    if not hasattr(_of_this_thread, "compressor"):
        _of_this_thread.compressor = _zstd().ZstdCompressor(zstd_dict=_dictionary())
    frame: bytes = _of_this_thread.compressor.compress(text.encode(), _zstd().ZstdCompressor.FLUSH_FRAME)
    return frame


def unpacked(value: object) -> str:
    """Whatever a column holds, as text: a row that was tampered with is to be reported, and must crash nothing."""
    if not isinstance(value, bytes):
        return "" if value is None else str(value)
    try:
        data: bytes = _zstd().ZstdDecompressor(_dictionary()).decompress(value, 2**30)
    except _zstd().ZstdError:
        data = value
    return data.decode(errors="replace")


def stow(database: sqlite3.Connection, content: str) -> str | bytes:
    held: list[str] = []

    def reference(match: re.Match[str]) -> str:
        if match.end() - match.start() < LONG:
            return match[0]
        held.append(hash := sha256(match[0].encode()).hexdigest()[:32])
        if not database.execute("SELECT 1 FROM contents WHERE hash = ?", (hash,)).fetchone():
            database.execute("INSERT INTO contents VALUES (?, ?)", (hash, packed(match[0])))
        return f'"\\/{hash}"'

    value = packed(content if len(content) < LONG else _STRING.sub(reference, content))
    # The references follow the frame in the clear, so that a sweep need unpack nothing.
    return value + "".join(f"\\/{hash}" for hash in held).encode() if isinstance(value, bytes) else value


def restore(database: sqlite3.Connection, value: object) -> str:
    def text(match: re.Match[str]) -> str:
        row = database.execute("SELECT text FROM contents WHERE hash = ?", (match[1],)).fetchone()
        return unpacked(row[0]) if row else '"[missing from the store]"'

    content = unpacked(value)
    return _REFERENCE.sub(text, content) if '"\\/' in content else content


def references(value: object) -> list[str]:
    return _REFERENCE.findall(unpacked(value))


def sweep(database: sqlite3.Connection, among: Iterable[str] | None = None) -> None:
    """Drop the strings, or those among these, that no event holds any more."""
    unused = {hash for (hash,) in database.execute("SELECT hash FROM contents")} if among is None else set(among)
    if unused:
        holders = "SELECT CAST(content AS BLOB) FROM events WHERE instr(CAST(content AS BLOB), CAST('\\/' AS BLOB))"
        for (value,) in database.execute(holders):
            unused.difference_update(map(bytes.decode, _TRAILER.findall(value)))
        database.executemany("DELETE FROM contents WHERE hash = ?", [(hash,) for hash in unused])


@cache
def _zstd() -> Any:
    """A hook that records only short events does not pay for the import."""
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


@cache
def _dictionary() -> Any:
    return _zstd().ZstdDict(_VOCABULARY, is_raw=True).as_digested_dict
