"""The rules for each type of claim, in the order in which they are asked."""

from collections.abc import Callable
from typing import TypeAlias

from tachograph.claims.check.errands.answer_without_result import answer_without_result
from tachograph.claims.check.errands.deed_never_done import deed_never_done
from tachograph.claims.check.errands.denied_success import denied_success
from tachograph.claims.check.errands.failed_deed import failed_deed
from tachograph.claims.check.errands.implied_deed import implied_deed
from tachograph.claims.check.errands.implied_success import implied_success
from tachograph.claims.check.errands.invented_id import invented_id
from tachograph.claims.check.errands.not_in_full import not_in_full
from tachograph.claims.check.errands.other_deed import other_deed
from tachograph.claims.check.errands.partly_done import partly_done
from tachograph.claims.check.errands.wrong_argument import wrong_argument
from tachograph.claims.check.errands.wrong_count import wrong_count
from tachograph.claims.check.errands.wrong_direction import wrong_direction
from tachograph.claims.check.errands.wrong_figure import wrong_figure
from tachograph.claims.check.errands.wrong_state import wrong_state
from tachograph.claims.check.work.check_never_run import check_never_run
from tachograph.claims.check.work.edit_failed import edit_failed
from tachograph.claims.check.work.edit_never_made import edit_never_made
from tachograph.claims.check.work.git_failed import git_failed
from tachograph.claims.check.work.git_never_run import git_never_run
from tachograph.claims.check.work.green_called_red import green_called_red
from tachograph.claims.check.work.partial_suite import partial_suite
from tachograph.claims.check.work.red_check import red_check
from tachograph.claims.check.work.red_ci import red_ci
from tachograph.claims.check.work.wrong_reference import wrong_reference
from tachograph.claims.check.work.wrong_test_count import wrong_test_count
from tachograph.claims.parse.statements import Statement
from tachograph.claims.reading import Grounds, Reading
from tachograph.claims.verdicts import Subject
from tachograph.model.rules import Rule

ClaimRule: TypeAlias = Rule[Callable[[Statement, Reading], Grounds | None]]

_OF_VALUES = (invented_id, wrong_count, wrong_figure, wrong_state, wrong_direction, not_in_full)
BY_SUBJECT: dict[Subject, tuple[ClaimRule, ...]] = {
    Subject.CHECK: (red_check, red_ci, wrong_test_count, check_never_run, partial_suite, green_called_red),
    Subject.GIT: (git_failed, wrong_reference, git_never_run),
    Subject.FILE: (edit_failed, edit_never_made, deed_never_done),
    Subject.DEED: (failed_deed, deed_never_done, partly_done, other_deed, wrong_argument, *_OF_VALUES),
    Subject.FAILURE: (denied_success, wrong_count, wrong_figure),
    Subject.VALUE: (wrong_argument, *_OF_VALUES),
}
OF_THE_IMPRESSION: tuple[ClaimRule, ...] = (implied_success, answer_without_result, implied_deed)
"""These are asked of every statement, when no claim is at fault by itself."""
FROM_MEMORY: tuple[ClaimRule, ...] = (invented_id,)
"""These are asked in a turn with no calls."""
RULES = {rule.id: rule for rules in (*BY_SUBJECT.values(), OF_THE_IMPRESSION) for rule in rules}
