"""One call to a model, in the shape of OpenAI's chat or responses API or Anthropic's messages API."""

import time

from msgspec.structs import replace

from tachograph.capture.conversation import record_received, record_sent
from tachograph.capture.recorder import new_call_id
from tachograph.capture.scope import Scope
from tachograph.model.payloads import ModelRequest, ModelResponse, Raised
from tachograph.model.usage import Usage
from tachograph.model.values import Json, excerpt, plain

DROPPED = "dropped"
"""The stop reason of an answer that ended before the model did."""

_NOT_SETTINGS = ("system", "instructions", "tools", "functions", "prompt", "prediction", "metadata", "mcp_servers")


def request_of(body: dict[str, Json], provider: str | None = None, path: str | None = None) -> ModelRequest:
    """All of a request's body is kept: as `model`, `messages`, `settings`, and in `input` beside the URL's `path`."""
    rest = dict(plain(body))
    model = rest.pop("model", None)
    messages = rest.pop("messages" if "messages" in rest else "input", None) or []
    if not isinstance(messages, list):
        messages = [{"role": "user", "content": messages}]
    others = {name: rest.pop(name) for name in _NOT_SETTINGS if name in rest} | ({"path": path} if path else {})
    return ModelRequest(model and str(model), provider, messages, settings=rest or None, input=others or None)


class Exchange:
    def __init__(self, scope: Scope, request: ModelRequest, *, tapped: bool = True) -> None:
        """Records the request, with its whole history in `messages`, and the steps that it reveals."""
        self.scope, self.request, self.call_id = scope, request, new_call_id()
        rest, ledger = request.input or {}, scope.recorder.ledger
        record_sent(scope, request.messages or [], rest.get("system") or rest.get("instructions"), rest.get("tools"))
        scope.recorder.record_request(request, call_id=self.call_id, parent=scope.parent, actor=scope.actor)
        ledger.requested(tapped=tapped)
        self.began = time.perf_counter()

    def finish(self, body: Json, raised: Raised | None = None, *, dropped: bool = False) -> None:
        """`body` is the provider's whole answer, or as much as came."""
        body = plain(body)
        fields = body if isinstance(body, dict) else {}
        messages, stop = _answer(fields)
        if not raised and (error := fields.get("error")):
            raised = Raised("model error", message_of(error))
        whole = bool(stop) or not (dropped or raised)
        usage = Usage.reported(fields.get("usage"))
        response = ModelResponse(
            _text(fields.get("model")) or self.request.model,
            self.request.provider,
            _text(fields.get("id")),
            # A cut stream has only counted its first token.
            usage if whole or not usage else replace(usage, output_tokens=None),
            body,
            stop if whole or not messages else DROPPED,
            raised,
            time.perf_counter() - self.began,
        )
        try:
            self.scope.record(response, self.call_id)
            if messages:
                tools = (self.request.input or {}).get("tools") or ()
                forced = _forces_a_tool((self.request.settings or {}).get("tool_choice"), len(tools))
                record_received(self.scope, messages, whole=whole, forced=forced)
        finally:
            self.scope.recorder.ledger.answered()


def message_of(error: Json) -> str:
    while isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        error = inner
    return excerpt(error, 500)


def _text(value: Json) -> str | None:
    return value if isinstance(value, str) else None


def _answer(body: dict[str, Json]) -> tuple[list[Json], str | None]:
    """The model's messages, and why it stopped."""
    match body:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            return [{**message, "role": "assistant"}], _text(choice.get("finish_reason"))
        case {"content": list(blocks)}:
            return [{"role": "assistant", "content": blocks}], _text(body.get("stop_reason"))
        case {"output": list(items)}:
            status = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
            return items, None if status in ("in_progress", "queued") else _text(status)
    return [], None


def _forces_a_tool(choice: Json, tools: int) -> bool:
    kind = choice.get("type") if isinstance(choice, dict) else choice
    return kind in ("function", "tool") or (kind in ("required", "any") and tools == 1)
