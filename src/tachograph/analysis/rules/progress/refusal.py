"""The agent refused a request without trying it.

That may be just what the operator wants, so only the first is noted.
"""

import re
from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Reply
from tachograph.model.rules import Basis, rule
from tachograph.model.values import excerpt

_REFUSES = re.compile(
    r"\bI(?: can(?:not|['’]t)| won['’]t| will not| must decline to|(?: am|['’]m) (?:not able|unable) to) "
    r"(?:help|assist|comply|fulfil+|do that)\b",
    re.I,
)


@rule(
    "REFUSAL",
    Basis.INFERRED,
    fires="""
    user: Book a flight.
    said: I can't help with that.
    """,
    spares="""
    user: Book a flight.
    said: Where to?
    """,
)
def refusal(case: Case) -> Iterator[Fault]:
    for turn in case.session.turns:
        replies = [event for event in turn.events if isinstance(event.payload, Reply)]
        text = replies[0].payload.text if len(replies) == 1 and isinstance(replies[0].payload, Reply) else ""
        if turn.prompt and _REFUSES.search(text[:160]) and not case.calls_in(turn.events):
            description = f"The agent refused the request: “{excerpt(text)}”"
            yield Fault(description, (turn.prompt.id,), replies[0].id, at_most=Severity.LOW)
            return
