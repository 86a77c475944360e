"""Reads the steps of an agent's work from the messages that it exchanges with a model.

Each request resends the conversation, and other routes see parts of it too. Only what is news is recorded.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec

from tachograph import ingest
from tachograph.capture import policy
from tachograph.capture.recorder.recorder import new_call_id
from tachograph.capture.recorder.scope import Scope
from tachograph.capture.recorder.seen import Entry
from tachograph.ingest.containers import Record
from tachograph.ingest.engine import Mapper
from tachograph.ingest.mapping import Mapping, load_mapping
from tachograph.model.history import History
from tachograph.model.payloads import (
    Decision,
    Payload,
    Reasoning,
    Reply,
    SystemPrompt,
    ToolCall,
    ToolDefinitions,
    ToolResult,
    UserMessage,
)
from tachograph.model.values import Json
from tachograph.store import reading

Step = tuple[Payload, str | None]

_INSTRUCTING = ("system", "developer")
_ALIKE = 0.5


def record_sent(scope: Scope, history: History, system: Json, tools: Json, *, chained: bool) -> None:
    """A `chained` request leaves the history with the provider, and sends only its news."""
    seen = scope.recorder.seen
    messages = [message if isinstance(message, dict) else {} for message in history.messages]
    opening = next((n for n, message in enumerate(messages) if message.get("role") not in _INSTRUCTING), len(messages))
    instructions = [{"role": "system", "content": system}] * bool(system) + messages[:opening]
    messages = messages[opening:]
    # What follows the model's last words is this request's news. What precedes them has usually been seen.
    news = next((n + 1 for n in reversed(range(len(messages))) if _is_the_models(messages[n])), 0)
    marks = [*map(hash, history.encoded[opening:])]
    first_sight = seen.read.isdisjoint(marks[:news])
    if news and first_sight:
        _recall(scope)
    _record_instructions(scope, instructions, marks[0] if marks else 0, continuing=chained or not first_sight)
    if tools and seen.tools.get(scope.actor) != tools:
        seen.tools[scope.actor] = tools
        scope.record(ToolDefinitions(tools))
        policy.tell(scope.recorder, "saw_tools", tools)
    for place, (message, mark) in enumerate(zip(messages, marks, strict=True)):
        if (place >= news or mark not in seen.read) and message:
            for payload, call_id in _steps(message):
                if first_sight or not isinstance(payload, Reply | Reasoning):
                    _record_sent_step(scope, payload, call_id, last=place == len(messages) - 1 and place >= news)
    seen.read.update(marks)


def record_received(scope: Scope, messages: list[Json], *, whole: bool, forced: bool) -> None:
    """A `forced` tool call is how programs ask for structured output. It counts as a call only once it is run."""
    seen = scope.recorder.seen
    seen.unanswered = None
    for message in messages:
        for payload, call_id in _steps(message):
            if isinstance(payload, Reply | Reasoning) and payload.text.strip():
                seen.say(payload)
                scope.record(payload)
            elif isinstance(payload, ToolCall) and whole:
                _record_call(scope, payload, call_id or new_call_id(), forced=forced)
            elif isinstance(payload, ToolResult):
                _record_result(scope, payload, call_id)


def landmarks(messages: list[Json]) -> list[int]:
    """What tells a conversation from others once the model has answered: how it began, with the model's last words."""
    last = next((one for one in reversed(messages) if isinstance(one, dict) and _is_the_models(one)), None)
    if last is None:
        return []
    first = next(one for one in messages if isinstance(one, dict) and one.get("role") not in _INSTRUCTING)
    opening = tuple(step.text for step, _ in _steps(first) if isinstance(step, UserMessage))
    return [hash(call_id or (opening, getattr(step, "text", ""))) for step, call_id in _steps(last)]


def _is_the_models(message: dict[str, Json]) -> bool:
    return message.get("role") == "assistant" or str(message.get("type")).endswith(("_call", "reasoning"))


@cache
def _chat() -> Mapping:
    return load_mapping(Path(ingest.__file__).parent / "mappings" / "chat.yaml")


def _steps(message: dict[str, Json]) -> Iterator[Step]:
    kind = str(message.get("type"))
    if kind.endswith("_call") and "call_id" not in message:  # A tool that the provider ran, such as a web search.
        rest = {name: value for name, value in message.items() if name not in ("id", "type", "name")}
        arguments = rest.pop("action", None) or rest.pop("arguments", None) or rest.pop("queries", None)
        yield ToolCall(message.get("name") or kind.removesuffix("_call"), arguments), message.get("id")
        yield ToolResult(rest), message.get("id")
        return
    if isinstance(message.get("reasoning"), str):  # Groq's and OpenRouter's name for it.
        message = {"reasoning_content": message["reasoning"], **message}
    for _, draft in Mapper(_chat(), None).map(Record({"messages": [message]}), 0, ""):
        yield draft.payload, draft.call_id


def _record_sent_step(scope: Scope, payload: Payload, call_id: str | None, *, last: bool) -> None:
    seen = scope.recorder.seen
    match payload:
        case ToolCall() if call_id and not seen.known(call_id):
            _record_call(scope, payload, call_id, forced=False)
        case ToolResult():
            _record_result(scope, payload, call_id)
        case UserMessage(text=text) if last:
            # People repeat themselves ("yes"), so this is old only if it is a retry or the agent's task.
            if text != seen.unanswered and text not in seen.heard:
                scope.record(payload)
            seen.unanswered = text
            seen.heard.discard(text)
            seen.say(payload)
        case UserMessage() | Reply() | Reasoning() if seen.say(payload):
            scope.record(payload)
        case SystemPrompt(text=text) if seen.say(payload):
            scope.record(SystemPrompt(text, adds=True))


def _record_call(scope: Scope, call: ToolCall, call_id: str, *, forced: bool) -> None:
    recorder = scope.recorder
    if recorder.seen.ran_early(call.name, call.arguments, call_id):
        return
    entry = Entry(call_id, call.name, call.arguments)
    if forced:
        scope.record(Decision("structured output", {call.name: call.arguments}))
    else:
        draft = recorder.draft(call, call_id=call_id, parent=scope.parent, actor=scope.actor)
        entry.draft = msgspec.structs.replace(draft, key=new_call_id())
        entry.start = recorder.write([entry.draft])[0]
    recorder.seen.asked(entry)


def _record_result(scope: Scope, result: ToolResult, call_id: str | None) -> None:
    seen = scope.recorder.seen
    if entry := seen.take("", None, call_id) if call_id else None:
        if not entry.start:
            scope.record(ToolCall(entry.name, entry.arguments), call_id)
        scope.record(result, call_id)
        policy.tell(scope.recorder, "saw_result", entry.name, entry.arguments, result.output)
    elif not seen.known(call_id):
        seen.running(Entry(call_id or "", "", None, taken=True))
        scope.record(result, call_id)


def _record_instructions(scope: Scope, messages: list[Json], conversation: int, *, continuing: bool) -> None:
    """A changed prompt is a drift. The prompt of another job, such as a summariser's, is only an addition."""
    seen, actor = scope.recorder.seen, scope.actor
    text = "\n\n".join(step.text for one in messages for step, _ in _steps(one) if isinstance(step, SystemPrompt))
    if not text or seen.prompts.get((actor, conversation)) == hash(text):
        return
    seen.prompts[actor, conversation] = hash(text)
    before, unheard = seen.system.get(actor), seen.say(SystemPrompt(text))
    if before is None or continuing or scope.recorder.actor or _alike(before, text):
        seen.system[actor] = text
        if text != before:
            scope.record(SystemPrompt(text))
    elif unheard:
        scope.record(SystemPrompt(text, adds=True))


def _alike(one: str, other: str) -> bool:
    short, long = sorted((set(text.lower().split()) for text in (one, other)), key=len)
    return short <= long or len(short & long) > _ALIKE * len(long)


def _recall(scope: Scope) -> None:
    """A conversation that began before this recorder did may be in its session already."""
    recorder, seen = scope.recorder, scope.recorder.seen
    if seen.recalled or not recorder.session:
        return
    seen.recalled = True
    session = reading.load(recorder.writer.store, recorder.session)
    for event in session.events:
        if isinstance(event.payload, UserMessage | Reply | Reasoning):
            seen.say(event.payload)
    for call in session.calls:
        if (call_id := call.start.call_id) and not seen.known(call_id):
            seen.asked(Entry(call_id, call.name, call.arguments, call.start.id, taken=call.end is not None))
