"""One session, as the API gives it."""

from difflib import unified_diff

import msgspec
from msgspec import Struct

from tachograph.actions.risk.assessment import Assessment, Verdict
from tachograph.analysis.case import Case
from tachograph.analysis.causes.graph import causal_graph
from tachograph.analysis.chapters.structure import structure
from tachograph.analysis.index.billing import duration
from tachograph.evidence.verify import Verification
from tachograph.model import payloads as p
from tachograph.model.calls import ModelCall
from tachograph.model.diagnosis import Edge
from tachograph.model.event import Event
from tachograph.model.values import Json
from tachograph.report.steps import describe
from tachograph.rerun.diff import align

MAX_STEP_TEXT = 20_000
MAX_INSPECTED_TEXT = 500_000

_MOST_LISTED = 12
_ENDING_NODES = 7


class StepView(Struct, omit_defaults=True):
    id: str
    step: int
    kind: str
    label: str
    summary: str
    tone: str
    time: float | None = None
    seconds: float | None = None
    actor: str | None = None
    depth: int = 0
    """How many subagents deep it happened."""
    name: str | None = None
    """The tool's."""
    partner: str | None = None
    """The other end of its tool call."""
    text: str | None = None
    """What was said."""


class Chapter(Struct):
    title: str
    actor: str | None
    phase: str | None
    events: list[str]
    failed: int
    parts: "list[Chapter]" = []


def step(case: Case, event: Event[p.Payload]) -> StepView:
    session, payload = case.session, event.payload
    shown = StepView(event.id, session.step(event), event.kind, *describe(case, event), event.time, actor=event.actor)
    if call := session.call(event):
        shown.name, shown.actor = call.name, call.start.actor
        shown.partner = next((id for id in call.ids if id != event.id), None)
        shown.seconds = duration(call)
    elif model_call := case.fact(_model_calls).get(event.id):
        shown.seconds = duration(model_call)
    elif isinstance(payload, p.UserMessage | p.Reply | p.Reasoning | p.Handoff):
        shown.text = _cut(payload.text, MAX_STEP_TEXT)
    shown.depth = case.fact(_depths).get(shown.actor, 0)
    return shown


def analysis(case: Case, seal: Verification) -> dict[str, Json]:
    """What takes longer to work out than the steps do."""
    return {
        "seal": {
            "state": seal.state,
            "text": str(seal),
            "problems": [str(one) for one in seal.problems[:_MOST_LISTED]],
        },
        "claims": {id: claims for id, claims in case.claims.items() if claims},
        "risks": {
            call.start.id: _risk(assessment)
            for call, assessment in case.assessments.items()
            if assessment.suggested_action is not Verdict.ALLOW
        },
        "chapters": _chapters(case),
        "ending": _ending(case),
    }


def inspection(case: Case, event: Event[p.Payload]) -> dict[str, Json]:
    session, call = case.session, case.session.call(event)
    found: dict[str, Json] = {"step": step(case, event), "event": event}
    graph = case.fact(causal_graph)
    found["causes"] = graph.into(event.id)[:_MOST_LISTED]
    found["effects"] = [edge for edge in graph.edges if edge.source == event.id][:_MOST_LISTED]
    if call:
        found |= {"call": call.start.payload, "result": call.result, "outcome": case.outcomes[call]}
        found["risk"] = _risk(case.assessments[call])
    if isinstance(event.payload, p.ModelRequest):
        found["messages"] = session.history(event)  # type: ignore[arg-type]
    if drift := next((drift for drift in session.drifts if drift.after is event), None):
        before, after = (one.payload.text.splitlines() for one in (drift.before, drift.after))
        found["prompt_diff"] = list(unified_diff(before, after, lineterm=""))[2:]
    return dict(_shortened(msgspec.to_builtins(found)))


def comparison(first: Case, second: Case, offset: int, limit: int) -> dict[str, Json]:
    pairs = align(first.session, second.session)
    differences = [number for number, pair in enumerate(pairs) if not pair.same]
    return {
        "total": len(pairs),
        "differences": len(differences),
        "divergence": differences[0] if differences else None,
        "pairs": [
            {"a": one.first and step(first, one.first), "b": one.second and step(second, one.second), "same": one.same}
            for one in pairs[offset : offset + limit]
        ],
    }


def _risk(assessment: Assessment) -> dict[str, Json]:
    return {
        "score": assessment.risk_score,
        "action": assessment.suggested_action,
        "reasons": assessment.reasons,
        "mitre": assessment.mitre,
        "classification": assessment.classification,
        "labels": assessment.labels,
    }


def _chapters(case: Case) -> list[Chapter]:
    chapters = []
    for activity in case.fact(structure).activities:
        parts = [Chapter(one.title, one.actor, one.phase, one.events, one.failed_tool_calls) for one in activity.steps]
        chapters.append(Chapter(activity.title, activity.actor, None, [], sum(one.failed for one in parts), parts))
    return chapters


def _ending(case: Case) -> list[Edge]:
    """The nearest causes of the last reply or call: the graph to draw when there is no fault to trace."""
    graph, session = case.fact(causal_graph), case.session
    reached = [event.id for event in session.of(p.Reply)][-1:] or [call.last.id for call in session.calls[-1:]]
    edges = []
    for id in reached:
        for edge in graph.into(id)[:2]:
            if edge.source not in reached and len(reached) < _ENDING_NODES:
                reached.append(edge.source)
            if edge.source in reached:
                edges.append(edge)
    return edges


def _model_calls(case: Case) -> dict[str, ModelCall]:
    return {call.end.id: call for call in case.session.model_calls if call.end}


def _depths(case: Case) -> dict[str | None, int]:
    depths: dict[str | None, int] = {}
    for actor, call in sorted(case.session.delegations.items(), key=lambda one: case.session.step(one[1].start)):
        if actor != call.start.actor:
            depths[actor] = depths.get(call.start.actor, 0) + 1
    return depths


def _shortened(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _shortened(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_shortened(member) for member in value]
    return _cut(value, MAX_INSPECTED_TEXT) if isinstance(value, str) else value


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n… and {len(text) - limit:,} more characters in the record"
