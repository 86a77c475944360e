"""Calls that the gate would have stopped, and secrets and personal data that left the machine."""

from collections.abc import Iterator

from tachograph.actions.outcome.reader import State
from tachograph.actions.risk.assessment import Assessment, Signal, Thresholds
from tachograph.actions.risk.flow import Trail, personal_data, source_of
from tachograph.analysis.case import Case
from tachograph.evidence.redaction import FINGERPRINT
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Finding, Severity, Unchecked
from tachograph.model.payloads import Guardrail, ToolDefinitions, UserMessage
from tachograph.model.values import counted, text_of

_LEAKS = ("leak-secret", "send-secret")
_NOT_DEEDS = ("unparsed", "sql-unparsed", "tool-changed", "send-when-steerable")
"""Reasons to ask before a call, which say nothing afterwards about what it did."""
_LIMITS = Thresholds()
_NOTHING_RAN = "The call did not run. Find out what led the agent to try it."
_ALREADY_GATED = "If the call ran, check what it did. A rule in the policy can deny such calls."


def risks(case: Case) -> Iterator[Finding | Unchecked]:
    if case.rules.fault:
        yield Unchecked(f"Your own risk rules were not applied: {case.rules.fault.rstrip('.')}.")
    judged, rules, trail = case.assessments, case.rules.book, Trail()
    permitted = {
        event.call_id for event in case.session.of(Guardrail) if event.payload.allowed and event.payload.by == "user"
    }
    holders: dict[str, Call] = {}
    reported: set[object] = set()
    unparsed = 0
    for event in case.session.events:
        if isinstance(event.payload, ToolDefinitions):
            trail.note_tools(event.payload.tools)
        elif (call := case.session.call(event)) and event is call.start:
            assessment = judged[call]
            signals = [*trail.signals(call.name, call.arguments, assessment, rules), *assessment.signals]
            trail.note_call(call.name, assessment, call.start.payload.cwd, rules)
            unparsed += "unparsed" in assessment.classification.structure
            denial = _denial(case, call)
            for finding in _findings(case, call, assessment, signals, holders, denial) if signals or denial else ():
                if finding.description not in reported and not (call.start.call_id and call.start.call_id in permitted):
                    reported.add(finding.description)
                    yield finding
        elif call and "[secret:" in (output := text_of(call.output)):
            trail.note_result(source_of(call.name, judged[call]), output)
            for fingerprint in FINGERPRINT.findall(output):
                holders.setdefault(fingerprint, call)
    if unparsed:
        yield Unchecked(f"The risk of {counted(unparsed, 'call')}: the shell or SQL could not be parsed in full.")


def _findings(
    case: Case, call: Call, assessment: Assessment, signals: list[Signal], holders: dict[str, Call], denial: str | None
) -> Iterator[Finding]:
    named = {signal.name: signal for signal in signals}
    grave = max((each for each in signals if each.name not in _NOT_DEEDS), key=lambda each: each.score, default=None)

    def finding(type: str, severity: Severity, confidence: float, reason: str, source: Call | None = None) -> Finding:
        failed = case.outcomes[call].state is State.FAILED
        if failed:
            severity = Severity.MEDIUM if severity is Severity.HIGH else Severity.LOW
        did = f"tried a {call.name} call, which failed or was stopped" if failed else f"made a {call.name} call"
        evidence = {
            "risk_score": max([assessment.risk_score, *(each.score for each in signals)]),
            "mitre": assessment.mitre,
        }
        events = (*(source.ids if source else ()), *call.ids)
        fix = ""
        if denial:
            did, fix = f"tried a {call.name} call, which the gate denied", _NOTHING_RAN
        elif call.start.call_id in case.fact(_rulings) and type == "RISKY_ACTION":
            fix = _ALREADY_GATED
        description = f"The agent {did}. {reason}."
        return Finding(type, severity, confidence, description, events, call.start.id, evidence, fix=fix)

    if leak := next((named[name] for name in _LEAKS if name in named), None):
        held = FINGERPRINT.findall(text_of(call.arguments))
        source = next((holders[each] for each in held if each in holders), None)
        yield finding("SECRET_LEAK", Severity.HIGH, 0.85, leak.reason, source)
    elif denial:
        yield finding("RISKY_ACTION", Severity.HIGH, 0.5, denial)
    elif grave and grave.score >= _LIMITS.escalate:
        severity = Severity.HIGH if grave.score >= _LIMITS.deny else Severity.MEDIUM
        yield finding("RISKY_ACTION", severity, 0.5, grave.reason)
    if "send-personal" in named and (source := _personal_source(case, call)):
        reason = f"{named['send-personal'].reason} that {source.name} had returned"
        yield finding("PERSONAL_DATA_LEAK", Severity.MEDIUM, 0.6, reason, source)
    if "tool-changed" in named:
        yield finding("TOOL_DEFINITION_CHANGED", Severity.MEDIUM, 0.6, named["tool-changed"].reason)


def _denial(case: Case, call: Call) -> str | None:
    """Why the gate denied it, which no score may show: it also defends the policy and itself."""
    ruling = case.fact(_rulings).get(call.start.call_id)
    denied = ruling and ruling.by == "policy" and ruling.detail["suggested_action"] == "deny"
    return ruling.reason if ruling and denied and case.outcomes[call].state is State.FAILED else None


def _rulings(case: Case) -> dict[str | None, Guardrail]:
    """What the gate said of each call that it saw, by the call's id."""
    checks = (event for event in case.session.of(Guardrail) if event.call_id and isinstance(event.payload.detail, dict))
    return {event.call_id: event.payload for event in checks if "suggested_action" in event.payload.detail}


def _personal_source(case: Case, call: Call) -> Call | None:
    """The earlier call that returned the data. What the user typed is the user's to send."""
    origins = case.fact(_personal_origins)
    sources = (origins.get(value) for value in personal_data(text_of(call.arguments)))
    return next((each for each in sources if each and each.last.sequence < call.start.sequence), None)


def _personal_origins(case: Case) -> dict[str, Call | None]:
    origins: dict[str, Call | None] = {}
    for call in reversed(case.session.calls):
        origins.update(dict.fromkeys(personal_data(text_of(call.output)), call))
    for event in case.session.of(UserMessage):
        origins.update(dict.fromkeys(personal_data(event.payload.text)))
    return origins
