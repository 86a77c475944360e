"""Coding agents whose own spans follow the conventions only in part. Each is put in the conventions' words."""

from itertools import groupby

from tachograph.ingest.containers import json_or_text
from tachograph.ingest.spans.span import Span, fields_of, objects_in
from tachograph.model.values import Json

Attributes = dict[str, Json]

OPERATION = "gen_ai.operation.name"

_CLAUDE_OPERATIONS = {"interaction": "invoke_agent", "llm_request": "chat", "tool": "execute_tool"}
_CLAUDE_ARGUMENTS = {"full_command": "command", "file_path": "file_path", "skill_name": "skill"}
_GEMINI_OPERATIONS = ("llm_call", "tool_call", "schedule_tool_calls", "agent_call")
_SENT, _RECEIVED = "gen_ai.input.messages", "gen_ai.output.messages"


def in_conventions(span: Span) -> Attributes:
    attributes = span.attributes
    if span.name.startswith("claude_code."):
        found = _claude_code(span.name.removeprefix("claude_code."), span)
        return {name: value for name, value in found.items() if value is not None} | attributes
    if attributes.get(OPERATION) in _GEMINI_OPERATIONS:
        span.version = None  # It gives Node's.
        return _gemini_cli(dict(attributes))
    return attributes


def _claude_code(kind: str, span: Span) -> Attributes:
    attributes, get = span.attributes, span.attributes.get
    found: Attributes = {OPERATION: _CLAUDE_OPERATIONS.get(kind, "step")}
    if kind == "interaction":
        return found | {"input.value": None if get("user_prompt") == "<REDACTED>" else get("user_prompt")}
    if kind == "llm_request":
        counts = [get(f"{name}_tokens") for name in ("input", "cache_read", "cache_creation")]
        return found | {
            "gen_ai.request.model": get("model"),
            "gen_ai.usage.input_tokens": sum(count for count in counts if type(count) is int) or None,
            "gen_ai.usage.output_tokens": get("output_tokens"),
            "gen_ai.usage.cache_read.input_tokens": counts[1],
            "gen_ai.usage.cache_creation.input_tokens": counts[2],
            "gen_ai.usage.cost": get("cost_usd"),
            "output.value": get("response.model_output"),
        }
    if kind == "tool":
        output = fields_of(get("tool.output"))
        arguments = {ours: attributes[theirs] for theirs, ours in _CLAUDE_ARGUMENTS.items() if theirs in attributes}
        return found | {
            "gen_ai.tool.name": get("tool_name"),
            "gen_ai.tool.call.id": get("tool_use_id"),
            "gen_ai.tool.call.arguments": arguments or None,
            "gen_ai.tool.call.result": next(
                (output[one] for one in ("output", "content", "diff") if one in output), None
            ),
        }
    # A tool's own span is never marked as failed. Its stages are.
    failure = None
    if kind == "tool.execution" and get("success") in (False, "false"):
        failure = get("error") or "It failed."
    elif kind == "tool.blocked_on_user" and get("decision") == "reject":
        failure = "The user rejected this tool use."
    call = get("gen_ai.tool.call.id") or get("tool_use_id") or span.parent
    return found | ({"tachograph.call.failure": failure, "gen_ai.tool.call.id": call} if failure else {})


def _gemini_cli(attributes: Attributes) -> Attributes:
    texts = [attributes.pop(name, None) for name in (_SENT, _RECEIVED)]
    sent, received = (value if isinstance(value, list | dict) else None for value in map(json_or_text, texts))
    if attributes[OPERATION] == "llm_call":
        attributes |= {OPERATION: "chat", _SENT: _without_preamble(sent), _RECEIVED: _joined(received)}
    elif attributes[OPERATION] == "tool_call":
        attributes |= {OPERATION: "execute_tool", **_gemini_tool(attributes, fields_of(sent), fields_of(received))}
    else:
        return attributes
    # It cuts a long value in the middle of its JSON.
    if any(text and value is None for text, value in zip(texts, (sent, received), strict=True)):
        attributes["tachograph.cut"] = True
    return attributes


def _gemini_tool(attributes: Attributes, asked: Attributes, done: Attributes) -> Attributes:
    response = fields_of(done.get("response"))
    parts = [
        fields_of(fields_of(part.get("functionResponse")).get("response"))
        for part in objects_in(response.get("responseParts"))
    ]
    output = next((part.get("output", part.get("error")) for part in parts if part), None)
    failed = done.get("status") in ("error", "cancelled") or fields_of(response.get("data")).get("isError")
    return {
        "gen_ai.tool.call.id": _bare_id(attributes.get("gen_ai.tool.name"), attributes.get("gen_ai.tool.call_id")),
        "gen_ai.tool.call.arguments": asked.get("args"),
        "gen_ai.tool.call.result": output,
        "tachograph.call.failure": "It failed." if failed else None,
    }


def _without_preamble(messages: Json) -> Json:
    """The CLI's account of the workspace shares a message with the person's first words."""
    first = fields_of(messages[0]) if isinstance(messages, list) and messages else {}
    parts = objects_in(first.get("parts"))
    if len(parts) > 1 and str(parts[0].get("text")).startswith("<session_context>"):
        return [first | {"parts": parts[:1]}, first | {"parts": parts[1:]}, *messages[1:]]
    return messages


def _joined(chunks: Json) -> Json:
    """A streamed answer comes as a message for each chunk."""
    parts = [part for chunk in objects_in(chunks) or [fields_of(chunks)] for part in objects_in(chunk.get("parts"))]
    whole: list[Json] = []
    for (is_text, thought), run in groupby(parts, lambda part: ("text" in part, part.get("thought") is True)):
        if is_text:
            whole.append({"text": "".join(str(part["text"]) for part in run), "thought": thought})
        else:
            calls = (fields_of(part.get("functionCall")) for part in run)
            whole += [{"functionCall": one | {"id": _bare_id(one.get("name"), one.get("id"))}} for one in calls if one]
    return [{"role": "model", "parts": whole}] if whole else None


def _bare_id(tool: Json, id: Json) -> Json:
    """As the next request's history has it."""
    return id.removeprefix(f"{tool}__") if isinstance(id, str) else id
