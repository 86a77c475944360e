"""The one span mapping. Each span becomes events by itself; `model/spans.py` settles their overlaps on reading."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from tachograph.ingest.spans.conventions import Reading
from tachograph.ingest.spans.exchange import Exchange
from tachograph.ingest.spans.messages import Message, messages_in
from tachograph.ingest.spans.span import Span, decoded, fields_of, objects_in
from tachograph.model.event import Draft, Origin, stable_id
from tachograph.model.payloads import (
    Context,
    Error,
    Gap,
    ModelRequest,
    ModelResponse,
    Note,
    Payload,
    Raised,
    Reasoning,
    Reply,
    SystemPrompt,
    ToolCall,
    ToolDefinitions,
    ToolResult,
    UserMessage,
)
from tachograph.model.spans import NO_CONTENT
from tachograph.model.values import Json, plain, text_of

T = TypeVar("T")

_REMEMBERED = 20_000
_RESPONSE_ID = re.compile(r'"id": ?"((?:chatcmpl-|resp_|msg_)\w{16,100})"')


@dataclass(frozen=True, slots=True)
class Thread:
    """A model call that a later one may continue."""

    session: str
    request: str
    tools: int
    """A hash of the tools that were on offer."""


def span_key(trace: str, span: str) -> str:
    """The key of a span's first event, which its children name as their parent."""
    return f"{trace}/{span}"


class SpanMapper:
    """It remembers recent model calls only so as not to store a conversation again with each of them."""

    def __init__(self, route: str, file: str | None = None) -> None:
        self.route = route
        self.file = file
        self._threads: dict[Hashable, Thread] = {}
        self._runs: dict[Hashable, Json] = {}
        """The arguments of the tools that have run, and whose results no request has sent yet."""
        self._last: tuple[Reading, Exchange] | None = None

    def continued_session(self, readings: Iterable[Reading]) -> str | None:
        """The session of the call that a trace's first model call continues. A bare SDK starts a trace per call."""
        first = next((reading for reading in readings if reading.role == "model"), None)
        thread = first and self._continued(self._exchange(first))
        return thread.session if thread else None

    def drafts(self, reading: Reading, session: str) -> list[Draft]:
        out = _Drafts(reading, session, self.route, self.file)
        if reading.role == "model":
            self._model(reading, out)
        elif reading.role == "tool":
            _tool(reading, out)
            self._remember_run(reading, out)
        else:
            _step(reading, out)
        if identity := reading.identity():
            out.state(identity)
        if reading.get("cut"):
            out.state(Gap(1, "the sender cut long messages short in its spans"))
        return out.drafts

    def _remember_run(self, reading: Reading, out: "_Drafts") -> None:
        call, output = out.drafts[0].payload, reading.fields.get("result") or reading.fields.get("output")
        if isinstance(call, ToolCall) and isinstance(output, str):
            self._runs[reading.span.trace, call.name, hash(output)] = call.arguments
            self._runs = _bounded(self._runs)

    def _quote_news(self, exchange: Exchange, out: "_Drafts", *, continues: bool) -> None:
        """What came after the model last spoke. Of several messages in the user's role, the last is the person's."""
        news = exchange.sent[exchange.news :]
        prompt = next(filter(_is_prompt, reversed(news)), None)
        for message in news:
            if continues and message.role == "tool" and self._is_in_a_tools_span(message, exchange, out.span.trace):
                out.pass_over()
                continue
            for payload, call in _said(message):
                if isinstance(payload, UserMessage) and message is not prompt:
                    payload = Context("prompt", payload.text)
                out.quote(payload, out.span.start, call)

    def _is_in_a_tools_span(self, result: Message, exchange: Exchange, trace: str) -> bool:
        """Such a result need not be quoted, as its quote would be dropped on reading."""
        asked = (call for message in exchange.sent[exchange.before : exchange.news] for call in message.tool_calls)
        call = next((call for call in asked if call.id and call.id == result.tool_call_id), None)
        if not (call and isinstance(result.content, str)) or result.is_error:
            return False
        run = trace, call.name, hash(result.content)
        return run in self._runs and bool(self._runs.pop(run) == call.arguments)

    def _continued(self, exchange: Exchange) -> Thread | None:
        return next(filter(None, map(self._threads.get, exchange.continues)), None)

    def _exchange(self, reading: Reading) -> Exchange:
        last = self._last
        if last is None or last[0] is not reading:
            last = self._last = (reading, Exchange(reading))
        return last[1]

    def _model(self, reading: Reading, out: "_Drafts") -> None:
        span, exchange = reading.span, self._exchange(reading)
        thread = self._continued(exchange)
        thread = thread if thread and thread.session == out.session else None
        offered = hash(repr(reading.fields.get("tools")))
        if not thread and (system := [message.content for message in exchange.sent if message.role == "system"]):
            out.quote(SystemPrompt(text_of(system[0])), span.start)
        if not (thread and thread.tools == offered) and (tools := reading.get("tools")):
            out.quote(ToolDefinitions(_definitions(tools)), span.start)
        if not thread:
            _recall_turn(exchange, out)
        self._quote_news(exchange, out, continues=bool(thread))

        model, provider = reading.text("model"), reading.text("provider")
        continues = thread.request if thread else None
        messages = _as_json(exchange.sent[exchange.before if thread else 0 :])
        request = ModelRequest(
            model, provider, messages, continues, settings=reading.settings(), input=reading.others()
        )
        out.begin(request, span.id)
        if span.end is None and not (exchange.received or span.error or reading.usage()):
            return
        reason = reading.get("stop_reason")
        response = ModelResponse(
            reading.text("response_model") or model,
            provider,
            reading.text("response_id") or _response_id(reading.get("output")),
            reading.usage(),
            stop_reason=text_of(reason[0] if isinstance(reason, list) and reason else reason) or None,
            raised=span.error,
            seconds=out.seconds,
        )
        out.finish(response, span.id)
        if not (exchange.received or span.error):
            out.state(NO_CONTENT)
        for message in exchange.received:
            if message.role == "assistant":
                for payload, call in _said(message):
                    out.quote(payload, span.end, call)
        if thread and exchange.leaves:  # Another conversation that began with the same words must not join this one.
            self._threads.pop(exchange.continues[0], None)
        self._threads |= dict.fromkeys(exchange.leaves, Thread(out.session, out.id, offered))
        self._threads = _bounded(self._threads)


def _bounded(table: dict[Hashable, T]) -> dict[Hashable, T]:
    return dict(list(table.items())[_REMEMBERED:]) if len(table) > 2 * _REMEMBERED else table


class _Drafts:
    """The events of one span."""

    def __init__(self, reading: Reading, session: str, route: str, file: str | None) -> None:
        span = self.span = reading.span
        self.session = session
        self.key = span_key(span.trace, span.id)
        self.id = stable_id(session, self.key)
        self.parent = stable_id(session, span_key(span.trace, span.parent)) if span.parent else None
        self.actor = reading.text("agent") or (_bare_name(span) if reading.role == "agent" else None)
        self.seconds = round(span.end - span.start, 6) if span.start and span.end and span.end >= span.start else None
        self.own = Origin(route, file, span.position, unordered=True, trace=span.trace)
        self.quoted = Origin(route, file, span.position, unordered=True, trace=span.trace, quoted=True)
        self.drafts: list[Draft] = []
        self._quotes = 0

    def begin(self, payload: Payload, call: str | None = None) -> None:
        self.drafts.append(Draft(payload, self.own, self.key, self.span.start, self.actor, call, self.parent))

    def finish(self, payload: Payload, call: str | None = None) -> None:
        time = max(self.span.end or 0, self.span.start or 0) or None
        key = f"{self.key}/{payload.kind}"
        self.drafts.append(Draft(payload, self.own, key, time, self.actor, call, self.parent))

    def quote(self, payload: Payload, time: float | None, call: str | None = None) -> None:
        self._quotes += 1
        key = f"{self.key}/{payload.kind}/{self._quotes}"
        self.drafts.append(Draft(payload, self.quoted, key, time or self.span.start, self.actor, call, self.id))

    def pass_over(self) -> None:
        """The quotes after one that is left out keep their keys."""
        self._quotes += 1

    def state(self, payload: Payload) -> None:
        """Something about the whole session, which is stored once however many spans say it."""
        self.drafts.append(Draft(payload, self.quoted, stable_id(payload), self.span.start))

    def recall(self, payload: Payload, call: str | None) -> None:
        """Quote from further back in a history. Known by its content, it is stored once if many spans recall it."""
        key = f"{self.span.trace}/{stable_id(call, payload)}"
        self.drafts.append(Draft(payload, self.quoted, key, self.span.start, None, call))


def _recall_turn(exchange: Exchange, out: _Drafts) -> None:
    """For a call in the middle of a turn whose earlier calls are not known."""
    sent, news = exchange.sent, exchange.news
    if not any(map(_is_prompt, sent[news:])):
        turn = next((i for i in reversed(range(news)) if _is_prompt(sent[i])), 0)
        for message in sent[turn:news]:
            for payload, call in _said(message):
                if isinstance(payload, UserMessage | ToolCall | ToolResult):
                    out.recall(payload, call)


def _is_prompt(message: Message) -> bool:
    """Agents in the style of ReAct put what a tool returned in the user's role."""
    return message.role == "user" and not text_of(message.content).startswith("Observation:")


def _said(message: Message) -> Iterator[tuple[Payload, str | None]]:
    """A message's payloads, each with its call id."""
    if _is_prompt(message):
        yield UserMessage(text_of(message.content), message.attachments or None), None
    elif message.role == "tool" and (call := message.tool_call_id or message.name):
        yield ToolResult(message.content, message.is_error), call
    elif message.role in ("tool", "user"):
        yield Context("observation", message.content), None
    elif message.role == "assistant":
        if message.reasoning:
            yield Reasoning(message.reasoning), None
        if message.content:
            yield Reply(message.content), None
        for asked in message.tool_calls:
            yield ToolCall(asked.name, asked.arguments), asked.id or asked.name


def tool_of(reading: Reading) -> str:
    return reading.text("tool") or _bare_name(reading.span)


def _tool(reading: Reading, out: _Drafts) -> None:
    span, call = reading.span, reading.text("call")
    arguments, output, is_error = reading.first("arguments", "input"), reading.first("result", "output"), None
    if arguments is None and (asked := reading.messages("sent", "tool")):
        arguments = decoded(asked[0].content)
    if output is None and (received := reading.messages("received", "tool")):
        output = received[0].content
    if isinstance(arguments, dict) and arguments.get("args") == [] and "kwargs" in arguments:
        arguments = arguments["kwargs"]
    wrapped = fields_of(output)
    if "tool_call_id" in (fields_of(wrapped.get("data") or wrapped.get("kwargs")) or wrapped):  # LangChain's message.
        for message in messages_in(output, "tool")[:1]:
            output, is_error, call = message.content, message.is_error, call or message.tool_call_id
    out.begin(ToolCall(tool_of(reading), arguments), call or span.id)
    if span.end is not None or span.error or output is not None:
        is_error = True if span.error or reading.get("failure") else is_error
        result = ToolResult(output, is_error, raised=span.error, seconds=out.seconds, detail=reading.others())
        out.finish(result, call or span.id)


def _step(reading: Reading, out: _Drafts) -> None:
    """Any span that is not a call. It is kept as a note, as it holds the tree together."""
    span = reading.span
    speaks = reading.role == "agent" or (reading.role == "step" and not span.parent)
    if speaks:
        sent = messages_in(reading.get("sent") or reading.first("input"), "user")
        for prompt in [message for message in sent if message.role == "user"][-1:]:
            out.quote(UserMessage(text_of(prompt.content), prompt.attachments or None), span.start)
    data = {"attributes": span.attributes or None, "seconds": out.seconds, "error": span.error}
    out.begin(Note(span.name, {name: value for name, value in data.items() if value is not None}))
    if failure := reading.text("failure"):
        out.quote(ToolResult(is_error=True, raised=Raised("Error", failure)), span.end, reading.text("call"))
    if reading.role == "retrieval":
        documents = [each.get("document", each) for each in objects_in(reading.first("documents"))]
        out.finish(Context(span.name, documents or reading.first("output")))
    if usage := reading.usage():
        model = reading.text("response_model") or reading.text("model")
        out.quote(ModelResponse(model, reading.text("provider"), usage=usage), span.end, span.id)
    if speaks and not span.error:
        received = messages_in(reading.first("output") or reading.get("received"), "assistant")
        if received and received[-1].role == "assistant" and received[-1].content:
            out.quote(Reply(received[-1].content), span.end)
    # An error passes through every step above its cause. Say it where it stopped an agent, or the whole trace.
    if span.error and (reading.role in ("agent", "retrieval") or not span.parent):
        out.finish(Error(span.name, raised=span.error, fatal=None if span.parent else True))


def _response_id(output: Json) -> str | None:
    """OpenInference has it only inside the raw response. With it, a call that two sessions hold is billed once."""
    match = _RESPONSE_ID.search(output) if isinstance(output, str) else None
    return match[1] if match else None


def _definitions(tools: Json) -> Json:
    listed = decoded(tools)
    if not isinstance(listed, list):
        return listed
    return [decoded(fields_of(fields_of(tool).get("tool")).get("json_schema") or tool) for tool in listed]


def _as_json(messages: list[Message]) -> list[Json] | None:
    try:
        return msgspec.to_builtins(messages) or None
    except (TypeError, RecursionError):
        return list(plain(messages))


def _bare_name(span: Span) -> str:
    """The conventions name a span by its operation and then its subject."""
    return span.name.removeprefix("execute_tool ").removeprefix("invoke_agent ")
