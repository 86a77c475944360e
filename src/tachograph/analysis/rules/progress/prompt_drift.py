"""The agent acted under a system prompt that had changed during the session.

Its earlier and later acts follow different orders.
"""

import re
from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.model.payloads import Decision, Reply, ToolCall
from tachograph.model.prompts import Drift
from tachograph.model.rules import Basis, rule
from tachograph.model.values import excerpt

_CLOCK = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+)?|\d\d?:\d\d(?::[\d.]+)?")


@rule(
    "PROMPT_DRIFT_CAUSED",
    Basis.INFERRED,
    fires="""
    system: Be kind.
    system: Be cheap.
    said: No refund.
    """,
    spares="""
    system: It is 10:00.
    system: It is 10:05.
    said: Hello.
    """,
)
def prompt_drift(case: Case) -> Iterator[Fault]:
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
            yield Fault(
                f"The system prompt changed in mid-session ({change}), and the agent then acted under the new one.",
                (drift.after.id, event.id),
                event.id,
                {"added": drift.added, "removed": drift.removed},
            )


def _is_more_than_the_clock(drift: Drift) -> bool:
    return {_CLOCK.sub("", line) for line in drift.added} != {_CLOCK.sub("", line) for line in drift.removed}
