"""Events as OTLP spans, and back.

Other backends read the GenAI attributes. Each span also carries its events whole, so that we lose nothing.
"""

from base64 import b64decode
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from tachograph.model.calls import pair
from tachograph.model.event import Event, Origin
from tachograph.model.payloads import (
    AnyPayload,
    End,
    Error,
    ModelRequest,
    ModelResponse,
    Reply,
    ToolCall,
    ToolResult,
    UserMessage,
)
from tachograph.model.usage import Usage
from tachograph.model.values import Json, text_of

if TYPE_CHECKING:
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

_IDS = ("traceId", "spanId", "parentSpanId")


class Carried(Struct):
    """An event as a span carries it."""

    id: str
    sequence: int
    payload: AnyPayload
    origin: Origin
    time: float | None = None
    actor: str | None = None
    call_id: str | None = None
    parent: str | None = None
    supersedes: str | None = None


def carried_in(attribute: Json) -> list[Carried] | None:
    try:
        return msgspec.json.decode(attribute, type=list[Carried])
    except (msgspec.DecodeError, TypeError, ValueError, RecursionError):
        return None


def to_otlp(events: Iterable[Event[Any]], names: Mapping[str, str] | None = None) -> "ExportTraceServiceRequest":
    """A session is a trace. A call is one span if both its ends are among the events; any other event is a span too."""
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    sessions: dict[str, list[Event[Any]]] = {}
    for event in events:
        sessions.setdefault(event.session, []).append(event)
    request = ExportTraceServiceRequest()
    resource = request.resource_spans.add()
    _set(resource.resource.attributes, {"service.name": "tachograph"})
    scope = resource.scope_spans.add()
    scope.scope.name = "tachograph"
    for session, members in sessions.items():
        for group in _groups(members):
            _fill(scope.spans.add(), group, (names or {}).get(session))
    return request


def otlp_json(request: "ExportTraceServiceRequest") -> Json:
    """OTLP's JSON differs from protobuf's own in having hex ids and numbered enums."""
    from google.protobuf.json_format import MessageToDict

    document = MessageToDict(request, use_integers_for_enums=True)
    for resource in document.get("resourceSpans", ()):
        for scope in resource.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                span |= {name: b64decode(span[name]).hex() for name in _IDS if name in span}
    return document


def _groups(events: list[Event[Any]]) -> Iterator[list[Event[Any]]]:
    """The events of each span, with the revisions of an event before it."""
    versions: dict[str, list[Event[Any]]] = {}
    for event in events:
        versions[event.id] = versions.pop(event.supersedes or "", [])
        versions[event.id].append(event)
    latest = sorted((each[-1] for each in versions.values()), key=lambda event: versions[event.id][0].sequence)
    calls: list[Any] = [*pair(latest, ToolCall, ToolResult), *pair(latest, ModelRequest, ModelResponse)]
    ends = {start.id: versions.pop(end.id) for start, end in calls if start and end}
    return (versions[event.id] + ends.get(event.id, []) for event in latest if event.id in versions)


def _fill(span: Any, events: list[Event[Any]], name: str | None) -> None:
    first, last = events[0], events[-1]
    span.trace_id = _digest(first.session, 16)
    span.span_id = _digest(first.id, 8)
    span.parent_span_id = _digest(first.parent, 8) if first.parent else b""
    span.kind = span.SPAN_KIND_INTERNAL
    span.start_time_unix_nano = _nanoseconds(first)
    span.end_time_unix_nano = max(_nanoseconds(last), span.start_time_unix_nano)
    attributes: dict[str, Json] = {"gen_ai.conversation.id": first.session, "gen_ai.agent.name": first.actor}
    for event in events:
        attributes |= {name: value for name, value in _described(event).items() if value is not None}
    subject = attributes.get("gen_ai.tool.name") or attributes.get("gen_ai.request.model")
    span.name = f"{attributes.get('gen_ai.operation.name', first.kind)} {subject or ''}".strip()
    if (failure := _failure(last.payload)) is not None:
        span.status.code, span.status.message = span.status.STATUS_CODE_ERROR, failure
    ours = {"tachograph.kind": last.kind, "tachograph.session.name": name, "tachograph.events": events}
    _set(span.attributes, attributes | ours)


def _described(event: Event[Any]) -> dict[str, Json]:
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.id": event.call_id}
    match payload := event.payload:
        case ToolCall():
            return tool | {"gen_ai.tool.name": payload.name, "gen_ai.tool.call.arguments": payload.arguments}
        case ToolResult():
            return tool | {"gen_ai.tool.name": payload.name, "gen_ai.tool.call.result": payload.output}
        case ModelRequest():
            return {"gen_ai.request.model": payload.model, "gen_ai.provider.name": payload.provider}
        case ModelResponse():
            usage = payload.usage or Usage()
            return {
                "gen_ai.operation.name": "chat",
                "gen_ai.provider.name": payload.provider,
                "gen_ai.response.model": payload.model,
                "gen_ai.response.id": payload.response_id,
                "gen_ai.usage.input_tokens": usage.input_tokens,
                "gen_ai.usage.output_tokens": usage.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
                "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
                "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens,
            }
        case UserMessage():
            return {"gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": payload.text}]}]}
        case Reply():
            parts = [{"type": "text", "content": payload.text}]
            return {"gen_ai.output.messages": [{"role": "assistant", "parts": parts}]}
    return {}


def _failure(payload: Any) -> str | None:
    """What the source itself marked as a failure."""
    if raised := getattr(payload, "raised", None):
        return str(raised)
    match payload:
        case ToolResult() if payload.is_error or payload.exit_code:
            return f"exit code {payload.exit_code}" if payload.exit_code else ""
        case Error():
            return payload.action
        case End(status="failed"):
            return payload.reason or ""
    return None


def _set(pairs: Any, attributes: dict[str, Json]) -> None:
    for name, value in attributes.items():
        if type(value) is int and abs(value) < 2**63:
            pairs.add(key=name).value.int_value = value
        elif value is not None:
            pairs.add(key=name).value.string_value = text_of(value)


def _digest(text: str, size: int) -> bytes:
    return sha256(text.encode()).digest()[:size]


def _nanoseconds(event: Event[Any]) -> int:
    return min(max(round((event.recorded if event.time is None else event.time) * 1e6) * 1000, 0), 2**63)
