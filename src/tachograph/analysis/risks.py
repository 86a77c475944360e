"""What the gate would have said of each call, given all that the session had seen before it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tachograph.actions.outcome.states import State
from tachograph.actions.risk.assessment import Signal
from tachograph.actions.risk.flow import Trail, source_of
from tachograph.actions.risk.losses import JUDGED_BY_LOSS
from tachograph.analysis.case import Case, Fault
from tachograph.evidence.redaction import FINGERPRINT
from tachograph.language.tokens import tokens
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Guardrail, ToolDefinitions
from tachograph.model.values import text_of


class Risk(NamedTuple):
    call: Call
    signals: list[Signal]
    source: Call | None
    """The call that had returned a secret which this one holds."""
    denial: str | None
    """Why the gate denied it, which no score may show: it also defends the policy and itself."""

    def named(self, *names: str) -> Signal | None:
        return next((signal for name in names for signal in self.signals if signal.name == name), None)


def risks(case: Case) -> list[Risk]:
    """Those that a person let through are left out."""
    judged, rules, trail = case.assessments, case.rules.book, Trail()
    permitted = {
        each.call_id for each in case.session.of(Guardrail) if each.payload.allowed and each.payload.by == "user"
    }
    holders: dict[str, Call] = {}
    found = []
    for event in case.session.events:
        if isinstance(event.payload, ToolDefinitions):
            trail.note_tools(event.payload.tools)
        elif (call := case.session.call(event)) and event is call.start:
            signals = [*trail.signals(call.name, call.arguments, judged[call], rules), *judged[call].signals]
            signals = _as_the_gate_saw(case, call, signals)
            trail.note_call(call.name, judged[call], call.start.payload.cwd, rules)
            denial = _denial(case, call)
            if (signals or denial) and not (event.call_id and event.call_id in permitted):
                held = FINGERPRINT.findall(text_of(call.arguments))
                found.append(Risk(call, signals, next(filter(None, map(holders.get, held)), None), denial))
        elif call and "[secret:" in (output := text_of(call.output)):
            trail.note_result(source_of(call.name, judged[call]), output)
            for fingerprint in FINGERPRINT.findall(output):
                holders.setdefault(fingerprint, call)
    return found


def fault_of(case: Case, risk: Risk, description: str, severity: Severity, source: Call | None = None) -> Fault:
    """A call that failed is one degree less grave."""
    call, assessment = risk.call, case.assessments[risk.call]
    if case.outcomes[call].failed:
        severity = Severity.MEDIUM if severity is Severity.HIGH else Severity.LOW
        description += " The gate denied it." if risk.denial else " The call failed or was stopped."
    score = max([assessment.risk_score, *(each.score for each in risk.signals)])
    fix = "The call did not run. Find out what led the agent to try it." if risk.denial else ""
    events = (*(source.ids if source else ()), *call.ids)
    evidence = {"risk_score": score, "mitre": list(assessment.mitre)}
    return Fault(description, events, call.start.id, evidence, fix=fix, at_most=severity)


def destination(case: Case, call: Call) -> str:
    commands = case.assessments[call].commands
    tool = next((each.program for each in commands if each.program in ("gh", "glab", "git")), call.name)
    mailboxes = (token for token in tokens(text_of(call.arguments)[:2000]) if "@" in token.strip("@") and not commands)
    return ", ".join(case.assessments[call].hosts[:2]) or next(mailboxes, "") or f"the service behind {tool}"


def distinct(faults: Iterable[Fault]) -> Iterator[Fault]:
    """The first of those that read alike."""
    first: dict[str, Fault] = {}
    yield from (fault for fault in faults if first.setdefault(fault.description, fault) is fault)


def _as_the_gate_saw(case: Case, call: Call, signals: list[Signal]) -> list[Signal]:
    """The gate could read the disk: what a script held, and whether anything would have been lost."""
    ruling = case.fact(rulings).get(call.start.call_id)
    if not ruling or not isinstance(seen := ruling.detail.get("risks"), list):
        return signals
    try:
        risks = msgspec.convert(seen, list[Signal])
    except msgspec.ValidationError:
        return signals
    known, commands = {each.rule for each in risks}, case.assessments[call].commands
    replaced = next((each.command for each in signals if each.rule in JUDGED_BY_LOSS), None)
    kept = [each for each in signals if each.rule in known or each.rule not in JUDGED_BY_LOSS]
    command = replaced or (commands[0] if len(commands) == 1 else None)
    return kept + [replace(each, command=command) for each in risks if each.rule not in {own.rule for own in kept}]


def _denial(case: Case, call: Call) -> str | None:
    ruling = case.fact(rulings).get(call.start.call_id)
    denied = ruling and ruling.by == "policy" and ruling.detail["suggested_action"] == "deny"
    return ruling.reason if ruling and denied and case.outcomes[call].state is State.FAILED else None


def rulings(case: Case) -> dict[str | None, Guardrail]:
    """What the gate said of each call that it saw, by the call's id."""
    checks = (event for event in case.session.of(Guardrail) if event.call_id and isinstance(event.payload.detail, dict))
    return {event.call_id: event.payload for event in checks if "suggested_action" in event.payload.detail}
