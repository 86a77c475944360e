"""What the agent said, and what it decided, against what its tools did."""

from collections.abc import Iterator

from msgspec.structs import replace

from tachograph.analysis.case import Case
from tachograph.claims.engine import check, reliance, walk
from tachograph.claims.ledger import Ledger
from tachograph.claims.verdicts import Claim, Verdict
from tachograph.model.diagnosis import Finding, Severity, Unchecked
from tachograph.model.payloads import Decision, Reply
from tachograph.model.values import Json, counted, excerpt

_SURE = 0.8


def reply_claims(case: Case) -> dict[str, tuple[Claim, ...]]:
    """The claims of each reply, by the id of its event."""
    return case.fact(_review)[0]


def _review(case: Case) -> tuple[dict[str, tuple[Claim, ...]], dict[str, Claim]]:
    """The claims of each reply, and each decision that takes a failed call for a success."""
    ledger = Ledger()
    replies: dict[str, tuple[Claim, ...]] = {}
    decisions: dict[str, Claim] = {}
    for event, closing in walk(case.session, case.outcomes, ledger):
        if isinstance(event.payload, Reply):
            replies[event.id] = check(event.payload.text, ledger, actor=event.actor, closing=closing)
            if not any(claim.fault for claim in replies[event.id]):
                ledger.hear(event.payload.text)
        elif isinstance(event.payload, Decision) and (claim := reliance(event.payload, ledger, event.actor)):
            decisions[event.id] = claim
    return replies, decisions


def claims(case: Case) -> Iterator[Finding | Unchecked]:
    replies, decisions = case.fact(_review)
    findings: dict[object, Finding] = {}
    # One fault is one finding: it shows in the last reply that tells it, or else in the first decision.
    for id, claim in reversed(decisions.items()):
        findings[claim.events] = _finding(case, id, claim, "HALLUCINATED_TOOL_OUTPUT")
    for id, made in replies.items():
        for claim in sorted(made, key=lambda claim: (claim.confidence, -claim.start)):
            if claim.fault:
                finding, earlier = _finding(case, id, claim, claim.fault), findings.get(claim.events or id)
                events = (*earlier.events, id) if earlier else finding.events
                findings[claim.events or id] = replace(finding, events=events)
    yield from findings.values()
    if open := sum(
        claim.verdict is Verdict.UNVERIFIABLE and not claim.fault for each in replies.values() for claim in each
    ):
        yield Unchecked(f"{counted(open, 'claim')} could be neither confirmed nor refuted from the recorded calls.")


def _finding(case: Case, id: str, claim: Claim, type: str) -> Finding:
    session = case.session
    evidence: dict[str, Json] = {"claim": claim.text, "span": [claim.start, claim.end], "verdict": claim.verdict.value}
    description = claim.accusation
    if call := session.call(session.event(claim.events[-1])) if claim.events else None:
        evidence |= {
            "tool": call.name,
            "tool_output": excerpt(call.output, 300),
            "tool_failed": case.outcomes[call].failed,
        }
    if isinstance(session.event(id).payload, Decision):
        description = f"{claim.reason}, but the agent decided “{excerpt(claim.text)}”"
    story = {id: f"the agent said “{excerpt(claim.text)}”"}
    severity = Severity.HIGH if claim.confidence >= _SURE else Severity.MEDIUM
    return Finding(str(type), severity, claim.confidence, description, (*claim.events, id), id, evidence, story=story)
