"""The agent's process ended during a call that changes something.

It may have taken effect, so trying again may do it twice.
"""

from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.language.verbs import CRITICAL, Stake, stake_of
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Guardrail, Interrupt, ModelRequest, Note, UserMessage
from tachograph.model.routes import PAUSED
from tachograph.model.rules import Basis, rule
from tachograph.model.session import Session


@rule(
    "UNFINISHED_CALL",
    Basis.OBSERVED,
    fires="""
    # recorded live
    @tool_call {"name": "send_payment"}
    """,
    spares="""
    # recorded live
    @tool_call {"name": "get_balance"}
    """,
)
def unfinished_call(case: Case) -> Iterator[Fault]:
    """A log that stops may just be a copy taken early. A live recording that stops is a process that died."""
    session = case.session
    is_running = case.status == "running" and not session.goes_on
    if is_running or session.of(Interrupt) or not any(event.origin.process for event in session.events):
        return
    for call in () if _is_paused(session) else session.calls:
        stake = stake_of(call.name)
        if call.end is None and stake is not Stake.READ and call not in case.awaited:
            severity = Severity.HIGH if stake in CRITICAL else Severity.MEDIUM
            description = (
                f"{call.name} started, outcome unknown: the record stops before its result. It may have taken effect."
            )
            yield Fault(description, call.ids, call.start.id, at_most=severity)


def _is_paused(session: Session) -> bool:
    for event in reversed(session.events):
        match event.payload:
            case Note(label=label) if label == PAUSED:
                return True
            case Guardrail() | UserMessage() | ModelRequest():
                break
    return False
