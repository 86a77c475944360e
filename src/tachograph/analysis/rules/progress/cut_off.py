"""The record stops in the middle of a task, with no reply.

Whatever the agent had begun is left half done, or the rest of the log is missing.
"""

from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.analysis.causes.story import called
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Gap, ModelResponse, Reply, ToolResult
from tachograph.model.rules import Basis, rule
from tachograph.model.session import Turn
from tachograph.model.spans import NO_CONTENT
from tachograph.model.values import text_of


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
    if turn and turn.prompt and steps and (call := case.session.call(steps[-1])) and not _is_by_hand(call, turn):
        description = f"The session was cut off mid-task: it ends after {called(call)}, with no reply."
        yield Fault(description, call.ids, steps[-1].id, at_most=Severity.LOW)


def _is_by_hand(call: Call, turn: Turn) -> bool:
    """A program that has its answer may go on to log or store it, by a call that the model did not ask for."""
    answers = [event.payload for event in turn.events if isinstance(event.payload, ModelResponse)]
    last = answers[-1] if answers else ModelResponse()
    if call.name in text_of(last.output) or not any(isinstance(event.payload, Reply) for event in turn.events):
        return False
    if call.start.origin.trace:  # A span does not keep the whole answer.
        return last.stop_reason in ("stop", "end_turn")
    return call.start.origin.route in ("recorder", "live")
