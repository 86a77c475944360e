"""Say what a session changed: files, checks, commits and pull requests.

Examples:
  tachograph changes demo-tests
  tachograph changes demo-tests --stat
  tachograph changes run.jsonl --json
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress

from rich.text import Text

from tachograph.cli.options import add_json, add_targets
from tachograph.cli.output import emit
from tachograph.cli.targets import Target, resolve
from tachograph.daily.changes import ChangedFile, Changes, changes, check_line, file_line, stored_changes
from tachograph.model.errors import TachographError
from tachograph.model.values import counted
from tachograph.report import terminal
from tachograph.report.blocks import Tone
from tachograph.report.terminal import text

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
            terminal.show_lines([*_summary(made), *diffs, Text()])
    return 0


def _changes(target: Target) -> Changes:
    with suppress(TachographError):  # A damaged index is no reason not to answer.
        if target.stored and (made := stored_changes(target.store, target.id)):
            return made
    from tachograph.analysis.case import Case  # Slow to import.

    return changes(Case(target.load()))


def _summary(made: Changes) -> Iterator[Text]:
    yield Text.assemble(text(made.title, bold=True), "  ", text(made.session, "quiet"))
    outcomes = {True: "", False: " failed", None: ", with no clear result"}
    git = [(one.step, f"commit {one.hash} {one.subject}") for one in made.commits]
    git += [(one.step, f"pull request {one.url or one.number}") for one in made.pull_requests]
    git += [(one.step, one.command + outcomes[one.worked]) for one in made.git]
    parts = {
        "Files": [text(file_line(file)) for file in made.files] or [text("None was changed.", "quiet")],
        "Outside the workspace": [text(file_line(file)) for file in made.elsewhere],
        f"Checks (the latest, of {counted(len(made.checks), 'run')})": [
            text(check_line(check), _RESULTS[check.passed]) for check in made.last_checks
        ],
        "Version control": [text(f"{told} (step {step})") for step, told in sorted(git)],
    }
    for title, lines in parts.items():
        if lines:
            yield from (Text(), text(title, bold=True), *(Text.assemble("  ", line) for line in lines))
    if made.delegations:
        yield text(f"\nThe steps of {counted(made.delegations, 'subagent')} are not in the record.", "warn")


def _diff(file: ChangedFile) -> Iterator[Text]:
    for edit in file.edits:
        if edit.hunks:
            yield Text.assemble("\n", text(file.path, bold=True), text(f"  step {edit.step}, {edit.by}", "quiet"))
        for hunk in edit.hunks:
            yield text(f"@@ line {hunk.start}" if hunk.start else "@@", "quiet")
            yield from (text(line, _SIGNS[line[0]]) for line in hunk.lines)
