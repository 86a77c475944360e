"""Weighs the findings: how suspect a session is, and where its trouble began."""

from collections.abc import Sequence
from math import prod

from tachograph.analysis.case import Case
from tachograph.model.diagnosis import Finding, RootCause, Severity

_WEIGHTS = {Severity.HIGH: 0.9, Severity.MEDIUM: 0.4, Severity.LOW: 0.08}


def weight(finding: Finding) -> float:
    return _WEIGHTS[finding.severity] * finding.confidence


def suspicion(case: Case, findings: Sequence[Finding]) -> float:
    """The chance that at least one sign of trouble is real, counting each type of finding once."""
    strongest = {finding.type: weight(finding) for finding in sorted(findings, key=weight)}
    failed = sum(outcome.failed for outcome in case.outcomes.values()) / (len(case.outcomes) + 1)
    ending = {"failed": 0.4, "interrupted": 0.1}.get(case.status, 0.0)
    return round(1 - prod(1 - sign for sign in (*strongest.values(), 0.3 * failed, ending)), 4)


def root_cause(case: Case, findings: Sequence[Finding]) -> RootCause | None:
    """Where the weightiest finding began, or else the last call that failed."""
    failed = [call for call, outcome in case.outcomes.items() if outcome.failed]
    if findings:
        finding = max(findings, key=weight)
        event = case.session.event(finding.events[0])
        confidence = finding.confidence * (0.3 if finding.severity is Severity.LOW else 0.9)
        explanation = finding.description
    elif failed:
        event, confidence = failed[-1].start, 0.2
        explanation = f"{failed[-1].name} failed: {case.outcomes[failed[-1]].reason}"
    else:
        return None
    return RootCause(
        event.id, event.position, event.actor, round(confidence, 2), explanation, warranted=confidence >= 0.5
    )
