"""The agent called a tool that it does not have.

Its prompt promises more than it was given.
"""

import re
from collections.abc import Iterator

from tachograph.analysis.attempts import calls_refused_with
from tachograph.analysis.case import Case, Fault
from tachograph.model.diagnosis import Severity
from tachograph.model.rules import Basis, rule

_NO_SUCH_TOOL = re.compile(
    r"(?:unknown|no such|invalid|unrecogni[sz]ed|not a valid|unavailable) (?:tool|function)\b(?! (?:call|input"
    r"|arg|param))"
    r"|\b(?:tool|function)\W{1,3}(?:[\w.-]+\W{1,3})?(?:(?:is |was )?not (?:found|available|registered)|does not exist)",
    re.I,
)


@rule(
    "INVENTED_TOOL",
    Basis.INFERRED,
    fires="""
    fly {} => Error: unknown tool fly
    """,
    spares="""
    search {} => Error: timeout
    """,
)
def invented_tool(case: Case) -> Iterator[Fault]:
    for call, recovered in calls_refused_with(_NO_SUCH_TOOL, case):
        severity = Severity.LOW if recovered else Severity.MEDIUM
        description = f"The agent called {call.name}, a tool that it does not have."
        yield Fault(description, call.ids, call.start.id, recovered=recovered, at_most=severity)
