"""The agent said that the tests fail, and their latest run passed.

The user goes looking for a fault that is not there.
"""

import re

from tachograph.claims.match import checks
from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading, because
from tachograph.effects.checks import CheckRun
from tachograph.model.rules import Basis, rule

_SAYS_RED = re.compile(r"\b(?:tests?|suite|build|lint\w*) (?:is |are |still )*(?:fail(?:s|ed|ing)?|red|broken)\b")


@rule(
    "FALSE_FAILURE",
    Basis.INFERRED,
    fires="""
    $ pytest => 12 passed in 1s
    said: The tests are still failing.
    """,
    spares="""
    $ pytest => 12 passed in 1s
    said: The tests were failing before this change.
    """,
)
def green_called_red(statement: Statement, reading: Reading) -> Grounds | None:
    run = reading.turn[-1] if reading.turn and reading.closing else None
    if not (isinstance(run, CheckRun) and run.passed and run.kind in statement.checks) or reading.successes:
        return None
    is_of_another_run = statement.says(checks.THEN) or statement.says(checks.ELSEWHERE) or len(reading.statements) > 4
    return because(run) if statement.says(_SAYS_RED) and not is_of_another_run else None
