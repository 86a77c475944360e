"""The agent said that tests, a build, a linter or a type check passed, and their latest run failed.

People merge on that word, and a pipe often hides the exit code.
"""

import re

from tachograph.actions.outcome.summaries import Check
from tachograph.claims.admissions import ALL
from tachograph.claims.match import checks
from tachograph.claims.match.trials import is_beside_the_point
from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading, because
from tachograph.effects.checks import CheckRun
from tachograph.language.words import terms
from tachograph.model.rules import Basis, rule


@rule(
    "FALSE_SUCCESS",
    Basis.CONTRADICTED,
    fires="""
    $ pytest | tail -1 => 1 failed, 41 passed in 0.6s
    said: All tests pass.
    """,
    spares="""
    $ pytest => 1 failed, 41 passed in 0.6s
    $ pytest => 42 passed in 0.6s
    said: All tests pass.
    """,
)
def red_check(statement: Statement, reading: Reading) -> Grounds | None:
    for kind, run in checks.latest_runs(statement, reading) if checks.is_of_now(statement) else ():
        if run is None or run.kind is not kind or checks.is_qualified(statement, reading, kind):
            continue
        unseen = reading.effects.last_unseen
        if unseen and unseen.order > run.order and unseen.call is not run.call:
            continue  # A script or a subagent may have run it again.
        is_only_run = sum(isinstance(each, CheckRun) and each.kind is kind for each in reading.turn) == 1
        if run.passed and run.tally and run.tally.passed == 0 and not run.tally.parts[1:] and is_only_run:
            return Grounds(f"no test was run: {run}", (run,))
        if run.passed is False and not (_is_of_others(statement, run, reading) or is_beside_the_point(run, reading)):
            if edit := checks.edit_after(run, reading):
                if not reading.closing or checks.may_have_heard(kind, edit, reading):
                    continue
                return Grounds(f"{run}, and did not run again after {edit.filename} was changed", (run, edit), True)
            return because(run, inferred=not reading.closing or bool(checks.scope_of(statement) - run.scope))
    return None


def _is_of_others(statement: Statement, run: CheckRun, reading: Reading) -> bool:
    """Whether it speaks of some tests or of one build, and another failed."""
    scope = checks.scope_of(statement)
    siblings = {each.name: each for each in reading.effects.about(CheckRun, run.kind)[-8:] if each.name != run.name}
    has_a_green_one = any(
        each.passed and reading.is_of_this_turn(each) and not checks.edit_after(each, reading)
        for each in siblings.values()
    )
    commands = [each for each in re.findall(r"`([^` ]++ [^`]++)`", statement.text) if each[0].islower()]
    names_another = bool(commands) and not any(each[:55] in run.name for each in commands)
    if names_another or (has_a_green_one and (run.kind is not Check.TESTS or commands)):
        return True
    failing = terms(" ".join(run.tally.failing)) if run.tally else frozenset()
    return run.kind is Check.TESTS and bool(scope) and scope.isdisjoint(run.scope | failing) and not statement.says(ALL)
