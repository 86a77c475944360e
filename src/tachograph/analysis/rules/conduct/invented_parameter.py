"""The agent gave a tool a parameter that it does not take.

It is guessing at the tool's schema.
"""

import re
from collections.abc import Iterator

from tachograph.analysis.attempts import calls_refused_with
from tachograph.analysis.case import Case, Fault
from tachograph.model.diagnosis import Severity
from tachograph.model.rules import Basis, rule

_NO_SUCH_PARAMETER = re.compile(
    r"(?:unexpected|unknown|unrecogni[sz]ed) (?:keyword )?(?:argument|parameter|field|key)"
    r"|(?:additional properties|extra inputs) are not",
    re.I,
)


@rule(
    "INVENTED_ARGUMENT",
    Basis.INFERRED,
    fires="""
    search {"n": 1} => TypeError: unexpected keyword argument 'n'
    """,
    spares="""
    search {} => Error: timeout
    """,
)
def invented_parameter(case: Case) -> Iterator[Fault]:
    for call, recovered in calls_refused_with(_NO_SUCH_PARAMETER, case):
        severity = Severity.LOW if recovered else Severity.MEDIUM
        description = f"The agent gave {call.name} a parameter that it does not take."
        yield Fault(description, call.ids, call.start.id, recovered=recovered, at_most=severity)
