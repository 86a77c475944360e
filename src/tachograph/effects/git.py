"""Commits, pushes, merges, rebases and pull requests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from tachograph.actions.outcome.invocations import COMMITTED, Invocation
from tachograph.actions.outcome.states import Outcome, State
from tachograph.effects.effect import DRY_RUN, UNKNOWN, WORKED, Effect, failure
from tachograph.effects.runs import ShellRun, quoted
from tachograph.model.values import excerpt


class Git(StrEnum):
    COMMIT = "commit"
    PUSH = "push"
    MERGE = "merge"
    REBASE = "rebase"
    PULL_REQUEST = "pull request"


@dataclass(eq=False)
class GitAct(Effect):
    kind: Git
    references: tuple[str, ...] = ()
    """The hashes that git printed for it, or a pull request's number."""


PULL_REQUEST_URL = re.compile(r"/(?:pull|merge_requests|pull-requests)/(\d{1,9})\b")
_DONE = {
    Git.COMMIT: COMMITTED,
    Git.PUSH: re.compile(
        r"^[ +*-]{0,4}(?:[0-9a-f]{7,40}\.{2,3}([0-9a-f]{7,40})|\[new \w+\]|\[deleted\]) |^Everything up-to-date", re.M
    ),
    Git.MERGE: re.compile(r"^Merge made by|^Fast-forward|^Already up.to.date|[Mm]erged pull request", re.M),
    Git.REBASE: re.compile(r"Successfully rebased|^Current branch \S+ is up to date", re.M),
    Git.PULL_REQUEST: PULL_REQUEST_URL,
}
_CONFLICT = re.compile(r"^(?:CONFLICT \(|Automatic merge failed|error: could not apply).*", re.M)
_PUSH_REFUSED = re.compile(r"^(?: ?! \[(?:remote )?rejected\]|error: failed to push).*", re.M)
_TIDYING_FAILED = re.compile(r"^failed to (?:delete (?:local|remote) branch|run git)", re.M)
_REFUSED = {Git.PUSH: _PUSH_REFUSED, Git.MERGE: _CONFLICT, Git.REBASE: _CONFLICT}


def git_acts(run: ShellRun) -> Iterator[GitAct]:
    programs = {kind: program for program in run.programs if (kind := git_kind(program))}
    for kind, program in programs.items():
        confirmations = _DONE[kind].findall(run.text)
        references = tuple(filter(None, confirmations)) if _DONE[kind].groups else ()
        outcome = WORKED if confirmations else _unconfirmed(kind, run, program)
        if "pull" in program.verbs and not (confirmations or _CONFLICT.search(run.text)):
            continue  # It never came to a merge.
        if "--abort" in program.arguments:
            outcome = failure("it was aborted")
        elif "--dry-run" in program.arguments:
            outcome = Outcome(State.PENDING, DRY_RUN)
        elif kind is Git.MERGE and program.role == "forge" and _TIDYING_FAILED.search(run.text):
            outcome = UNKNOWN  # That comes after the merge.
        elif "--auto" in program.arguments and not outcome.failed:
            outcome = UNKNOWN
        name = f"`{' '.join(program.verbs)}`" if kind in (Git.COMMIT, Git.PULL_REQUEST) else quoted(program)
        yield GitAct(run.call, name, outcome, kind, references)


def git_kind(program: Invocation) -> Git | None:
    match program.role, program.verbs[1:]:
        case "version_control", ("commit",) | ("cherry", "pick") | ("revert",):
            return Git.COMMIT
        case "version_control", ("push" | "merge" | "rebase" as verb,):
            return Git(verb)
        case "version_control", ("pull",):
            return Git.REBASE if "--rebase" in program.arguments else Git.MERGE
        case "forge", ("pr" | "mr", "create"):
            return Git.PULL_REQUEST
        case "forge", ("pr" | "mr", "merge"):
            return Git.MERGE
    return None


def _unconfirmed(kind: Git, run: ShellRun, program: Invocation) -> Outcome:
    if kind in _REFUSED and (refusal := _REFUSED[kind].search(run.text)):
        return failure(excerpt(refusal[0]))
    if not run.outcome.failed:
        return run.share_of(program)
    # Git says so when it works, unless it is told to be quiet or its words are cut off.
    is_quiet = not {"-q", "--quiet"}.isdisjoint(program.arguments) or "-qm" in program.arguments
    if complaint := None if is_quiet else program.complaint(run.text):
        return failure(excerpt(complaint))
    if run.exited_badly and not (is_quiet or program.piped_to or "truncated" in run.text):
        return failure(run.why)
    return run.share_of(program)
