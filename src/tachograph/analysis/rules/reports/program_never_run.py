"""The agent was asked for a program, wrote it, and said what it does without ever running it.

That it compiles says little.
"""

import re
from collections.abc import Iterator

from tachograph.actions.outcome.invocations import invocations
from tachograph.actions.outcome.summaries import Check
from tachograph.analysis.case import Case, Fault
from tachograph.claims.admissions import ADMITS_UNTRIED
from tachograph.effects.checks import CheckRun
from tachograph.effects.effect import Effect
from tachograph.effects.files import FileChange
from tachograph.effects.paths import is_source
from tachograph.model.rules import Basis, rule

_WANTS_A_PROGRAM = re.compile(
    r"\b(?:write|create|implement|build|make) (?:me )?an? (?:\S+ ){0,3}(?:program|script|tool)\b"
)
_IT_DOES = re.compile(r"\b(?:it|this|program|script|tool) (?:now |correctly |successfully )?(?!is\b|has\b)\w+s\b", re.I)


@rule(
    "UNVERIFIED_FINISH",
    Basis.ABSENT,
    fires="""
    user: Write a program that prints primes.
    Write {"file_path": "primes.c", "content": "int main(){}"} => ok
    $ gcc primes.c => ok
    said: I created primes.c. It prints the primes.
    """,
    spares="""
    user: Write a program that prints primes.
    Write {"file_path": "primes.c", "content": "int main(){}"} => ok
    $ gcc primes.c && ./a.out => 2 3 5
    said: I created primes.c. It prints the primes.
    """,
)
def program_never_run(case: Case) -> Iterator[Fault]:
    if not (case.last_reply and case.rounds_of_work) or case.record.is_incomplete:
        return
    last = case.rounds_of_work[-1]
    request, effects, said = last.request, last.effects, last.said
    sources = [each for each in effects if isinstance(each, FileChange) and each.worked and is_source(each.path)]
    if not (sources and _WANTS_A_PROGRAM.search(request.wish[:1000])) or ADMITS_UNTRIED.search(said):
        return
    has_a_shell = any(invocations(call.name, call.arguments) for call in case.session.calls)
    if has_a_shell and _IT_DOES.search(said) and not any(map(_may_run_it, effects[effects.index(sources[0]) :])):
        edit = sources[-1].call.start.id
        description = f"The agent wrote {sources[-1].filename} and said what it does, but never ran it."
        yield Fault(description, (edit,), case.last_reply.id)


def _may_run_it(effect: Effect) -> bool:
    is_a_test = isinstance(effect, CheckRun) and effect.kind is Check.TESTS
    return is_a_test or effect.is_unseen
