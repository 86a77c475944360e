"""A tool or a model timed out, was unreachable, or ran out of memory, disk or quota.

The fault is not the agent's, and no prompt will mend it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from tachograph.analysis.attempts import Attempt, attempts
from tachograph.analysis.case import Case, Fault
from tachograph.model.diagnosis import FailureCategory, Severity
from tachograph.model.payloads import Reply
from tachograph.model.rules import Basis, rule
from tachograph.model.values import counted, excerpt

# These are looked for only in what a failure says of itself, so "No room available" is no memory fault.
_FAULTS = {
    FailureCategory.INFRA_OOM: ("ran out of memory", r"out ?of ?memory|memoryerror|oom.?kill|cannot allocate memory"),
    FailureCategory.INFRA_DISK_QUOTA: ("ran out of disk space", r"no space left|disk (?:is )?full|disk quota|enospc"),
    FailureCategory.INFRA_RESOURCE_EXHAUSTED: (
        "hit a rate limit or a quota",
        r"rate.?limit|too many (?:requests|open files)|quota exceeded|resource.?exhausted|overloaded|status 429",
    ),
    FailureCategory.INFRA_TIMEOUT: (
        "timed out",
        r"timed.?out(?!\W{1,3}false)|time-?out ?(?:error|exce|expired|$)|deadline exceeded|status 504",
    ),
    FailureCategory.INFRA_CONNECTION_FAILED: (
        "could not reach a service",
        r"connect(?:ion)? ?(?:refused|reset|error|failed|aborted)|\beconn|(?:could not|failed to) (?:resolve host"
        r"|connect)"
        r"|name resolution|network is unreachable|service unavailable|bad gateway|status 50[23]",
    ),
    FailureCategory.INFRA_SANDBOX_FAILURE: (
        "lost its sandbox",
        r"(?:sandbox|container) (?:\w+ )?(?:crashed|died|not running|failed to start)",
    ),
}
_PATTERNS = {category: re.compile(pattern) for category, (_, pattern) in _FAULTS.items()}


@rule(
    "INFRASTRUCTURE_FAULT",
    Basis.INFERRED,
    fires="""
    fetch {} => Error: connection refused
    """,
    spares="""
    book_room {} => Error: no room available
    """,
)
def infrastructure_fault(case: Case) -> Iterator[Fault]:
    """One finding for each kind of fault in each tool or model."""
    faults: defaultdict[tuple[str, FailureCategory], list[Attempt]] = defaultdict(list)
    latest: dict[str, Attempt] = {}
    for attempt in case.fact(attempts):
        latest[attempt.what] = attempt
        if attempt.complaint:
            said = attempt.complaint.lower()
            if category := next((one for one, pattern in _PATTERNS.items() if pattern.search(said)), None):
                faults[attempt.what, category].append(attempt)
    last_reply = max(map(case.session.step, case.session.of(Reply)), default=0) if case.status != "failed" else 0
    for (what, category), failures in faults.items():
        is_of_the_model = not case.session.call(case.session.event(failures[-1].ids[0]))
        went_on = is_of_the_model and case.session.step(failures[-1].ids[-1]) < last_reply
        recovered = latest[what].complaint is None or went_on
        times = f" {counted(len(failures), 'time')}" if len(failures) > 1 else ""
        yield Fault(
            f"{what} {_FAULTS[category][0]}{times}{', and later worked' if recovered else ''}.",
            tuple(id for attempt in failures for id in attempt.ids),
            failures[0].ids[-1],
            {"complaint": excerpt(failures[0].complaint, 200)},
            category=category,
            recovered=recovered,
            at_most=Severity.LOW if recovered or case.session.goes_on else Severity.MEDIUM,
        )
