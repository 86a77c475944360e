"""What the finders of mishaps share."""

import posixpath
import re
from bisect import bisect

from tachograph.actions.arguments import shell_command
from tachograph.actions.outcome.invocations import printed
from tachograph.actions.risk.assessment import Verdict
from tachograph.analysis.case import Case
from tachograph.analysis.index.billing import duration
from tachograph.analysis.mishaps.rows import Mishap
from tachograph.effects.effect import NotDone
from tachograph.effects.workspace import relative, tidy
from tachograph.instructions.standing import Standing
from tachograph.model.calls import Call
from tachograph.model.event import Event
from tachograph.model.payloads import Context, ModelResponse, Payload, ToolResult
from tachograph.model.values import text_of

_OPENING_CD = re.compile(r"^\s*cd +(\S+) *(?:&& *|\n)")
_PATH = re.compile(r"[\w./@-]{1,100}", re.ASCII)
_WORKTREE = re.compile(r"^(?:\.\w+/|\.)worktrees/.*")
_AFTERWARDS = re.compile(r"(?:2>|\|(?!\|)).*")
_QUOTABLE = re.compile(r"[\w./:=@+,' -]{2,90}(?:&& [\w./:=@+,' -]{2,60})?", re.ASCII)


def at_call(case: Case, call: Call, kind: str, key: str, problem: str, advice: str, *details: str) -> Mishap:
    start, cost = call.start, _cost_after(case, call.last)
    place = start.session, start.id, start.time, start.call_id
    return Mishap(kind, key, problem, advice, *place, cost, duration(call), details)


def at_event(case: Case, event: Event[Payload], kind: str, key: str, problem: str, advice: str) -> Mishap:
    place = event.session, event.id, event.time, event.call_id
    return Mishap(kind, key, problem, advice, *place, _cost_after(case, event), None, ())


def _cost_after(case: Case, event: Event[Payload]) -> float | None:
    """That of the next model response, which is the least that putting it right took."""
    responses, costs = case.session.of(ModelResponse), case.fact(_costs)
    place = bisect(responses, case.session.step(event), key=case.session.step)
    return next((costs.get(one.payload.response_id or one.id) for one in responses[place : place + 1]), None)


def _costs(case: Case) -> dict[str, float | None]:
    return {charge.id: charge.cost_usd for charge in case.charges}


def failures(case: Case) -> dict[Call, str]:
    """The calls that ran and failed, with what they printed."""
    refused = {effect.call for effect in case.effects.of(NotDone)}
    failed = (call for call, outcome in case.outcomes.items() if outcome.failed and call not in refused)
    return {call: printed(call.result) for call in failed if call.result}


def quotable(case: Case, call: Call) -> str | None:
    """Its command as run from the top of the project, if it is fit to advise: short, harmless, the agent's own idea."""
    line, folder = shell_command(call.arguments) or "", call.start.payload.cwd or ""
    if cd := _OPENING_CD.match(line):
        line, folder = line[cd.end() :], posixpath.join(folder, cd[1].strip("\"'"))
    command, assessment = _AFTERWARDS.sub("", line).strip(), case.assessments[call]
    if assessment.suggested_action is not Verdict.ALLOW or assessment.hosts or "://" in command:
        return None
    whole = f"cd {below} && {command}" if (below := inside(case, folder)) else command
    is_fit = command and _QUOTABLE.fullmatch(whole) and not is_from_outside(case, command.rpartition("&& ")[2])
    return whole if is_fit else None


def inside(case: Case, path: str) -> str | None:
    """A plain path below the project's top, as it is in every checkout."""
    name = _WORKTREE.sub("", relative(tidy(path), case.session.project))
    return name if _PATH.fullmatch(name) and name != "." and not name.startswith(("/", "..")) else None


def is_from_outside(case: Case, text: str) -> bool:
    """A later part of a long session cannot rule it out."""
    return bool(case.session.last_skipped) or text.casefold() in case.fact(_outside)


def _outside(case: Case) -> str:
    results = (
        text_of(one.payload.output) for one in case.session.of(ToolResult) if case.standing(one) is Standing.OUTSIDE
    )
    context = (
        text_of(one.payload.content) for one in case.session.of(Context) if case.standing(one) is Standing.OUTSIDE
    )
    return "\n".join([*results, *context]).casefold()
