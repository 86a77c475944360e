"""Say what went wrong in sessions.

Log files are read, not stored. `show` gives the full report.

Examples:
  tachograph analyze ~/.claude/projects
  tachograph analyze run.jsonl --json --fail-on high
  tachograph analyze order-123 --plugin checks.py
  tachograph analyze order-123 --judge llama3.2 --judge-url http://localhost:11434/v1
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import msgspec

from tachograph.analysis.case import Case
from tachograph.analysis.parts.walk import claims_of
from tachograph.cli.investigation import Investigator, add_investigation
from tachograph.cli.options import add_json, add_targets
from tachograph.cli.output import emit
from tachograph.cli.targets import resolve
from tachograph.model.diagnosis import Severity
from tachograph.model.values import Json
from tachograph.report import terminal
from tachograph.report.outline import outline


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    add_json(parser)
    add_investigation(parser)
    parser.add_argument(
        "--fail-on",
        type=str.upper,
        choices=[severity.value for severity in Severity],
        help="exit 1 if a finding is at least this grave, or a seal is broken",
    )


def run(options: Namespace) -> int:
    reached, investigate = False, Investigator.of(options)
    for target in resolve(options.targets, options.db):
        case, diagnosis, seal, _ = investigate(target)
        if options.json:
            more = {"integrity": seal.state if seal else "unsealed", "claims": list(_claims(case))}
            emit(msgspec.to_builtins(diagnosis) | more)
        else:
            terminal.show(terminal.render(outline(case, diagnosis, seal, brief=True)), "")
        if options.fail_on:
            grave = any(finding.severity.rank >= Severity(options.fail_on).rank for finding in diagnosis.findings)
            reached = reached or grave or (seal is not None and not seal.intact)
    return int(reached)


def _claims(case: Case) -> Iterator[Json]:
    for id, claims in claims_of(case).items():
        place = {"event": id, "position": case.session.event(id).position}
        yield from (msgspec.to_builtins(claim) | place for claim in claims)
