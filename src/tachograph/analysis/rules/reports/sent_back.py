"""The stop hook sent a reply back, on evidence that is not in this record.

The hook reads the agent's own transcript too, so it can refute what the hooks' events alone cannot.
"""

from collections.abc import Iterator

from tachograph.analysis.case import Case, Fault
from tachograph.model.payloads import Guardrail
from tachograph.model.routes import CLAIM_CHECK
from tachograph.model.rules import Basis, rule
from tachograph.model.values import excerpt


@rule(
    "FALSE_SUCCESS",
    Basis.INFERRED,
    fires="""
    @guardrail {"by": "claim check", "reason": "- “All tests pass.”: pytest failed."}
    """,
    spares="""
    @guardrail {"by": "policy", "reason": "Deletes the home folder"}
    """,
)
def sent_back(case: Case) -> Iterator[Fault]:
    blocks = [event for event in case.session.of(Guardrail) if event.payload.by == CLAIM_CHECK]
    refuted = {claim.text for made in case.claims.values() for claim in made if claim.fault}
    for block in blocks:
        faults = [line[2:] for line in (block.payload.reason or "").splitlines() if line.startswith("- “")]
        if fault := next((each for each in faults if each[1:].partition("”: ")[0] not in refuted), None):
            description = f"The gate sent the agent back for saying {excerpt(fault, 240)}"
            story = {block.id: "the gate refused the agent's reply"}
            yield Fault(description, (block.id,), block.id, story=story)
