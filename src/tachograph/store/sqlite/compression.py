"""zstd for what a column holds. A value is plain text or one frame, so format 1's rows are read as they are."""

import sys
import threading
from functools import cache
from importlib import import_module
from typing import Any

_WORTH_PACKING = 320
_BLOCK_LEVEL = 4
_LARGEST = 2**30 + 2**20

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
    return text if len(text) < _WORTH_PACKING else _compressed(text.encode())


def unpacked(value: object) -> str:
    """Whatever a column holds, as text: a row that was tampered with is to be reported, and must crash nothing."""
    if isinstance(value, bytes):
        return decompressed(value).decode(errors="replace")
    return "" if value is None else str(value)


def _compressed(data: bytes) -> bytes:
    if not hasattr(_of_this_thread, "compressor"):
        _of_this_thread.compressor = _zstd().ZstdCompressor(zstd_dict=_dictionary())
    frame: bytes = _of_this_thread.compressor.compress(data, _zstd().ZstdCompressor.FLUSH_FRAME)
    return frame


def compressed_block(data: bytes) -> bytes:
    """The dictionary would slow a long text down, and save it nothing."""
    frame: bytes = _zstd().compress(data, _BLOCK_LEVEL)
    return frame


def decompressed(frame: bytes) -> bytes:
    """What is no frame is given back as it is."""
    try:
        data: bytes = _zstd().ZstdDecompressor(_dictionary()).decompress(frame, _LARGEST)
    except _zstd().ZstdError:
        return frame
    return data


@cache
def _zstd() -> Any:
    """A hook that records only short events does not pay for the import."""
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


@cache
def _dictionary() -> Any:
    return _zstd().ZstdDict(_VOCABULARY, is_raw=True).as_digested_dict
