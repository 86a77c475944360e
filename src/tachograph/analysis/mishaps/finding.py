"""Runs every finder of mishaps."""

from collections.abc import Iterable

from tachograph.analysis.case import Case
from tachograph.analysis.mishaps import checks, commands, conduct, tools
from tachograph.analysis.mishaps.rows import Experience, Run
from tachograph.model.diagnosis import Finding

FINDERS = (
    commands.replaced_commands,
    commands.missing_programs,
    commands.shell_syntax,
    checks.lint_rules,
    checks.rejected_commits,
    checks.idle_reruns,
    tools.refused_calls,
    conduct.corrections,
)


def experience_of(case: Case, findings: Iterable[Finding]) -> Experience:
    runs = (Run(check.kind, command, check.passed) for check, command in case.fact(checks.whole_runs))
    return Experience(
        mishaps=[mishap for find in FINDERS for mishap in find(case) if case.owns(mishap.event)],
        runs=list(dict.fromkeys(runs)),
        programs=sorted(commands.working_programs(case)),
        of_findings=dict(conduct.of_findings(case, findings)),
    )
