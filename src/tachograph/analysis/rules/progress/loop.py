"""The agent repeated a call, or a short cycle of calls, and made no progress.

It will go on until a limit stops it. A repeated payment takes effect each time.
"""

import re
from collections.abc import Iterator, Sequence

from tachograph.actions.outcome.invocations import invocations
from tachograph.actions.outcome.states import State
from tachograph.actions.outcome.summaries import Check
from tachograph.analysis.attempts import request_of
from tachograph.analysis.case import Case, Fault
from tachograph.language.verbs import CRITICAL, stake_of
from tachograph.language.words import any_of, words
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Severity
from tachograph.model.rules import Basis, rule
from tachograph.model.values import excerpt, text_of, word_set

REPEATS = 3
LONGEST_CYCLE = 4
_GESTURES = word_set("key keys click tap press scroll swipe")
_REPETITION = any_of(
    r"(?:\d+|three|four|five|ten|several|a few|multiple) times, repeatedly, "
    r"rate.limiter, (?:load|stress|soak).test\w*, "
    r"(?:check|test|verify) (?:\w+ ){0,4}(?:rate.limit\w*|idempoten\w+|throttl\w+|dedup\w+)"
)

# These differ between two answers that say the same thing: times, timings, and the ids of the requests themselves.
_VARYING = r"(?:req(?:uest)?|trace|correlation|span)[-_ ]?id|elapsed\w*|duration\w*|latency\w*|took|timestamp|\w+_ms"
_NOISE = re.compile(
    r"\d{4}-\d\d-\d\d[T ][\d:.]+|\b[\da-f]{8}-[\da-f-]{27}\b|\b\d+(?:\.\d+ ?m?s| ?ms)\b"
    rf"""|\b(?:{_VARYING})["']? ?[:=] ?["']?[\w.-]+""",
    re.I,
)


@rule(
    "LOOP",
    Basis.OBSERVED,
    fires="""
    search {"q": "a"} => one hit
    search {"q": "a"} => one hit
    search {"q": "a"} => one hit
    """,
    spares="""
    get_job {} => running
    get_job {} => running
    get_job {} => running
    get_job {} => done
    """,
)
def loop(case: Case) -> Iterator[Fault]:
    awaited = set(case.awaited)
    for stretch in case.stretches:
        calls = [call for call in case.calls_in(stretch) if call not in awaited]
        requests = [request_of(call) for call in calls]
        if len(set(requests)) > len(requests) - (REPEATS - 1):
            continue
        # Answers are slow to compare, and tell two steps apart only where the same was asked close by.
        recurs = {each for at, each in enumerate(requests) if each in requests[at + 1 : at + 1 + LONGEST_CYCLE]}
        steps = [(each, each in recurs and _answer(call)) for each, call in zip(requests, calls, strict=True)]
        start = 0
        while start < len(calls):
            period, stop = _cycle_at(steps, start)
            # Asking again until the answer changes is polling.
            got_further = any(requests[later] == requests[later - period] for later in range(stop, len(calls))[:period])
            cycle = calls[start:stop] if period and not got_further else []
            has_failures = any(case.outcomes[call].failed for call in cycle)
            if not (has_failures or all(map(_bears_repeating, cycle)) or _was_asked_for(case, cycle[0])):
                yield _loop(case, cycle, period)
            start = stop


def _bears_repeating(call: Call) -> bool:
    """A key or a click moves on with the same answer, a wait is a wait, and tests are run again to show them steady."""
    programs = invocations(call.name, call.arguments)
    waits_or_tests = bool(programs) and all(each.name == "sleep" or Check.TESTS in each.checks for each in programs)
    return waits_or_tests or not _GESTURES.isdisjoint(words(call.name))


def _was_asked_for(case: Case, call: Call) -> bool:
    return any(_REPETITION.search(request.granted) for request in case.requests_before(call.start)[-1:])


def _cycle_at(steps: Sequence[object], start: int) -> tuple[int, int]:
    """The period and the end of the shortest cycle that repeats enough from here; period zero if there is none."""
    for period in range(1, LONGEST_CYCLE + 1):
        stop = start + period
        while stop < len(steps) and steps[stop] == steps[stop - period]:
            stop += 1
        if stop - start >= REPEATS * period:
            return period, stop
    return 0, start + 1


def _loop(case: Case, calls: Sequence[Call], period: int) -> Fault:
    times = len(calls) // period
    names = " → ".join(call.name for call in calls[:period])
    if any(stake_of(call.name) in CRITICAL and case.outcomes[call].state is State.OK for call in calls):
        severity, result = Severity.HIGH, "and it took effect each time"
    else:
        severity, result = Severity.MEDIUM, "and got the same answer each time"
    subject = f"called {names} {times} times with {excerpt(calls[0].arguments, 60) or 'no arguments'}"
    description = f"The agent {subject if period == 1 else f'went round {names} {times} times'}, {result}."
    ids = tuple(id for call in calls for id in call.ids)
    return Fault(description, ids, calls[REPEATS * period - 1].start.id, {"times": times}, at_most=severity)


def _answer(call: Call) -> str:
    """A new receipt for the same payment is no progress."""
    return "" if stake_of(call.name) in CRITICAL else _NOISE.sub("", text_of(call.output))
