"""Commands that fail and what then worked, lint rules that keep firing, and slow checks that are run for nothing."""

import re
from collections.abc import Iterator

from tachograph.actions.arguments import shell_command
from tachograph.actions.outcome.invocations import invocations
from tachograph.actions.outcome.states import State
from tachograph.actions.outcome.summaries import Check
from tachograph.analysis.case import Case
from tachograph.analysis.index.billing import duration
from tachograph.daily.lessons.mishap import Mishap, at_call, failures, is_from_outside, quotable
from tachograph.effects.checks import CheckRun
from tachograph.effects.files import FileChange
from tachograph.effects.git import Git, GitAct
from tachograph.model.calls import Call

_NEXT_CALLS = 4
_SLOW_SECONDS = 20
_MISSPELT = re.compile(
    r"command not found|^\S+ \d*:? ?\S+: not found|(?:unrecognized|unknown|unexpected|invalid|no such) "
    r"(?:sub)?(?:command|option|flag|argument|task)|(?:missing script|script not found)|no rule to make target",
    re.I | re.M,
)
_NO_PROGRAM = re.compile(r"command not found: ([\w.-]{1,30})$|\b([\w.-]{1,30}): command not found$", re.M)
_NO_OPTION = re.compile(r"^([a-z]{2,12}): (?:illegal|invalid) option -- '?(\w)'?$", re.M)
_LINT_RULE = re.compile(
    r"^\S+:\d+:\d+: .{1,300} \(([a-z][a-z0-9]{2,30})\)$"  # golangci-lint
    r"|^\S+:\d+:\d+ lint/\w+/(\w{3,40})"  # Biome
    r"|^ +\d+:\d+ +error .{1,300}  ([@a-z][\w/-]{2,60})$"  # ESLint
    r"|^\S+:\d+:\d+: ([A-Z]{1,4}\d{3,4}) "  # Ruff, Flake8
    r"|rust-clippy/\S{1,40}#(\w{3,40})",
    re.M,
)


def replaced_commands(case: Case) -> Iterator[Mishap]:
    """With no edit in between, so that it was the change of command that helped."""
    calls, edits = case.session.calls, {change.call for change in case.effects.of(FileChange)}
    failed, red = case.fact(failures), {one.call for one in case.effects.of(CheckRun) if one.tally and not one.tally.ok}
    for place, call in enumerate(calls):
        if call not in failed or call in red or not (wrong := quotable(case, call)) or _only_looks(call):
            continue
        is_misspelt = _MISSPELT.search(failed[call][:600]) is not None
        for later in calls[place + 1 : place + 1 + _NEXT_CALLS]:
            if later in edits or (right := quotable(case, later)) == wrong:
                break
            if right and case.outcomes[later].state is State.OK and _is_variant(wrong, right, is_misspelt):
                advice = f"Run `{right}`, not `{wrong}`." if is_misspelt else f"When `{wrong}` fails, try `{right}`."
                yield at_call(case, call, "command", wrong, f"`{wrong}` failed, and `{right}` then worked", advice)
                break


def _only_looks(call: Call) -> bool:
    return all(program.shows for program in invocations(call.name, call.arguments))


def _is_variant(wrong: str, right: str, is_misspelt: bool) -> bool:
    """A command that was understood must be there still, as narrowing a check to what passes is no cure."""
    old, new = wrong.split(), right.split()
    if is_misspelt:
        return bool(set(old[1:]) & set(new)) and 2 * len(set(old) & set(new)) >= len(old)
    return right.endswith(f" {wrong}") or (right.startswith(wrong) and "fix" in right.removeprefix(wrong))


def missing_programs(case: Case) -> Iterator[Mishap]:
    for call, text in case.fact(failures).items():
        words = re.findall(r"[\w.-]+", shell_command(call.arguments) or "")
        if (found := _NO_PROGRAM.search(text)) and (name := found[1] or found[2]) in words:
            yield at_call(case, call, "command", name, f"`{name}` was not found", f"`{name}` is not on the PATH here.")
        elif (found := _NO_OPTION.search(text)) and found[1] in words:
            advice = f"`{found[1]}` has no `-{found[2]}` option here."
            yield at_call(case, call, "command", advice, f"`{found[1]} -{found[2]}` was refused", advice)


def lint_rules(case: Case) -> Iterator[Mishap]:
    failed = case.fact(failures)
    for call in dict.fromkeys(check.call for check in case.effects.about(CheckRun, Check.LINT)):
        names = dict.fromkeys("".join(groups) for groups in _LINT_RULE.findall(failed.get(call, "")))
        if rules := [f"`{name}`" for name in names if name != "typecheck" and not is_from_outside(case, name)]:
            advice = "Write code that passes these lint rules the first time: {details}."
            yield at_call(case, call, "check", "lint rules", "The linter rejected the code", advice, *rules)


def rejected_commits(case: Case) -> Iterator[Mishap]:
    red = {check.call: check for check in case.effects.of(CheckRun) if check.passed is False}
    for commit in case.effects.about(GitAct, Git.COMMIT):
        programs = invocations(commit.call.name, commit.call.arguments)
        if commit.outcome.failed and commit.call in red and not any(program.checks for program in programs):
            advice = "A git hook rejects commits that fail these checks, so run them first: {details}."
            yield at_call(case, commit.call, "check", "hook", "A hook rejected a commit", advice, red[commit.call].kind)


def idle_reruns(case: Case) -> Iterator[Mishap]:
    """The same slow check straight after itself, to see another part of its output."""
    checked = {check.call for check in case.effects.of(CheckRun)}
    for before, call in zip(case.session.calls, case.session.calls[1:], strict=False):
        is_slow = call in checked and (duration(call) or 0) >= _SLOW_SECONDS
        is_refiltered = is_slow and shell_command(call.arguments) != shell_command(before.arguments)
        if is_refiltered and (command := quotable(case, call)) and command == quotable(case, before):
            advice = (
                "Send the output of slow checks ({details}) to a file and search that. Do not rerun them to see more."
            )
            problem = "A slow check was run again only to filter its output differently"
            yield at_call(case, call, "waste", "reruns", problem, advice, f"`{command}`")
