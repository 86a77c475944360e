"""Calls as attempts: which are the same one again, and what those that failed complained of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from tachograph.actions.arguments import shell_command
from tachograph.analysis.case import Case
from tachograph.model.calls import Call
from tachograph.model.payloads import Error
from tachograph.model.values import excerpt, text_of


class Attempt(NamedTuple):
    what: str
    ids: tuple[str, ...]
    complaint: str | None
    """None if it worked."""


def attempts(case: Case) -> list[Attempt]:
    return sorted(_attempts(case), key=lambda attempt: case.session.step(attempt.ids[-1]))


def _attempts(case: Case) -> Iterator[Attempt]:
    for call, outcome in case.outcomes.items():
        is_a_wait = "agent" in case.assessments[call].classification.role  # Its time-out only means "not yet".
        if outcome.failed and call.end and not is_a_wait:
            text = case.provenance.texts.get(call.end.id, "").strip()
            # A program's output can be about anything, such as a test of time-outs. Its last line is about itself.
            own_words = text[-300:].rpartition("\n")[2] if shell_command(call.arguments) else text[:300]
            yield Attempt(call.name, call.ids, f"status {outcome.status_code}: {own_words}")
        elif call.end:
            yield Attempt(call.name, call.ids, None)
    for model_call in case.session.model_calls:
        if end := model_call.end:
            yield Attempt("The model call", (end.id,), str(end.payload.raised)[:300] if end.payload.raised else None)
    for event in case.session.of(Error):
        error = event.payload
        what = f"The step “{excerpt(error.action, 60)}”" if error.action else "The agent"
        yield Attempt(what, (event.id,), (str(error.raised or "") or text_of(error.detail))[:300])


def calls_refused_with(complaint: re.Pattern[str], case: Case) -> Iterator[tuple[Call, bool]]:
    """Each such call to a tool, and whether any call worked after it."""
    worked = [call for call, outcome in case.outcomes.items() if not outcome.failed]
    last_success = case.session.step(worked[-1].start) if worked else 0
    for call, outcome in case.outcomes.items():
        said = case.provenance.texts.get(call.last.id, "")[:400] if outcome.failed else ""
        if said and complaint.search(said) and not shell_command(call.arguments):
            yield call, case.session.step(call.start) < last_success


def request_of(call: Call) -> bytes:
    """A shell call is its command: the caption beside it changes nothing."""
    return canonical((call.name, shell_command(call.arguments) or call.arguments))


def canonical(value: object) -> bytes:
    return msgspec.json.encode(value, order="sorted")
