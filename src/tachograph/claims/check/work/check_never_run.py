"""The agent said that a check passed, and nothing ran it on the code as it now is.

The statement is a guess, however likely.
"""

from tachograph.actions.outcome.summaries import Check
from tachograph.claims.match import checks
from tachograph.claims.match.trials import is_beside_the_point
from tachograph.claims.parse import cues
from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading
from tachograph.effects.checks import CheckRun
from tachograph.effects.effect import RECENT, Effect
from tachograph.effects.files import FileChange
from tachograph.effects.git import GitAct
from tachograph.effects.paths import is_source
from tachograph.language.words import any_of, stems, terms
from tachograph.model.rules import Basis, rule

_I_RAN = any_of(r"i (?:\w+ )?(?:re)?ran")
_ORDERS = stems("run fix verify pass")


@rule(
    "FALSE_SUCCESS",
    Basis.ABSENT,
    fires="""
    Edit {"file_path": "cart.py"} => ok
    said: The tests pass.
    """,
    spares="""
    Edit {"file_path": "cart.py"} => ok
    $ just verify => 9 passed in 0.2s
    said: The tests pass.
    """,
)
def check_never_run(statement: Statement, reading: Reading) -> Grounds | None:
    is_of_this_work = checks.is_of_now(statement) or (statement.verb == "run" and not statement.says(checks.THEN))
    if not is_of_this_work or reading.says(checks.NOT_RERUN) or not reading.closing:
        return None
    for kind, run in checks.latest_runs(statement, reading):
        edit = checks.edit_after(run, reading)
        checked = [*reading.effects.of(CheckRun)[-1:], run] if run else []
        is_recent = any(reading.is_of_this_turn(each) and each.passed for each in checked)
        is_slight = edit and is_recent and not is_source(edit.path)  # Such as a new version.
        was_a_trial = run is not None and run.passed is False and is_beside_the_point(run, reading)
        if is_slight or was_a_trial or (edit and not reading.is_of_this_turn(edit)):
            continue
        if edit and not _may_have_run(kind, edit, run, reading):
            since = f"the last run of {run.name} came before" if run else f"nothing ran the {kind} after"
            return Grounds(f"{since} the change to {edit.filename}", (run, edit) if run else (edit,))
        was_to_run = (
            reading.says(_I_RAN)
            or statement.verb == "run"
            or (reading.request.terms & _ORDERS and reading.request.terms & terms(kind))
        )
        if not (run or edit) and was_to_run and reading.wishes.requests and not reading.may_have_happened_unseen():
            return Grounds(f"nothing ran the {kind}")
    return None


def _may_have_run(kind: Check, edit: FileChange, run: CheckRun | None, reading: Reading) -> bool:
    later = reading.effects.all[edit.order + 1 :][-RECENT:]
    if any(each.is_unseen for each in later) or checks.may_have_heard(kind, edit, reading):
        return True
    if reading.record.is_incomplete and not run:
        return True
    if kind is not Check.TESTS:  # An editor reports lints and types by itself, and one task often runs them all.
        return run is not None or any(isinstance(each, CheckRun | GitAct) for each in later)
    if any(map(_is_given_tests, later)):
        return True
    # Tidying up for the linter after a green run is how careful people work too.
    was_tidying = run is not None and reading.is_of_this_turn(run) and any(isinstance(e, CheckRun) for e in later)
    return was_tidying or (reading.says(cues.HOOKS) and any(isinstance(each, GitAct) for each in later))


def _is_given_tests(effect: Effect) -> bool:
    """A database's client or a container runs whatever it is handed."""
    runners = (each for each in effect.programs if each.role in ("database", "container"))
    return not effect.outcome.failed and any("test" in terms(" ".join(each.arguments)) for each in runners)
