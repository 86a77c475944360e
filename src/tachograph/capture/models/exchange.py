"""One call to a model, in the shape of OpenAI's chat or responses API or Anthropic's messages API."""

import time

from msgspec.structs import replace

from tachograph.capture import policy
from tachograph.capture.models.conversation import landmarks, record_received, record_sent
from tachograph.capture.recorder.recorder import new_call_id
from tachograph.capture.recorder.scope import Scope, current, for_agent
from tachograph.model.history import History
from tachograph.model.payloads import ModelRequest, ModelResponse, Raised
from tachograph.model.usage import Usage
from tachograph.model.values import Json, excerpt, plain

DROPPED = "dropped"
"""The stop reason of an answer that ended before the model did."""

_REMEMBERED = 10_000
_sessions: dict[int, str] = {}
"""The name of the session that each recent answer was recorded in."""

_NOT_SETTINGS = ("system", "instructions", "tools", "functions", "prompt", "prediction", "metadata", "mcp_servers")


def request_of(body: dict[str, Json], provider: str | None = None, path: str | None = None) -> ModelRequest:
    """All of a plain body is kept: as `model`, `messages`, `settings`, and in `input` beside the URL's `path`."""
    rest = dict(body)
    model = rest.pop("model", None)
    messages = rest.pop("messages" if "messages" in rest else "input", None) or []
    if not isinstance(messages, list):
        messages = [{"role": "user", "content": messages}]
    others = {name: rest.pop(name) for name in _NOT_SETTINGS if name in rest} | ({"path": path} if path else {})
    return ModelRequest(model and str(model), provider, messages, settings=rest or None, input=others or None)


def scope_for(request: ModelRequest) -> Scope:
    """A program that offers tools is an agent, whether or not anything marks it as one."""
    marks = [hash(id)] if (id := _predecessor(request)) else landmarks(request.messages or [])
    resuming = next(filter(None, map(_sessions.get, marks)), None)
    return for_agent(resuming) if resuming or (request.input or {}).get("tools") else current()


class Exchange:
    def __init__(self, scope: Scope, request: ModelRequest, *, tapped: bool = True) -> None:
        """Records the request, with its whole history in `messages`, and the steps that it reveals."""
        self.scope, self.request, self.call_id = scope, request, new_call_id()
        rest, seen = request.input or {}, scope.recorder.seen
        system, chained = rest.get("system") or rest.get("instructions"), _predecessor(request) is not None
        history = History(request.messages or [])
        record_sent(scope, history, system, rest.get("tools"), chained=chained)
        scope.recorder.record_request(request, history, call_id=self.call_id, parent=scope.parent, actor=scope.actor)
        seen.requested(tapped=tapped)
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
            DROPPED if dropped and not whole else stop,
            raised,
            time.perf_counter() - self.began,
        )
        try:
            self.scope.record(response, self.call_id)
            if response.usage:
                policy.tell(self.scope.recorder, "saw_usage", response.usage, response.model)
            if messages:
                tools = (self.request.input or {}).get("tools") or ()
                forced = _forces_a_tool((self.request.settings or {}).get("tool_choice"), len(tools))
                record_received(self.scope, messages, whole=whole, forced=forced)
                self._remember(response, messages)
        finally:
            self.scope.recorder.seen.answered()

    def _remember(self, response: ModelResponse, answer: list[Json]) -> None:
        if not self.scope.chosen:
            marks = [hash(response.response_id), *landmarks([*(self.request.messages or []), *answer])]
            _sessions.update(dict.fromkeys(marks, self.scope.recorder.name))
            if len(_sessions) > 2 * _REMEMBERED:
                for old in list(_sessions)[:_REMEMBERED]:
                    _sessions.pop(old, None)


def _predecessor(request: ModelRequest) -> str | None:
    return _text((request.settings or {}).get("previous_response_id"))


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
