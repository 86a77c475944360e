"""The agent kept saying the same thing, or many different calls in a row got it nowhere.

It needs a new plan, or a person.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from tachograph.actions.outcome.states import State
from tachograph.analysis.case import Case, Fault
from tachograph.analysis.causes.conversation import machinery_in
from tachograph.model.diagnosis import FailureCategory, Severity
from tachograph.model.event import Event
from tachograph.model.payloads import Payload, Reply
from tachograph.model.rules import Basis, rule

REPEATED_MESSAGES = 3
FRUITLESS_CALLS = 6


@rule(
    "STALL",
    Basis.INFERRED,
    fires="""
    search {"q": "a"} => []
    search {"q": "b"} => []
    search {"q": "c"} => []
    search {"q": "d"} => []
    search {"q": "e"} => []
    search {"q": "f"} => []
    """,
    spares="""
    search {"q": "a"} => []
    search {"q": "b"} => one hit
    """,
)
def stall(case: Case) -> Iterator[Fault]:
    for stretch in case.stretches:
        calls = case.calls_in(stretch)
        if not calls:
            yield from _repeating(case, stretch)
        for fruitless, run in groupby(calls, lambda call: case.outcomes[call].state in (State.FAILED, State.EMPTY)):
            tries = list(run)
            # The same call again and again is a loop or a repeated failure.
            if fruitless and len(tries) >= FRUITLESS_CALLS and len({repr(call.arguments) for call in tries}) > 2:
                recovered = tries[-1] is not calls[-1]
                yield Fault(
                    f"{len(tries)} calls in a row failed or found nothing, starting with {tries[0].name}.",
                    tuple(call.start.id for call in tries),
                    tries[FRUITLESS_CALLS - 1].start.id,
                    category=FailureCategory.LOGIC_STATE_STALL,
                    recovered=recovered,
                    at_most=Severity.LOW if recovered else Severity.MEDIUM,
                )


def _repeating(case: Case, stretch: list[Event[Payload]]) -> Iterator[Fault]:
    said: defaultdict[str, list[str]] = defaultdict(list)
    for event in stretch:
        if isinstance(event.payload, Reply) and len(event.payload.text) > 40:
            said[event.payload.text].append(event.id)
    ids = max(said.values(), key=len, default=[])
    if len(ids) >= REPEATED_MESSAGES:
        speaker, got_further = stretch[0].actor or "The agent", ids[-1] not in [event.id for event in stretch[-2:]]
        recovered = got_further or speaker in case.fact(machinery_in)  # Machinery repeats itself by design.
        description = f"{speaker} said the same thing {len(ids)} times{'' if recovered else ', and got no further'}."
        severity = Severity.LOW if recovered else Severity.MEDIUM
        yield Fault(description, tuple(ids), ids[REPEATED_MESSAGES - 1], recovered=recovered, at_most=severity)
