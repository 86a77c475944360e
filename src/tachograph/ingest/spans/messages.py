"""Finds the messages in a span's attributes, as the tracing conventions and frameworks write them.

A part that is in a vendor's own shape goes to the reader that all other routes use.
"""

from msgspec import Struct

from tachograph.ingest.chat import Step, steps
from tachograph.ingest.spans.span import decoded, fields_of, objects_in
from tachograph.model.payloads import Reasoning, ToolCall, ToolResult
from tachograph.model.values import Json, plain, text_of

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response"), "tool"),
}
_CALLS = ("tool_call", "tool-call")
_RESULTS = ("tool_call_response", "tool-result")
_ATTACHED = ("blob", "file", "uri")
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
    if text_of(value.get("type")).endswith(("_call", "_call_output", "reasoning")):  # An item in a message's place.
        return _message({"parts": [value]}, "assistant")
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
    kind, text = text_of(part.get("type")), _one(part, *_TEXTS)
    is_text = isinstance(text, str) and kind not in _ATTACHED
    if kind in _CALLS or "tool.name" in part:
        message.tool_calls.append(_asked(part))
    elif kind in _RESULTS:
        results.append(_result(part))
    elif kind == "reasoning" and is_text:
        message.reasoning = _added(message.reasoning, text)
    elif not (is_text and kind in ("text", "") and not part.get("thought")) and (found := _vendors_steps(part)):
        for step in found:
            _add_step(step, message, results)
    elif is_text:
        message.content = _added(message.content, text)
    else:
        message.attachments.append(part)


def _vendors_steps(part: dict[str, Json]) -> list[Step]:
    """Nothing says whose it is, so it is tried as an item, as a block in either role, and as one of Gemini's parts."""
    part = plain(part)
    blocks = ({"role": role, "content": [part]} for role in ("assistant", "user"))
    for message in (part, *blocks, {"role": "model", "parts": [part]}):
        if found := [step for step in steps(message) if isinstance(step[0], ToolCall | ToolResult | Reasoning)]:
            return found
    return []


def _add_step(step: Step, message: Message, results: list[Message]) -> None:
    match step:
        case ToolCall() as call, id:
            message.tool_calls.append(Asked(call.name, decoded(call.arguments), id))
        case ToolResult() as end, id:
            results.append(Message("tool", end.output, tool_call_id=id, name=end.name, is_error=end.is_error or None))
        case Reasoning() as thought, _:
            message.reasoning = _added(message.reasoning, thought.text)


def _added(text: str | None, more: str) -> str:
    return f"{text}\n{more}" if text else more


def _asked(call: dict[str, Json]) -> Asked:
    call = fields_of(call.get("tool_call")) or call
    call = call | fields_of(call.get("function"))
    return Asked(
        text_of(_one(call, "name", "toolName", "tool.name")),
        decoded(_one(call, "arguments", "args", "input", "tool.args")),
        text_of(_one(call, "call_id", "toolCallId", "id")) or None,
    )


def _result(part: dict[str, Json]) -> Message:
    output = _one(part, "response", "result", "output", "content")
    return Message(
        "tool",
        _joined(output) or output,
        tool_call_id=text_of(_one(part, "toolCallId", "id")) or None,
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
