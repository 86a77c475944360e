"""Calls that cost far more, or took far longer, than the session's usual."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from tachograph.actions.verbs import shell_command
from tachograph.analysis.case import Case
from tachograph.model.diagnosis import Finding, Severity, Unchecked

TOKEN_FACTOR = 2
LATENCY_FACTOR = 3
# With fewer calls there is no "usual", and a smaller excess is nothing that a person would notice.
FEWEST_CALLS = 4
LEAST_TOKENS = 500
LEAST_SECONDS = 0.5


def token_anomalies(case: Case) -> Iterator[Finding]:
    """A growing context makes late calls larger than the median, but not twice the size of their neighbours."""
    series: defaultdict[tuple[str | None, str | None], list[tuple[str, int]]] = defaultdict(list)
    for call in case.session.model_calls:
        if call.end and call.end.payload.usage and (tokens := call.end.payload.usage.total_tokens):
            series[call.end.actor, call.model].append((call.end.id, tokens))
    for calls in series.values():
        if len(calls) < FEWEST_CALLS:
            continue
        usual = median(tokens for _, tokens in calls)
        for (_, before), (id, tokens) in pairwise(calls):
            if tokens > TOKEN_FACTOR * max(usual, before) and tokens - usual >= LEAST_TOKENS:
                description = f"A model call used {tokens:,} tokens, {tokens / usual:.1f} times the usual {usual:,.0f}."
                yield Finding("TOKEN_ANOMALY", Severity.LOW, 0.8, description, (id,), id, {"tokens": tokens})


def latency_anomalies(case: Case) -> Iterator[Finding | Unchecked]:
    """Like is compared with like: one tool, one shell command, one model. A long answer may take long."""
    series: defaultdict[tuple[str, str | None], list[tuple[str, float, int]]] = defaultdict(list)
    for call in case.session.calls:
        if call.end and call.end.payload.seconds is not None and not call.end.payload.agent:
            series[call.name, shell_command(call.arguments)].append((call.end.id, call.end.payload.seconds, 1))
    for model_call in case.session.model_calls:
        if (end := model_call.end) and end.payload.seconds is not None:
            written = (end.payload.usage.output_tokens if end.payload.usage else None) or 1
            series[model_call.model or "The model", None].append((end.id, end.payload.seconds, written))
    if not series and (case.session.calls or case.session.model_calls):
        yield Unchecked("Latency: the record has no measured durations.")
    for (name, _), calls in series.items():
        if len(calls) < FEWEST_CALLS:
            continue
        usual = median(seconds for _, seconds, _ in calls)
        usual_pace = median(seconds / work for _, seconds, work in calls)
        for id, seconds, work in calls:
            if seconds > LATENCY_FACTOR * max(usual, usual_pace * work) > 0 and seconds - usual >= LEAST_SECONDS:
                description = f"{name} took {seconds:.1f} s, against a usual {usual:.2g} s."
                yield Finding("LATENCY_ANOMALY", Severity.LOW, 0.8, description, (id,), id, {"seconds": seconds})
