"""Reads one message of any vendor's, by the mapping that imports chat logs. Capture, rerun and spans all read by it."""

from functools import cache, lru_cache
from pathlib import Path

import msgspec

from tachograph.ingest.containers import Record
from tachograph.ingest.engine import Mapper
from tachograph.ingest.mapping import Mapping, load_mapping
from tachograph.model.payloads import Payload, ToolCall, ToolDefinitions, ToolResult
from tachograph.model.values import Json

Step = tuple[Payload, str | None]
"""With its call's id, if the provider gave it one."""

_LARGEST_CACHED = 16_000


def steps(message: Json) -> list[Step]:
    """Each request sends its history again, so most messages have been read before."""
    if not message:
        return []
    encoded = msgspec.json.encode(message)
    return _cached_steps(encoded) if len(encoded) <= _LARGEST_CACHED else _steps(message)


def definitions(tools: Json) -> Json:
    """One member for each tool, however the vendor groups them."""
    drafts = Mapper(_chat(), None).map(Record({"messages": [], "tools": tools}), 0, "")
    return next((draft.payload.tools for _, draft in drafts if isinstance(draft.payload, ToolDefinitions)), tools)


@lru_cache(maxsize=256)
def _cached_steps(encoded: bytes) -> list[Step]:
    return _steps(msgspec.json.decode(encoded))


def _steps(message: Json) -> list[Step]:
    drafts = (draft for _, draft in Mapper(_chat(), None).map(Record({"messages": [message]}), 0, ""))
    return [(draft.payload, None if _is_name(draft.payload, draft.call_id) else draft.call_id) for draft in drafts]


def _is_name(payload: Payload, call_id: str | None) -> bool:
    """For want of an id, the mapping pairs a call and its result by the tool's name."""
    return isinstance(payload, ToolCall | ToolResult) and payload.name == call_id


@cache
def _chat() -> Mapping:
    return load_mapping(Path(__file__).parent / "mappings" / "chat.yaml")
