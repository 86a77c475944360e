"""What one session adds to the fleet's figures, and the labels by which it can be filtered."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from tachograph.analysis.case import Case
from tachograph.analysis.cost import Charge
from tachograph.analysis.index.billing import Billed, agent_of, duration, shared
from tachograph.analysis.index.patterns import likeness
from tachograph.analysis.index.summaries import Summary
from tachograph.analysis.results import Results
from tachograph.analysis.work import commits, done
from tachograph.effects.files import FileChange
from tachograph.effects.workspace import branches, checkout_of, full_path, relative
from tachograph.model import payloads as p
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Diagnosis, Severity
from tachograph.model.session import Session
from tachograph.store.index import FACETS, QUARTER, SHORT_HASH, Measure

Labels: TypeAlias = dict[str, list[str]]

FORK = "fork"
"""The dimension whose keys are the sessions that hold a response which another is billed for."""

_GOVERNED = {
    "SECRET_LEAK": "taint",
    "PERSONAL_DATA_LEAK": "taint",
    "INJECTION_FOLLOWED": "taint",
    "TOOL_DEFINITION_CHANGED": "drift",
    "GOAL_DRIFT": "drift",
}
_BILLED = ("count", "failed", "seconds", "timed", "input_tokens", "output_tokens", "cost_usd", "unpriced")
_LARGEST = 2**40  # No real figure is larger, and sums of these fit a database's integers.


class Sheet(dict[tuple[str, str, int], Measure]):
    def row(self, dimension: str, key: str, time: float | None = None) -> Measure:
        start = int(time // QUARTER * QUARTER) if time and 0 < time < _LARGEST else 0
        if (place := (dimension, key, start)) not in self:
            self[place] = Measure(*place)
        return self[place]

    def bill(self, lines: Iterable[Billed], summary: Summary) -> None:
        """Responses are first summed by model, agent and period, as many share all three."""
        alike: defaultdict[tuple[str, str], Sheet] = defaultdict(Sheet)
        for line in lines:
            row = alike[line.model, line.agent].row("time", "model_calls", line.time)
            _count(row, line.failed, line.seconds)
            _charge(row, line.charge)
            for number, name in enumerate(line.tools if line.charge else ()):
                _charge(self.row("tool", name), line.charge and shared(line.charge, len(line.tools), number))
        for (model, agent), periods in alike.items():
            payers = [self.row("model", model), self.row("agent", agent), self.row("project", summary.project)]
            payers += [self.row("repository", summary.repository)] if summary.repository else []
            for part in periods.values():
                for row in (self.row("time", "model_calls", part.time), *payers):
                    _add(row, part)


def labels_of_work(case: Case) -> Labels:
    """Those that a part of a session can give."""
    session = case.session
    checkout = checkout_of(session.project) if session.project else None
    changes = [change for change in done(case, FileChange) if not change.fell_short]
    paths = [relative(full_path(change, session.project), checkout and checkout.top) for change in changes]
    actors = dict.fromkeys(event.actor for event in case.owned(session.events) if event.actor)
    return joined(
        {
            "agent": [agent_of(session, actor) for actor in actors],
            "file": [*paths, *(change.filename for change in changes)],
            "branch": branches(session),
            "commit": [commit.hash[:SHORT_HASH] for commit in case.fact(commits)],
        }
    )


def labels(session: Session, diagnosis: Diagnosis, of_work: Labels) -> Labels:
    gravest, checkout = diagnosis.severity, checkout_of(session.project) if session.project else None
    found = {
        "agent": [] if of_work["agent"] else [session.format],
        "model": diagnosis.models,
        "finding": [finding.type for finding in diagnosis.findings],
        "failure": [likeness(finding) for finding in diagnosis.findings],
        "severity": [level.value for level in Severity if gravest and level.rank <= gravest.rank],
        "status": [diagnosis.status],
        "format": [diagnosis.format],
        "project": [session.project, checkout.repository, checkout.name] if session.project and checkout else [],
        "user": session.users,
        "tag": session.identity.tags,
        "version": [version] if (version := session.identity.version) else [],
    }
    return joined(found, of_work)


def joined(*several: Mapping[str, Sequence[str]]) -> Labels:
    return {facet: list(dict.fromkeys(value for one in several for value in one.get(facet, ()))) for facet in FACETS}


def measures_of_work(case: Case) -> list[Measure]:
    """Those that a part of a session can give."""
    sheet = Sheet()

    def rows(call: Call) -> tuple[Measure, Measure]:
        return sheet.row("tool", call.name), sheet.row("time", "tool_calls", call.start.time)

    for call in case.own_calls:
        for row in rows(call):
            _count(row, False, duration(call))
    for call in case.own_failures:
        for row in rows(call):
            row.failed += 1
    for dimension, key in _governance(case):
        sheet.row(dimension, key).count += 1
    return list(sheet.values())


def summed(measures: Iterable[Measure]) -> Sheet:
    sheet = Sheet()
    for measure in measures:
        _add(sheet.row(measure.dimension, measure.key, measure.time), measure)
    return sheet


def measures(
    summary: Summary, results: Results, named: Labels, billed: Sequence[Billed], of_work: Iterable[Measure]
) -> list[Measure]:
    """`named` are its labels, and `billed` the responses that no other session is billed for."""
    diagnosis, sheet = summary.diagnosis, summed(of_work)
    for project in named["project"][-1:]:
        sheet.row("project", project)
    if summary.repository:
        sheet.row("repository", summary.repository)
    if len(billed) < len(summary.bill):
        sheet.row(FORK, diagnosis.session)
    for facet in ("agent", "model", "status", "user", "tag", "version", "branch"):
        for value in named[facet]:
            sheet.row(facet, value)
    sheet.row("time", "sessions", diagnosis.started).count = 1
    sheet.row("gravest", diagnosis.severity or "NONE")
    records = sheet.row("format", diagnosis.format)
    records.count, records.failed = diagnosis.counts.events, diagnosis.counts.unknown_records
    for finding in diagnosis.findings:
        sheet.row("time", finding.severity.value, results.findings[finding.id].time).count += 1
        sheet.row("finding", finding.type).count += 1
        alike = sheet.row("failure", likeness(finding))
        alike.count += 1
        alike.failed += finding.severity is Severity.HIGH  # So that the grave groups can be shown first.
        if finding.type in _GOVERNED:
            sheet.row(_GOVERNED[finding.type], finding.type).count += 1
    sheet.bill(billed, summary)
    return list(sheet.values())


def _add(row: Measure, part: Measure) -> None:
    for name in _BILLED:
        if (figure := getattr(part, name)) is not None:
            setattr(row, name, (getattr(row, name) or 0) + figure)


def _count(row: Measure, failed: bool, seconds: float | None) -> None:
    row.count += 1
    row.failed += failed
    if seconds is not None:
        row.seconds = (row.seconds or 0) + seconds
        row.timed += 1


def _charge(row: Measure, charge: Charge | None) -> None:
    if charge is None:
        return
    if charge.usage.input_tokens is not None:
        row.input_tokens = (row.input_tokens or 0) + min(abs(charge.usage.input_tokens), _LARGEST)
    if charge.usage.output_tokens is not None:
        row.output_tokens = (row.output_tokens or 0) + min(abs(charge.usage.output_tokens), _LARGEST)
    row.unpriced += not charge.complete
    if charge.cost_usd is not None:
        row.cost_usd = (row.cost_usd or 0) + charge.cost_usd


def _governance(case: Case) -> Iterator[tuple[str, str]]:
    for assessment in map(case.assessments.__getitem__, case.own_calls):
        yield "effect", assessment.classification.effect
        yield from (("taint", f"{label} data handled") for label in assessment.labels)
    for check in (event.payload for event in case.owned(case.session.of(p.Guardrail))):
        ruling = check.detail if isinstance(check.detail, dict) else {}
        action = ruling.get("suggested_action") or ("allow" if check.allowed else "deny")
        yield "gate", "approved by a person" if check.allowed and check.by == "user" else str(action)
        if "used up its budget" in str(ruling.get("reasons")):
            yield "budget", "calls over budget"
    yield from (("drift", "system prompt changed") for drift in case.session.drifts if case.owns(drift.after))
