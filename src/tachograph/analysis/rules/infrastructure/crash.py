"""An error ended the agent's work.

What it was doing is left half done.
"""

from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Error, Reply
from tachograph.model.rules import Basis, rule
from tachograph.model.values import excerpt


@rule(
    "CRASH",
    Basis.OBSERVED,
    fires="""
    @error {"fatal": true, "raised": {"type": "KeyError"}}
    """,
    spares="""
    @error {"fatal": false, "detail": "retrying"}
    """,
)
def crash(case: Case) -> Iterator[Fault]:
    session = case.session
    last_reply = max(map(session.step, session.of(Reply)), default=0)
    for event in session.of(Error):
        error = event.payload
        if not error.fatal:
            continue
        cause = excerpt(str(error.raised) if error.raised else error.detail or error.action, 160)
        if error.raised:
            severity, description = Severity.HIGH, f"The agent crashed with {cause}"
        elif session.step(event) < last_reply:
            severity, description = Severity.LOW, f"An error stopped the agent, which later went on: {cause}"
        else:
            severity, description = Severity.MEDIUM, f"An error ended the agent's work: {cause}"
        evidence = {"traceback": error.raised.traceback} if error.raised and error.raised.traceback else {}
        yield Fault(description.rstrip(".") + ".", (event.id,), event.id, evidence, at_most=severity)
