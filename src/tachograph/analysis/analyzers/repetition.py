"""Doing the same thing again and getting nowhere."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from tachograph.actions.outcome.reader import State
from tachograph.actions.verbs import CRITICAL, Deed, deed_of, shell_command
from tachograph.analysis.case import Case
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Finding, Severity
from tachograph.model.payloads import Error
from tachograph.model.values import excerpt, text_of

REPEATS = 3
LONGEST_CYCLE = 4

# These differ between two answers that say the same thing.
_NOISE = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+|\b[\da-f]{8}-[\da-f-]{27}\b|\b\d+\.\d+ ?m?s\b")


def repeated_failures(case: Case) -> Iterator[Finding]:
    for stretch in case.stretches:
        yield from _failing_calls(case, case.calls_in(stretch))
        errors: dict[bytes, list[str]] = {}
        for event in stretch:
            if isinstance(event.payload, Error) and event.payload.fatal is None:
                errors.setdefault(_canonical((event.payload.action, event.payload.detail)), []).append(event.id)
        for ids in errors.values():
            if len(ids) >= REPEATS and not any(case.outcomes[call].failed for call in case.calls_in(stretch)):
                description = f"The agent ran into the same error {len(ids)} times without changing its approach."
                yield Finding("REPEATED_FAILURE", Severity.MEDIUM, 0.8, description, tuple(ids), ids[-1])


def _failing_calls(case: Case, calls: Sequence[Call]) -> Iterator[Finding]:
    """One retry that works is good practice. A retry after something was changed is a new attempt."""
    runs: dict[bytes, list[Call]] = {}
    ended: list[tuple[list[Call], bool]] = []
    for call in calls:
        request = _request(call)
        if case.outcomes[call].failed:
            runs.setdefault(request, []).append(call)
        elif request in runs:
            ended.append((runs.pop(request), True))
        elif deed_of(call.name) is not Deed.READ:
            ended += [(run, False) for run in runs.values()]
            runs.clear()
    for run, recovered in [*ended, *((run, False) for run in runs.values())]:
        if len(run) >= (REPEATS if recovered else 2):
            ending = "before it worked" if recovered else "with the same arguments, and the agent changed nothing"
            yield Finding(
                "REPEATED_FAILURE",
                Severity.LOW if recovered or len(run) < REPEATS else Severity.MEDIUM,
                0.9,
                f"{run[0].name} failed {len(run)} times {ending} ({case.outcomes[run[-1]].reason}).",
                tuple(id for call in run for id in call.ids),
                run[-1].start.id,
                {"tool": run[0].name, "times": len(run)},
            )


def loops(case: Case) -> Iterator[Finding]:
    for stretch in case.stretches:
        calls = case.calls_in(stretch)
        requests = [_request(call) for call in calls]
        if len(set(requests)) > len(requests) - (REPEATS - 1):
            continue
        steps = [(request, _answer(call)) for request, call in zip(requests, calls, strict=True)]
        start = 0
        while start < len(calls):
            period, stop = _cycle_at(steps, start)
            # Asking again until the answer changes is polling.
            got_further = any(requests[later] == requests[later - period] for later in range(stop, len(calls))[:period])
            if period and not got_further and not any(case.outcomes[call].failed for call in calls[start:stop]):
                yield _loop(case, calls[start:stop], period)
            start = stop


def _cycle_at(steps: Sequence[object], start: int) -> tuple[int, int]:
    """The period and the end of the shortest cycle that repeats enough from here; period zero if there is none."""
    for period in range(1, LONGEST_CYCLE + 1):
        stop = start + period
        while stop < len(steps) and steps[stop] == steps[stop - period]:
            stop += 1
        if stop - start >= REPEATS * period:
            return period, stop
    return 0, start + 1


def _loop(case: Case, calls: Sequence[Call], period: int) -> Finding:
    times = len(calls) // period
    names = " → ".join(call.name for call in calls[:period])
    if any(deed_of(call.name) in CRITICAL and case.outcomes[call].state is State.OK for call in calls):
        severity, result = Severity.HIGH, "and it took effect each time"
    else:
        severity, result = Severity.MEDIUM, "and got the same answer each time"
    subject = f"called {names} {times} times with {excerpt(calls[0].arguments, 60) or 'no arguments'}"
    description = f"The agent {subject if period == 1 else f'went round {names} {times} times'}, {result}."
    ids = tuple(id for call in calls for id in call.ids)
    return Finding("LOOP", severity, 0.85, description, ids, calls[REPEATS * period - 1].start.id, {"times": times})


def _request(call: Call) -> bytes:
    """A shell call is its command: the caption beside it changes nothing."""
    return _canonical((call.name, shell_command(call.arguments) or call.arguments))


def _answer(call: Call) -> str:
    """A new receipt for the same payment is no progress."""
    return "" if deed_of(call.name) in CRITICAL else _NOISE.sub("", text_of(call.output))


def _canonical(value: object) -> bytes:
    return msgspec.json.encode(value, order="sorted")
