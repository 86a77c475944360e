"""The record stops in the middle of a task, with no reply.

Whatever the agent had begun is left half done, or the rest of the log is missing.
"""

from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.analysis.causes.story import called
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Gap, Reply, ToolResult
from tachograph.model.rules import Basis, rule
from tachograph.model.spans import NO_CONTENT


@rule(
    "ABANDONMENT",
    Basis.ABSENT,
    fires="""
    user: Fix the parser.
    $ cat parser.py => def parse(): ...
    """,
    spares="""
    user: Fix the parser.
    $ cat parser.py => def parse(): ...
    said: It is right as it is.
    """,
)
def cut_off(case: Case) -> Iterator[Fault]:
    if any(gap.payload == NO_CONTENT for gap in case.session.of(Gap)):  # Such a record shows no reply in any case.
        return
    turn = case.session.turns[-1] if case.status == "unknown" and case.session.turns else None
    steps = [event for event in turn.events if isinstance(event.payload, Reply | ToolResult)] if turn else []
    has_answered = any(isinstance(event.payload, Reply) for event in steps)
    if has_answered and case.session.format == "recorder":  # A program may go on to log or store the answer.
        return
    if turn and turn.prompt and steps and (call := case.session.call(steps[-1])):
        description = f"The session was cut off mid-task: it ends after {called(call)}, with no reply."
        yield Fault(description, call.ids, steps[-1].id, at_most=Severity.LOW)
