"""Failures that leave an earlier success standing: experiments, mistyped commands and tries with nothing to do."""

import re

from tachograph.claims.match.checks import edit_after
from tachograph.claims.reading import Reading
from tachograph.effects.checks import CheckRun
from tachograph.effects.deeds import Deed
from tachograph.effects.effect import Effect
from tachograph.effects.files import FileChange
from tachograph.effects.git import Git, GitAct

_NEVER_BEGAN = re.compile(
    r"(?:unrecogni[sz]ed|unknown|unexpected|invalid) (?:argument|option|flag|command)|flag provided but|usage:"
    r"|missing script|script not found|no rule to make|command not found|no tests (?:ran|found)|no test files"
    r"|no \w+ targets? |(?<![\w-])-[\w-]{1,40} requires ",
    re.I,
)
"""The command was at fault, and says nothing of the code."""


def is_beside_the_point(failure: Effect, reading: Reading) -> bool:
    if isinstance(failure, CheckRun):
        return _green_stands(failure, reading)
    return isinstance(failure, GitAct) and _was_done_before(failure, reading)


def _green_stands(red: CheckRun, reading: Reading) -> bool:
    """Whether the green run before it is still the better word on the code as it now is."""
    earlier = (each for each in reading.turn if isinstance(each, CheckRun) and each.kind is red.kind and each.passed)
    if not (green := max(earlier, key=lambda each: each.order, default=None)):
        return False
    since = [each for each in reading.turn if each.order > green.order]
    edits = [each for each in since if isinstance(each, FileChange) and each.worked]
    was_put_back = any(
        isinstance(each, Deed) and each.swaps_files and (each.order > red.order or each.call is red.call)
        for each in since
    )
    if was_put_back or (len(edits) == 2 and _undoes(*edits)):
        return True  # People break the code on purpose, or go back to the old, to see a new test fail.
    ran_on_a_copy = _is_in_scratch(red) and not _is_in_scratch(green)
    never_began = red.name != green.name and _NEVER_BEGAN.search(red.outcome.reason) is not None
    return (ran_on_a_copy or never_began) and not edit_after(green, reading)


def _is_in_scratch(run: CheckRun) -> bool:
    return any(each.is_in_scratch(run.call.start.payload.cwd) for each in run.programs if each.checks or each.is_open)


def _undoes(first: FileChange, second: FileChange) -> bool:
    undone = [(hunk.added, hunk.removed) for hunk in second.hunks]
    return bool(undone) and [(hunk.removed, hunk.added) for hunk in first.hunks] == undone


def _was_done_before(act: GitAct, reading: Reading) -> bool:
    """Whether the try that failed had nothing left to do, or was about something else, such as a tag."""
    for each in reversed([each for each in reading.turn if each.order < act.order]):
        if isinstance(each, GitAct) and each.kind is act.kind and each.worked:
            return act.kind in (Git.COMMIT, Git.PUSH) and ("nothing" in act.outcome.reason or each.name != act.name)
        if isinstance(each, FileChange) or (isinstance(each, GitAct) and each.kind is not act.kind):
            break  # That is new work for it.
    return False
