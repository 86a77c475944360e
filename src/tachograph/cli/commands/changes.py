"""Say what a session changed: files, checks, commits and pull requests.

Examples:
  tachograph changes demo-tests
  tachograph changes demo-tests --stat
  tachograph changes run.jsonl --json
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress

from tachograph.cli.options import add_json, add_targets
from tachograph.cli.output import emit
from tachograph.cli.targets import Target, resolve
from tachograph.daily.changes import ChangedFile, Changes, changes, check_line, file_line, stored_changes
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.report import lines
from tachograph.report.blocks import Tone
from tachograph.report.lines import Line, span

_SIGNS: dict[str, Tone] = {"+": "good", "-": "bad", " ": "plain"}
_RESULTS: dict[bool | None, Tone] = {True: "good", False: "bad", None: "quiet"}


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    parser.add_argument("--stat", action="store_true", help="leave out the diffs")
    add_json(parser)


def run(options: Namespace) -> int:
    for target in resolve(options.targets, options.db):
        made = _changes(target)
        if options.json:
            emit(made)
        else:
            diffs = () if options.stat else (line for file in made.files + made.elsewhere for line in _diff(file))
            lines.show([*_summary(made), *diffs, []])
    return 0


def _changes(target: Target) -> Changes:
    with suppress(TachographError):  # A damaged index is no reason not to answer.
        if target.stored and (made := stored_changes(target.store, target.id)):
            return made
    from tachograph.analysis.case import Case  # Slow to import.

    return changes(Case(target.load()))


def _summary(made: Changes) -> Iterator[Line]:
    yield span(made.title, bold=True), span("  "), span(made.session, "quiet")
    outcomes = {True: "", False: " failed", None: ", with no clear result"}
    git = [(one.step, f"commit {one.hash} {one.subject}") for one in made.commits]
    git += [(one.step, f"pull request {one.url or one.number}") for one in made.pull_requests]
    git += [(one.step, one.command + outcomes[one.worked]) for one in made.git]
    parts = {
        "Files": [span(file_line(file)) for file in made.files] or [span("None was changed.", "quiet")],
        "Outside the workspace": [span(file_line(file)) for file in made.elsewhere],
        f"Checks (the latest, of {counted(len(made.checks), 'run')})": [
            span(check_line(check), _RESULTS[check.passed]) for check in made.last_checks
        ],
        "Version control": [span(f"{told} (step {step})") for step, told in sorted(git)],
    }
    for title, items in parts.items():
        if items:
            yield from ([], [span(title, bold=True)], *([span("  "), item] for item in items))
    if made.delegations:
        yield [span(f"\nThe steps of {counted(made.delegations, 'subagent')} are not in the record.", "warn")]


def _diff(file: ChangedFile) -> Iterator[Line]:
    for edit in file.edits:
        if edit.hunks:
            yield from ([], [span(file.path, bold=True), span(f"  step {edit.step}, {edit.by}", "quiet")])
        for hunk in edit.hunks:
            yield [span(f"@@ line {hunk.start}" if hunk.start else "@@", "quiet")]
            yield from ([span(line, _SIGNS[line[0]])] for line in hunk.lines)
