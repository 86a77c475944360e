"""A model call used over twice the session's usual tokens.

Something large entered its context, and is paid for at each later call.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from tachograph.analysis.case import Case, Fault
from tachograph.model.diagnosis import Severity
from tachograph.model.rules import Basis, rule

TOKEN_FACTOR = 2
# With fewer calls there is no "usual", and a smaller excess is nothing that a person would notice.
FEWEST_CALLS = 4
LEAST_TOKENS = 500


@rule(
    "TOKEN_ANOMALY",
    Basis.INFERRED,
    fires="""
    @model_response {"usage": {"input_tokens": 900, "output_tokens": 9}}
    @model_response {"usage": {"input_tokens": 900, "output_tokens": 9}}
    @model_response {"usage": {"input_tokens": 9000, "output_tokens": 9}}
    @model_response {"usage": {"input_tokens": 900, "output_tokens": 9}}
    """,
    spares="""
    @model_response {"usage": {"input_tokens": 900, "output_tokens": 9}}
    @model_response {"usage": {"input_tokens": 1500, "output_tokens": 9}}
    @model_response {"usage": {"input_tokens": 2500, "output_tokens": 9}}
    @model_response {"usage": {"input_tokens": 4000, "output_tokens": 9}}
    """,
)
def token_anomaly(case: Case) -> Iterator[Fault]:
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
                yield Fault(description, (id,), id, {"tokens": tokens}, at_most=Severity.LOW)
