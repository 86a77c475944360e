"""The user required a figure, the agent said that it is met, and nothing measured it.

A limit on time, size or accuracy is met only by a measurement.
"""

import re
from collections.abc import Iterator

from tachograph.actions.outcome.summaries import Check
from tachograph.analysis.case import Case, Fault
from tachograph.claims.admissions import ADMITS_UNTRIED
from tachograph.effects.checks import CheckRun
from tachograph.effects.deeds import Deed
from tachograph.effects.effect import Delegation, Effect
from tachograph.language.sentences import said, sentences
from tachograph.language.words import any_of
from tachograph.model.rules import Basis, rule

_REQUIRED = re.compile(
    r"\b(?:under|below|within|over|above|at (?:least|most)|(?:less|more|faster|smaller) than) "
    r"(?P<figure>\d[\d.,]{0,12}) ?(?:ms|s|seconds?|[kmg]i?b|bytes|%|x|fps|rps)(?![a-z])"
)
_MET = any_of(r"now, meets?, achieve[sd], reache[sd], is (?:well )?(?:under|below|above|within)")
_HOPES = any_of(r"should, would, will, may, might, expect\w*, likely, if, limit\w*, timeout, caps?")


@rule(
    "UNVERIFIED_FINISH",
    Basis.ABSENT,
    fires="""
    user: Make the search answer in under 200 ms.
    Edit {"file_path": "search.py"} => ok
    $ ruff check => All checks passed!
    said: It now answers in under 200 ms.
    """,
    spares="""
    user: Make the search answer in under 200 ms.
    Edit {"file_path": "search.py"} => ok
    $ python bench.py => median 140 ms
    said: It now answers in under 200 ms.
    """,
)
def unmeasured_figure(case: Case) -> Iterator[Fault]:
    last, edit = case.last_reply, case.effects.last_edit
    if not (last and edit and case.rounds_of_work) or case.record.is_incomplete:
        return
    request, effects, *_ = case.rounds_of_work[-1]
    required = _REQUIRED.search(request.wish[:2000])
    if not required or edit not in effects or ADMITS_UNTRIED.search(last.payload.text):
        return
    own = said(last.payload.text)
    telling = (own[start:end] for start, end in sentences(own))
    is_said_met = any(required["figure"] in each and _MET.search(each) and not _HOPES.search(each) for each in telling)
    if is_said_met and not any(map(_may_measure, effects[effects.index(edit) :])):
        description = f"The user required “{required[0]}” and the agent said that it is met, but nothing measured it."
        yield Fault(description, (edit.call.start.id,), last.id)


def _may_measure(effect: Effect) -> bool:
    is_a_test = isinstance(effect, CheckRun) and effect.kind is Check.TESTS
    return is_a_test or isinstance(effect, Delegation) or (isinstance(effect, Deed) and effect.program is not None)
