"""One session, as the API gives it."""

from difflib import unified_diff

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict, replace

from tachograph.actions.outcome.states import Outcome
from tachograph.actions.risk.assessment import Assessment, Classification, Verdict
from tachograph.analysis.case import Case
from tachograph.analysis.causes.graph import causal_graph
from tachograph.analysis.chapters.structure import structure
from tachograph.analysis.index.billing import duration
from tachograph.analysis.parts.walk import claims_of
from tachograph.analysis.work import echoed, with_echoes
from tachograph.claims.verdicts import Claim
from tachograph.daily.resuming import resume_command
from tachograph.evidence.verify import Verification
from tachograph.model import payloads as p
from tachograph.model.calls import ModelCall
from tachograph.model.diagnosis import Edge
from tachograph.model.event import Event, Origin
from tachograph.model.session import Session
from tachograph.model.values import Json
from tachograph.report.blocks import Tone
from tachograph.report.steps import describe
from tachograph.rerun.diff import align, differences
from tachograph.rerun.matching import Matcher
from tachograph.web.calls import Drawing, drawing

MAX_STEP_TEXT = 20_000
MAX_INSPECTED_TEXT = 500_000

_MOST_LISTED = 12
_ENDING_NODES = 7


class Step(Struct, omit_defaults=True):
    id: str
    step: int
    kind: str
    label: str
    summary: str
    tone: Tone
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
    drawing: Drawing | None = None


class Chapter(Struct):
    title: str
    actor: str | None
    phase: str | None
    events: list[str]
    failed: int
    parts: "list[Chapter]" = []


class Seal(Struct):
    state: str
    text: str
    problems: list[str]
    altered: list[int]
    """The steps that were changed."""
    missing_after: list[int]
    """The steps after which something was removed."""


class Risk(Struct):
    score: int
    action: str
    reasons: tuple[str, ...]
    mitre: tuple[str, ...]
    classification: Classification
    labels: tuple[str, ...]


class Analysis(Struct):
    """What takes longer to work out than the steps do."""

    seal: Seal
    claims: dict[str, tuple[Claim, ...]]
    risks: dict[str, Risk]
    chapters: list[Chapter]
    ending: list[Edge]
    resume: str | None
    sender: str | None
    metadata: Json
    scores: tuple[p.Score, ...]


class Recorded(Struct):
    """An event, with its payload's fields as plain values."""

    id: str
    session: str
    sequence: int
    payload: dict[str, Json]
    origin: Origin
    recorded: float
    time: float | None
    actor: str | None
    call_id: str | None
    parent: str | None
    supersedes: str | None


class Inspection(Struct, omit_defaults=True):
    step: Step
    event: Recorded
    causes: list[Edge]
    effects: list[Edge]
    call: p.ToolCall | None = None
    result: dict[str, Json] | UnsetType | None = UNSET
    outcome: Outcome | None = None
    risk: Risk | None = None
    messages: list[Json] | None = None
    prompt_diff: list[str] | None = None


class Pair(Struct):
    a: Step | None
    b: Step | None
    same: bool
    follows: bool
    """True for the result of a call that differs. The two are one difference."""
    parts: list[list[str]]
    """Where the two differ: each place, with its value on either side."""


class Comparison(Struct):
    pairs: list[Pair]
    total: int
    differences: int
    divergence: int | None
    next: int | None = None


def step(case: Case, event: Event[p.Payload]) -> Step:
    if isinstance(event.payload, p.Note) and (inner := case.fact(echoed)) and event.id in inner.session:
        return replace(step(inner, inner.session.event(event.id)), step=case.session.step(event), depth=1)
    session, payload = case.session, event.payload
    shown = Step(event.id, session.step(event), event.kind, *describe(case, event), event.time, actor=event.actor)
    if call := session.call(event):
        shown.name, shown.actor = call.name, call.start.actor
        shown.partner = next((id for id in call.ids if id != event.id), None)
        shown.seconds = duration(call)
        shown.drawing = drawing(case, call) if call.start is event else None
    elif model_call := case.fact(_model_calls).get(event.id):
        shown.seconds = duration(model_call)
    elif isinstance(payload, p.UserMessage | p.Reply | p.Reasoning | p.Handoff):
        shown.text = _cut(payload.text, MAX_STEP_TEXT)
    shown.depth = case.fact(_depths).get(shown.actor, 0)
    return shown


def analysis(case: Case, seal: Verification) -> Analysis:
    session, altered = case.session, [problem for problem in seal.problems if problem.altered]
    return Analysis(
        seal=Seal(
            state=seal.state,
            text=str(seal),
            problems=[str(one) for one in seal.problems[:_MOST_LISTED]],
            altered=[one.step for one in altered if one.step],
            missing_after=[one.after_step for one in altered if one.after_step and not one.step],
        ),
        claims={id: claims for id, claims in claims_of(case).items() if claims},
        risks={
            call.start.id: _risk(assessment)
            for call, assessment in case.assessments.items()
            if assessment.suggested_action is not Verdict.ALLOW
        },
        chapters=_chapters(case),
        ending=_ending(case),
        resume=resume_command(session),
        sender=_sender(session, seal),
        metadata=session.identity.metadata,
        scores=session.scores,
    )


def inspection(case: Case, event: Event[p.Payload]) -> Json:
    session, graph = case.session, case.fact(causal_graph)
    found = Inspection(
        step(case, event),
        Recorded(**asdict(event) | {"payload": msgspec.to_builtins(event.payload)}),
        causes=graph.into(event.id)[:_MOST_LISTED],
        effects=[edge for edge in graph.edges if edge.source == event.id][:_MOST_LISTED],
    )
    for part in with_echoes(case):
        if call := part.session.call(event):
            found.call, found.result = call.start.payload, msgspec.to_builtins(call.result)
            found.outcome, found.risk = part.outcomes[call], _risk(part.assessments[call])
    if isinstance(event.payload, p.ModelRequest):
        found.messages = session.history(event)  # type: ignore[arg-type]
    if drift := next((drift for drift in session.drifts if drift.after is event), None):
        before, after = (one.payload.text.splitlines() for one in (drift.before, drift.after))
        found.prompt_diff = list(unified_diff(before, after, lineterm=""))[2:]
    return _shortened(msgspec.to_builtins(found))


def comparison(first: Case, second: Case, offset: int, limit: int) -> Comparison:
    pairs, matcher, shown = align(first.session, second.session), Matcher(), []
    for pair in pairs[offset : offset + limit]:
        a = step(first, pair.first) if pair.first else None
        b = step(second, pair.second) if pair.second else None
        places = []
        is_hidden = a and b and (a.summary == b.summary or a.summary.endswith("…"))
        if pair.first and pair.second and is_hidden and not pair.same:
            sides = (msgspec.to_builtins(event.payload) for event in (pair.first, pair.second))
            places = [difference.lines() for difference in matcher.differences(*sides)]
        shown.append(Pair(a, b, pair.same, pair.follows, places))
    divergence = next((number for number, pair in enumerate(pairs) if not pair.same), None)
    return Comparison(shown, len(pairs), len(differences(pairs)), divergence)


def _sender(session: Session, seal: Verification) -> str | None:
    """Who sent it to this store: the name of a token, or the key that signed it and the host that it names."""
    tokens = (one.payload.data for one in session.of(p.Note) if one.payload.label == "sender")
    hosts = dict.fromkeys(event.origin.process.host for event in session.events if event.origin.process)
    if seal.signers:
        return ", ".join([*hosts, *(f"key {signer}" for signer in seal.signers)])
    return next((f"token {name}" for name in tokens), None)


def _risk(assessment: Assessment) -> Risk:
    return Risk(
        score=assessment.risk_score,
        action=assessment.suggested_action,
        reasons=assessment.reasons,
        mitre=assessment.mitre,
        classification=assessment.classification,
        labels=assessment.labels,
    )


def _chapters(case: Case) -> list[Chapter]:
    chapters = []
    for activity in case.fact(structure).activities:
        steps = [Chapter(one.title, one.actor, one.phase, one.events, one.failed_tool_calls) for one in activity.steps]
        chapters.append(Chapter(activity.title, activity.actor, None, [], sum(one.failed for one in steps), steps))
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
