"""Tool calls through a Model Context Protocol client, on mcp 1 and 2."""

from importlib import import_module
from typing import Any

from tachograph.capture.calls import ToolRun
from tachograph.capture.patching import when_imported
from tachograph.capture.recorder import scope
from tachograph.capture.recorder.runs import follow
from tachograph.model.payloads import ToolResult
from tachograph.model.values import plain, text_of

RETURNED = "returned"
"""In a result's detail: the plain value that a client of the program's own gave."""


def install() -> None:
    when_imported("mcp.client.session", _patch)


def _patch(module: Any) -> None:
    def begin(_: object, /, name: str, arguments: object = None, *__: object, **___: object) -> ToolRun | None:
        where = scope.tapped()
        return ToolRun(where, name, arguments or {}, "mcp", None, result_of, answer_of, "arguments") if where else None

    follow(module.ClientSession, "call_tool", begin)


def answer_of(result: ToolResult) -> object:
    """What `call_tool` would have returned."""
    blocks = result.output if isinstance(result.output, list) else [{"type": "text", "text": text_of(result.output)}]
    structured = (result.detail or {}).get("structured_content")
    fields = {"content": blocks, "structuredContent": structured, "isError": bool(result.is_error)}
    return import_module("mcp.types").CallToolResult.model_validate(fields)


def result_of(answer: object) -> ToolResult:
    """From what `call_tool` returned: the protocol's result as an object or a dict, or any other value."""
    fields = plain(answer)
    if not isinstance(fields, dict) or not isinstance(blocks := fields.get("content"), list):
        return ToolResult(fields)
    structured = fields.get("structured_content") or fields.get("structuredContent")
    texts = [block.get("text") if isinstance(block, dict) else None for block in blocks]
    shown = "\n".join(map(str, texts)) if all(isinstance(text, str) for text in texts) else blocks
    return ToolResult(
        shown or structured,
        is_error=bool(fields.get("is_error") or fields.get("isError")) or None,
        detail={"structured_content": structured} if structured and shown else None,
    )
