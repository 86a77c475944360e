"""A session as chapters: activities, their steps, and a summary of each turn.

An activity is one thing that the person asked for. A step is a run of calls with one purpose. An event is placed by
what came before it and is never moved, so following a session live and reading it afterwards give the same result.
"""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

from tachograph.actions.outcome.reader import result_outcome
from tachograph.actions.outcome.states import Outcome
from tachograph.actions.risk.assess import assess
from tachograph.actions.risk.assessment import Assessment
from tachograph.analysis.case import Case
from tachograph.analysis.chapters.phases import Phase, Work, work_of
from tachograph.analysis.chapters.titles import headline, intent_of, sentences_of
from tachograph.model import payloads as p
from tachograph.model.event import Event, stable_id
from tachograph.model.session import BOOKKEEPING
from tachograph.model.values import counted

Visibility: TypeAlias = Literal["visible", "collapsed", "system"]

REFINED_SUMMARY = "turn summary"
"""The label of the note that holds a summary which someone has rewritten."""

_GO_ON = re.compile(
    r"(?:(?:y|yes|yep|ok|okay|sure|please|thanks|go|on|ahead|continue|proceed|do|it|try|again|retry)\b\W*+)++", re.I
)


class Mark(Struct, frozen=True):
    """Where an event stands."""

    visibility: Visibility
    """`visible` tells the story, `collapsed` is detail to unfold, and `system` is bookkeeping."""
    phase: Phase
    turn_id: str
    activity_id: str
    step_id: str
    boundary: Literal["activity", "step"] | None = None
    """What begins with this event."""


class TurnSummaryUpdate(Struct, frozen=True, tag_field="record", tag="turn_summary"):
    """Of several for one turn, the highest version holds."""

    session_id: str = msgspec.field(name="session")
    turn_id: str
    summary: str
    version: int = 1
    activity_id: str | None = None
    step_id: str | None = None
    """The turn's first step."""
    tool_calls: int | None = None
    failed_tool_calls: int | None = None


@dataclass(eq=False, slots=True)
class Entry:
    """What is remembered of an event. A revision refreshes it in place."""

    id: str
    kind: type[p.Payload]
    mark: Mark
    text: str = ""
    intent: str = ""
    work: Work | None = None
    outcome: Outcome | None = None
    """On a call, once its result is in, and on that result."""
    started: p.ToolCall | None = None
    time: float | None = None
    call: "Entry | None" = None
    """On a result, the call that it answers."""


@dataclass(eq=False)
class Step:
    id: str
    actor: str | None
    phase: Phase = Phase.CONVERSATION
    entries: list[Entry] = field(default_factory=list)

    @property
    def events(self) -> list[str]:
        return [entry.id for entry in self.entries]

    @property
    def tool_calls(self) -> int:
        return len(_calls(self.entries))

    @property
    def failed_tool_calls(self) -> int:
        return sum(map(_failed, _calls(self.entries)))

    @property
    def title(self) -> str:
        """What the agent said it would do, or else what it did."""
        labels = list(dict.fromkeys(entry.work.label for entry in self.entries if entry.work))
        intent = next((entry.intent for entry in reversed(self.entries) if entry.intent and labels), "")
        said = _said(self.entries, p.Reply, p.Decision) or _said(self.entries, p.Payload)
        return intent or _listed(labels, 1) or said or "Start"


@dataclass(eq=False)
class Activity:
    id: str
    actor: str | None
    """Set for a subagent that keeps a log of its own."""
    steps: list[Step] = field(default_factory=list)

    @property
    def title(self) -> str:
        return _said(self.steps[0].entries, p.UserMessage, p.Handoff) or self.steps[0].title


class _Thread:
    """One line of work. A subagent's log has its own, so it does not matter how the logs were interleaved."""

    def __init__(self, session: str, actor: str | None) -> None:
        self.session, self.actor = session, actor
        self.activities: list[Activity] = []
        self.turns: list[list[Entry]] = []
        self.steps = 0
        self.begun = False
        """Whether anything has been said or done yet."""

    def id(self, unit: str, number: int) -> str:
        return stable_id(self.session, self.actor, unit, number)


class Structure:
    """Give it one session's events, in order."""

    def __init__(self, workspace_root: str | None = None, case: Case | None = None) -> None:
        """With the whole `case` at hand, no call is assessed a second time."""
        self._root, self._case = workspace_root, case
        self.activities: list[Activity] = []
        self.entries: dict[str, Entry] = {}
        """By event id."""
        self._turns: dict[str, list[Entry]] = {}
        self._refined: dict[str, TurnSummaryUpdate] = {}
        self._threads: dict[str | None, _Thread] = {}
        self._steps: dict[str, Step] = {}
        self._waiting: defaultdict[object, deque[Entry]] = defaultdict(deque)
        self._routes: dict[tuple[type, str], tuple[str, Entry]] = {}
        self._session = ""
        self._main_file: str | None = None

    def add(self, event: Event[p.Payload]) -> Mark:
        payload, self._session = event.payload, event.session
        route, twin = self._routes.get((type(payload), event.call_id or ""), (event.origin.route, None))
        if twin and route != event.origin.route:  # A hook and a transcript both told of it.
            self.entries[event.id] = twin
            return msgspec.structs.replace(twin.mark, visibility="system", boundary=None)
        if refined := refined_summary(payload):
            self._refined[refined.turn_id] = max(self._refined.get(refined.turn_id, refined), refined, key=_version)
        work = work_of(payload, self._assessment(event, payload)) if isinstance(payload, p.ToolCall) else None
        entry = self.entries.get(event.supersedes or "") or self._place(event, work)
        self.entries[event.id] = entry
        sentences = sentences_of(payload)
        entry.id, entry.time, entry.text, entry.work = event.id, event.time, headline(sentences), work
        entry.intent = intent_of(sentences) if isinstance(payload, p.Reply) else ""
        if isinstance(payload, p.ToolCall):
            entry.started = payload
        elif isinstance(payload, p.ToolResult):
            started = (entry.call and entry.call.started) or p.ToolCall(payload.name or "")
            entry.outcome = result_outcome(started.name, started.arguments, payload)
            if entry.call:
                entry.call.outcome = entry.outcome
        if event.call_id and isinstance(payload, p.ToolCall | p.ToolResult):
            self._routes[type(payload), event.call_id] = event.origin.route, entry
        entry.mark = msgspec.structs.replace(entry.mark, visibility=_visibility(payload, entry))
        return entry.mark

    def mark(self, event: str) -> Mark:
        return self.entries[event].mark

    @property
    def summaries(self) -> list[TurnSummaryUpdate]:
        return [summary for turn in self._turns if (summary := self.summary(turn))]

    def summary(self, turn: str) -> TurnSummaryUpdate | None:
        """None for a turn in which the agent has said and done nothing."""
        if turn in self._refined:
            return self._refined[turn]
        entries = self._turns.get(turn, [])
        calls = _calls(entries)
        answer = _said(list(takewhile(lambda entry: not entry.work, reversed(entries))), p.Reply)
        if not calls and not answer:
            return None
        parts = (_said(entries, p.UserMessage, p.Handoff), _account(calls), answer and f"Said: {answer}")
        text = " ".join(part if part[-1] in ".?!…" else f"{part}." for part in parts if part)
        mark, failed = entries[0].mark, sum(map(_failed, calls))
        return TurnSummaryUpdate(self._session, turn, text, 1, mark.activity_id, mark.step_id, len(calls), failed)

    def answered(self, turn: str) -> bool:
        """Whether the agent's last move in it was to say something that announces no more work, or to stop."""
        moves = (
            entry for entry in reversed(self._turns.get(turn, [])) if entry.mark.visibility == "visible" or entry.work
        )
        last = next(moves, None)
        return last is not None and last.kind in (p.Reply, p.End, p.Interrupt, p.Error) and not last.intent

    def step(self, id: str) -> Step:
        return self._steps[id]

    def latest_turns(self) -> list[str]:
        """The turns that may still grow."""
        return [thread.turns[-1][0].mark.turn_id for thread in self._threads.values()]

    def _assessment(self, event: Event[p.Payload], started: p.ToolCall) -> Assessment:
        if self._case and (call := self._case.session.call(event)):
            return self._case.assessments[call]
        return assess(started.name, started.arguments, started.cwd, workspace_root=self._root)

    def _place(self, event: Event[p.Payload], work: Work | None) -> Entry:
        payload = event.payload
        if isinstance(payload, p.ToolResult) and (waiting := self._waiting[event.call_id or (event.actor,)]):
            call = waiting.pop() if event.call_id else waiting.popleft()
            entry = Entry(event.id, p.ToolResult, msgspec.structs.replace(call.mark, boundary=None), call=call)
        else:
            entry = Entry(event.id, type(payload), self._advance(self._thread(event), event, work))
            if work:
                self._waiting[event.call_id or (event.actor,)].append(entry)
        self._steps[entry.mark.step_id].entries.append(entry)
        self._turns[entry.mark.turn_id].append(entry)
        return entry

    def _thread(self, event: Event[p.Payload]) -> _Thread:
        file = event.origin.file
        self._main_file = self._main_file or file
        actor = event.actor if file and file != self._main_file else None
        return self._threads.get(actor) or self._threads.setdefault(actor, _Thread(event.session, actor))

    def _advance(self, thread: _Thread, event: Event[p.Payload], work: Work | None) -> Mark:
        payload, phase = event.payload, work.phase if work else None
        asks = isinstance(payload, p.UserMessage)
        speaks = isinstance(payload, p.Reply | p.Decision) and bool(sentences_of(payload))
        boundary: Literal["activity", "step"] | None = None
        if not thread.activities:
            boundary = "activity"
        elif isinstance(payload, p.UserMessage):
            if thread.begun:
                boundary = "step" if _GO_ON.fullmatch(payload.text.strip()) else "activity"
        elif work or speaks:
            step = thread.activities[-1].steps[-1]
            other_agent = step.actor and event.actor and step.actor != event.actor
            if other_agent or (step.phase is not Phase.CONVERSATION and (speaks or phase not in (None, step.phase))):
                boundary = "step"

        if not thread.turns or (asks and boundary):
            thread.turns.append(self._turns.setdefault(thread.id("turn", len(thread.turns)), []))
        if boundary == "activity":
            thread.activities.append(Activity(thread.id("activity", len(thread.activities)), thread.actor))
            self.activities.append(thread.activities[-1])
        activity = thread.activities[-1]
        if boundary:
            activity.steps.append(Step(thread.id("step", thread.steps), None))
            self._steps[activity.steps[-1].id] = activity.steps[-1]
            thread.steps += 1
        step = activity.steps[-1]
        if work or speaks:
            step.actor, thread.begun = step.actor or event.actor, True
        if work and step.phase is Phase.CONVERSATION:
            step.phase = work.opening_phase
        return Mark("visible", step.phase, thread.id("turn", len(thread.turns) - 1), activity.id, step.id, boundary)


def structure(case: Case) -> Structure:
    """Use it as `case.fact(structure)`."""
    found = Structure(case=case)
    for event in case.session.events:
        found.add(event)
    return found


def refined_summary(payload: p.Payload) -> TurnSummaryUpdate | None:
    if not isinstance(payload, p.Note) or payload.label != REFINED_SUMMARY:
        return None
    try:
        return msgspec.convert(payload.data, TurnSummaryUpdate)
    except msgspec.ValidationError:
        return None


def _version(summary: TurnSummaryUpdate) -> int:
    return summary.version


def _visibility(payload: p.Payload, entry: Entry) -> Visibility:
    match payload:
        case p.ToolCall():
            return "collapsed" if entry.work and entry.work.phase is Phase.PLANNING else "visible"
        case p.ToolResult():
            return "visible" if _failed(entry) else "collapsed"
        case p.ModelResponse():
            return "visible" if payload.raised else "system"
        case p.Guardrail():
            return "collapsed" if payload.allowed else "visible"
        case p.Reply():
            return "visible" if payload.text.strip() else "system"
        case p.Reasoning() | p.Context() | p.Compaction():
            return "collapsed"
    system = (*BOOKKEEPING, p.ModelRequest, p.SystemPrompt, p.ToolDefinitions)
    return "system" if isinstance(payload, system) else "visible"


def _said(entries: list[Entry], *kinds: type[p.Payload]) -> str:
    return next((entry.text for entry in entries if entry.text and issubclass(entry.kind, kinds)), "")


def _listed(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _calls(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.work]


def _failed(entry: Entry) -> bool:
    return entry.outcome is not None and entry.outcome.failed


def _account(calls: list[Entry]) -> str:
    """What the calls show, whatever the agent says of them."""
    if not calls:
        return ""
    failed = sum(map(_failed, calls))
    parts = [counted(len(calls), "tool call") + (f" ({failed:,} failed)" if failed else "")]
    done = [call.work for call in calls if call.work and call.outcome and not call.outcome.failed]
    if names := list(dict.fromkeys(name for work in done for name in work.changed)):
        parts.append(f"changed {_listed(names, 3)}")
    if checks := [call.outcome for call in calls if call.work and call.work.phase is Phase.VERIFICATION]:
        ending = {"ok": "passed", "failed": "failed"}.get(checks[-1].state if checks[-1] else "", "has no clear result")
        parts.append(f"the last check {ending}")
    return "; ".join(parts)
