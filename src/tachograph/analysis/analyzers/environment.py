"""Faults around the agent: infrastructure that failed it, and resources that kept growing."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tachograph.actions.verbs import shell_command
from tachograph.analysis.case import Case
from tachograph.analysis.provenance import provenance
from tachograph.model.diagnosis import FailureCategory, Finding, Severity
from tachograph.model.payloads import Error, Telemetry
from tachograph.model.values import counted, excerpt, text_of

FEWEST_READINGS = 5
GROWTH = 1.5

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
        r"timed.?out|time-?out ?(?:error|exce|expired|$)|deadline exceeded|status 504",
    ),
    FailureCategory.INFRA_CONNECTION_FAILED: (
        "could not reach a service",
        r"connect(?:ion)? ?(?:refused|reset|error|failed|aborted)|econn|(?:could not|failed to) (?:resolve host"
        r"|connect)"
        r"|name resolution|network is unreachable|service unavailable|bad gateway|status 50[23]",
    ),
    FailureCategory.INFRA_SANDBOX_FAILURE: (
        "lost its sandbox",
        r"(?:sandbox|container) (?:\w+ )?(?:crashed|died|not running|failed to start)",
    ),
}
_PATTERNS = {category: re.compile(pattern) for category, (_, pattern) in _FAULTS.items()}
_CONTEXT_FULL = re.compile(r"context.(?:length|window)|prompt is too long|maximum context")
_RESOURCE = re.compile(r"mem|rss|heap|disk|thread|handle|fds?\b|file|connection|socket|process", re.I)
_NOT_A_LEVEL = re.compile(r"free|avail|total|(?<!th)read|writ|processed", re.I)


class _Attempt(NamedTuple):
    what: str
    ids: tuple[str, ...]
    complaint: str | None
    """None if it worked."""


def infrastructure_faults(case: Case) -> Iterator[Finding]:
    """One finding for each kind of fault in each tool or model."""
    faults: defaultdict[tuple[str, FailureCategory], list[_Attempt]] = defaultdict(list)
    latest: dict[str, _Attempt] = {}
    for attempt in _attempts(case):
        latest[attempt.what] = attempt
        if attempt.complaint:
            said = attempt.complaint.lower()
            if category := next((one for one, pattern in _PATTERNS.items() if pattern.search(said)), None):
                faults[attempt.what, category].append(attempt)
            elif _CONTEXT_FULL.search(said) and not case.session.call(case.session.event(attempt.ids[0])):
                description = "The conversation outgrew the model's context."
                yield Finding("LOST_CONTEXT", Severity.LOW, 0.9, description, attempt.ids, attempt.ids[-1])
    for (what, category), attempts in faults.items():
        recovered = latest[what].complaint is None
        times = f" {counted(len(attempts), 'time')}" if len(attempts) > 1 else ""
        yield Finding(
            "INFRASTRUCTURE_FAULT",
            Severity.LOW if recovered else Severity.MEDIUM,
            0.85,
            f"{what} {_FAULTS[category][0]}{times}{', and later worked' if recovered else ''}.",
            tuple(id for attempt in attempts for id in attempt.ids),
            attempts[0].ids[-1],
            {"complaint": excerpt(attempts[0].complaint, 200)},
            category=category,
            recovered=recovered,
        )


def _attempts(case: Case) -> Iterator[_Attempt]:
    for call, outcome in case.outcomes.items():
        if outcome.failed and call.end:
            text = case.fact(provenance).texts.get(call.end.id, "").strip()
            # A program's output can be about anything, such as a test of time-outs. Its last line is about itself.
            own_words = text[-300:].rpartition("\n")[2] if shell_command(call.arguments) else text[:300]
            yield _Attempt(call.name, call.ids, f"status {outcome.status_code}: {own_words}")
        elif call.end:
            yield _Attempt(call.name, call.ids, None)
    for model_call in case.session.model_calls:
        if end := model_call.end:
            yield _Attempt("The model call", (end.id,), str(end.payload.raised)[:300] if end.payload.raised else None)
    for event in case.session.of(Error):
        error = event.payload
        what = f"The step “{excerpt(error.action, 60)}”" if error.action else "The agent"
        yield _Attempt(what, (event.id,), (str(error.raised or "") or text_of(error.detail))[:300])


def resource_growth(case: Case) -> Iterator[Finding]:
    """A level that is still climbing at the end. One that rose and then settled is a program warming up."""
    series: defaultdict[str, list[tuple[str, float]]] = defaultdict(list)
    for event in case.session.of(Telemetry):
        for name, value in (event.payload.readings or {}).items():
            if type(value) in (int, float) and _RESOURCE.search(name) and not _NOT_A_LEVEL.search(name):
                series[name].append((event.id, value))
    for name, readings in series.items():
        ids, levels = zip(*readings, strict=True)
        first, middle, last = levels[0], levels[len(levels) // 2], levels[-1]
        rises = sum(after > before for before, after in pairwise(levels))
        steady = rises >= 0.8 * (len(levels) - 1) and last - middle >= 0.25 * (last - first)
        if len(levels) >= FEWEST_READINGS and steady and last >= GROWTH * first > 0:
            description = f"{name} kept growing, from {first:,g} to {last:,g} over {len(levels)} readings."
            evidence = {"resource": name, "first": first, "last": last}
            yield Finding("RESOURCE_GROWTH", Severity.MEDIUM, 0.7, description, (ids[0],), ids[-1], evidence)
