"""Sets aside the findings that a person has dismissed, or whose rule they have muted."""

from collections.abc import Iterable

from msgspec.structs import replace

from tachograph.analysis.mutes import mutes
from tachograph.effects.workspace import checkout_of
from tachograph.model.diagnosis import Finding
from tachograph.model.payloads import Dismissal
from tachograph.model.session import Session
from tachograph.store.reading import KEEPER

MUTED = "its rule is muted for this project"


def sifted(session: Session, findings: Iterable[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Those that stand, and those that are dismissed. A dismissal that came in a log is only the log's word."""
    latest = {event.payload.finding: event.payload for event in session.of(Dismissal) if event.origin == KEEPER}
    muted = mutes()
    rules = muted.get(checkout_of(session.project).repository, {}) if muted and session.project else {}
    standing, dismissed = [], []
    for finding in findings:
        if (note := latest.get(finding.id)) and note.active:
            dismissed.append(replace(finding, dismissal=note.reason or "no reason was given"))
        elif finding.rule in rules:
            dismissed.append(replace(finding, dismissal=": ".join(filter(None, (MUTED, rules[finding.rule])))))
        else:
            standing.append(finding)
    return standing, dismissed
