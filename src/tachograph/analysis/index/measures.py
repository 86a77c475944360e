"""What one session adds to the fleet's figures, and the labels by which it can be filtered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tachograph.analysis.case import Case
from tachograph.analysis.cost import Charge
from tachograph.analysis.index.patterns import likeness
from tachograph.model import payloads as p
from tachograph.model.calls import Call, ModelCall
from tachograph.model.diagnosis import Diagnosis, Severity
from tachograph.model.session import Session
from tachograph.store.index import HOUR, Measure

NO_TOOL = "(no tool)"

_GOVERNED = {
    "SECRET_LEAK": "taint",
    "PERSONAL_DATA_LEAK": "taint",
    "INJECTION_FOLLOWED": "taint",
    "TOOL_DEFINITION_CHANGED": "drift",
    "GOAL_DRIFT": "drift",
}
_LARGEST = 2**40  # No real figure is larger, and sums of these fit a database's integers.


class _Sheet(dict[tuple[str, str, int], Measure]):
    def row(self, dimension: str, key: str, time: float | None = None) -> Measure:
        hour = int(time // HOUR * HOUR) if time and 0 < time < _LARGEST else 0
        if (place := (dimension, key, hour)) not in self:
            self[place] = Measure(*place)
        return self[place]


def labels(case: Case, diagnosis: Diagnosis) -> dict[str, list[str]]:
    session, gravest = case.session, diagnosis.severity
    found = {
        "agent": [_agent(session, actor) for actor in session.actors or [None]],
        "model": diagnosis.models,
        "finding": [finding.type for finding in diagnosis.findings],
        "failure": [likeness(finding) for finding in diagnosis.findings],
        "severity": [level.value for level in Severity if gravest and level.rank <= gravest.rank],
        "status": [diagnosis.status],
        "format": [diagnosis.format],
        "project": [project] if (project := session.project) else [],
        "user": session.users,
        "tag": session.identity.tags,
        "version": [version] if (version := session.identity.version) else [],
    }
    return {facet: list(dict.fromkeys(values)) for facet, values in found.items()}


def measures(case: Case, diagnosis: Diagnosis, charges: Sequence[Charge]) -> list[Measure]:
    """`charges` are those that this session is billed for."""
    session, sheet = case.session, _Sheet()
    named = labels(case, diagnosis)
    for facet in ("agent", "model", "project", "status", "user", "tag", "version"):
        for value in named[facet]:
            sheet.row(facet, value)
    sheet.row("time", "sessions", diagnosis.started).count = 1
    for edge in session.span or ():
        sheet.row("span", "", edge)
    sheet.row("gravest", diagnosis.severity or "NONE")
    records = sheet.row("format", diagnosis.format)
    records.count, records.failed = diagnosis.counts.events, diagnosis.counts.unknown_records
    for finding in diagnosis.findings:
        sheet.row("time", finding.severity.value, session.event(finding.anchor).time).count += 1
        sheet.row("finding", finding.type).count += 1
        alike = sheet.row("failure", likeness(finding))
        alike.count += 1
        alike.failed += finding.severity is Severity.HIGH  # So that the grave groups can be shown first.
    for call in session.calls:
        for row in (sheet.row("tool", call.name), sheet.row("time", "tool_calls", call.start.time)):
            _count(row, case.outcomes[call].failed, duration(call))
    _bill(case, sheet, {charge.id: charge for charge in charges})
    for dimension, key in _governance(case, diagnosis):
        sheet.row(dimension, key).count += 1
    return list(sheet.values())


def duration(call: Call | ModelCall) -> float | None:
    """As it was measured, or else from a log's times. A call that a program reports afterwards has no length."""
    start, end = call.start, call.end
    if end and end.payload.seconds is not None:
        return end.payload.seconds
    if start and end and start.time and end.time and end.time > start.time and end.origin.route != "recorder":
        return end.time - start.time
    return None


def _bill(case: Case, sheet: _Sheet, charges: dict[str, Charge]) -> None:
    session = case.session
    tools = _tools_asked_for(session)
    for call in session.model_calls:
        if call.end is None:
            continue
        charge = charges.pop(call.end.payload.response_id or call.end.id, None)
        if charge is None and not call.end.payload.raised:
            continue
        rows = (
            sheet.row("time", "model_calls", call.end.time),
            sheet.row("model", call.model or "unknown model"),
            sheet.row("agent", _agent(session, call.end.actor)),
            sheet.row("project", session.project or "unknown project"),
        )
        for row in rows:
            _count(row, call.end.payload.raised is not None, duration(call))
        if charge:
            names = tools.get(call.end.id, [NO_TOOL])
            for row in rows:
                _charge(row, charge, 1)
            for name in names:
                _charge(sheet.row("tool", name), charge, len(names))


def _tools_asked_for(session: Session) -> dict[str, list[str]]:
    """A tool's cost is that of the model responses that called it, shared among the calls of each."""
    latest: dict[str | None, str] = {}
    tools: defaultdict[str, list[str]] = defaultdict(list)
    events = [event for event in session.events if isinstance(event.payload, p.ModelResponse | p.ToolCall)]
    if events and isinstance(events[0].payload, p.ToolCall):  # This log gives a response's usage after its calls.
        events.reverse()
    for event in events:
        if isinstance(event.payload, p.ModelResponse):
            latest[event.actor] = event.id
        elif isinstance(event.payload, p.ToolCall) and event.actor in latest:
            tools[latest[event.actor]].append(event.payload.name)
    return tools


def _count(row: Measure, failed: bool, seconds: float | None) -> None:
    row.count += 1
    row.failed += failed
    if seconds is not None:
        row.seconds = (row.seconds or 0) + seconds
        row.timed += 1


def _charge(row: Measure, charge: Charge, sharers: int) -> None:
    if charge.usage.input_tokens is not None:
        row.input_tokens = (row.input_tokens or 0) + min(abs(charge.usage.input_tokens), _LARGEST) // sharers
    if charge.usage.output_tokens is not None:
        row.output_tokens = (row.output_tokens or 0) + min(abs(charge.usage.output_tokens), _LARGEST) // sharers
    if charge.cost_usd is None:
        row.unpriced += 1
    else:
        row.cost_usd = (row.cost_usd or 0) + charge.cost_usd / sharers


def _governance(case: Case, diagnosis: Diagnosis) -> Iterator[tuple[str, str]]:
    for assessment in case.assessments.values():
        yield "effect", assessment.classification.effect
        yield from (("taint", f"{label} data handled") for label in assessment.labels)
    for check in (event.payload for event in case.session.of(p.Guardrail)):
        ruling = check.detail if isinstance(check.detail, dict) else {}
        action = ruling.get("suggested_action") or ("allow" if check.allowed else "deny")
        yield "gate", "approved by a person" if check.allowed and check.by == "user" else str(action)
        if "used up its budget" in str(ruling.get("reasons")):
            yield "budget", "calls over budget"
    yield from (("drift", "system prompt changed") for _ in case.session.drifts)
    yield from ((_GOVERNED[one.type], one.type) for one in diagnosis.findings if one.type in _GOVERNED)


def _agent(session: Session, actor: str | None) -> str:
    """A subagent's work belongs to the agent that started it. An agent with no name goes by its log's format."""
    if delegation := session.delegations.get(actor or ""):
        actor = delegation.start.actor
    return actor if actor and actor not in session.delegations else session.format
