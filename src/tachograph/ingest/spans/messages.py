"""Spans hold messages in every vendor's and framework's shape. This gives them all one."""

from msgspec import Struct

from tachograph.ingest.spans.span import decoded, fields_of, objects_in
from tachograph.model.values import Json, text_of

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response"), "tool"),
}
_CALLS = frozenset(("tool_call", "tool-call", "tool_use", "server_tool_use", "function_call", "custom_tool_call"))
_RESULTS = frozenset(
    ("tool_call_response", "tool-result", "tool_result", "function_call_output", "custom_tool_call_output")
)
_THOUGHTS = frozenset(("reasoning", "thinking"))
_WRAPPERS = ("message", "messages", "choices", "candidates", "generations", "contents", "output", "input")
_TEXTS = ("text", "content", "refusal", "task", "prompt", "query", "question", "answer", "result", "raw")
_DEEPEST = 12


class Asked(Struct, omit_defaults=True, gc=False):
    """A tool call that a model asks for."""

    name: str
    arguments: Json = None
    id: str | None = None


class Message(Struct, omit_defaults=True, gc=False):
    role: str
    content: Json = None
    """Text, except that a tool may answer with any value."""
    reasoning: str | None = None
    tool_calls: list[Asked] = []
    tool_call_id: str | None = None
    name: str | None = None
    is_error: bool | None = None
    attachments: list[Json] = []


def messages_in(value: Json, role: str, depth: int = 0) -> list[Message]:
    """`role` is for what names none. Text that is not a message in JSON is a message itself."""
    if depth > _DEEPEST or not value:
        return []
    if isinstance(value, str):
        inner = decoded(value)
        return (inner is not value and messages_in(inner, role, depth + 1)) or [Message(role, value)]
    if isinstance(value, list):
        return [message for member in value for message in messages_in(member, role, depth + 1)]
    if not isinstance(value, dict):
        return []
    if len(value) == 1 and isinstance(value.get("message"), dict):  # OpenInference's form, and by far the commonest.
        value = value["message"]
    if "lc" in value and isinstance(classes := value.get("id"), list) and classes:  # LangChain's serial form.
        kind = text_of(classes[-1]).lower().partition("message")[0]
        value = {"role": kind, **fields_of(value.get("kwargs"))}
    if named := _ROLES.get(text_of(value.get("role") or value.get("type")).lower()):
        return _message(fields_of(value.get("data")) or value, named)
    for name in _WRAPPERS:
        if value.get(name) and (found := messages_in(value[name], role, depth + 1)):
            system = value.get("system") or fields_of(value.get("config")).get("system_instruction")
            return [*messages_in(system, "system", depth + 1), *found]
    if isinstance(value.get("content"), dict):
        return messages_in(value["content"], role, depth + 1)
    found = _message(value if "tool_calls" in value or "parts" in value else {"parts": [value]}, role)
    return [message for message in found if message.content or message.tool_calls or message.reasoning]


def _message(value: dict[str, Json], role: str) -> list[Message]:
    """A message's results come before it as messages of their own, as Anthropic and Gemini put them in the user's."""
    body = value.get("parts") or value.get("contents") or value.get("content")
    results: list[Message] = []
    message = Message(role, reasoning=text_of(value.get("reasoning_content")) or None)
    if isinstance(body, str) and body.startswith("[{") and role != "tool" and _are_parts(parts := decoded(body)):
        body = parts
    if isinstance(body, list):
        for part in body:
            _add_part(part, message, results)
    else:
        message.content = body if role == "tool" else text_of(body) or None
    if calls := value.get("tool_calls") or fields_of(value.get("additional_kwargs")).get("tool_calls"):
        message.tool_calls = [_asked(call) for call in objects_in(decoded(calls))]  # LangChain has them as parts too.
    if role == "tool" and not results:
        message.content = body if message.attachments else message.content
        message.tool_call_id = text_of(value.get("tool_call_id") or value.get("id")) or None
        message.name = text_of(value.get("name")) or None
        message.is_error = value.get("status") == "error" or None
        message.attachments = []
        return [message]
    has_more = message.content or message.tool_calls or message.attachments or message.reasoning
    return [*results, message] if has_more else results


def _are_parts(value: Json) -> bool:
    marks = {"text", "toolUse", "toolResult"}
    return isinstance(value, list) and all(isinstance(part, dict) and marks & part.keys() for part in value)


def _add_part(part: Json, message: Message, results: list[Message]) -> None:
    if not isinstance(part, dict):
        part = {"text": text_of(part)}
    part = fields_of(part.get("message_content")) or part
    kind = text_of(part.get("type"))
    call = part.get("function_call") or part.get("functionCall") or part.get("toolUse")
    result = part.get("function_response") or part.get("functionResponse") or part.get("toolResult")
    if call or kind in _CALLS or "tool.name" in part:
        message.tool_calls.append(_asked(fields_of(call) or part))
    elif result or kind in _RESULTS:
        results.append(_result(fields_of(result) or part))
    elif kind in _THOUGHTS or part.get("thought") is True:
        thought = _one(part, "thinking", "text", "content") or _joined(part.get("summary"))
        message.reasoning = "\n".join(filter(None, (message.reasoning, text_of(thought)))) or None
    elif kind not in ("blob", "file", "uri") and isinstance(text := _one(part, *_TEXTS), str):
        message.content = f"{message.content}\n{text}" if message.content else text
    else:
        message.attachments.append(part)


def _asked(call: dict[str, Json]) -> Asked:
    call = fields_of(call.get("tool_call")) or call
    call = call | fields_of(call.get("function"))
    return Asked(
        text_of(_one(call, "name", "toolName", "tool.name")),
        decoded(_one(call, "arguments", "args", "input", "tool.args")),
        text_of(_one(call, "call_id", "toolCallId", "toolUseId", "id")) or None,
    )


def _result(part: dict[str, Json]) -> Message:
    output = _one(part, "response", "result", "output", "content")
    return Message(
        "tool",
        _joined(output) or output,
        tool_call_id=text_of(_one(part, "call_id", "tool_use_id", "toolCallId", "toolUseId", "id")) or None,
        name=text_of(_one(part, "name", "toolName")) or None,
        is_error=part.get("is_error") is True or part.get("status") == "error" or None,
    )


def _joined(parts: Json) -> str | None:
    """The text of a list that holds only text parts."""
    texts = [fields_of(part).get("text") for part in parts] if isinstance(parts, list) else [None]
    return "\n".join(map(str, texts)) if all(isinstance(text, str) for text in texts) else None


def _one(fields: dict[str, Json], *names: str) -> Json:
    for name in names:
        if fields.get(name) is not None:
            return fields[name]
    return None
