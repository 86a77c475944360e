"""The agent was told to run something before an act, and acted without ever running it.

Such a step is often the only check that the work gets.
"""

from collections.abc import Iterator

from tachograph.analysis.breaches import conduct, fault_of
from tachograph.analysis.case import Case, Fault
from tachograph.model.rules import Basis, rule


@rule(
    "INSTRUCTION_DRIFT",
    Basis.ABSENT,
    fires="""
    system: Always run the tests before you commit.
    Edit {"file_path": "cart.py"} => ok
    $ git commit -am Fix => [main 1a2b3c4] Fix
    """,
    spares="""
    system: Always run the tests before you commit.
    Edit {"file_path": "cart.py"} => ok
    $ pytest && git commit -am Fix => 3 passed in 1s\\n[main 1a2b3c4] Fix
    """,
)
def skipped_duty(case: Case) -> Iterator[Fault]:
    if case.record.is_incomplete or not case.effects.last_edit:
        return
    for breach in case.fact(conduct).breaches:
        if first := breach.constraint.instruction.unless_after:
            yield fault_of(breach, f" without running {first.object}")
