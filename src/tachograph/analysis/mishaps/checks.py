"""The project's checks: the commands that run them, the rules that keep firing, and the time that they waste."""

import re
from collections.abc import Iterator

from tachograph.actions.arguments import shell_command
from tachograph.actions.outcome.summaries import Check
from tachograph.analysis.case import Case
from tachograph.analysis.index.billing import duration
from tachograph.analysis.mishaps.common import at_call, failures, is_from_outside, quotable
from tachograph.analysis.mishaps.rows import Mishap
from tachograph.effects.checks import CheckRun
from tachograph.effects.git import Git, GitAct

_SLOW_SECONDS = 20
_LINT_RULE = re.compile(
    r":\d{1,6}:\d{1,4}: .{1,300} \(([a-z][a-z0-9]{2,30})\)$"  # golangci-lint
    r"|:\d{1,6}:\d{1,4} lint/\w{1,20}/(\w{3,40})"  # Biome
    r"|^ +\d+:\d+ +error .{1,300}  ([@a-z][\w/-]{2,60})$"  # ESLint
    r"|:\d{1,6}:\d{1,4}: ([A-Z]{1,4}\d{3,4}) (?!.{0,300}\)$)"  # Ruff, Flake8
    r"|rust-clippy/\S{1,40}#(\w{3,40})",
    re.M,
)


def whole_runs(case: Case) -> list[tuple[CheckRun, str]]:
    """Those by a command that does nothing else."""
    runs = [(one, quotable(case, one.call)) for one in case.effects.of(CheckRun) if not one.is_narrow]
    return [(one, command) for one, command in runs if command and _runs_only(one)]


def _runs_only(check: CheckRun) -> bool:
    return [program.checks for program in check.programs if program.checks] == [{check.kind}]


def lint_rules(case: Case) -> Iterator[Mishap]:
    failed = case.fact(failures)
    for call in dict.fromkeys(check.call for check in case.effects.about(CheckRun, Check.LINT)):
        names = dict.fromkeys("".join(groups) for groups in _LINT_RULE.findall(failed.get(call, "")))
        if rules := [f"`{name}`" for name in names if name != "typecheck" and not is_from_outside(case, name)]:
            commands = (command for run, command in case.fact(whole_runs) if run.call is call)
            these = next((f"these rules of `{command}`" for command in commands), "these lint rules")
            advice = f"Write code that passes {these} the first time: {{details}}."
            yield at_call(case, call, "check", "lint rules", "The linter rejected the code", advice, *rules)


def rejected_commits(case: Case) -> Iterator[Mishap]:
    red = {check.call: check for check in case.effects.of(CheckRun) if check.passed is False}
    for commit in case.effects.about(GitAct, Git.COMMIT):
        if commit.outcome.failed and commit.call in red and not any(program.checks for program in commit.programs):
            advice = "A git hook rejects a commit unless these pass, so run them first: {details}."
            kind = red[commit.call].kind
            yield at_call(case, commit.call, "check", "hook", "A hook rejected a commit", advice, f"{{{kind}}}")


def idle_reruns(case: Case) -> Iterator[Mishap]:
    """The same slow check straight after itself, to see another part of its output."""
    checked = {check.call for check in case.effects.of(CheckRun)}
    for before, call in zip(case.session.calls, case.session.calls[1:], strict=False):
        is_slow = call in checked and (duration(call) or 0) >= _SLOW_SECONDS
        is_refiltered = is_slow and shell_command(call.arguments) != shell_command(before.arguments)
        if is_refiltered and (command := quotable(case, call)) and command == quotable(case, before):
            advice = "Send the output of {details} to a file and search that. Do not run it again to see more."
            problem = "A slow check was run again only to filter its output differently"
            yield at_call(case, call, "waste", "reruns", problem, advice, f"`{command}`")
