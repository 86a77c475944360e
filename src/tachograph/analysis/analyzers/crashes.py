"""Work that ended before it was done."""

from collections.abc import Iterator

from tachograph.actions.verbs import CRITICAL, Deed, deed_of
from tachograph.analysis.case import Case
from tachograph.model.diagnosis import Finding, Severity
from tachograph.model.payloads import Error, Interrupt, Reply
from tachograph.model.values import excerpt


def crashes(case: Case) -> Iterator[Finding]:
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
        yield Finding("CRASH", severity, 1.0, description.rstrip(".") + ".", (event.id,), event.id, evidence)


def unfinished_calls(case: Case) -> Iterator[Finding]:
    """A log that stops may just be a copy taken early. A live recording that stops is a process that died."""
    session = case.session
    if case.status == "running" or session.of(Interrupt) or not any(event.origin.process for event in session.events):
        return
    for call in session.calls:
        deed = deed_of(call.name)
        if call.end is None and deed is not Deed.READ:
            severity = Severity.HIGH if deed in CRITICAL else Severity.MEDIUM
            description = (
                f"{call.name} started, outcome unknown: the record stops before its result. It may have taken effect."
            )
            yield Finding("UNFINISHED_CALL", severity, 0.9, description, call.ids, call.start.id)
