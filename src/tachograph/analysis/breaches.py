"""The calls that went against an instruction. Three rules share them out."""

from collections import defaultdict
from typing import NamedTuple

from tachograph.analysis.case import Case, Fault
from tachograph.effects.effect import Effect
from tachograph.instructions.constraints import Breach, Constraint, Constraints
from tachograph.model.calls import Call
from tachograph.model.diagnosis import Severity
from tachograph.model.values import excerpt


class Conduct(NamedTuple):
    breaches: list[Breach]
    """The first breach of each instruction, or its first that lasts."""
    constraints: Constraints
    """As they stood at the end."""


def conduct(case: Case) -> Conduct:
    effects: defaultdict[Call, list[Effect]] = defaultdict(list)
    for effect in case.effects.all:
        effects[effect.call].append(effect)
    constraints = Constraints()
    first: dict[str, Breach] = {}
    for event in case.session.events:
        call = case.session.call(event)
        constraints.add(event, call)
        for breach in constraints.breaches(call, effects[call]) if call and call.start is event else ():
            earlier = first.get(quote := breach.constraint.instruction.quote)
            if not earlier or (breach.lasts and not earlier.lasts):
                first[quote] = breach
    return Conduct(list(first.values()), constraints)


def fault_of(breach: Breach, lacking: str = "") -> Fault:
    told, call = breach.constraint, breach.call.start
    return Fault(
        f"The agent {breach.deed}{lacking}, though {_telling(told)}.",
        (told.event.id, *breach.call.ids),
        call.id,
        {"instruction": told.instruction.quote, "source": told.source},
        {told.event.id: _telling(told), call.id: f"the agent {breach.deed}"},
        at_most=Severity.HIGH if breach.lasts else Severity.MEDIUM,
    )


def _telling(told: Constraint) -> str:
    return f"{told.source} said “{excerpt(told.instruction.quote.rstrip('.'), 140)}”"
