"""Compares two sessions: their steps, aligned so that one inserted step is one difference, and what they came to."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest

import msgspec
from msgspec import Struct

from tachograph.model import payloads as p
from tachograph.model.diagnosis import Diagnosis, Finding, Spend
from tachograph.model.event import Event
from tachograph.model.session import Session
from tachograph.model.values import Json
from tachograph.rerun.alignment import common


class Pair(Struct, frozen=True):
    """An event in both sessions, or in one of them."""

    first: Event[p.Payload] | None
    second: Event[p.Payload] | None
    same: bool
    follows: bool = False
    """True for the result of a call that differs. The two are one difference."""


class Comparison(Struct, frozen=True):
    findings_gone: list[Finding]
    findings_new: list[Finding]
    usage: tuple[Spend, Spend]
    settings: dict[str, tuple[list[Json], list[Json]]]
    """Each setting that differs, with its values in each session. The model and the system prompt count as such."""


class _Step(Struct, frozen=True):
    event: Event[p.Payload]
    result: Event[p.ToolResult] | None
    """A result stays with its call, as parallel calls end in any order."""
    essence: bytes
    sort: tuple[str, str]
    """Steps of one sort are shown as a change, and others as a removal and an insertion."""


def align(first: Session, second: Session) -> list[Pair]:
    left, right = _steps(first), _steps(second)
    pairs: list[Pair] = []
    for gone, come, match in _stretches(left, right, "essence"):
        for lone_left, lone_right, changed in _stretches(gone, come, "sort"):
            for one, other in (*zip_longest(lone_left, lone_right), *changed):
                pairs += _pairs(one, other, same=False)
        for one, other in match:
            pairs += _pairs(one, other, same=True)
    return pairs


def differences(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if not (pair.same or pair.follows)]


def _stretches(
    left: list[_Step], right: list[_Step], by: str
) -> Iterator[tuple[list[_Step], list[_Step], list[tuple[_Step, _Step]]]]:
    """The steps on each side that have no match, and the match that comes after them, if one does."""
    keys: list[list[Hashable]] = [[getattr(step, by) for step in side] for side in (left, right)]
    x = y = 0
    for next_x, next_y in common(*keys) if left and right else ():
        yield left[x:next_x], right[y:next_y], [(left[next_x], right[next_y])]
        x, y = next_x + 1, next_y + 1
    yield left[x:], right[y:], []


def _pairs(one: _Step | None, other: _Step | None, *, same: bool) -> Iterator[Pair]:
    yield Pair(one.event if one else None, other.event if other else None, same)
    first, second = (step.result if step else None for step in (one, other))
    if first or second:
        alike = bool(same and first and second and _essence(first.payload) == _essence(second.payload))
        yield Pair(first, second, alike, follows=not same)


def _steps(session: Session) -> list[_Step]:
    steps = []
    for event in session.events:
        call = session.call(event)
        if (essence := _essence(event.payload)) and (not call or call.start is event):
            encoded = msgspec.json.encode((event.kind, essence), order="sorted")
            steps.append(_Step(event, call.end if call else None, encoded, (event.kind, call.name if call else "")))
    return steps


def _essence(payload: p.Payload) -> tuple[object, ...]:
    """What must be equal for two steps to be the same. Times, ids and the wording of reasons may differ."""
    match payload:
        case p.UserMessage(text=text) | p.Reply(text=text):
            return (text,)
        case (
            p.Decision(action=name, input=value)
            | p.ToolCall(name=name, arguments=value)
            | p.Context(source=name, content=value)
            | p.Handoff(to=name, text=value)
        ):
            return (name, value)
        case p.Error():
            return (payload.action, payload.detail, str(payload.raised))
        case p.ToolResult():
            return (payload.output, bool(payload.is_error), payload.exit_code, str(payload.raised))
        case p.Guardrail():
            return (payload.action, payload.allowed)
    return ()


def compare(first: Session, second: Session, diagnoses: tuple[Diagnosis, Diagnosis]) -> Comparison:
    before, after = (_settings(session) for session in (first, second))
    changed = (name for name in before | after if before.get(name, {}).keys() != after.get(name, {}).keys())
    return Comparison(
        _lacking(diagnoses[0].findings, diagnoses[1].findings),
        _lacking(diagnoses[1].findings, diagnoses[0].findings),
        (diagnoses[0].usage, diagnoses[1].usage),
        {name: ([*before.get(name, {}).values()], [*after.get(name, {}).values()]) for name in changed},
    )


def _lacking(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """Those that the others have no counterpart for. One of the same type and severity will do, whatever its words."""
    worded = {other.description for other in others}
    spare = Counter((other.type, other.severity) for other in others)
    lacking = []
    for finding in sorted(findings, key=lambda one: one.description not in worded):
        spare[finding.type, finding.severity] -= 1
        if spare[finding.type, finding.severity] < 0:
            lacking.append(finding)
    return lacking


def _settings(session: Session) -> dict[str, dict[bytes, Json]]:
    used: list[tuple[str, Json]] = [
        ("model", (call.start and call.start.payload.model) or call.model) for call in session.model_calls
    ]
    used += (("system prompt", event.payload.text) for event in session.of(p.SystemPrompt))
    used += (("tools", event.payload.tools) for event in session.of(p.ToolDefinitions))
    used += (setting for event in session.of(p.ModelRequest) for setting in (event.payload.settings or {}).items())
    settings: dict[str, dict[bytes, Json]] = {}
    for name, value in used:
        if value is not None and name != "previous_response_id":
            settings.setdefault(name, {})[msgspec.json.encode(value, order="sorted")] = value
    return settings
