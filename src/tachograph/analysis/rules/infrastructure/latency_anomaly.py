"""A call took over three times as long as others like it.

The user waited, and nothing limits how long.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from tachograph.actions.arguments import shell_command
from tachograph.analysis.case import Case, Fault
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Severity, Unchecked
from tachograph.model.rules import Basis, rule
from tachograph.model.values import leaves

LATENCY_FACTOR = 3
# With fewer calls there is no "usual", and a smaller excess is nothing that a person would notice.
FEWEST_CALLS = 4
LEAST_SECONDS = 0.5


@rule(
    "LATENCY_ANOMALY",
    Basis.INFERRED,
    fires="""
    @model_response {"seconds": 1}
    @model_response {"seconds": 1}
    @model_response {"seconds": 9}
    @model_response {"seconds": 1}
    """,
    spares="""
    @model_response {"seconds": 1}
    @model_response {"seconds": 1}
    @model_response {"seconds": 2}
    @model_response {"seconds": 1}
    """,
)
def latency_anomaly(case: Case) -> Iterator[Fault | Unchecked]:
    """Like is compared with like: one tool, one shell command, one model. A long answer may take long."""
    series: defaultdict[tuple[str, str | None], list[tuple[str, float, int]]] = defaultdict(list)
    for call in case.session.calls:
        if call.end and call.end.payload.seconds is not None and not call.end.payload.agent and not _waits(call):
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
                yield Fault(description, (id,), id, {"seconds": seconds}, at_most=Severity.LOW)


def _waits(call: Call) -> bool:
    """A poll takes as long as it is told to."""
    return any(re.search("yield|wait|timeout", name) for name, _ in leaves(call.arguments))
