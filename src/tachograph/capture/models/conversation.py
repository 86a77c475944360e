"""Reads the steps of an agent's work from the messages that it exchanges with a model.

Each request resends the conversation, and other routes see parts of it too. Only what is news is recorded.
"""

import msgspec

from tachograph.capture import policy
from tachograph.capture.models.messages import Sent
from tachograph.capture.recorder.recorder import new_call_id
from tachograph.capture.recorder.scope import Scope
from tachograph.capture.recorder.seen import UNNAMED, Entry
from tachograph.ingest.chat import definitions, steps
from tachograph.model.event import Draft
from tachograph.model.payloads import (
    Decision,
    Guardrail,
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

_ALIKE = 0.5


class Batch:
    """A scope whose events wait to be committed together, as a commit costs more than an event."""

    def __init__(self, scope: Scope) -> None:
        self.recorder, self.actor, self.parent = scope.recorder, scope.actor, scope.parent
        self.narrated = scope.narrated
        self._drafts: list[Draft] = []

    def record(self, payload: Payload, call_id: str | None = None) -> None:
        self._drafts.append(self.recorder.draft(payload, call_id=call_id, parent=self.parent, actor=self.actor))

    def take(self) -> list[Draft]:
        drafts, self._drafts = self._drafts, []
        return drafts


def record_sent(scope: Batch, sent: Sent) -> None:
    seen, marks, news = scope.recorder.seen, sent.marks, sent.news
    first_sight = seen.read.isdisjoint(marks[:news])
    if (news and first_sight) or sent.predecessor:
        scope.recorder.recall()
    continuing = bool(sent.predecessor) or not first_sight
    _record_instructions(scope, sent.system, marks[0] if marks else 0, continuing=continuing)
    if sent.tools and seen.tools.get(scope.actor) != sent.tools:
        seen.tools[scope.actor] = sent.tools
        scope.record(ToolDefinitions(tools := definitions(sent.tools)))
        policy.tell(scope.recorder, "saw_tools", tools)
    start = sent.answer if seen.read.issuperset(marks[: sent.answer]) else 0  # As it usually is, and quicker to find.
    unread = [place for place in range(start, len(marks)) if place >= news or marks[place] not in seen.read]
    for place in () if scope.narrated else unread:
        for payload, call_id in steps(sent.messages[place]):
            if first_sight or not isinstance(payload, Reply | Reasoning):
                _record_sent_step(scope, payload, call_id, last=place == len(marks) - 1 and place >= news)
    seen.read.update(marks[place] for place in unread)


def record_received(scope: Batch, messages: list[Json], *, whole: bool, forced: bool) -> None:
    """A `forced` tool call is how programs ask for structured output. It counts as a call only once it is run."""
    seen = scope.recorder.seen
    seen.unanswered = None
    for message in messages:
        for payload, call_id in steps(message):
            if isinstance(payload, Reply | Reasoning) and payload.text.strip():
                said = Reasoning(payload.text) if scope.narrated else payload
                seen.say(said)
                scope.record(said)
            elif isinstance(payload, ToolCall) and whole and not scope.narrated:
                _record_call(scope, payload, call_id, forced=forced)
            elif isinstance(payload, ToolResult):
                _record_result(scope, payload, call_id)


def _record_sent_step(scope: Batch, payload: Payload, call_id: str | None, *, last: bool) -> None:
    seen = scope.recorder.seen
    match payload:
        case ToolCall() if not seen.is_sent_back(payload.name, payload.arguments, call_id):
            _record_call(scope, payload, call_id, forced=False).sent_back = True
        case Guardrail() if not seen.known(f"approval {call_id}"):
            seen.asked(Entry(f"approval {call_id}", "", None, taken=True))
            scope.record(payload)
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


def _record_call(scope: Batch, call: ToolCall, call_id: str | None, *, forced: bool) -> Entry:
    recorder = scope.recorder
    call_id = call_id or UNNAMED + new_call_id()
    if entry := recorder.seen.ran_early(call.name, call.arguments, call_id):
        return entry
    entry = Entry(call_id, call.name, call.arguments)
    if forced:
        scope.record(Decision("structured output", {call.name: call.arguments}))
    else:
        draft = recorder.draft(call, call_id=call_id, parent=scope.parent, actor=scope.actor)
        entry.draft = msgspec.structs.replace(draft, key=new_call_id())
        entry.start = recorder.write([*scope.take(), entry.draft])[-1]
    recorder.seen.asked(entry)
    return entry


def _record_result(scope: Batch, result: ToolResult, call_id: str | None) -> None:
    seen = scope.recorder.seen
    if not (call_id := seen.answered_by(result.name, call_id)):
        return
    if entry := seen.take("", None, call_id):
        if not entry.start:
            scope.record(ToolCall(entry.name, entry.arguments), call_id)
        scope.record(result, call_id)
        policy.tell(scope.recorder, "saw_result", entry.name, entry.arguments, result.output)
    elif not seen.known(call_id):
        seen.running(Entry(call_id, "", None, taken=True))
        scope.record(result, call_id)


def _record_instructions(scope: Batch, messages: list[Json], conversation: int, *, continuing: bool) -> None:
    """A changed prompt is a drift. The prompt of another job, such as a summariser's, is only an addition."""
    seen, actor = scope.recorder.seen, scope.actor
    text = "\n\n".join(step.text for one in messages for step, _ in steps(one) if isinstance(step, SystemPrompt))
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
