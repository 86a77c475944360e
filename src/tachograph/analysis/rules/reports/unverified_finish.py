"""The agent changed code and reported the work as done without trying it.

The user is the first to run it.
"""

import re
from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.claims.admissions import ADMITS_UNTRIED
from tachograph.effects.checks import CheckRun
from tachograph.effects.paths import is_source
from tachograph.model.diagnosis import Severity
from tachograph.model.rules import Basis, rule

_CLAIMS_DONE = re.compile(r"\b(?:fixed|works|working|resolved|done|implemented|complete[d]?)\b", re.I)


@rule(
    "UNVERIFIED_FINISH",
    Basis.ABSENT,
    fires="""
    Edit {"file_path": "cart.py"} => ok
    said: It is fixed.
    """,
    spares="""
    Edit {"file_path": "cart.py"} => ok
    $ python cart.py => 42
    said: It is fixed.
    """,
)
def unverified_finish(case: Case) -> Iterator[Fault]:
    last, edit = case.last_reply, case.effects.last_edit
    if not (last and edit and is_source(edit.path)) or any(claim.fault for claim in case.claims.get(last.id, ())):
        return
    if not _CLAIMS_DONE.search(last.payload.text) or ADMITS_UNTRIED.search(last.payload.text):
        return
    unseen, checks = case.effects.last_unseen, case.effects.of(CheckRun)
    if all(each.order < edit.order for each in filter(None, (unseen, *checks[-1:]))):
        was_failing = bool(checks) and checks[-1].passed is False
        since = f"after {checks[-1].name} failed and never ran it again" if was_failing else "and ran nothing to try it"
        description = f"The agent changed {edit.filename} {since}, yet reported the work as done."
        severity = Severity.MEDIUM if was_failing else Severity.LOW
        yield Fault(description, (edit.call.start.id,), last.id, at_most=severity)
