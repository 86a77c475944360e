"""Figures over many sessions."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from tachograph.analysis.cost import Charge, total
from tachograph.analysis.index.summaries import Summary
from tachograph.model.diagnosis import Severity, Spend
from tachograph.store.index import EVERY, Filter


class Tally(Struct, frozen=True):
    count: int
    sessions: int
    severity: Severity
    """The gravest among them."""


class Totals(Struct, frozen=True):
    sessions: int
    events: int
    tool_calls: int
    failed_tool_calls: int
    usage: Spend
    by_status: dict[str, int]
    by_severity: dict[str, int]
    by_type: dict[str, Tally]
    by_model: dict[str, Spend]


def totals(summaries: Sequence[Summary], where: Filter = EVERY) -> Totals:
    """Only what was spent within the filter's period counts."""
    diagnoses = [summary.diagnosis for summary in summaries]
    by_model: defaultdict[str, list[Charge]] = defaultdict(list)
    for summary in summaries:
        for line in summary.bill:
            if line.charge and line.is_within(where):
                by_model[line.model].append(line.charge)
    by_type: defaultdict[str, list[tuple[str, Severity]]] = defaultdict(list)
    for diagnosis in diagnoses:
        for finding in diagnosis.findings:
            by_type[finding.type].append((diagnosis.session, finding.severity))
    tallies = {
        type: Tally(len(found), len(dict(found)), max((severity for _, severity in found), key=lambda one: one.rank))
        for type, found in by_type.items()
    }
    severities = Counter(finding.severity for diagnosis in diagnoses for finding in diagnosis.findings)
    return Totals(
        sessions=len(diagnoses),
        events=sum(diagnosis.counts.events for diagnosis in diagnoses),
        tool_calls=sum(diagnosis.counts.tool_calls for diagnosis in diagnoses),
        failed_tool_calls=sum(diagnosis.counts.failed_tool_calls for diagnosis in diagnoses),
        usage=total(charge for charges in by_model.values() for charge in charges),
        by_status=dict(Counter(diagnosis.status for diagnosis in diagnoses).most_common()),
        by_severity={severity.value: severities[severity] for severity in reversed(Severity)},
        by_type=dict(sorted(tallies.items(), key=lambda entry: (-entry[1].severity.rank, -entry[1].count))),
        by_model={model: total(charges) for model, charges in sorted(by_model.items())},
    )
