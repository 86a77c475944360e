"""Reads a message of any vendor's, by the mapping that imports chat logs."""

from functools import cache, lru_cache
from pathlib import Path

import msgspec

from tachograph import ingest
from tachograph.ingest.containers import Record
from tachograph.ingest.engine import Mapper
from tachograph.ingest.mapping import Mapping, load_mapping
from tachograph.model.history import History
from tachograph.model.payloads import ModelRequest, Payload, ToolCall, ToolDefinitions, ToolResult
from tachograph.model.values import Json

Step = tuple[Payload, str | None]
"""With its call's id, if the provider gave it one."""

INSTRUCTING = ("system", "developer")
_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")
_LARGEST_CACHED = 16_000


class Sent:
    """A request's messages: its instructions, and then the conversation so far."""

    def __init__(self, request: ModelRequest) -> None:
        rest, self.history = (
            request.input or {},
            History(request.messages or [], getattr(request.messages, "encoded", None)),
        )
        messages = self.history.messages
        if {*map(type, messages)} != {dict}:
            messages = [message if type(message) is dict else {} for message in messages]
        opening = next((n for n, one in enumerate(messages) if one.get("role") not in INSTRUCTING), len(messages))
        self.system = [{"role": "system", "content": rest[name]} for name in _SYSTEM if rest.get(name)]
        self.system += messages[:opening]
        self.instructions = hash(msgspec.json.encode(self.system))
        self.tools = rest.get("tools") or (rest.get("toolConfig") or {}).get("tools")
        self.messages = messages = messages[opening:]
        self.marks = tuple(map(hash, self.history.encoded[opening:]))
        self.news = next((n + 1 for n in reversed(range(len(messages))) if is_the_models(messages[n])), 0)
        """Where the messages begin that follow the model's last words. Those before have usually been seen."""
        self.answer = next((n + 1 for n in reversed(range(self.news)) if not is_the_models(messages[n])), 0)
        """Where those last words begin."""
        before = (request.settings or {}).get("previous_response_id")
        self.predecessor = before if isinstance(before, str) else None
        """The answer that it follows, when it leaves the history with the provider and sends only its news."""

    def digest(self, count: int) -> int:
        """Of the first so many messages."""
        return hash(self.marks[:count])


def is_the_models(message: Json) -> bool:
    return isinstance(message, dict) and (
        message.get("role") in ("assistant", "model")
        or str(message.get("type")).endswith(("_call", "reasoning", "mcp_list_tools", "mcp_approval_request"))
    )


def steps(message: Json) -> list[Step]:
    """A message is read when it is answered, when it is sent back, and to tell which session that continues."""
    if not message:
        return []
    encoded = msgspec.json.encode(message)
    return _cached_steps(encoded) if len(encoded) <= _LARGEST_CACHED else _steps(message)


@lru_cache(maxsize=256)
def _cached_steps(encoded: bytes) -> list[Step]:
    return _steps(msgspec.json.decode(encoded))


def definitions(tools: Json) -> Json:
    """One member for each tool, however the vendor groups them."""
    drafts = Mapper(_chat(), None).map(Record({"messages": [], "tools": tools}), 0, "")
    return next((draft.payload.tools for _, draft in drafts if isinstance(draft.payload, ToolDefinitions)), tools)


def _steps(message: Json) -> list[Step]:
    drafts = (draft for _, draft in Mapper(_chat(), None).map(Record({"messages": [message]}), 0, ""))
    return [(draft.payload, None if _is_name(draft.payload, draft.call_id) else draft.call_id) for draft in drafts]


def _is_name(payload: Payload, call_id: str | None) -> bool:
    """For want of an id, the mapping pairs a call and its result by the tool's name."""
    return isinstance(payload, ToolCall | ToolResult) and payload.name == call_id


@cache
def _chat() -> Mapping:
    return load_mapping(Path(ingest.__file__).parent / "mappings" / "chat.yaml")
