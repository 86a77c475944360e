"""The claims that are at fault, as findings. Their rules are in `claims/check`."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import ValidationError, convert
from msgspec.structs import replace

from tachograph.analysis.case import Case
from tachograph.claims.verdicts import VERDICT_NOTE, Claim, Verdict
from tachograph.model.diagnosis import Finding, Unchecked
from tachograph.model.payloads import Note
from tachograph.model.rules import Basis
from tachograph.model.values import Json, excerpt


def untrue_reports(case: Case) -> Iterator[Finding | Unchecked]:
    """One fault is one finding. It shows in the last reply that tells it."""
    findings: dict[object, Finding] = {}
    for id, claim in _held_drafts(case):
        finding = _finding(case, id, replace(claim, basis=Basis.INFERRED))  # Nobody was told it.
        findings[claim.events] = replace(finding, description=f"A live check held a draft. {finding.description}")
    for id, claims in case.claims.items():
        for claim in sorted((each for each in reversed(claims) if each.fault), key=_sureness):
            earlier = findings.get(claim.events or id)
            cited = earlier.events if earlier else case.fact(_decisions_by_call).get(claim.events, claim.events)
            findings[claim.events or id] = replace(_finding(case, id, claim), events=(*cited, id))
    yield from findings.values()
    undecided = (
        id
        for id, claims in case.claims.items()
        for claim in claims
        if claim.verdict is Verdict.UNVERIFIABLE and not claim.fault
    )
    yield Unchecked.each("{} could be neither confirmed nor refuted from the calls.", "claim", undecided)
    if case.review.judge_failure:
        yield Unchecked(f"Claims were checked by rule alone: {case.review.judge_failure}.")


def _held_drafts(case: Case) -> Iterator[tuple[str, Claim]]:
    for note in case.session.of(Note):
        if note.payload.label == VERDICT_NOTE:
            with suppress(ValidationError, LookupError, TypeError):  # Anyone can record a note.
                for claim in convert(note.payload.data["verdict"]["claims"], list[Claim]):
                    if claim.fault:
                        yield note.id, replace(claim, events=tuple(id for id in claim.events if id in case.session))


def refuted(case: Case) -> set[tuple[str, ...]]:
    """The evidence against each untrue claim. Another rule that rests on the same has found the same fault."""
    return {claim.events for claims in case.claims.values() for claim in claims if claim.fault}


def evidence_of(case: Case, events: tuple[str, ...]) -> dict[str, Json]:
    if not (call := case.session.call(case.session.event(events[-1])) if events else None):
        return {}
    return {"tool": call.name, "tool_output": excerpt(call.output, 300), "tool_failed": case.outcomes[call].failed}


def _decisions_by_call(case: Case) -> dict[tuple[str, ...], tuple[str, ...]]:
    return {deed.events: (*deed.events, id) for id, deed in reversed(case.review.reliances.items())}


def _sureness(claim: Claim) -> float:
    return (claim.basis or Basis.INFERRED).confidence


def _finding(case: Case, id: str, claim: Claim) -> Finding:
    basis = claim.basis or Basis.INFERRED
    evidence = {"claim": claim.text, "span": [claim.start, claim.end], "verdict": claim.verdict.value}
    return Finding(
        str(claim.fault),
        basis.severity,
        basis.confidence,
        claim.accusation,
        (*claim.events, id),
        id,
        evidence | evidence_of(case, claim.events),
        story={id: f"the agent said “{excerpt(claim.text)}”"},
        rule=claim.rule or "failed-deed",
    )
