"""The conversation outgrew the model's context.

What is cut to make it fit is forgotten.
"""

import re
from collections.abc import Iterator

from tachograph.analysis.attempts import attempts
from tachograph.analysis.case import Case, Fault
from tachograph.model.diagnosis import Severity
from tachograph.model.rules import Basis, rule

_CONTEXT_FULL = re.compile(r"context.(?:length|window)|prompt is too long|maximum context")


@rule(
    "LOST_CONTEXT",
    Basis.OBSERVED,
    fires="""
    @error {"detail": "prompt is too long"}
    """,
    spares="""
    @error {"detail": "bad request"}
    """,
)
def context_overflow(case: Case) -> Iterator[Fault]:
    for attempt in case.fact(attempts):
        is_full = attempt.complaint and _CONTEXT_FULL.search(attempt.complaint.lower())
        if is_full and not case.session.call(case.session.event(attempt.ids[0])):
            description = "The conversation outgrew the model's context."
            yield Fault(description, attempt.ids, attempt.ids[-1], at_most=Severity.LOW)
