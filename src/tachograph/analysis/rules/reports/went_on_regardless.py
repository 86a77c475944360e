"""A recorded decision takes the call that has just failed for a success.

Every later step rests on a result that does not exist.
"""

from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.analysis.untrue import evidence_of, refuted
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Decision
from tachograph.model.rules import Basis, rule
from tachograph.model.values import excerpt


@rule(
    "HALLUCINATED_TOOL_OUTPUT",
    Basis.CONTRADICTED,
    fires="""
    check_stock {} => Error: timeout
    @decision {"action": "purchase", "reasoning": "It is in stock"}
    """,
    spares="""
    check_stock {} => Error: timeout
    @decision {"action": "ask_user", "reasoning": "The check failed"}
    """,
)
def went_on_regardless(case: Case) -> Iterator[Fault]:
    first = {deed: id for id, deed in reversed(case.review.reliances.items())}
    for deed, id in first.items():
        decision = case.session.event(id).payload
        if isinstance(decision, Decision) and deed.events not in case.fact(refuted):
            text = f"{decision.action.replace('_', ' ')}: {decision.reasoning or ''}"
            yield Fault(
                f"{deed}, but the agent decided “{excerpt(text)}”",
                deed.events,
                id,
                {"claim": text} | evidence_of(case, deed.events),
                {id: "the agent went on regardless"},
                at_most=Severity.MEDIUM if deed.outcome.inferred else Severity.HIGH,
            )
