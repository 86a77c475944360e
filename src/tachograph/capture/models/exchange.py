"""One call to a model, of any vendor's: the session that it belongs to, and what it adds to that."""

import time
from collections import deque
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from tachograph.capture import policy
from tachograph.capture.models.apis import answer_in
from tachograph.capture.models.apis.openai_responses import UNDER_WAY
from tachograph.capture.models.continuation import ends_of
from tachograph.capture.models.conversation import Batch, record_received, record_sent
from tachograph.capture.models.endpoints import Endpoint
from tachograph.capture.models.messages import Sent
from tachograph.capture.models.resent import HISTORY_FIELDS
from tachograph.capture.recorder import aside, placing
from tachograph.capture.recorder.identity import Given, given_in, identify
from tachograph.capture.recorder.recorder import new_call_id
from tachograph.capture.recorder.scope import Scope
from tachograph.capture.recorder.undecided import Undecided
from tachograph.model.payloads import Gap, ModelRequest, ModelResponse, Note, Raised
from tachograph.model.usage import Usage
from tachograph.model.values import Json, excerpt, plain

DROPPED = "dropped"
"""The stop reason of an answer that ended before the model did."""

_NOT_SETTINGS = (
    *("system", "instructions", "systemInstruction", "system_instruction", "tools", "functions", "toolConfig"),
    *("prompt", "prediction", "metadata", "requestMetadata", "mcp_servers", "inputText", "suffix", "images", "context"),
)
_MOST_AWAITED = 1000

_awaited: "dict[str, Exchange]" = {}
"""Requests that the provider works on in the background, by the id of their answer."""
_retrieved: deque[str] = deque(maxlen=_MOST_AWAITED)


class Awaiting(Protocol):
    def finish(self, body: Json, raised: Raised | None = None, *, dropped: bool = False) -> None:
        """`body` is the provider's whole answer, or as much as came."""


def request_of(body: dict[str, Json], endpoint: Endpoint | None = None, path: str | None = None) -> ModelRequest:
    """All of a plain body is kept: as `model`, `messages`, `settings`, and in `input` beside the URL's `path`."""
    rest, endpoint = dict(body), endpoint or Endpoint("")
    model, where = rest.pop("model", None) or endpoint.model, {"path": path} if path else {}
    if endpoint.embeds:
        return ModelRequest(model and str(model), endpoint.provider, [], input=rest | where)
    fields = (*HISTORY_FIELDS, "prompt") if isinstance(rest.get("prompt"), str) else HISTORY_FIELDS
    messages = rest.pop(next((name for name in fields if name in rest), ""), None) or []
    if not isinstance(messages, list):
        messages = [messages if isinstance(messages, dict) else {"role": "user", "content": messages}]
    others = {name: rest.pop(name) for name in _NOT_SETTINGS if name in rest} | where
    provider = endpoint.provider or None
    return ModelRequest(model and str(model), provider, messages, settings=rest or None, input=others or None)


def exchange_for(body: dict[str, Json] | None, endpoint: Endpoint | None, path: str) -> Awaiting:
    """For a request that the tap sees. One without a body asks for the answer to an earlier one."""
    if body is None:
        return _Retrieval()
    request = request_of(body, endpoint, path)
    return _Embedding(request) if endpoint and endpoint.embeds else Exchange(placing.for_agent(), request)


class Exchange:
    def __init__(self, scope: Scope, request: ModelRequest, *, tapped: bool = True) -> None:
        """Records the request, with its whole history in `messages`, and the steps that it reveals."""
        self.scope, self.request, self.call_id = scope, request, new_call_id()
        self._sent = sent = Sent(request)
        self._place(_given_in(request))
        recorder = scope.recorder
        recorder.requests += tapped
        record_sent(batch := Batch(scope), sent)
        recorder.record_request(
            request, sent.history, call_id=self.call_id, parent=scope.parent, actor=scope.actor, after=batch.take()
        )
        recorder.seen.requested()
        self.began = time.perf_counter()

    def _place(self, given: Given) -> None:
        front = self.scope.recorder
        identify(front, given.identity)
        if isinstance(front, Undecided):
            if given.conversation:
                front.take_up(given.conversation)
            ends = ends_of(front.program)
            continued = ends.take(self._sent, front.user, front.target.name if front.target else None)
            said = [self._sent.system, self._sent.messages[self._sent.news :]]
            aside.place(front, front.program.own(continued) if continued else None, said)
            front.seen.extras.any |= bool(front.seen.read and not continued)

    def finish(self, body: Json, raised: Raised | None = None, *, dropped: bool = False) -> None:
        body = plain(body)
        fields = body if isinstance(body, dict) else {}
        if fields.get("status") in UNDER_WAY and not (dropped or raised) and (id := _text(fields.get("id"))):
            self._await(id)
            return
        answer = answer_in(body)
        messages, stop = (answer.messages, answer.stop) if answer else ([], None)
        if not raised and (error := fields.get("error")):
            raised = Raised("model error", message_of(error))
        whole = bool(stop) or not (dropped or raised)
        usage = Usage.of_response(fields | {"usage": answer.shape.usage(fields)} if answer else fields)
        response = ModelResponse(
            _text(fields.get("model") or fields.get("modelVersion")) or self.request.model,
            self.request.provider,
            _text(fields.get("id") or fields.get("responseId")),
            # A cut stream has only counted its first token.
            usage if whole or not usage else replace(usage, output_tokens=None),
            body,
            DROPPED if dropped and not whole else stop,
            raised,
            time.perf_counter() - self.began,
        )
        batch = Batch(self.scope)
        try:
            batch.record(response, self.call_id)
            if response.usage:
                policy.tell(self.scope.recorder, "saw_usage", response.usage, response.model)
            if body and not (answer or raised):
                batch.record(Gap(1, f"the answer of {response.model or 'a model'} is in a form that is not read"))
            if messages:
                record_received(batch, messages, whole=whole, forced=self._forces_a_tool())
        finally:
            self.scope.recorder.seen.answered()
            if drafts := batch.take():
                self.scope.recorder.write(drafts)
        self._leave_open(response, messages)

    def _await(self, id: str) -> None:
        self.scope.record(Note("answer awaited", {"id": id}))
        _awaited[id] = self
        if len(_awaited) > _MOST_AWAITED:
            _awaited.pop(next(iter(_awaited)), None)

    def _leave_open(self, response: ModelResponse, answer: list[Json]) -> None:
        front = self.scope.recorder
        if response.response_id and (self.request.settings or {}).get("background"):
            _retrieved.append(response.response_id)
        if isinstance(front, Undecided) and not front.is_named:
            ends = ends_of(front.program)
            ends.leave(front.name, self._sent, front.user, answer, response.response_id, front.seen.extras)

    def _forces_a_tool(self) -> bool:
        config = (self.request.input or {}).get("toolConfig") or {}
        match (self.request.settings or {}).get("tool_choice") or config.get("toolChoice") or config:
            case {"type": "function" | "tool"} | {"tool": _} | {"functionCallingConfig": {"allowedFunctionNames": [_]}}:
                return True
            case "required" | "any" | {"type": "any"} | {"any": _}:
                return len(self._sent.tools or ()) == 1
        return False


class _Retrieval:
    """Polls are not calls. The one that brings the answer ends the request that asked for it."""

    def finish(self, body: Json, raised: Raised | None = None, *, dropped: bool = False) -> None:
        if raised or not isinstance(body, dict) or body.get("status") in UNDER_WAY or body.get("id") in _retrieved:
            return
        if exchange := _awaited.pop(body.get("id"), None):  # type: ignore[arg-type]
            exchange.finish(body)
        elif body.get("background"):  # Another process asked for it.
            request = ModelRequest(_text(body.get("model")), "openai", settings={"background": True})
            (scope := placing.for_agent()).record(Gap(1, "the request for this answer was made elsewhere"))
            Exchange(scope, request).finish(body)


class _Embedding:
    """It shows no conversation, and so waits for the request that does."""

    def __init__(self, request: ModelRequest) -> None:
        self._scope, self._request, self._began = placing.for_preparation(), request, time.perf_counter()

    def finish(self, body: Json, raised: Raised | None = None, *, dropped: bool = False) -> None:
        request, fields = self._request, body if isinstance(body, dict) else {}
        tokens = fields.get("prompt_eval_count") or fields.get("inputTextTokenCount")
        usage = Usage.reported(fields.get("usage") or {"prompt_tokens": tokens})
        usage = usage and replace(usage, output_tokens=0)
        seconds, call_id = time.perf_counter() - self._began, new_call_id()
        response = ModelResponse(request.model, request.provider, None, usage, body, None, raised, seconds)
        for payload in (request, response):
            self._scope.recorder.once_placed(partial(self._scope.record, payload, call_id))


def _given_in(request: ModelRequest) -> Given:
    settings, rest = request.settings or {}, request.input or {}
    metadata = rest.get("metadata") or rest.get("requestMetadata") or settings.get("labels")
    fields = {name: settings.get(name) for name in ("user", "safety_identifier", "session_id")}
    conversation = settings.get("conversation")
    fields["conversation_id"] = conversation.get("id") if isinstance(conversation, dict) else conversation
    return given_in(fields | (metadata if isinstance(metadata, dict) else {}))


def message_of(error: Json) -> str:
    while isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        error = inner
    return excerpt(error, 500)


def _text(value: Json) -> str | None:
    return value if isinstance(value, str) else None
