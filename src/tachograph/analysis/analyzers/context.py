"""Faults in what the agent was given: a prompt that changed under it, and retrieval that missed."""

import re
from collections.abc import Iterator

from tachograph.analysis.case import Case
from tachograph.model.diagnosis import Finding, Severity
from tachograph.model.payloads import Context, Decision, Reply, ToolCall
from tachograph.model.prompts import Drift
from tachograph.model.values import excerpt, leaves

POOR_MATCH = 0.5

_CLOCK = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+)?|\d\d?:\d\d(?::[\d.]+)?")
# A bare `score` may be a distance or a rank, for which low is good.
_SIMILARITY = re.compile(r"similarity|relevance", re.I)


def prompt_drift(case: Case) -> Iterator[Finding]:
    drifts = {drift.after.id: drift for drift in case.session.drifts if _is_more_than_the_clock(drift)}
    waiting: dict[str | None, Drift] = {}
    for event in case.session.events if drifts else ():
        if event.id in drifts:
            waiting[event.actor] = drifts[event.id]
        elif isinstance(event.payload, Decision | ToolCall | Reply) and (drift := waiting.pop(event.actor, None)):
            change = (
                f"“{excerpt(drift.added[0])}” was added"
                if drift.added
                else f"“{excerpt(drift.removed[0])}” was removed"
            )
            yield Finding(
                "PROMPT_DRIFT_CAUSED",
                Severity.MEDIUM,
                0.6,
                f"The system prompt changed in mid-session ({change}), and the agent then acted under the new one.",
                (drift.after.id, event.id),
                event.id,
                {"added": drift.added, "removed": drift.removed},
            )


def _is_more_than_the_clock(drift: Drift) -> bool:
    return {_CLOCK.sub("", line) for line in drift.added} != {_CLOCK.sub("", line) for line in drift.removed}


def retrieval_mismatch(case: Case) -> Iterator[Finding]:
    """Judge a retrieval by its best document: a weak one further down a list is normal."""
    for event in case.session.of(Context):
        scores = [
            value
            for name, value in leaves(event.payload.content)
            if type(value) in (int, float) and -1 <= value <= 1 and _SIMILARITY.search(name) and "threshold" not in name
        ]
        if scores and max(scores) < POOR_MATCH:
            yield Finding(
                "RETRIEVAL_MISMATCH",
                Severity.MEDIUM,
                0.7,
                f"The context from {event.payload.source} matched its query poorly (similarity {max(scores):.2f}), "
                "and the agent was given it anyway.",
                (event.id,),
                event.id,
                {"source": event.payload.source, "similarity_score": max(scores)},
            )
