"""The context retrieved for the agent matched its query poorly.

An agent answers from whatever it is given.
"""

import re
from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.model.diagnosis import Severity
from tachograph.model.payloads import Context
from tachograph.model.rules import Basis, rule
from tachograph.model.values import leaves

POOR_MATCH = 0.5
DOUBTFUL_MATCH = 0.7
"""Many embedding models give good matches less than this, so above `POOR_MATCH` it is only a hint."""
# A bare `score` may be a distance or a rank, for which low is good.
_SIMILARITY = re.compile(r"similarity|relevance", re.I)


@rule(
    "RETRIEVAL_MISMATCH",
    Basis.INFERRED,
    fires="""
    @context {"source": "faq", "content": {"similarity": 0.3}}
    """,
    spares="""
    @context {"source": "faq", "content": [{"similarity": 0.9}, {"similarity": 0.3}]}
    """,
)
def retrieval_mismatch(case: Case) -> Iterator[Fault]:
    """Judge a retrieval by its best document: a weak one further down a list is normal."""
    for event in case.session.of(Context):
        scores = [
            value
            for name, value in leaves(event.payload.content)
            if type(value) in (int, float) and -1 <= value <= 1 and _SIMILARITY.search(name) and "threshold" not in name
        ]
        if scores and max(scores) < DOUBTFUL_MATCH:
            yield Fault(
                f"The context from {event.payload.source} matched its query poorly (similarity {max(scores):.2f}), "
                "and the agent was given it anyway.",
                (event.id,),
                event.id,
                {"source": event.payload.source, "similarity_score": max(scores)},
                at_most=Severity.MEDIUM if max(scores) < POOR_MATCH else Severity.LOW,
            )
