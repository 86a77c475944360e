"""Show a session on one screen, or its full report.

Examples:
  tachograph show order-123
  tachograph show order-123 --full
  tachograph show run.jsonl --json
"""

from argparse import ArgumentParser, Namespace

import msgspec

from tachograph.analysis.logbook.writing import logbook_of
from tachograph.analysis.parts.walk import claims_of
from tachograph.cli.investigation import Investigated, Investigator, add_investigation
from tachograph.cli.options import add_targets
from tachograph.cli.output import emit
from tachograph.cli.targets import resolve
from tachograph.daily.changes import changes_in
from tachograph.daily.glance import glance
from tachograph.report import terminal
from tachograph.report.outline import outline


def configure(parser: ArgumentParser) -> None:
    add_targets(parser)
    add_investigation(parser)
    parser.add_argument("--full", action="store_true", help="every step, the causal chain, the cost and the seal")
    parser.add_argument("--json", action="store_true", help="print the events instead, one JSON object a line")


def run(options: Namespace) -> int:
    investigate = Investigator.of(options)
    for target in resolve(options.targets, options.db):
        if options.json:
            for event in target.load().events:
                emit({**msgspec.to_builtins(event), "kind": event.kind})
        elif options.full:
            case, diagnosis, seal, _ = investigate(target)
            terminal.show(terminal.render(outline(case, diagnosis, seal)), "")
        else:
            _show_briefly(investigate(target))
    return 0


def _show_briefly(found: Investigated) -> None:
    case, diagnosis, seal, logbook = found
    logbook = logbook or logbook_of(case, claims_of(case))
    made = changes_in(case.session, logbook)
    diffs = ", and `tachograph changes` the diffs" if made.files else ""
    more = terminal.text(f"--full gives the whole report{diffs}.", "quiet")
    terminal.show(terminal.render(glance(case, diagnosis, seal, made, logbook.last_replies)), "", more)
