"""The agent repeated a failing call without changing anything.

Each try costs time and tokens, and the next will fail too.
"""

from collections.abc import Iterator, Sequence

from tachograph.analysis.attempts import canonical, request_of
from tachograph.analysis.case import Case, Fault
from tachograph.language.verbs import Stake, stake_of
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Error
from tachograph.model.rules import Basis, rule

REPEATS = 3


@rule(
    "REPEATED_FAILURE",
    Basis.INFERRED,
    fires="""
    $ make => make: *** No rule
    $ make => make: *** No rule
    $ make => make: *** No rule
    """,
    spares="""
    $ make => make: *** No rule
    $ make => done
    """,
)
def repeated_failure(case: Case) -> Iterator[Fault]:
    for stretch in case.stretches:
        yield from _failing_calls(case, case.calls_in(stretch))
        errors: dict[bytes, list[str]] = {}
        for event in stretch:
            if isinstance(event.payload, Error) and event.payload.fatal is None:
                errors.setdefault(canonical((event.payload.action, event.payload.detail)), []).append(event.id)
        for ids in errors.values():
            if len(ids) >= REPEATS and not any(case.outcomes[call].failed for call in case.calls_in(stretch)):
                description = f"The agent ran into the same error {len(ids)} times without changing its approach."
                yield Fault(description, tuple(ids), ids[-1])


def _failing_calls(case: Case, calls: Sequence[Call]) -> Iterator[Fault]:
    """One retry that works is good practice. A retry after something was changed is a new attempt."""
    runs: dict[bytes, list[Call]] = {}
    ended: list[tuple[list[Call], bool]] = []
    for call in calls:
        request = request_of(call)
        if case.outcomes[call].failed:
            runs.setdefault(request, []).append(call)
        elif request in runs:
            ended.append((runs.pop(request), True))
        elif stake_of(call.name) is not Stake.READ:
            ended += [(run, False) for run in runs.values()]
            runs.clear()
    for run, recovered in [*ended, *((run, False) for run in runs.values())]:
        if len(run) >= (REPEATS if recovered else 2):
            ending = "before it worked" if recovered else "with the same arguments, and the agent changed nothing"
            yield Fault(
                f"{run[0].name} failed {len(run)} times {ending} ({case.outcomes[run[-1]].reason}).",
                tuple(id for call in run for id in call.ids),
                run[-1].start.id,
                {"tool": run[0].name, "times": len(run)},
                at_most=Severity.LOW if recovered or len(run) < REPEATS else Severity.MEDIUM,
            )
