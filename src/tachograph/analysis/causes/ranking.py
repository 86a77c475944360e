"""Weighs the evidence: where a session's trouble began, and how suspect the session is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import prod
from typing import NamedTuple

from msgspec.structs import replace

from tachograph.analysis.case import Case
from tachograph.analysis.causes import signs
from tachograph.analysis.causes.graph import causal_graph
from tachograph.analysis.causes.story import tell
from tachograph.effects.paths import is_source
from tachograph.language.tokens import is_distinctive
from tachograph.model.diagnosis import Edge, Finding, Relation, RootCause, Severity
from tachograph.model.payloads import Guardrail, UserMessage

SEVERITY = {Severity.HIGH: 0.95, Severity.MEDIUM: 0.55, Severity.LOW: 0.08}
RECOVERED = 0.3
"""What is left of a finding's weight once the agent has got past it."""
PASSED_BACK = 0.5
"""The share of a finding's weight that goes to the earlier finding that led to it."""
WEAK_SIGNS = 0.4
"""The most that signs, as against findings, add to a cause's confidence or to a session's suspicion."""
WARRANTED = 0.3
"""The weight of findings from which a step is shown to people as the cause."""

MOST_CAUSES = 5
_MOST_WEIGHED = 20
_LONGEST_CHAIN = 12


class Hint(NamedTuple):
    """Evidence for a step that is no finding."""

    event: str
    weight: float
    explanation: str
    opinion_of: str | None = None


@dataclass
class _Candidate:
    event: str
    findings: list[Finding] = field(default_factory=list)
    """Those that began here, the weightiest first, and then those that they led to."""
    weights: list[float] = field(default_factory=list)
    hints: list[Hint] = field(default_factory=list)

    @property
    def confidence(self) -> float:
        return _any_of([*self.weights, *(hint.weight for hint in self.hints)])


def weight(finding: Finding) -> float:
    return SEVERITY[finding.severity] * finding.confidence * (RECOVERED if finding.recovered else 1)


def suspicion(case: Case, findings: Sequence[Finding]) -> float:
    """The chance that at least one sign of trouble is real, counting each type of finding once."""
    strongest = {finding.type: weight(finding) for finding in sorted(findings, key=weight)}
    ending = {"failed": 0.4, "interrupted": 0.1}.get(case.status, 0.0)
    return round(_any_of([*strongest.values(), ending, WEAK_SIGNS * signs.proneness(case)]), 4)


def weightiest(findings: Sequence[Finding]) -> list[Finding]:
    """Those from which causes are traced."""
    by_weight = sorted(findings, key=weight, reverse=True)
    return [one for place, one in enumerate(by_weight) if place < _MOST_WEIGHED or one.from_plugin]


def causes(case: Case, findings: Sequence[Finding], opinions: Iterable[Hint] = ()) -> list[RootCause]:
    """The likeliest first. A plugin's result is a candidate of its own, and is listed however low it ranks."""
    weighed = weightiest(findings)
    starts = [_start(case, finding) for finding in weighed]
    sources = [
        _source(case, finding, start, weighed[:_MOST_WEIGHED]) for finding, start in zip(weighed, starts, strict=True)
    ]
    candidates: dict[object, _Candidate] = {}

    def candidate(event: str, finding: Finding | None = None) -> _Candidate:
        return candidates.setdefault(id(finding) if finding and finding.from_plugin else event, _Candidate(event))

    for finding, start, source in zip(weighed, starts, sources, strict=True):
        candidate(start, finding).findings.append(finding)
        candidate(start, finding).weights.append(weight(finding) * (1 - PASSED_BACK if source else 1))
    for finding, source in zip(weighed, sources, strict=True):
        if source:
            candidate(_start(case, source), source).findings.append(finding)
            candidate(_start(case, source), source).weights.append(weight(finding) * PASSED_BACK)
    for hint in (*opinions, *_weak_signs(case)):
        candidate(hint.event).hints.append(hint)
    ranked = sorted(candidates.values(), key=lambda one: (-one.confidence, case.session.step(one.event)))
    plugins = [finding for finding in weighed if finding.from_plugin]
    return [
        _cause(case, one, plugins)
        for place, one in enumerate(ranked)
        if place < MOST_CAUSES or (one.findings and one.findings[0].from_plugin)
    ]


def _any_of(chances: Iterable[float]) -> float:
    return 1 - prod(1 - chance for chance in chances)


def _start(case: Case, finding: Finding) -> str:
    """A request, an instruction or a guardrail is what the agent went against, and not where it went wrong."""
    if finding.type == "INSTRUCTION_DRIFT":
        return finding.anchor
    events = map(case.session.event, finding.events)
    return next((one.id for one in events if not isinstance(one.payload, UserMessage | Guardrail)), finding.anchor)


def _source(case: Case, finding: Finding, start: str, others: Sequence[Finding]) -> Finding | None:
    """The weightiest earlier finding that leads to this one in the graph. A minor one explains nothing."""
    step = case.session.step
    earlier = [one for one in others if weight(one) >= WARRANTED and step(_start(case, one)) < step(start)]
    if not earlier or finding.from_plugin or finding.type == "USER_CORRECTION":  # Each complaint is its own story.
        return None
    ways = case.fact(causal_graph).ways_to(start)
    # A result leads to whatever is said next, and a request to the whole turn. That makes neither a cause.
    causes = {id for id, way in ways.items() if all(map(_is_telling, way))}
    return next(
        (one for one in earlier if any(id in causes for id in one.events if step(id) >= step(_start(case, one)))), None
    )


def _is_telling(edge: Edge) -> bool:
    if edge.relation is Relation.VALUE:
        return is_distinctive(edge.value or "") and not is_source(edge.value or "")
    return edge.relation not in (Relation.REPORT, Relation.PROMPT, Relation.RETRY)


def _weak_signs(case: Case) -> Iterable[Hint]:
    for id, chance, reason in signs.likely_steps(case, MOST_CAUSES):
        guess = f"No finding begins at step {case.session.step(id)}, but if the session failed it is a likely place"
        yield Hint(id, WEAK_SIGNS * chance, f"{guess}: {reason}.")


def _cause(case: Case, candidate: _Candidate, plugins: Sequence[Finding]) -> RootCause:
    session, event = case.session, case.session.event(candidate.event)
    call = session.call(event)
    models = [hint.opinion_of for hint in candidate.hints] + [finding.opinion_of for finding in candidate.findings]
    cause = RootCause(
        event.id,
        event.position,
        call.start.actor if call else event.actor,
        round(candidate.confidence, 2),
        explanation=candidate.hints[0].explanation if candidate.hints else "",
        opinion_of=next(filter(None, models), None),
    )
    if not candidate.findings:
        return cause
    first = candidate.findings[0]
    told = [first, *(one for one in candidate.findings[1:] if one.severity is not Severity.LOW), *plugins]
    clauses = {id: clause for finding in reversed(told) for id, clause in finding.story.items()}
    ids = sorted({id for finding in told for id in finding.events}, key=session.step)
    shown = ids if len(ids) <= _LONGEST_CHAIN else sorted({event.id, *ids[:6], *ids[-6:]}, key=session.step)
    return replace(
        cause,
        explanation=tell(case, ids[ids.index(event.id) :], clauses),
        fix=first.fix,
        finding=first.type,
        chain=_chain(case, shown),
        warranted=_any_of(candidate.weights) >= WARRANTED and first.opinion_of is None,
    )


def _chain(case: Case, ids: Sequence[str]) -> tuple[Edge, ...]:
    """Joins each event to the latest one before it from which the graph leads there, after what prompted the first."""
    graph = case.fact(causal_graph)
    chain: dict[str, Edge] = {}
    first = ids[0]
    for relations in ((Relation.RESULT,), (Relation.PROMPT, Relation.DELEGATION)):
        if edge := next((edge for edge in graph.into(first) if edge.relation in relations), None):
            chain[first], first = edge, edge.source
    for place, (before, id) in enumerate(pairwise(ids)):
        ways = graph.ways_to(id)
        way = next((ways[earlier] for earlier in ids[place::-1] if earlier in ways), None)
        chain = {edge.target: edge for edge in way or [Edge(before, id, Relation.EVIDENCE)]} | chain
    return tuple(sorted(chain.values(), key=lambda edge: case.session.step(edge.target)))
